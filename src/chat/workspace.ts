import {
  constants,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { dirname, isAbsolute, join, resolve, sep } from "node:path";
import { messageOf } from "../base/error.ts";
import { byPath, isWithin, parentsOf } from "../base/paths.ts";
import { ensureFolder, inspect, remove, stampOf } from "../sandbox/confined.ts";
import { isEnvFile } from "../skill/files.ts";
import { copyEntry, exportedChanges, place } from "./copies.ts";
import type { Applied, FileChange } from "./events.ts";
import { addGitView, gitObjects } from "./git-view.ts";
import { lstatIfThere, readTree } from "./tree.ts";

const isSecret = (path: string) => path.split(sep).some(isEnvFile);

/** The user's folder and the agent's copy of it. No method may be called while the agent has a process. */
export class WorkspaceCopy {
  readonly folder: string;
  readonly copy: string;
  /** Each file as the agent got it, since the folder's own may be edited meanwhile. */
  private readonly originals: string;
  /** The parts of the folder that the copy only points to. A sandbox must see them, read-only. */
  readonly mounted: string[];
  readonly unreadable = new Set<string>();
  private readonly packages: string[];
  /** How each file stood on both sides when they were last the same. */
  private readonly synced = new Map<string, { real?: string; copy?: string }>();

  constructor(folder: string, copy: string, originals: string) {
    this.folder = folder;
    this.originals = originals;
    this.copy = copy;
    const { packages, folders } = readTree(folder);
    for (const path of folders.filter((one) => !isSecret(one))) mkdirSync(join(copy, path), { recursive: true });
    this.packages = packages.filter((path) => !isSecret(dirname(path)));
    for (const path of this.packages) symlinkSync(join(folder, path), join(copy, path));
    this.mounted = [...this.packages.map((path) => join(folder, path)), gitObjects(folder) ?? []].flat();
  }

  /** Brings the copy up to date with the folder, but for the files that the agent has changed. */
  refresh(): void {
    const pending = this.changes().map(({ path }) => path);
    const taken = new Set(pending);
    const above = new Set(pending.flatMap(parentsOf));
    const isFree = (path: string) => !above.has(path) && ![path, ...parentsOf(path)].some((one) => taken.has(one));
    const { files, unreadable } = readTree(this.folder);
    for (const path of unreadable) this.unreadable.add(path);
    for (const path of [...this.synced.keys()].filter((one) => !files.has(one) && isFree(one))) {
      remove(this.copy, path);
      this.synced.delete(path);
    }
    for (const [path, stats] of files) {
      if (isSecret(path) || !isFree(path) || this.synced.get(path)?.real === stampOf(stats)) continue;
      ensureFolder(this.copy, dirname(path));
      remove(this.copy, path);
      const dest = join(this.copy, path);
      try {
        copyEntry(join(this.folder, path), dest, stats);
        place(this.copy, this.originals, path);
      } catch (error) {
        if (!(error instanceof Error && "code" in error && /^(EACCES|ENOENT)$/.test(String(error.code)))) throw error;
        this.unreadable.add(path);
        this.synced.delete(path);
        continue;
      }
      // Its old time, so that build tools see no change, and a write in the clock's same tick still shows.
      if (stats.isFile()) utimesSync(dest, stats.atime, stats.mtime);
      this.synced.set(path, { real: stampOf(stats), copy: stampOf(lstatIfThere(dest)) });
    }
    addGitView(this.folder, this.copy);
  }

  /** What the agent has changed and the folder does not have yet. */
  changes(): FileChange[] {
    const { files } = readTree(this.copy, "copy");
    for (const path of this.packages) files.delete(path);
    const changes: FileChange[] = [];
    for (const [path, stats] of files) {
      const before = this.synced.get(path);
      if (before?.copy === stampOf(stats)) continue;
      if (this.isCopied(path) && this.isSame(path, stats, this.folder)) this.markSynced(path);
      else if (before && this.isSame(path, stats, this.originals)) before.copy = stampOf(stats);
      else changes.push({ path, change: before ? "modified" : "added" });
    }
    for (const path of this.synced.keys()) {
      const stats = files.has(path) ? files.get(path) : inspect(this.copy, path);
      if (stats && !stats.isDirectory()) continue;
      if (lstatIfThere(join(this.folder, path))?.isDirectory() === false) changes.push({ path, change: "deleted" });
      else this.synced.delete(path);
    }
    return changes.sort(byPath);
  }

  /** Writes each changed file into `dir`: below `a` as the agent got it, and below `b` as it left it. */
  exportChanges(dir: string, below = ""): void {
    const [a, b] = [join(dir, "a", below), join(dir, "b", below)];
    for (const side of [a, b]) mkdirSync(side, { recursive: true });
    for (const { path, change } of this.changes()) {
      if (change !== "added") place(this.originals, a, path);
      if (change !== "deleted") place(this.copy, b, path);
    }
  }

  /** Takes over what another copy of the folder exported, less what the folder has got since. */
  importChanges(dir: string): void {
    this.refresh();
    for (const { path, change } of exportedChanges(dir).filter((one) => !isSecret(one.path))) {
      const now = inspect(this.copy, path);
      const isDone = change === "deleted" ? !now || now.isDirectory() : now && this.isSame(path, now, join(dir, "b"));
      if (isDone) continue;
      const isUntouched = change !== "added" && now && this.isSame(path, now, join(dir, "a"));
      if (change === "added") this.synced.delete(path);
      else this.synced.set(path, { real: isUntouched ? this.synced.get(path)?.real : "changed since" });
      place(join(dir, "a"), this.originals, path);
      if (change === "deleted") remove(this.copy, path);
      else place(join(dir, "b"), this.copy, path);
    }
  }

  /** Writes the changes to the folder. It never writes over what the user has changed since, or through a link. */
  apply(): Applied {
    const result: Applied = { applied: [], withheld: [] };
    const deletionsFirst = this.changes().sort(
      (a, b) => Number(b.change === "deleted") - Number(a.change === "deleted"),
    );
    for (const change of deletionsFirst) {
      let why = this.objection(change);
      try {
        if (!why) this.write(change);
      } catch (error) {
        why = messageOf(error);
      }
      if (why) result.withheld.push({ ...change, why });
      else result.applied.push(change);
    }
    return result;
  }

  /** Whether the folder's file at this path, if there is one, is among those that the agent may see. */
  private isCopied(path: string): boolean {
    return !isSecret(path) && !this.unreadable.has(path) && !this.isBlocked(path);
  }

  private isBlocked(path: string): boolean {
    return parentsOf(path).some((parent) => lstatIfThere(join(this.folder, parent))?.isDirectory() === false);
  }

  private objection({ path, change }: FileChange): string | undefined {
    if (isSecret(path)) return ".env files are never written";
    if (this.isBlocked(path)) return "a link or a file is in its way";
    if (stampOf(lstatIfThere(join(this.folder, path))) !== this.synced.get(path)?.real)
      return "it has also changed in your folder";
    if (change === "deleted" || !inspect(this.copy, path)?.isSymbolicLink()) return undefined;
    const target = readlinkSync(join(this.copy, path));
    const staysInside = !isAbsolute(target) && isWithin(this.folder, resolve(this.folder, dirname(path), target));
    // A ".." after another link could lead anywhere.
    return staysInside && !/^(\.\.?\/)*[^.].*\.\./.test(target)
      ? undefined
      : "it is a link that leads out of the folder";
  }

  private write({ path, change }: FileChange): void {
    const dest = join(this.folder, path);
    const stats = change === "deleted" ? undefined : inspect(this.copy, path);
    if (!stats) {
      rmSync(dest);
      this.synced.delete(path);
      for (const parent of parentsOf(path)) {
        if (inspect(this.copy, parent)?.isDirectory() || readdirSync(join(this.folder, parent)).length > 0) break;
        rmdirSync(join(this.folder, parent));
      }
      return;
    }
    mkdirSync(dirname(dest), { recursive: true });
    // The file appears whole or not at all.
    const draft = join(dirname(dest), `.pericia-${crypto.randomUUID()}`);
    try {
      copyEntry(join(this.copy, path), draft, stats);
      renameSync(draft, dest);
    } finally {
      rmSync(draft, { force: true });
    }
    this.markSynced(path);
  }

  private isSame(path: string, stats: Stats, root: string): boolean {
    const [ours, theirs] = [join(this.copy, path), join(root, path)];
    const real = lstatIfThere(theirs);
    if (real?.size !== stats.size || (real.mode ^ stats.mode) & (constants.S_IFMT | 0o100)) return false;
    if (stats.isSymbolicLink()) return readlinkSync(ours) === readlinkSync(theirs);
    return readFileSync(ours).equals(readFileSync(theirs));
  }

  private markSynced(path: string): void {
    const [real, copy] = [this.folder, this.copy].map((root) => stampOf(lstatIfThere(join(root, path))));
    this.synced.set(path, { real, copy });
    place(this.copy, this.originals, path);
  }
}
