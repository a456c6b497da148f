// The reads of the disk that checking a skill makes. By themselves they are node:fs's. Under a snapshot each question
// goes to the disk once, and under a cache it is recorded, so that a result is kept only while all its answers hold.
import {
  type Dirent,
  existsSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import { dirname, join, sep } from "node:path";

/** NaN is an answer that never holds. */
type DiskAnswer = string | number | boolean | undefined;
type DiskQuestion = (subject: string) => DiskAnswer;
type DiskAnswers = Map<DiskQuestion, Map<string, DiskAnswer>>;

/** Both are set only for the length of a synchronous call. */
let snapshot: DiskSnapshot | undefined;
let recorded: DiskAnswers | undefined;

/** The disk as one pass over it finds it. Nothing that the pass reads may be written during it. */
export class DiskSnapshot {
  readonly takenAt = Date.now();
  readonly entries = new Map<string, Dirent[]>();
  readonly byName = new Map<string, Map<string, Dirent>>();
  readonly stats = new Map<string, Stats | undefined>();
  readonly exists = new Map<string, boolean>();
  readonly realPaths = new Map<string, string>();

  /** It applies until `work` returns or first awaits. */
  run<T>(work: () => T): T {
    const outer = snapshot;
    snapshot = this;
    try {
      return work();
    } finally {
      snapshot = outer;
    }
  }
}

/** Results that follow from a key, from `disk` and from `observe`, and from nothing else. */
export class DiskCache<T> {
  private known = new Map<string, { value: T; answers: DiskAnswers }>();
  private earlier = new Map<string, { value: T; answers: DiskAnswers }>();

  /** The last result for `key` if each question that it asked gets the same answer now, and else a new one. */
  get(key: string, compute: () => T): T {
    let entry = this.known.get(key) ?? this.earlier.get(key);
    if (!entry || !allHold(entry.answers)) {
      const answers: DiskAnswers = new Map();
      entry = { value: recording(answers, compute), answers };
    }
    this.known.set(key, entry);
    if (recorded) for (const [question, all] of entry.answers) for (const one of all) note(question, ...one);
    return entry.value;
  }

  /** Forgets the results that nobody has asked for since the last sweep. */
  sweep(): void {
    [this.earlier, this.known] = [this.known, new Map()];
  }
}

/** Asks something that `disk` cannot, such as git's opinion. A cache asks it again before it reuses the result. */
export function observe<T extends DiskAnswer>(question: (subject: string) => T, subject: string): T {
  let answer: DiskAnswer = Number.NaN;
  try {
    const given = recording(undefined, () => question(subject));
    answer = given;
    return given;
  } finally {
    note(question, subject, answer);
  }
}

function recording<T>(answers: DiskAnswers | undefined, work: () => T): T {
  const outer = recorded;
  recorded = answers;
  try {
    return work();
  } finally {
    recorded = outer;
  }
}

function note(question: DiskQuestion, subject: string, answer: DiskAnswer): void {
  if (!recorded) return;
  const all = recorded.get(question) ?? new Map<string, DiskAnswer>();
  // Two answers to one question mean that the disk changed meanwhile.
  recorded.set(question, all.set(subject, all.has(subject) && all.get(subject) !== answer ? Number.NaN : answer));
}

function answerTo(question: DiskQuestion, subject: string): DiskAnswer {
  try {
    return question(subject);
  } catch {
    return Number.NaN;
  }
}

function allHold(answers: DiskAnswers): boolean {
  return recording(undefined, () => {
    for (const [question, all] of answers)
      for (const [subject, answer] of all) if (answerTo(question, subject) !== answer) return false;
    return true;
  });
}

function once<T>(known: Map<string, T> | undefined, path: string, ask: (path: string) => T): T {
  if (!known) return ask(path);
  const value = known.get(path);
  if (value !== undefined || known.has(path)) return value as T;
  const answer = ask(path);
  known.set(path, answer);
  return answer;
}

const IF_THERE = { throwIfNoEntry: false };
const PLAIN_NAME = /^\.?\w[\w.-]*$/;

/** A path's entry in a folder that is already listed, in any letter case: null if it has none, undefined if unknown. */
function listed(path: string): Dirent | null | undefined {
  const at = path.lastIndexOf(sep);
  const [folder, name] = [path.slice(0, at), path.slice(at + 1)];
  const all = snapshot?.entries.get(folder);
  if (!all || at < 1 || !PLAIN_NAME.test(name)) return undefined;
  const byName = once(snapshot?.byName, folder, () => new Map(all.map((entry) => [entry.name.toLowerCase(), entry])));
  return byName.get(name.toLowerCase()) ?? null;
}

function realPath(path: string): string {
  return once(snapshot?.realPaths, path, () => {
    const entry = listed(path);
    const isPlain = entry && !entry.isSymbolicLink() && path.endsWith(entry.name);
    return isPlain ? join(realPath(dirname(path)), entry.name) : realpathSync.native(path);
  });
}

const entries = (dir: string) => once(snapshot?.entries, dir, () => readdirSync(dir, { withFileTypes: true }));
const lstat = (path: string) =>
  once(snapshot?.stats, path, () => (listed(path) === null ? undefined : lstatSync(path, IF_THERE)));

function stat(path: string): Stats | undefined {
  const own = lstat(path);
  return own?.isSymbolicLink() ? statSync(path, IF_THERE) : own;
}

const exists = (path: string) => listed(path) !== null && once(snapshot?.exists, path, existsSync);

function listingOf(dir: string): string {
  const kindOf = (entry: Dirent) =>
    entry.isFile() ? "f" : entry.isDirectory() ? "d" : entry.isSymbolicLink() ? "l" : "?";
  return entries(dir)
    .map((entry) => kindOf(entry) + entry.name)
    .join("/");
}

/** What changes whenever a file does. No program can set its ctime, so an edit that keeps the size and mtime shows too. */
function stampOf(path: string): DiskAnswer {
  const [link, stats] = [lstat(path)?.isSymbolicLink() ? "link " : "", stat(path)];
  if (!stats || stats.isDirectory()) return `${link}${stats?.mode}`;
  // A second edit within one tick of the disk's clock would leave the same stamp. Some disks count in whole seconds.
  const tick = stats.ctimeMs % 1000 === 0 ? 2100 : 50;
  if (stats.ctimeMs > (snapshot?.takenAt ?? Date.now()) - tick) return Number.NaN;
  return `${link}${stats.dev} ${stats.ino} ${stats.mode} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
}

/** The question comes before the read, so an edit between the two is taken for a change. A failure is never kept. */
function tracked<T>(read: (path: string) => T, question: DiskQuestion): (path: string) => T {
  return (path) => {
    if (recorded) note(question, path, answerTo(question, path));
    try {
      return read(path);
    } catch (error) {
      note(question, path, Number.NaN);
      throw error;
    }
  };
}

/** Only what a stamp covers. A folder's size and identity are not to be relied on. */
export type FileStats = Pick<Stats, "isFile" | "isDirectory" | "isSymbolicLink" | "mode" | "size" | "dev" | "ino">;

export const disk = {
  exists: tracked(exists, exists),
  /** Undefined where there is nothing. */
  stat: tracked<FileStats | undefined>(stat, stampOf),
  lstat: tracked<FileStats | undefined>(lstat, stampOf),
  entries: tracked<readonly Dirent[]>(entries, listingOf),
  names: tracked((dir) => entries(dir).map(({ name }) => name), listingOf),
  realPath: tracked(realPath, realPath),
  read: tracked((file) => readFileSync(file), stampOf),
  /** A descriptor for reading, which the caller closes. */
  open: tracked((file) => openSync(file, "r"), stampOf),
};
