import { homedir } from "node:os";
import { basename, dirname, join, relative, sep } from "node:path";
import { disk } from "./disk.ts";
import type { Environment } from "./environment.ts";

/** Where Pericia keeps what it can make again, for this user. */
export function cacheFolder(env: Environment): string {
  return join(env.XDG_CACHE_HOME || join(env.HOME || homedir(), ".cache"), "pericia");
}

/** Whether `path` is `folder` or lies below it. Both are normalised, and both absolute or both relative. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** With links resolved as far as the path exists. */
export function realPathOf(path: string): string {
  return disk.exists(path) ? disk.realPath(path) : join(realPathOf(dirname(path)), basename(path));
}

/** Whether anything has this path, even a link that leads nowhere. */
export function isTaken(path: string): boolean {
  return disk.lstat(path) !== undefined;
}

/** The root of the git work tree that holds `folder`. It is found without running git, which may run hooks. */
export function gitRoot(folder: string): string | undefined {
  if (disk.exists(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : gitRoot(dirname(folder));
}

/** The project that `folder` is part of: its git work tree, or else the current folder if it lies there, or else itself. */
export function projectAround(folder: string, cwd: string): string {
  const here = realPathOf(cwd);
  return gitRoot(folder) ?? (isWithin(here, folder) ? here : folder);
}

/** The folders above a relative path, nearest first. */
export function parentsOf(path: string): string[] {
  return dirname(path) === "." ? [] : [dirname(path), ...parentsOf(dirname(path))];
}

/** Orders by code unit, so that lists and hashes do not depend on the locale. */
export function byPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : Number(a.path > b.path);
}

/** A path as the user would write it. */
export function showPath(path: string, cwd: string, home: string): string {
  if (!isWithin(cwd, home) && isWithin(cwd, path)) return relative(cwd, path) || ".";
  return isWithin(home, path) ? join("~", relative(home, path)) : path;
}

export function isFolder(path: string): boolean {
  try {
    return disk.stat(path)?.isDirectory() ?? false;
  } catch {
    return false;
  }
}
