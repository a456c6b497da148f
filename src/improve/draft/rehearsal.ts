// A draft is tried on a copy of the skill: each solution must pass, and both doing nothing and a wrong answer must fail.
import { copyFileSync, existsSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { PericiaError } from "../../base/error.ts";
import { shellWord } from "../../base/text.ts";
import { editYaml } from "../../config/edit.ts";
import { readConfig } from "../../config/project.ts";
import { validate } from "../../eval/validate.ts";
import { requiredSiblings } from "../../skill/discover.ts";
import type { Skill } from "../../skill/read.ts";
import type { Suite } from "../../suite/suite.ts";
import type { Author } from "./author.ts";
import { copySkill, type Files, writeFiles } from "./files.ts";

export const SUITE_FILE = "eval.yaml";
const GARBLE = "solutions/pericia-garble.mjs";

/** A copy of the skill and the siblings that it requires, with the draft in place. */
export function rehearsal(skill: Skill, files: Map<string, string | Buffer>, scratch: string): string {
  const parent = realpathSync.native(mkdtempSync(join(scratch, "draft-")));
  for (const { dir } of [skill, ...requiredSiblings(skill).siblings]) copySkill(dir, join(parent, basename(dir)));
  const dir = join(parent, basename(skill.dir));
  if (existsSync(join(skill.dir, ".env"))) copyFileSync(join(skill.dir, ".env"), join(dir, ".env"));
  writeFiles(dir, files);
  return dir;
}

/** What is wrong with a suite in such a copy, in words for the model. */
export async function runningFaults(suite: Suite, skill: Skill, author: Author): Promise<string[]> {
  author.pool.notice("Checking that each solution passes, and that doing nothing and a wrong answer fail.");
  const { tasks } = await run(suite, skill, author);
  // The reader holds back whatever would give an answer away, which leaves the task without it.
  const heldBack = suite.notices.filter(({ file }) => relative(suite.dir, file) === SUITE_FILE);
  const faults = [
    ...heldBack.map(({ message }) => message),
    ...tasks.flatMap(({ task, problems }) => problems.map((problem) => `"${task}": ${problem}`)),
    ...new Set(tasks.flatMap(({ task, problems }) => (problems.length > 0 ? sharedSolution(task, suite) : []))),
  ];
  if (faults.length > 0) return faults;

  const own = useWrongAnswers(suite);
  const { trials } = await run(suite, skill, author);
  const passed = trials.filter(({ arm, status }) => arm === "with" && status === "passed");
  return passed.map(({ task }) => {
    const what = own.get(task) ?? "The solution's result, with its words and figures changed to rubbish,";
    return `"${task}": A wrong answer passes. ${what} must fail. Make a grader check what only a right answer has, or if the content does not matter, add a .wrong script that makes a likely mistake.`;
  });
}

/** Told only that it fails one task, a model makes it fit that one and fail the other. */
function sharedSolution(name: string, { tasks }: Suite): string[] {
  const command = tasks.find((task) => task.name === name)?.solution?.command;
  const sharing = tasks.filter((task) => command && task.solution?.command === command).map((task) => `"${task.name}"`);
  const advice = "If their answers differ, send a script for each, and eval.yaml with their names.";
  return sharing.length > 1 ? [`${sharing.join(", ")} have the same solution. ${advice}`] : [];
}

async function run(suite: Suite, skill: Skill, { pool, model, request, hosts }: Author) {
  const { cwd, env, signal } = pool.context;
  const judge = readConfig([skill.dir, cwd], cwd).judge ?? (model.id.startsWith("local") ? undefined : model.id);
  const validation = await validate(
    { path: suite.file, judge, sandbox: request.sandbox ?? "os", hide: [skill.dir], allowHosts: [...hosts] },
    { cwd: suite.dir, env, signal },
  );
  const outage = validation.trials.find(({ error }) => error?.source === "judge" || error?.source === "sandbox")?.error;
  if (outage) throw new PericiaError("unavailable", `The draft could not be checked. ${outage.message}`, "Try again.");
  return validation;
}

/** Puts a wrong answer in each solution's place in the copy: the drafter's own, which it gives by task, or else rubbish. */
function useWrongAnswers({ dir, file, tasks }: Suite): Map<string, string> {
  const own = new Map<string, string>();
  const files: Files = new Map([[GARBLE, readFileSync(new URL("./garble.js", import.meta.url), "utf8")]]);
  const text = editYaml(readFileSync(file, "utf8"), (document) => {
    for (const [i, { name, solution }] of tasks.entries()) {
      const right = String(document.getIn(["tasks", i, "solution"]));
      const [wrong, garbled] = [right.replace(/(\.\w+)?$/, ".wrong$1"), `solutions/pericia-${i}.sh`];
      if (existsSync(join(dir, wrong))) own.set(name, wrong);
      // A script gets the files that it names.
      else
        files.set(
          garbled,
          `#!/bin/bash\n# ${right}\nnode ${GARBLE} 3< <(echo ${shellWord(solution?.command ?? "")})\n`,
        );
      document.setIn(["tasks", i, "solution"], own.get(name) ?? garbled);
    }
  });
  writeFiles(dir, files);
  writeFileSync(file, text);
  return own;
}
