// The files that an agent started with, as they were then: from the log where it has them whole, and else from the disk.
import { readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { basename, join, posix, relative } from "node:path";
import { applyPatch, parsePatch, reversePatch } from "diff";
import { gitRoot, isWithin } from "../base/paths.ts";
import { someOf } from "../base/text.ts";
import type { LogEntry } from "../doctor/history/entries.ts";
import { isEnvFile, isLoginFile, isPrivateFolder } from "../skill/files.ts";
import { withLf } from "../skill/parse.ts";
import { pathsIn, usesOf } from "./file-use.ts";

const MOST = { files: 100, paths: 5000, bytes: 10 * 1024 * 1024, allBytes: 25 * 1024 * 1024 };
const SKILLS_PARTS = /^((references|scripts|assets|graders|solutions)\/|eval\.ya?ml$)/;
const SKILLS_OWN = /(^|\/)(\.[\w-]+\/skills?\/|SKILL\.md$)/;
const WINDOWS_PATH = /^[A-Za-z]:[\\/]/;

export interface ProjectFolders {
  /** Where the agent worked, as its log writes it. */
  logged: string;
  /** That folder on this machine. */
  dir: string;
  home: string;
  /** The skill's own folder, whose files are no fixtures. */
  skill?: string;
}

interface SeenFile {
  /** The agent read it, so it did exist. */
  isCertain: boolean;
  readAt?: number;
  /** As it was when the agent first saw it. */
  bytes?: Buffer;
  isOutput?: boolean;
  /** The agent's edits, oldest first. One that the log does not spell out is undefined. */
  edits: (string | undefined)[];
}

export interface Fixture {
  path: string;
  content: Buffer;
}

export class Fixtures {
  private readonly folders: ProjectFolders;
  private readonly seen = new Map<string, SeenFile>();
  private readonly outside = new Set<string>();
  private room = MOST.allBytes;
  private start: number | undefined;
  private end = 0;
  /** The path whose edit the last `file` entry spelt out. */
  private described: string | undefined;

  constructor(folders: ProjectFolders) {
    this.folders = folders;
  }

  /** Give it every entry from the request to the log's end. Those that are not `inTask` only say what changed since. */
  record(entry: LogEntry, inTask: boolean): void {
    const { time } = entry;
    this.start ??= time;
    this.end = time ?? this.end;
    const at = (path: string, isCertain: boolean) => this.fileAt(path, isCertain, inTask, time);
    if (entry.type === "user") for (const path of pathsIn(entry.text)) at(path, false);
    if (entry.type === "file") {
      const file = at(entry.path, true);
      if (file && entry.isNew && !file.bytes) file.isOutput = true;
      this.keep(file, entry.text);
      if (entry.diff) this.edit(file, entry.diff);
      this.described = entry.diff ? this.pathOf(entry.path) : undefined;
    }
    if (entry.type !== "tool") return;
    for (const { path, how, text } of usesOf(entry)) {
      const file = at(path, how === "read");
      if (file && how === "written" && !file.isCertain && file.edits.length === 0) file.isOutput = true;
      if (how === "written" && this.described !== this.pathOf(path)) this.edit(file, undefined);
      this.keep(file, text);
    }
    this.described = undefined;
  }

  collect(): { fixtures: Fixture[]; notices: string[] } {
    const fixtures: Fixture[] = [];
    const reasons = new Map<string, string[]>([["Not copied, as they lie outside the project", [...this.outside]]]);
    const name = (reason: string, path: string) => reasons.set(reason, [...(reasons.get(reason) ?? []), path]);
    let room = MOST.allBytes;
    for (const [path, file] of this.seen) {
      const { content, notice } = file.isOutput ? {} : this.contentOf(path, file, Math.min(room, MOST.bytes));
      if (content && fixtures.length >= MOST.files) name(`Not copied, past the first ${MOST.files} files`, path);
      else if (content) fixtures.push({ path, content });
      if (notice) name(notice, path);
      room -= content?.length ?? 0;
    }
    const notices = [...reasons].flatMap(([why, paths]) => (paths.length > 0 ? `${why}: ${someOf(paths, 10)}.` : []));
    return { fixtures, notices };
  }

  private contentOf(path: string, file: SeenFile, room: number): { content?: Buffer; notice?: string } {
    const found = this.onDisk(path);
    if (!found && !file.isCertain) return {};
    if (this.isSetting(found?.real ?? join(this.folders.dir, path)))
      return { notice: "Not copied, as they are your own settings" };
    if (isPrivate(path) || (found && isPrivate(relative(this.folders.dir, found.real))))
      return { notice: "Not copied, as they hold secrets" };
    if (found && !isWithin(this.folders.dir, found.real))
      return { notice: "Not copied, as they lead outside the project" };
    if ((file.bytes?.length ?? found?.stats.size ?? 0) > room) return { notice: "Not copied, as they are too large" };
    const start = this.start ?? Infinity;
    const { birthtimeMs = 0, mtimeMs = 0, size = 0 } = found?.stats ?? {};
    // A script may have made it, which no argument shows.
    if (file.edits.length === 0 && birthtimeMs > start && birthtimeMs < (file.readAt ?? this.end))
      return { notice: "Not copied, as they were made during the conversation" };
    const now = found && size <= room ? readFileSync(found.real) : undefined;
    // Clients change line ends when they show a file.
    if (file.bytes) return { content: now && comparable(now) === comparable(file.bytes) ? now : file.bytes };
    const undone = now && file.edits.reduceRight(undo, now);
    if (!undone)
      return { notice: "Not copied, as they are gone or were changed, and the log does not hold them whole" };
    const isNewer = file.edits.length === 0 && mtimeMs > start;
    return { content: undone, notice: isNewer ? "Copied as they are now, which may not be as they were" : undefined };
  }

  private onDisk(path: string): { real: string; stats: Stats } | undefined {
    try {
      const real = realpathSync.native(join(this.folders.dir, path));
      const stats = statSync(real);
      return stats.isFile() ? { real, stats } : undefined;
    } catch {
      // Any word of a command is tried as a path.
      return undefined;
    }
  }

  /** Programs keep their settings and logins in the home folder's hidden ones. A worktree may lie in one too. */
  private isSetting(real: string): boolean {
    const { dir, home } = this.folders;
    const isWorktree = isWithin(dir, real) && !isWithin(gitRoot(dir) ?? home, home);
    return isWithin(home, real) && relative(home, real).startsWith(".") && !isWorktree;
  }

  private pathOf(written: string): string {
    const { logged, home } = this.folders;
    const asPosix = (path: string) =>
      WINDOWS_PATH.test(logged) ? path.replace(WINDOWS_PATH, "/").replaceAll("\\", "/") : path;
    return posix.relative(asPosix(logged), posix.resolve(asPosix(logged), asPosix(written).replace(/^~(?=\/)/, home)));
  }

  private fileAt(written: string, isCertain: boolean, inTask: boolean, time: number | undefined): SeenFile | undefined {
    const path = this.pathOf(written);
    const { skill, dir } = this.folders;
    // A project may itself be the skill's folder.
    const isSkills = skill && isWithin(skill, join(dir, path)) && (!isWithin(skill, dir) || SKILLS_PARTS.test(path));
    if (!path || isSkills || SKILLS_OWN.test(written) || /\p{Cc}/u.test(path)) return undefined;
    if (path.startsWith("../")) {
      if (inTask && this.outside.size < MOST.files && !/^\/(dev|usr|bin|tmp)\//.test(isCertain ? "" : written))
        this.outside.add(written);
      return undefined;
    }
    if (inTask && !this.seen.has(path) && this.seen.size < MOST.paths)
      this.seen.set(Buffer.from(path).toString(), { isCertain: false, edits: [] });
    const file = this.seen.get(path);
    if (file && inTask && isCertain && !file.isCertain && file.edits.length === 0)
      Object.assign(file, { isCertain, readAt: time });
    return file;
  }

  private keep(file: SeenFile | undefined, text: string | undefined): void {
    if (!file || text === undefined || file.bytes || file.isOutput || file.edits.length > 0 || text.length > this.room)
      return;
    file.bytes = Buffer.from(text);
    this.room -= text.length;
  }

  private edit(file: SeenFile | undefined, diff: string | undefined): void {
    if (!file || (file.edits.length > 0 && (file.bytes || file.edits.includes(undefined)))) return;
    this.room -= diff?.length ?? 0;
    file.edits.push(this.room > 0 ? diff : undefined);
  }
}

function isPrivate(path: string): boolean {
  const isKey = /\.(env|pem|key|p12|pfx)$|^(credentials|secrets?)\.\w+$/i.test(basename(path));
  return isKey || isEnvFile(basename(path)) || isLoginFile(path) || path.split("/").some(isPrivateFolder);
}

function comparable(bytes: Buffer): string {
  return withLf(new TextDecoder().decode(bytes)).trim();
}

function undo(after: Buffer | undefined, diff: string | undefined): Buffer | undefined {
  try {
    const [patch] = parsePatch(diff ?? "");
    const before = after && patch?.hunks.length && applyPatch(after.toString(), reversePatch(patch));
    return typeof before === "string" ? Buffer.from(before) : undefined;
  } catch {
    // A diff that cannot be read undoes nothing, and the file is named as changed.
    return undefined;
  }
}
