import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { messageOf, PericiaError } from "../../base/error.ts";
import { isFolder } from "../../base/paths.ts";
import { count } from "../../base/text.ts";
import { projectRoot } from "../../capture/conversation.ts";
import { suiteOf } from "../../capture/skills.ts";
import { refuseScripts } from "../../capture/suite-formats.ts";
import { Machine } from "../../doctor/machine.ts";
import { suitesBelow } from "../../eval/suites.ts";
import type { Context } from "../../experiment/context.ts";
import { discoverWithNested } from "../../skill/discover.ts";
import { findSkillFile, isSkillFile, readSkill, type Skill } from "../../skill/read.ts";
import { withStore } from "../../store/store.ts";
import { TASK_FILES } from "../../suite/discover.ts";
import { readDotenv } from "../../suite/read.ts";
import type { Usage } from "../../trial/trajectory.ts";
import { type Author, type AuthorRequest, chooseAuthor, NO_AUTHOR, withAuthor } from "./author.ts";
import { KeptDraft } from "./kept.ts";
import { userMaterial } from "./material.ts";
import { SUITE_FILE } from "./rehearsal.ts";
import { type DraftedSuite, draftSuite, type SuiteJob, writeSuite } from "./suite.ts";
import { TEMPLATE } from "./template.ts";

export const TASKS = 8;
const MOST_NOTES = 20;

export interface InitRequest extends AuthorRequest {
  /** The skill's folder. The default is the current one. */
  path?: string;
  tasks?: number;
  /** Files or folders of what only the author knows. */
  notes?: string[];
  /** Write the template even if there is a model. */
  template?: boolean;
  /** Replace eval.yaml, of which the store keeps a copy. No other file is ever replaced. */
  force?: boolean;
  /** Add tasks to the suite that the skill has: one, unless `tasks` says more. */
  add?: boolean;
  /** What the added tasks should test. It implies `add`. */
  about?: string;
  /** Go on with the skill's latest unfinished draft. */
  resume?: boolean;
}

export interface Drafted extends DraftedSuite {
  name: string;
  dir: string;
  /** Null for the template, which lists no tasks or queries. */
  model: string | null;
  /** Of drafting. A judge's calls while the draft is checked are not counted. */
  usage: Usage | null;
  cost: number | null;
}

export const UNDRAFTED = { tasks: [], queries: 0, ungranted: [], model: null, usage: null, cost: null };

/** Gives a skill a suite, or more tasks: drafted and validated if there is a model, or else a template. */
export async function initSuite(request: InitRequest, context: Context): Promise<Drafted> {
  const { cwd, env } = context;
  const skill = skillAt(request.path ?? ".", cwd);
  const job = await jobOf(request, skill, context);
  const credentials = { shell: env, file: readDotenv(skill.dir) };
  const id = request.template ? undefined : chooseAuthor(request.model, credentials, skill.dir, cwd);
  if (id !== undefined)
    return withAuthor(id, credentials, request, context, async (author) =>
      resultOf(skill, await draftSuite(skill, author, job), author),
    );
  if (job.present || job.kept) throw new PericiaError("usage", "There is no model to draft with.", NO_AUTHOR);
  context.onlyEstimate?.("With no model, a template is written for you to fill in. Nothing is spent.");
  writeSuite(skill.dir, new Map([[SUITE_FILE, TEMPLATE]]), job.mode === "replace", context);
  return { name: skill.name, dir: skill.dir, files: [SUITE_FILE], ...UNDRAFTED };
}

/** Whether `path` is a folder of skills, and no skill itself. */
export function holdsSkills(path: string, cwd: string): boolean {
  const dir = resolve(cwd, path);
  return isFolder(dir) && !findSkillFile(dir) && discoverWithNested([dir]).skills.length > 0;
}

/** `initSuite` for each skill below a folder that it applies to. One that fails does not stop the others. */
export async function initSuites(request: InitRequest, context: Context) {
  const { cwd, signal } = context;
  const dir = realpathSync.native(resolve(cwd, request.path ?? "."));
  const machine = new Machine(cwd, context.env);
  const all = discoverWithNested([dir]).skills.map((skill) => ({ ...skill, dir: realpathSync.native(skill.dir) }));
  const isBare = (skill: Skill) => !ownSuiteIn(skill) && !covered.has(skill.dir);
  const { suites } = suitesBelow(dir, cwd, projectRoot(machine));
  const covered = new Set(
    suites.flatMap(({ skills, tasks }) => (tasks.length > 0 ? skills.map((one) => one.dir) : [])),
  );
  const chosen = all.filter((skill) => {
    if (request.resume) return KeptDraft.find(skill.dir, cwd);
    return request.add || request.about ? !isBare(skill) : request.force || isBare(skill);
  });
  const result = {
    skills: [] as Drafted[],
    failed: [] as { dir: string; message: string }[],
    skipped: all.filter((one) => !chosen.includes(one)).map((one) => one.dir),
  };
  const isPaid = !request.template && chooseAuthor(request.model, { shell: context.env, file: {} }, dir, cwd);
  if (
    isPaid &&
    chosen.length > 1 &&
    (await context.confirm?.(`Draft for ${count(chosen.length, "skill")} with ${isPaid}?`)) === false
  )
    throw new PericiaError("usage", "Nothing was drafted.", "Name one skill's folder.");
  for (const skill of chosen) {
    context.onProgress?.({ type: "notice", text: `${relative(cwd, skill.dir)}:` });
    try {
      result.skills.push(await initSuite({ ...request, path: skill.dir }, context));
    } catch (error) {
      if (signal?.aborted || !(error instanceof PericiaError)) throw error;
      result.failed.push({ dir: skill.dir, message: `${messageOf(error)}\n${error.next}` });
    }
  }
  return result;
}

async function jobOf(request: InitRequest, skill: Skill, context: Context): Promise<SuiteJob> {
  const { force, add, about, resume } = request;
  const { cwd } = context;
  const earlier = KeptDraft.find(skill.dir, cwd);
  if (resume && !earlier)
    throw new PericiaError(
      "usage",
      `There is no unfinished draft for ${skill.name}.`,
      "Leave out --resume to begin one.",
    );
  const resumed = resume ? earlier : undefined;
  const isAdding = resumed ? resumed.purpose.mode === "add" : add || about !== undefined;
  // Replacing a suite takes the user's word each time, whatever the store says.
  const mode = isAdding ? "add" : force ? "replace" : "new";
  const existing = ownSuiteIn(skill);
  if (existing && mode === "new") {
    const next = `Pass --add for more tasks, or --force for a new ${SUITE_FILE} in its place. Nothing was changed.`;
    throw new PericiaError("usage", `The skill has a suite already: ${relative(cwd, existing)}.`, next);
  }
  const present = isAdding ? suiteOf(skill, new Machine(cwd, context.env)) : undefined;
  if (isAdding && !present)
    throw new PericiaError("usage", `${skill.name} has no suite to add to.`, "Leave out --add to draft one.");
  if (present) refuseScripts(present.file);
  if (earlier && !resume)
    context.onProgress?.({
      type: "notice",
      text: `An unfinished draft is in ${earlier.kept.place}. --resume would go on with it.`,
    });

  const given = await userMaterial(request.notes ?? [], context);
  const stored =
    withStore({ cwd }, (store) => store.notes(present?.file ?? existing ?? join(skill.dir, SUITE_FILE))) ?? [];
  const notes = [
    ...given,
    ...stored.slice(0, MOST_NOTES).map(({ task, text }) => ({ path: `a note on "${task}"`, text })),
  ];
  const tasks = request.tasks ?? resumed?.purpose.tasks ?? (isAdding ? 1 : TASKS);
  return { tasks, mode, present, about, notes, kept: resumed?.kept };
}

function ownSuiteIn({ dir }: Skill): string | undefined {
  return TASK_FILES.map((name) => join(dir, name)).find(existsSync);
}

export function skillAt(path: string, cwd: string): Skill {
  const full = resolve(cwd, path);
  if (!existsSync(full)) {
    const next = 'Name the folder that holds SKILL.md, or start a skill with "pericia new".';
    throw new PericiaError("usage", `${path} does not exist.`, next);
  }
  const isMain = isSkillFile(basename(full));
  if (!isMain && !isFolder(full))
    throw new PericiaError("usage", `${path} is not a skill.`, "Name the folder that holds SKILL.md.");
  return readSkill(realpathSync.native(isMain ? dirname(full) : full));
}

export function resultOf({ name, dir }: Skill, suite: DraftedSuite, { model, bill }: Author): Drafted {
  return { name, dir, ...suite, model: model.id, ...bill.total() };
}
