// The skills that a project's conversations could concern, and their suites.
import { realpathSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { PericiaError } from "../base/error.ts";
import { isFolder, isWithin, projectAround } from "../base/paths.ts";
import { suggest } from "../base/suggest.ts";
import { someOf } from "../base/text.ts";
import type { Machine } from "../doctor/machine.ts";
import { suitesBelow } from "../eval/suites.ts";
import { usualFolders } from "../runtime/sources.ts";
import { discoverWithNested } from "../skill/discover.ts";
import { findSkillFile, isSkillFile, readSkill, type Skill } from "../skill/read.ts";
import { homeOf, suiteFileIn } from "../suite/discover.ts";
import type { Suite } from "../suite/suite.ts";
import { projectRoot } from "./conversation.ts";

/** Those in the project, and those that are installed for its clients. */
export function skillsAround(machine: Machine): Skill[] {
  const { cwd, home } = machine;
  return discoverWithNested([...usualFolders({ cwd, home }), projectRoot(machine)], 4).skills;
}

/** By its folder, or else by its name. */
export function findSkill(named: string, machine: Machine): Skill {
  const path = resolve(machine.cwd, named);
  const dir = isSkillFile(basename(path)) ? dirname(path) : path;
  if (isFolder(dir) && findSkillFile(dir)) return readSkill(realpathSync.native(dir));
  const skills = skillsAround(machine);
  const [skill, ...others] = skills.filter(({ name }) => name === named);
  if (skill && others.length === 0) return readSkill(realpathSync.native(skill.dir));
  if (skill) {
    const folders = [skill, ...others].map((one) => machine.show(one.dir));
    throw new PericiaError(
      "usage",
      `Several skills are called "${named}": ${someOf(folders, 5)}.`,
      "Name one's folder.",
    );
  }
  const next =
    skills.length > 0
      ? suggest(named, [...new Set(skills.map(({ name }) => name))])
      : "Name the folder that holds SKILL.md.";
  throw new PericiaError("usage", `There is no skill "${named}" here.`, next);
}

/** The suite that holds the skill's tasks, or its own eval.yaml. One that cannot be read throws, so that it is not added to. */
export function suiteOf({ dir }: Skill, machine: Machine): Suite | undefined {
  const { suites, unread } = suitesBelow(dir, machine.cwd, projectAround(dir, machine.cwd));
  const broken = unread.find(({ file }) => homeOf(file) === dir || !isWithin(dir, file));
  if (broken) throw broken.error;
  const own = suites.filter(({ skills }) => skills.some((one) => one.dir === dir));
  const main = own.find(({ file }) => file === suiteFileIn(dir) && /eval(s\.json|\.ya?ml)$/.test(file));
  return main ?? own.find(({ tasks }) => tasks.length > 0);
}
