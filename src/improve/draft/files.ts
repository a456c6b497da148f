// A draft is a set of text files that a model wrote, so none of its paths is trusted.
import { chmodSync, constants, copyFileSync, lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isEnvFile, isLoginFile, isPrivateFolder, listSkillFiles } from "../../skill/files.ts";
import { locateStore, prepareStore } from "../../store/location.ts";
import { newId } from "../../store/store.ts";

/** Each file's text by its relative path. */
export type Files = Map<string, string>;

/** Small models leave out the closing line between two files. */
const BLOCK = /^=== FILE: *(.{1,300}?) *===[ \t]*\n((?:(?!=== FILE:).*\n)*?)(?:=== END ===|(?==== FILE:))/gm;
const FENCED = /^```\w*\n([\s\S]*\n)```\n+$/;
const PLAIN_PART = /^(?!\.+$)[\p{L}\p{M}\p{N}_.@+ -]{1,80}$/u;

/** It names the first file, since a small model that is shown a placeholder makes up its own. */
export function fileFormat(main: string): string {
  return `Reply with the files and nothing else, each in this form, and ${main} first:

=== FILE: ${main} ===
its whole text
=== END ===`;
}

/** The whole files in a reply. One that was cut off is not among them. A lone code block with no name is the `main` file. */
export function filesIn(reply: string, main?: string): Files {
  const whole = reply.replace(/\r\n?/g, "\n");
  const named = [...whole.matchAll(BLOCK)].map(([, path = "", text = ""]): [string, string] => [
    path.replace(/^\.\//, "").normalize(),
    text.replace(FENCED, "$1"),
  ]);
  const fenced = [...whole.replace(BLOCK, "").matchAll(/^```\w*\n([\s\S]*?)^```$/gm)].map(([, text = ""]) => text);
  const [lone, other] = fenced.filter((text) => /^(---|\w+:)/m.test(text) && !text.includes("=== FILE:"));
  return new Map(main && lone && !other ? [[main, lone], ...named] : named);
}

export function asReply(files: Files): string {
  return [...files].map(([path, text]) => `=== FILE: ${path} ===\n${text.replace(/\n?$/, "\n")}=== END ===`).join("\n");
}

/** Whether a path stays in its folder, on any file system, and is none that Git or Pericia reads settings from. */
export function isPlainPath(path: string): boolean {
  const isPlain = (part: string) => PLAIN_PART.test(part) && !isEnvFile(part) && !isPrivateFolder(part);
  return path.split("/").every(isPlain) && !isLoginFile(path);
}

/** Whether something is at `path` already, or a file or a link is on the way to it. */
export function isTaken(dir: string, path: string): boolean {
  const parts = path.split("/");
  return parts.some((_, i) => {
    const stats = lstatSync(join(dir, ...parts.slice(0, i + 1)), { throwIfNoEntry: false });
    return stats !== undefined && (i === parts.length - 1 || !stats.isDirectory());
  });
}

/** It never overwrites. */
export function writeFiles(dir: string, files: ReadonlyMap<string, string | Buffer>): void {
  for (const [path, text] of files) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text, { flag: "wx", mode: text.slice(0, 2).toString() === "#!" ? 0o755 : 0o644 });
  }
}

/** A new folder in the store, for what must not be lost and has no place in the skill. */
export function folderAside(cwd: string): string {
  const store = locateStore(undefined, cwd);
  const dir = join(store.work, "drafts", newId());
  prepareStore(store);
  mkdirSync(dir, { recursive: true });
  return dir;
}

/** Copies a skill as trials would get it. It never overwrites. */
export function copySkill(from: string, to: string): void {
  for (const { path, source, executable } of listSkillFiles(from).files) {
    mkdirSync(dirname(join(to, path)), { recursive: true });
    copyFileSync(source, join(to, path), constants.COPYFILE_EXCL);
    chmodSync(join(to, path), executable ? 0o755 : 0o644);
  }
}
