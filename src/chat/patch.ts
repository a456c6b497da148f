import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import which from "which";
import type { Environment } from "../base/environment.ts";
import { PericiaError } from "../base/error.ts";
import { gitRoot } from "../base/paths.ts";
import { locateStore, prepareStore } from "../store/location.ts";
import type { WorkspaceCopy } from "./workspace.ts";

/** Looked for before anything is spent, since without it the agent's work could not be kept. */
export function findGit({ PATH = "" }: Environment): string {
  const git = which.sync("git", { path: PATH.split(":").filter(isAbsolute).join(":") || "/usr/bin", nothrow: true });
  if (git) return git;
  throw new PericiaError("usage", "Showing the agent's changes needs git, which is not on PATH.", "Install git.");
}

/** The agent's changes as a patch that `git apply` takes in the working folder, binary files and links included. */
export function patchOf(workspace: WorkspaceCopy, git: string, scratch: string): Buffer {
  const { folder } = workspace;
  // In a repository, git reads a patch's paths from the root.
  const below = relative(gitRoot(folder) ?? folder, folder);
  const sides = mkdtempSync(join(scratch, "diff-"));
  try {
    workspace.exportChanges(sides, below);
    const args = "-c core.quotePath=false diff --no-index --no-prefix --no-renames --no-ext-diff --binary a b";
    const env = { GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: "/dev/null", GIT_CEILING_DIRECTORIES: scratch };
    const { stdout, stderr, status, error } = spawnSync(git, args.split(" "), { cwd: sides, env, maxBuffer: Infinity });
    if (status === 0 || status === 1) return stdout;
    const message = `git could not compare the files: ${error?.message ?? stderr}`;
    throw new PericiaError("unavailable", message, "Check that the temp folder has room.");
  } finally {
    rmSync(sides, { recursive: true, force: true });
  }
}

/** Keeps a patch in the project's store, and gives its path. One with a `name` replaces the last of that name. */
export function savePatch(patch: Buffer, cwd: string, name?: string): string {
  const store = locateStore(undefined, cwd);
  prepareStore(store);
  const time = new Date().toISOString().replace(/[-:]/g, "").slice(0, 15);
  const file = join(store.dir, "changes", `${name ?? `${time}-${crypto.randomUUID().slice(0, 4)}`}.patch`);
  mkdirSync(dirname(file), { recursive: true });
  if (name) rmSync(file, { force: true });
  writeFileSync(file, patch, { flag: "wx" });
  return file;
}
