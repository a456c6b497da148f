import { existsSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Environment } from "../../base/environment.ts";
import { PericiaError } from "../../base/error.ts";
import { sha256 } from "../../base/hash.ts";
import { gitRoot } from "../../base/paths.ts";
import type { AgentProgram, ContainerOptions, Sandbox, SandboxKind } from "../../sandbox/sandbox.ts";
import { searchPath } from "../../sandbox/toolchains.ts";
import { entriesOf } from "../../skill/discover.ts";
import type { CommonSettings, Grants } from "../../store/run.ts";
import type { Suite } from "../../suite/suite.ts";
import type { Requirements } from "../spec.ts";

/** What skillgrade builds on unasked, so naming it shows no need for an image. */
const USUAL_IMAGE = "node:20-slim";

/** A file can choose between the two sandboxes. Only a flag can choose none. */
export async function chooseSandbox(
  written: Requirements,
  settings: CommonSettings,
  hasEngine: () => Promise<boolean>,
  notice?: (text: string) => void,
): Promise<SandboxKind> {
  if (written.system) {
    const other = settings.sandbox ?? (settings.provider === "local" ? "os" : "docker");
    if (other === "docker") return other;
    const message = `A task with an image of its own cannot run in the ${other} sandbox.`;
    throw new PericiaError("usage", message, "Leave out --sandbox and --provider.");
  }
  const { base = USUAL_IMAGE, setup } = written.docker ?? {};
  const needsImage = setup !== undefined || base !== USUAL_IMAGE;
  const provider = settings.provider ?? written.provider ?? (needsImage ? "docker" : "local");
  const kind = settings.sandbox ?? (provider === "docker" && (await hasEngine()) ? "docker" : "os");
  if (kind === "docker") return kind;
  if (!settings.sandbox && provider === "docker") {
    if (needsImage) {
      const next = "Start Docker or Podman, or pass --sandbox os to use this machine's programs instead.";
      throw new PericiaError(
        "usage",
        `"${written.task}" needs an image of its own, and no engine can start a container.`,
        next,
      );
    }
    notice?.("The suite asks for Docker and no engine can start a container, so trials run in the os sandbox.");
  } else if (needsImage)
    notice?.("The suite's docker.base and docker.setup are not used, since trials run in no container.");
  return kind;
}

export function containerFor(written: Requirements, programs: AgentProgram[], settings: Grants): ContainerOptions {
  return {
    base: written.docker?.base,
    setup: [written.docker?.setup, ...written.graderSetup].flatMap((step) => step ?? []),
    cpus: written.environment?.cpus,
    memoryMb: written.environment?.memory_mb,
    programs,
    network: settings.allowBuildNetwork ?? false,
  };
}

/** What no trial may see, wherever it lies. */
export function hiddenPaths(suite: Suite, skillDirs: readonly string[], more: readonly string[]): string[] {
  const root = gitRoot(suite.dir);
  return [...new Set([suite.dir, ...skillDirs, ...suite.inputs, ...more, ...(root ? [join(root, ".git")] : [])])];
}

export function resolveMounts(mounts: readonly string[], hidden: readonly string[], cwd: string): string[] {
  return mounts.map((written) => {
    const path = resolve(cwd, written);
    if (!existsSync(path))
      throw new PericiaError("usage", `--mount ${written} does not exist.`, "Name a file or folder.");
    if (!hidden.includes(realpathSync.native(path))) return path;
    const next = "Mount only the file or subfolder that trials need, or list it under the task's workspace.";
    throw new PericiaError(
      "usage",
      `--mount ${written} would show the suite, the skill or past results to the agent.`,
      next,
    );
  });
}

const listings = new Map<string, string>();

/** A hash of the names and sizes in a folder. Their times would differ on each machine of a CI service. */
function listingOf(folder: string): string {
  const key = `${statSync(folder).mtimeMs} ${folder}`;
  const sizeOf = (name: string) => {
    try {
      return statSync(join(folder, name)).size;
    } catch {
      return null;
    }
  };
  const entries = () =>
    entriesOf(folder)
      .map(({ name }) => name)
      .sort();
  const listing = listings.get(key) ?? sha256(JSON.stringify(entries().map((name) => [name, sizeOf(name)])));
  listings.set(key, listing);
  return listing;
}

/** Changes when the sandbox does, or a program is installed in, replaced in or removed from a folder on PATH. */
export function machineStamp({ kind, version }: Sandbox, env: Environment): string {
  const folders = kind === "docker" ? [] : searchPath(env).filter(existsSync);
  return JSON.stringify([kind, version, folders.map((folder) => [folder, listingOf(folder)])]);
}
