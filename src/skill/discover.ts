import type { Dirent } from "node:fs";
import { dirname, join } from "node:path";
import { disk } from "../base/disk.ts";
import { messageOf } from "../base/error.ts";
import type { Problem } from "../base/problem.ts";
import { findSkillFile, readSkill, SKILL_FILE, type Skill } from "./read.ts";

export const NEVER_SEARCHED = new Set([".git", ".pericia", "node_modules", "__pycache__", ".venv"]);
const TEST_MATERIAL = /^(evals?|fixtures|tests?|solutions?|graders?|assets|templates?|examples?)$/i;

/** Where every search for skills goes on. */
export function mayHoldSkills(entry: Dirent, isInSkill: boolean): boolean {
  if (entry.isFile() || NEVER_SEARCHED.has(entry.name)) return false;
  return !isInSkill || (entry.isDirectory() && !TEST_MATERIAL.test(entry.name));
}

interface Discovery {
  skills: Skill[];
  problems: Problem[];
}

/**
 * The skills at or up to `depth` folders below each root, in a stable order. One reached by several links counts once,
 * and an unreadable one becomes a problem. A skill's folder is loaded, staged and installed whole, so it is not searched.
 */
export function discoverSkills(roots: readonly string[], depth = 6): Discovery {
  return discover(roots, depth, false);
}

/** Also the skills inside another's folder, which may have suites of their own. None is behind a link or among its tests. */
export function discoverWithNested(roots: readonly string[], depth = 6): Discovery {
  return discover(roots, depth, true);
}

function discover(roots: readonly string[], depth: number, withNested: boolean): Discovery {
  const skills: Skill[] = [];
  const problems: Problem[] = [];
  const seen = new Set<string>();

  function search(dir: string, left: number, isInSkill: boolean): void {
    try {
      if (!disk.stat(dir)?.isDirectory()) return;
      const real = disk.realPath(dir);
      if (seen.has(real)) return;
      seen.add(real);
      const isSkill = findSkillFile(dir) !== undefined;
      if (isSkill) skills.push(readSkill(dir));
      else if (disk.lstat(join(dir, SKILL_FILE))?.isSymbolicLink())
        problems.push({ file: join(dir, SKILL_FILE), message: "It is a link that leads to no file." });
      const isInner = isInSkill || isSkill;
      const entries = left > 0 && (withNested || !isSkill) ? disk.entries(dir) : [];
      const names = entries.filter((entry) => mayHoldSkills(entry, isInner)).map(({ name }) => name);
      for (const name of names.sort()) search(join(dir, name), left - 1, isInner);
    } catch (error) {
      // Whoever lists a skill's files reports a folder of it that cannot be read.
      if (!isInSkill || disk.exists(join(dir, SKILL_FILE))) problems.push({ file: dir, message: messageOf(error) });
    }
  }

  for (const root of roots) search(root, depth, false);
  return { skills, problems };
}

export function skillsDirectlyIn(folder: string): Skill[] {
  const children = disk.names(folder).map((name) => join(folder, name));
  return discoverSkills(children, 0).skills;
}

/** The siblings that `skill` requires, directly or through one another, and the names that are absent. */
export function requiredSiblings(skill: Skill): { siblings: Skill[]; missing: string[] } {
  if (skill.requires.length === 0) return { siblings: [], missing: [] };
  const neighbours = skillsDirectlyIn(dirname(skill.dir));
  const wanted = new Set([skill.name, ...skill.requires]);
  const siblings: Skill[] = [];
  const missing: string[] = [];
  for (const name of wanted) {
    if (name === skill.name) continue;
    const sibling = neighbours.find((neighbour) => neighbour.name === name);
    if (sibling) siblings.push(sibling);
    else missing.push(name);
    for (const further of sibling?.requires ?? []) wanted.add(further);
  }
  return { siblings, missing };
}

/** Sorted by name. A folder that cannot be read has none, since the search for skills reports it. */
export function entriesOf(dir: string): Dirent[] {
  try {
    return disk.entries(dir).toSorted((a, b) => (a.name < b.name ? -1 : 1));
  } catch {
    return [];
  }
}
