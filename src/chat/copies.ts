// Copying single files between the trees that a chat keeps. No link is ever followed.
import { chmodSync, constants, copyFileSync, readlinkSync, type Stats, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { byPath } from "../base/paths.ts";
import { ensureFolder, inspect, remove } from "../sandbox/confined.ts";
import type { FileChange } from "./events.ts";
import { readTree } from "./tree.ts";

/** A link is copied as a link, and a file without set-id bits. */
export function copyEntry(from: string, to: string, stats: Stats): void {
  if (stats.isSymbolicLink()) symlinkSync(readlinkSync(from), to);
  else {
    copyFileSync(from, to, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
    chmodSync(to, stats.mode & 0o777);
  }
}

/** Copies the file or link at `path`, if there is one, from one tree to another, in place of whatever is there. */
export function place(from: string, to: string, path: string): void {
  const stats = inspect(from, path);
  if (!stats?.isFile() && !stats?.isSymbolicLink()) return;
  ensureFolder(to, dirname(path));
  remove(to, path);
  copyEntry(join(from, path), join(to, path), stats);
}

/** What `WorkspaceCopy.exportChanges` wrote into `dir`. */
export function exportedChanges(dir: string): FileChange[] {
  const pathsIn = (side: string) =>
    new Set(inspect(dir, side)?.isDirectory() ? readTree(join(dir, side), "copy").files.keys() : []);
  const [before, after] = [pathsIn("a"), pathsIn("b")];
  const changeOf = (path: string) => (!after.has(path) ? "deleted" : before.has(path) ? "modified" : "added");
  return [...new Set([...before, ...after])].map((path): FileChange => ({ path, change: changeOf(path) })).sort(byPath);
}
