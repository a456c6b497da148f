import type { Dirent } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { disk } from "../base/disk.ts";
import { messageOf, PericiaError } from "../base/error.ts";
import { isFolder, isWithin } from "../base/paths.ts";
import { mayHoldSkills } from "./discover.ts";
import { isSkillFile, SKILL_FILE } from "./read.ts";

/** A folder that was meant to be a skill. */
export interface SkillFolder {
  dir: string;
  /** Its SKILL.md, or what seems meant as one. Absent when the folder cannot be read. */
  file?: string;
  /** Why it cannot be read. */
  failure?: string;
  /** The skill whose folder holds it. */
  outer?: SkillFolder;
}

const NEAR_MISS = /^_?skil{1,2}s?(\.md)?\.(md|markdown|mdx|txt)$|^skill$/i;

/**
 * Everything at or below `paths` that was meant to be a skill, for the commands that check skills. Unlike
 * `discoverSkills` it reads none of them, and it finds those that a host would miss: misnamed or dangling.
 */
export function surveySkills(paths: readonly string[], cwd: string): SkillFolder[] {
  const found: SkillFolder[] = [];
  const seen = new Set<string>();

  function search(dir: string, real: string, outer: SkillFolder | undefined, isRoot: boolean): void {
    if (seen.has(real)) return;
    seen.add(real);
    let entries: Dirent[];
    try {
      entries = disk.entries(dir).toSorted((a, b) => (a.name < b.name ? -1 : 1));
    } catch (error) {
      if (!outer) found.push({ dir, failure: messageOf(error) });
      return;
    }
    const files = entries.filter((entry) => !entry.isDirectory()).map(({ name }) => name);
    const own = files.find((name) => isSkillFile(name));
    const skill = own ? { dir, file: join(dir, own), outer } : undefined;
    if (skill) found.push(skill);
    const before = found.length;
    for (const entry of entries) {
      if (!mayHoldSkills(entry, Boolean(skill ?? outer))) continue;
      const child = join(dir, entry.name);
      if (entry.isDirectory()) search(child, join(real, entry.name), skill ?? outer, false);
      else if (isFolder(child)) {
        // Installers link skills into place. A link back to a parent folder is not one of those.
        const target = disk.realPath(child);
        if (!isWithin(target, real)) search(child, target, undefined, false);
      }
    }
    if (!skill && !outer)
      found.push(
        ...strays(dir, files, isRoot && found.length === before).map((name) => ({ dir, file: join(dir, name) })),
      );
  }

  for (const path of paths) {
    const full = resolve(cwd, path);
    if (!disk.stat(full)) {
      throw new PericiaError("usage", `${path} does not exist.`, "Name a skill's folder, or a folder of skills.");
    }
    const dir = isFolder(full) ? full : folderOf(full);
    search(dir, disk.realPath(dir), undefined, true);
  }
  return found;
}

/** A file stands for the skill that it is part of, so that a commit hook can pass the files that changed. */
function folderOf(file: string): string {
  for (let dir = dirname(file); dir !== dirname(dir); dir = dirname(dir)) {
    if (disk.stat(join(dir, SKILL_FILE))) return dir;
  }
  return dirname(file);
}

/** Whether agents look for skills' folders directly in `dir`, as in `.claude/skills`. */
export function isSkillsRoot(dir: string): boolean {
  return (
    basename(dir) === "skills" && /^\.(claude|agents|codex|gemini|cursor|github|opencode)$/.test(basename(dirname(dir)))
  );
}

/** The files of a folder without a SKILL.md that seem meant as one. */
function strays(dir: string, files: string[], isAsked: boolean): string[] {
  if (isSkillsRoot(dir))
    return files.filter(
      (name) => /\.md$/i.test(name) && !/^(readme|agents|claude|index|license|changelog)\./i.test(name),
    );
  if (!isAsked && basename(dirname(dir)) !== "skills") return [];
  return files.filter((name) => NEAR_MISS.test(name) || name === `${basename(dir)}.md`).slice(0, 1);
}

/** The error for paths that hold no skill. */
export function noSkillsError(paths: readonly string[]): PericiaError {
  const where = paths.map((path) => (path === "." ? "this folder" : path)).join(", ");
  const next = 'Name a folder that holds one, or start a skill with "pericia new".';
  return new PericiaError("usage", `There is no ${SKILL_FILE} in or below ${where}.`, next);
}
