import { existsSync, mkdtempSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { Shell } from "../agents/builtin/workspace-tools.ts";
import type { Environment } from "../base/environment.ts";
import { PericiaError } from "../base/error.ts";
import { isWithin } from "../base/paths.ts";
import { resolveMounts } from "../experiment/plan/isolation.ts";
import { flaggedHosts } from "../experiment/plan/network.ts";
import { trialVariables } from "../experiment/plan/variables.ts";
import { openGateway } from "../gateway/index.ts";
import { isSecret, scanFolder } from "../runtime/folder-scan.ts";
import type { RuntimeSkill } from "../runtime/skill.ts";
import { SkillCopies } from "../runtime/skill-copies.ts";
import type { Skills } from "../runtime/skills.ts";
import { openSandbox } from "../sandbox/open.ts";
import type { SandboxKind } from "../sandbox/sandbox.ts";
import { homeOf } from "../sandbox/toolchains.ts";
import { createTrialDirs } from "../sandbox/trial-dirs.ts";
import type { Applied } from "./events.ts";
import { environmentsIn, InPlaceTurn } from "./in-place.ts";
import { WorkspaceCopy } from "./workspace.ts";

const COMMAND_MS = 300_000;

export interface ChatSandboxOptions {
  cwd: string;
  /** The shell's variables. They give the model's key and the toolchains, and none enters the sandbox unasked. */
  env: Environment;
  /** The default is `os`. */
  sandbox?: SandboxKind;
  /** Works in the folder itself, with `.git` and the hosts' configuration read-only and `.env*` unseen. */
  inPlace?: boolean;
  /** Files and folders that the sandbox also sees, read-only. */
  mounts?: readonly string[];
  /** The names of variables to pass in. */
  passEnv?: readonly string[];
  allowHosts?: readonly string[];
  /** Lets the docker sandbox use the network to build its image. */
  allowBuildNetwork?: boolean;
}

/** Is told how a turn went, also one that was aborted. */
interface ShellListener {
  refused(hosts: string[]): void;
  /** What was done to the folder itself, in place. */
  written(written: Applied): void;
}

/** Where a chat's tools run. */
export interface ChatSandbox {
  /** The agent's copy of the folder. It has none when it works in place. */
  workspace: WorkspaceCopy | undefined;
  /** Puts a skill's files where commands can read them, and gives that folder. */
  stage(skill: RuntimeSkill): string;
  /** Runs `work` with a shell in the sandbox. Its processes are gone afterwards, and its files remain. */
  withShell<T>(signal: AbortSignal, work: (shell: Shell) => Promise<T>, listener: ShellListener): Promise<T>;
}

export async function openChatSandbox(
  options: ChatSandboxOptions,
  skills: Skills,
  scratch: string,
): Promise<ChatSandbox> {
  const { env, allowHosts = [], sandbox: kind = "os", inPlace } = options;
  const cwd = realpathSync.native(options.cwd);
  if (
    isWithin(cwd, existsSync(homeOf(env)) ? realpathSync.native(homeOf(env)) : homeOf(env)) ||
    isWithin(cwd, scratch)
  ) {
    const message = `The agent would get all of ${cwd}, which holds your home or temp folder.`;
    throw new PericiaError("usage", message, "Run it in a project's folder, or in an empty one.");
  }
  if (inPlace && kind === "none") {
    const message = "--in-place needs a sandbox, to keep .git and the hosts' configuration read-only and .env unseen.";
    throw new PericiaError("usage", message, "Leave out --sandbox none, or work on a copy.");
  }
  const hosts = flaggedHosts(allowHosts);
  const credentials = { shell: env, file: {} };
  const { variables } = trialVariables(credentials, {}, options.passEnv ?? []);
  const asked = resolveMounts(options.mounts ?? [], [], cwd);

  const dirs = { ...createTrialDirs(scratch), ...(inPlace && { workspace: cwd }) };
  const workspace = inPlace
    ? undefined
    : new WorkspaceCopy(cwd, dirs.workspace, mkdtempSync(join(scratch, "originals-")));
  const mounted = workspace?.mounted ?? environmentsIn(cwd);
  const copies = new SkillCopies(scratch);
  const opened = await openSandbox(kind, {
    env,
    scratch,
    mounts: [copies.dir, ...mounted, ...asked],
    hidden: [cwd, ...mounted.filter((folder) => existsSync(join(folder, "pyvenv.cfg"))).flatMap(secretsIn)],
    container: { network: options.allowBuildNetwork ?? false },
  });

  const inside = copies.show(
    skills.skills.map((skill) => skills.folderOf(skill)),
    opened,
    dirs,
  );

  function stage(skill: RuntimeSkill): string {
    if (copies.add(skill, skills.folderOf(skill)))
      for (const sibling of skill.requires.flatMap((name) => skills.get(name) ?? [])) stage(sibling);
    return join(inside, skills.folderOf(skill));
  }

  const withShell: ChatSandbox["withShell"] = async (signal, work, listener) => {
    const turn = inPlace ? new InPlaceTurn(cwd) : undefined;
    const gateway =
      kind === "none"
        ? undefined
        : await openGateway({ scratch, credentials, providers: [], skills: [], hosts, signal });
    try {
      const session = opened.start(
        { ...dirs, protectedPaths: turn?.protectedPaths },
        { gatewaySocket: gateway?.socket },
      );
      const all = { ...variables, ...(session.gatewayUrl && gateway?.variables(session.gatewayUrl)) };
      const shell: Shell = (command, stdin) =>
        session.exec(command, { stdin, env: all, timeoutMs: COMMAND_MS, signal });
      return await work(shell).finally(() => session.stop());
    } finally {
      await gateway?.close();
      const refused = gateway?.observed().refused ?? [];
      if (refused.length > 0) listener.refused(refused);
      if (turn) listener.written(turn.end());
    }
  };
  return { workspace, stage, withShell };
}

/** A virtual environment is shown whole, and `python -m venv .` makes one of a folder that holds a project too. */
function secretsIn(environment: string): string[] {
  return [...scanFolder(environment).entries.keys()].filter(isSecret).map((path) => join(environment, path));
}
