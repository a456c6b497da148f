import { closeSync, readSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import { disk } from "../base/disk.ts";
import { PericiaError } from "../base/error.ts";
import { sha256 } from "../base/hash.ts";
import { byPath, isWithin } from "../base/paths.ts";
import { count } from "../base/text.ts";
import { GitIgnores, type Ignores } from "./ignored.ts";
import { type FileEnds, isNamedLikeReport, isOwnOutput, isPrintedTo, outputsIn } from "./own-output.ts";
import { findSkillFile, isSkillFile } from "./read.ts";

export const MOST_FILES = 10_000;
export const MOST_BYTES = 200 * 1024 * 1024;

export interface ListedFile {
  /** Relative to the listed folder. */
  path: string;
  /** Where its bytes are, with links resolved. */
  source: string;
  executable: boolean;
  bytes: number;
}

/** A listed file as it is staged: of its permissions, only whether it is executable is kept. */
export function withMode({ path, source, executable }: Omit<ListedFile, "bytes">) {
  return { path, source, mode: executable ? 0o755 : 0o644 };
}

export interface FileList {
  files: ListedFile[];
  emptyFolders: string[];
  leftOut: { path: string; reason: LeftOut }[];
}

export type LeftOut = "private" | "generated" | "evaluation" | "ignored by git" | "link leads outside" | "not a file";

/** `.env` and its kin, but not templates such as `.env.example`. */
export function isEnvFile(name: string): boolean {
  return /^\.env/i.test(name) && !/[._-](example|sample|template|dist|defaults)$/i.test(name);
}

const LOGIN_FILES = [
  /[._]netrc(\.gpg)?|\.(npmrc|pypirc|git-credentials|gitcookies|pgpass|my\.cnf|mylogin\.cnf|authinfo|htpasswd)/,
  /\.(dockercfg|s3cfg|boto|vault-token|terraformrc|databrickscfg|ssh|gnupg)/,
  /\.kube\/config|\.azure\/(msal_token_cache|accessTokens|service_principal_entries)\.\w+/,
  /id_(rsa|dsa|ecdsa|ed25519)([_-][\w-]*)?(\.(pem|key|bak|old))?|[^/]+\.ppk/,
  /\.aws\/(credentials|sso|cli)|\.docker\/config\.json|\.(cargo|gem)\/credentials(\.toml)?|\.m2\/settings\.xml/,
  /\.config\/(gcloud|gh\/hosts\.yml|git\/credentials|rclone\/rclone\.conf)|huggingface\/token/,
  /application_default_credentials\.json|credentials\.tfrc\.json/,
  /\.claude\/\.credentials\.json|\.(codex|composer)\/auth\.json|\.gemini\/oauth_creds\.json/,
];
const LOGIN = new RegExp(`(^|/)(${LOGIN_FILES.map(({ source }) => source).join("|")})(/|$)`, "i");

/** Whether `path` is, or lies in, a place where a well-known tool keeps a login. */
export function isLoginFile(path: string): boolean {
  return LOGIN.test(path);
}

/** Git's data and Pericia's store, which never leave the place where they are. */
export function isPrivateFolder(name: string): boolean {
  return /^\.(git|pericia)$/i.test(name);
}

/**
 * The files below `dir`, sorted. Links are followed while they stay within `boundary`, and `exclude` is
 * asked about each entry's own path and its target. Throws past either limit.
 */
export function listFiles(
  dir: string,
  boundary: string,
  exclude: (path: string) => LeftOut | undefined,
  most = { files: MOST_FILES, bytes: MOST_BYTES },
): FileList {
  const list: FileList = { files: [], emptyFolders: [], leftOut: [] };
  let entries = 0;
  let bytes = 0;

  function refusal(own: string, source: string | undefined, parents: string[]): LeftOut | undefined {
    const reason = exclude(own);
    if (reason || source === own) return reason;
    if (!source || parents.includes(source)) return "not a file";
    return isWithin(boundary, source) ? exclude(source) : "link leads outside";
  }

  function walk(folder: string, prefix: string, parents: string[]): void {
    const children = disk.entries(folder);
    if (children.length === 0) list.emptyFolders.push(prefix);
    for (const child of children) {
      const own = folder + sep + child.name;
      const path = prefix === "" ? child.name : prefix + sep + child.name;
      const source = child.isSymbolicLink() ? targetOf(own) : own;
      const reason = refusal(own, source, parents);
      const stats = source && !reason && !child.isDirectory() ? disk.stat(source) : undefined;
      // Folders count for a tenth, so that links between them cannot multiply without end.
      entries += stats?.isFile() ? 10 : 1;
      bytes += stats?.isFile() ? stats.size : 0;
      if (entries > most.files * 11 || list.files.length > most.files || bytes > most.bytes) throw tooLarge(dir, most);
      if (source && !reason && (stats ?? child).isDirectory()) walk(source, path, [...parents, source]);
      else if (source && stats?.isFile())
        list.files.push({ path, source, executable: (stats.mode & 0o100) !== 0, bytes: stats.size });
      else list.leftOut.push({ path, reason: reason ?? "not a file" });
    }
  }

  const root = disk.realPath(dir);
  walk(root, "", [root]);
  if (list.files.length > most.files) throw tooLarge(dir, most);
  list.files.sort(byPath);
  list.leftOut.sort(byPath);
  return list;
}

function targetOf(link: string): string | undefined {
  return disk.exists(link) ? disk.realPath(link) : undefined;
}

function tooLarge(dir: string, most: { files: number; bytes: number }): PericiaError {
  const message = `${dir} is over the limit of ${count(most.files, "file")} or ${most.bytes / 2 ** 20} MB.`;
  return new PericiaError("usage", message, "Move what is not needed out of that folder.");
}

const GENERATED = /^(node_modules|__pycache__|\.venv|\.DS_Store|.*\.pyc)$/;
const EVALUATION = /^(evals|solutions?|graders?)$/i;
const SUITE_FILE = /^(eval\.ya?ml|evals\.json|eval_queries\.json)$/i;

/** Released locks pin the files that this lets through, so it must never change. */
export function excludedByName(path: string): LeftOut | undefined {
  const parts = path.split(sep).filter(Boolean);
  if (parts.some((part) => isEnvFile(part) || isPrivateFolder(part))) return "private";
  if (parts.some((part) => GENERATED.test(part))) return "generated";
  return EVALUATION.test(parts[0] ?? "") || parts.some((part) => SUITE_FILE.test(part)) ? "evaluation" : undefined;
}

/** The files that the installer copies and hashes. Only names count, so a copy has the same hash wherever it lies. */
export function listInstalledFiles(dir: string, exclude?: (path: string) => LeftOut | undefined): FileList {
  const root = disk.realPath(dir);
  return listFiles(root, root, (path) => excludedByName(path.slice(root.length)) ?? exclude?.(path));
}

export interface ListOptions {
  /** Real paths of files and folders that a suite uses. */
  withheld?: readonly string[];
  /** Those that it shares with the skill, if the skill refers to them. */
  material?: readonly string[];
  /** Real paths of files and folders that the user wants although git ignores them. It lifts no other rule. */
  included?: readonly string[];
  /** To be shared by whoever lists many skills. */
  ignores?: Ignores;
}

/**
 * The files that make up a skill, and may leave the machine. Secrets, logins, installed packages, evaluation material,
 * Pericia's own output and what git ignores are left out.
 */
export function listSkillFiles(dir: string, options: ListOptions = {}): FileList {
  const root = disk.realPath(dir);
  const inside = (options.withheld ?? []).filter((path) => path !== root && isWithin(root, path));
  const whyLocal = localFiles(root, options);
  const own = ownFolders(root, [...inside, ...(options.material ?? [])]);
  return listFiles(root, root, (path) => {
    const isWithheld = inside.some((folder) => isWithin(folder, path));
    const byName = excludedByName(path.slice(root.length));
    const isOwn = byName === "evaluation" && own.some((folder) => isWithin(folder, path));
    return (isOwn ? undefined : byName) ?? (isWithheld ? "evaluation" : whyLocal(path));
  });
}

/** The `graders/` and `solutions/` folders that SKILL.md speaks of, and that no suite uses. */
function ownFolders(root: string, used: readonly string[]): string[] {
  const names = disk.names(root).filter((name) => /^(solutions?|graders?)$/i.test(name));
  const main = names.length > 0 ? findSkillFile(root) : undefined;
  const text = main ? disk.read(main).toString() : "";
  return names
    .filter((name) => new RegExp(`(?<![\\w/.-])(\\./|\\$\\S{1,30}/|\\{baseDir\\}/)?${name}/`).test(text))
    .map((name) => join(root, name))
    .filter((folder) => !used.some((path) => isWithin(folder, path)));
}

/**
 * The test for what lies in the skill at `root`, a real path, and is only for this machine: logins, Pericia's own
 * output and what git ignores.
 */
export function localFiles(root: string, options: ListOptions): (path: string) => LeftOut | undefined {
  const { included = [], ignores = new GitIgnores() } = options;
  const isIgnored = ignores.within(root);
  const searched = new Set<string>();
  const outputs = new Set<string>();

  function isInOutput(path: string): boolean {
    if (path === root) return false;
    const folder = dirname(path);
    if (!searched.has(folder)) for (const output of outputsIn(folder)) outputs.add(output);
    searched.add(folder);
    return isInOutput(folder) || outputs.has(path);
  }

  return (path) => {
    if (path === root || isSkillFile(path.slice(root.length + 1))) return undefined;
    if (isLoginFile(path.slice(root.length))) return "private";
    if (isInOutput(path)) return "generated";
    const isIncluded = () => included.some((one) => isWithin(one, path) || isWithin(path, one));
    if (isIgnored(path) && !isIncluded() && !isSmallFolder(path)) return "ignored by git";
    return excludedByContent(path, root);
  };
}

/** Such a folder's files are left out one by one, so that each is named and an empty folder stays. */
function isSmallFolder(path: string): boolean {
  const pending = [path];
  for (const one of pending) {
    try {
      if (disk.lstat(one)?.isDirectory()) for (const name of disk.names(one)) pending.push(join(one, name));
      else if (one === path) return false;
    } catch {
      return false;
    }
    if (pending.length > 12) return false;
  }
  return true;
}

const SSH_KEY = /^\s*(-----BEGIN OPENSSH PRIVATE KEY-----|PuTTY-User-Key-File-)/;

function excludedByContent(path: string, root: string): LeftOut | undefined {
  const stats = disk.lstat(path);
  const ends = stats?.isFile() ? readEnds(path, stats.size) : undefined;
  if (!stats || !ends) return undefined;
  if (SSH_KEY.test(ends.head.toString("utf8", 0, 100))) return "private";
  if (isPrintedTo(stats) || isOwnOutput(path, ends)) return "generated";
  if (stats.size > 0 || dirname(path) !== root || !isNamedLikeReport(basename(path))) return undefined;
  const main = findSkillFile(root);
  return main && disk.read(main).includes(basename(path)) ? undefined : "generated";
}

/** Undefined for a file that cannot be opened. Whoever needs its bytes will say so. */
function readEnds(path: string, size: number): FileEnds | undefined {
  let fd: number;
  try {
    fd = disk.open(path);
  } catch {
    return undefined;
  }
  const read = (from: number, most: number) => {
    const bytes = Buffer.allocUnsafe(Math.min(size, most));
    return bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, from));
  };
  try {
    const head = read(0, 8192);
    return { head, tail: size > head.length ? read(Math.max(0, size - 1024), 1024) : head.subarray(-1024) };
  } finally {
    closeSync(fd);
  }
}

/** One hash for a set of files: their paths, run bits and the hashes of their bytes. */
export function contentHash(files: readonly { path: string; hash: string; executable: boolean }[]): string {
  const named = files.map((file) => ({ ...file, path: file.path.normalize("NFC") })).sort(byPath);
  return sha256(JSON.stringify(named.map((file) => [file.path, file.executable, file.hash])));
}
