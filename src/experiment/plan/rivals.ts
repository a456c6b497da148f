import { existsSync, realpathSync } from "node:fs";
import { relative, resolve } from "node:path";
import { PericiaError } from "../../base/error.ts";
import { describeProblem } from "../../base/problem.ts";
import { discoverWithNested } from "../../skill/discover.ts";
import type { Skill } from "../../skill/read.ts";

/** The skills in `folders` that are offered beside the subjects. Of several with one name, the first counts. */
export function rivalsIn(folders: readonly string[], subjects: readonly Skill[], cwd: string) {
  const notices: string[] = [];
  const byName = new Map(subjects.map((skill) => [skill.name, skill]));
  for (const folder of folders) {
    const { skills, problems } = discoverWithNested([resolve(cwd, folder)]);
    if (skills.length === 0) {
      const fault = existsSync(resolve(cwd, folder)) ? "holds no skill" : "does not exist";
      throw new PericiaError("usage", `--rivals ${folder} ${fault}.`, "Name a skill's folder, or a folder of skills.");
    }
    notices.push(...problems.map((problem) => describeProblem({ ...problem, file: relative(cwd, problem.file) })));
    for (const skill of skills) {
      const dir = realpathSync.native(skill.dir);
      const namesake = byName.get(skill.name);
      // A rival's flaws are not this run's business.
      if (!namesake) byName.set(skill.name, { ...skill, dir, problems: [] });
      else if (namesake.dir !== dir)
        notices.push(`${relative(cwd, skill.dir)} is left out, since another skill is named ${skill.name}.`);
    }
  }
  return { rivals: [...byName.values()].slice(subjects.length), notices };
}
