import { copyFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { globSync } from "tinyglobby";
import { isMap, isSeq, parseDocument } from "yaml";
import { PericiaError } from "../../base/error.ts";
import { isWithin } from "../../base/paths.ts";
import { oneLine } from "../../base/text.ts";
import { appendToYaml } from "../../config/edit.ts";
import { refuseKeys } from "../../experiment/blobs.ts";
import type { Context } from "../../experiment/context.ts";
import { requiredSiblings } from "../../skill/discover.ts";
import type { Skill } from "../../skill/read.ts";
import { replaceFile } from "../../skill/write.ts";
import { readSuite } from "../../suite/read.ts";
import type { Suite } from "../../suite/suite.ts";
import type { Author } from "./author.ts";
import { type Files, folderAside, isTaken, writeFiles } from "./files.ts";
import type { DraftPurpose, KeptDraft } from "./kept.ts";
import { type Excerpt, skillMaterial } from "./material.ts";
import { mendedSuite, withoutSpareSolutions } from "./mend.ts";
import { packagesOf } from "./network.ts";
import { completedQueries, withQueries } from "./queries.ts";
import { rehearsal, runningFaults, SUITE_FILE } from "./rehearsal.ts";
import { heldOutOf, queriesOf, type SuiteBrief, taskFaults, triggerFaults } from "./suite-checks.ts";
import { SUITE_SYSTEM, suitePrompt } from "./suite-prompt.ts";

/** Nothing in these is ever staged or packed with the skill. */
const FOLDERS = ["evals/files/", "graders/", "solutions/"];

export interface DraftedSuite {
  files: string[];
  tasks: { name: string; holdout: boolean }[];
  queries: number;
  /** The hosts that its setup needs and that were not granted. If there are any, it was read and not run. */
  ungranted: string[];
}

export interface SuiteJob extends Omit<DraftPurpose, "skill">, Pick<SuiteBrief, "present" | "about"> {
  notes: readonly Excerpt[];
  /** The draft to go on with. */
  kept?: KeptDraft;
}

/** Has a suite, or more tasks for one, drafted and validated on a copy of the skill, then writes that. */
export async function draftSuite(skill: Skill, author: Author, job: SuiteJob): Promise<DraftedSuite> {
  const { pool } = author;
  const { tasks, mode, present, about, notes, kept } = job;
  const skills = [skill, ...requiredSiblings(skill).siblings];
  const { excerpts, cut } = await skillMaterial(skills, pool.signal);
  for (const { path, text } of excerpts) refuseKeys(text, author.keys, join(skill.dir, path));
  if (cut.length > 0) pool.notice(`Not shown whole to the model: ${oneLine(cut.join(", "))}`);
  const patterns = FOLDERS.map((folder) => `${folder}**`);
  const taken = globSync(patterns, { cwd: skill.dir, followSymbolicLinks: false }).slice(0, 200);
  const brief = { tasks, packages: packagesOf(skills), present, about };
  const summary: Omit<DraftedSuite, "files"> = { tasks: [], queries: 0, ungranted: [] };
  /** A resumed draft's suite, for as long as the model has sent no other. */
  let resumed = kept?.read().get(SUITE_FILE);

  async function faultsOf(files: Files): Promise<string[]> {
    if (!files.has(SUITE_FILE)) return [`${SUITE_FILE} is missing. Send it.`];
    const mayBeEdited = files.get(SUITE_FILE) === resumed;
    files.set(SUITE_FILE, mendedSuite(files, present ? 0 : heldOutOf(tasks), mayBeEdited));
    if (mayBeEdited) resumed = files.get(SUITE_FILE);
    const used = withoutSpareSolutions(files);
    const dir = rehearsal(skill, used, pool.scratch);
    const suite = readSuite(join(dir, SUITE_FILE), dir);
    if (suite.skills.length > 1 || suite.skills[0]?.dir !== dir) return ['Leave out "skill".'];
    const faults = taskFaults(suite, skill, brief);
    if (faults.length === 0) {
      summary.ungranted = await author.ungranted(suite.tasks.flatMap((task) => task.network));
      if (summary.ungranted.length === 0) faults.push(...(await runningFaults(suite, skill, author)));
    }
    let { triggers } = suite;
    if (!present && faults.length === 0 && triggerFaults(triggers, skill).length > 0) {
      // A drafter that got the queries wrong has often swapped their kinds too. A resumed draft's may be the user's own.
      triggers = await completedQueries(skill, kept ? triggers : [], queriesOf(tasks) + 1, author);
      files.set(SUITE_FILE, withQueries(files.get(SUITE_FILE) ?? "", triggers));
    }
    if (!present) faults.push(...triggerFaults(triggers, skill));
    if (faults.length > 0) return faults;
    for (const path of files.keys())
      if (!used.has(path) || !suite.inputs.some((one) => isWithin(one, join(dir, path)))) files.delete(path);
    summary.tasks = suite.tasks.map(({ name, holdout }) => ({ name, holdout }));
    summary.queries = present ? 0 : triggers.length;
    return [];
  }

  const commission = {
    subject: present ? "more tasks" : "the suite",
    system: SUITE_SYSTEM,
    prompt: suitePrompt(skill, { excerpts, notes, taken }, brief),
    main: SUITE_FILE,
    purpose: { skill: skill.dir, tasks, mode },
    kept,
    refusal: (path: string) => (path === SUITE_FILE ? undefined : whyNotInSuite(skill.dir, path)),
    faultsOf,
  };
  return author.draft(commission, (files) => {
    const header = `Drafted by ${author.model.id}. Read each task before you trust its score.`;
    const main = `# ${header}\n${files.get(SUITE_FILE)}`;
    if (present) addToSuite(present, files, header);
    else writeSuite(skill.dir, new Map([...files, [SUITE_FILE, main]]), mode === "replace", pool.context);
    return { ...summary, files: [...files.keys()].sort() };
  });
}

export function whyNotInSuite(dir: string, path: string): string | undefined {
  if (!FOLDERS.some((folder) => path.startsWith(folder))) return `It must be under ${FOLDERS.join(" or ")}.`;
  return isTaken(dir, path) ? "That name is taken. Choose another." : undefined;
}

/** Writes all of a suite or, if a name was taken in the meantime, none of it. What it replaces is put aside. */
export function writeSuite(dir: string, files: Files, replaces: boolean, { cwd, onProgress }: Context): void {
  refuseTaken(dir, replaces ? others(files) : files);
  if (existsSync(join(dir, SUITE_FILE))) {
    const kept = join(folderAside(cwd), SUITE_FILE);
    copyFileSync(join(dir, SUITE_FILE), kept);
    onProgress?.({ type: "notice", text: `The suite that is replaced is kept as ${relative(cwd, kept)}` });
  }
  writeFiles(dir, others(files));
  rmSync(join(dir, SUITE_FILE), { force: true });
  writeFiles(dir, new Map([...files].filter(([path]) => path === SUITE_FILE)));
}

/** What the draft sets for all of its tasks goes on each, so that the suite's own tasks stay as they are. */
function addToSuite({ file, dir }: Suite, files: Files, comment: string): void {
  const draft = parseDocument(files.get(SUITE_FILE) ?? "");
  const list = draft.get("tasks");
  const tasks = isSeq(list) ? list.items.filter(isMap) : [];
  for (const task of tasks) {
    task.commentBefore = ` ${comment}`;
    for (const key of ["setup", "network"]) {
      const shared = draft.get(key, true) ?? draft.getIn(["defaults", key], true);
      if (shared && !task.has(key)) task.set(key, shared);
    }
  }
  const after = appendToYaml(readFileSync(file, "utf8"), "tasks", tasks);
  refuseTaken(dir, others(files));
  writeFiles(dir, others(files));
  replaceFile(file, after);
}

function others(files: Files): Files {
  return new Map([...files].filter(([path]) => path !== SUITE_FILE));
}

function refuseTaken(dir: string, files: Files): void {
  const taken = [...files.keys()].find((path) => isTaken(dir, path));
  if (taken) throw new PericiaError("usage", `${join(dir, taken)} already exists.`, "Nothing was written.");
}
