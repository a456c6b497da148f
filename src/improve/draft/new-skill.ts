import { statSync } from "node:fs";
import { basename, dirname, relative, resolve } from "node:path";
import { PericiaError } from "../../base/error.ts";
import { idOf, logAt, logsWithId, unknownLog } from "../../capture/conversation.ts";
import { exampleOf, type LoggedExample } from "../../capture/example.ts";
import { skillFromExample } from "../../capture/new-skill.ts";
import { Machine } from "../../doctor/machine.ts";
import type { Context } from "../../experiment/context.ts";
import { vacantFolder } from "../../scaffold/index.ts";
import { type AuthorRequest, chooseAuthor, NO_AUTHOR, withAuthor } from "./author.ts";
import { type Drafted, resultOf, skillAt, TASKS, UNDRAFTED } from "./init.ts";
import { userMaterial } from "./material.ts";
import { draftSkill } from "./skill.ts";
import { draftSuite } from "./suite.ts";

const NO_MATERIAL =
  "There is no source material. A skill written from a model's own knowledge is probably redundant, since the agent has that knowledge too.";

export interface GoalRequest extends AuthorRequest {
  /** What the skill should do, or the id or the log of a conversation in which that was done well. */
  goal: string;
  /** The new skill's folder. By default the model names one in the current folder. */
  path?: string;
  /** Files or folders. */
  notes?: string[];
  examples?: string[];
  tasks?: number;
}

/**
 * Drafts a lint-clean skill from a goal and source material, and then its suite. A log goes only to a model that is
 * named, and without one it gives an outline to fill in.
 */
export async function newSkillFrom(request: GoalRequest, context: Context): Promise<Drafted> {
  const { path, tasks = TASKS } = request;
  const { cwd, env } = context;
  const notice = (text: string) => context.onProgress?.({ type: "notice", text });
  if (request.goal.trim() === "")
    throw new PericiaError("usage", "The goal is empty.", "Say what the skill should do.");
  const folder = path === undefined ? undefined : vacantFolder(path, cwd);
  const parent = folder ? dirname(folder) : cwd;
  const logged = await loggedWork(request.goal, context);
  const notes = await userMaterial(request.notes ?? [], context);
  const examples = await userMaterial(request.examples ?? [], context, "abridge");
  const credentials = { shell: env, file: {} };
  const id = chooseAuthor(request.model, logged ? { shell: {}, file: {} } : credentials, parent, cwd);
  if (logged && id === undefined) {
    if (notes.length + examples.length > 0) notice("Notes and examples are for a model, and none was named.");
    return { ...UNDRAFTED, ...(await skillFromExample(logged, request.goal, folder, context)) };
  }
  if (id === undefined)
    throw new PericiaError("usage", "There is no model to draft with.", `${NO_AUTHOR} "pericia new NAME" needs none.`);
  if (logged) examples.unshift({ path: "a conversation in which it was done", text: logged.text });
  if (notes.length + examples.length === 0) {
    const next = "Give it what only you know, with --notes FILE and --example FILE.";
    if (!context.confirm) notice(`${NO_MATERIAL} ${next}`);
    else if (!(await context.confirm(`${NO_MATERIAL}\n${next}\nDraft it anyway?`)))
      throw new PericiaError("usage", "Nothing was drafted.", next);
  }

  return withAuthor(id, credentials, request, context, async (author) => {
    const brief = { goal: logged?.request ?? request.goal, notes, examples, parent, name: folder && basename(folder) };
    const { dir, files } = await draftSkill(brief, author);
    const skill = skillAt(dir, cwd);
    notice(`The skill is in ${relative(cwd, dir) || "."}. If its suite fails, "pericia init" there tries again.`);
    const suite = await draftSuite(skill, author, {
      tasks,
      mode: "new",
      notes: [...notes, ...examples.slice(0, logged ? 1 : 0)],
    });
    return resultOf(skill, { ...suite, files: [...files, ...suite.files] }, author);
  });
}

/** Undefined where `goal` is neither a path nor an id that `capture` lists. */
async function loggedWork(goal: string, { cwd, env }: Context): Promise<LoggedExample | undefined> {
  const machine = new Machine(cwd, env);
  const isShort = goal.length < 250 || (goal.length < 1000 && !/\s/.test(goal));
  const isFile = isShort && statSync(resolve(cwd, goal), { throwIfNoEntry: false })?.isFile();
  if (!isFile && /^\S+\.(jsonl?|db)$/.test(goal))
    throw new PericiaError(
      "usage",
      `${goal} does not exist.`,
      "Name a conversation's log, or say what the skill should do.",
    );
  const log = isFile
    ? await logAt(resolve(cwd, goal), machine)
    : (await logsWithId(goal, machine)).find((one) => idOf(one) === goal);
  if (!isFile && !log) return undefined;
  const example = log && (await exampleOf(log, goal, machine));
  if (!example) throw unknownLog(goal);
  return example;
}
