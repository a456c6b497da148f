// The library behind `pericia init` and `pericia new --from`, imported as "pericia/draft".
import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { PericiaError } from "../../base/error.ts";
import { oneLine } from "../../base/text.ts";
import type { Context } from "../../experiment/context.ts";
import { ResourcePool } from "../../experiment/resources.ts";
import type { Credentials } from "../../models/providers.ts";
import { vacantFolder } from "../../scaffold/index.ts";
import { isSkillFile, readSkill, type Skill } from "../../skill/read.ts";
import { TASK_FILES } from "../../suite/discover.ts";
import { readDotenv } from "../../suite/read.ts";
import type { Usage } from "../../trial/trajectory.ts";
import { Author, type AuthorRequest, chooseAuthor } from "./author.ts";
import { userMaterial } from "./material.ts";
import { draftSkill } from "./skill.ts";
import { type DraftedSuite, draftSuite, SUITE_FILE, writeSuite } from "./suite.ts";
import { TEMPLATE } from "./template.ts";

export { PericiaError } from "../../base/error.ts";

const TASKS = 8;
const NO_MATERIAL =
  "There is no source material. A skill written from a model's own knowledge is probably redundant, since the agent has that knowledge too.";

export interface InitRequest extends AuthorRequest {
  /** The skill's folder. The default is the current one. */
  path?: string;
  tasks?: number;
  /** Write the template even if there is a model. */
  template?: boolean;
  /** Replace eval.yaml, of which the store keeps a copy. No other file is ever replaced. */
  force?: boolean;
}

export interface GoalRequest extends AuthorRequest {
  goal: string;
  /** The new skill's folder. By default the model names one in the current folder. */
  path?: string;
  /** Files or folders. */
  notes?: string[];
  examples?: string[];
  tasks?: number;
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

/** Gives a skill a suite: drafted and validated if there is a model, or else a template. */
export async function initSuite(request: InitRequest, context: Context): Promise<Drafted> {
  const { path = ".", tasks = TASKS, template, force = false } = request;
  const { cwd, env } = context;
  const skill = skillAt(path, cwd);
  const existing = TASK_FILES.map((name) => join(skill.dir, name)).find(existsSync);
  if (existing && !force) {
    const next = `Pass --force to write a new ${SUITE_FILE}, which runs in its place. Nothing was changed.`;
    throw new PericiaError("usage", `The skill has a suite already: ${relative(cwd, existing)}.`, next);
  }
  const credentials = { shell: env, file: readDotenv(skill.dir) };
  const id = template ? undefined : chooseAuthor(request.model, credentials, skill.dir, cwd);
  if (id === undefined) {
    context.onlyEstimate?.("With no model, a template is written for you to fill in. Nothing is spent.");
    writeSuite(skill.dir, new Map([[SUITE_FILE, TEMPLATE]]), force, context);
    const nothing = { tasks: [], queries: 0, model: null, usage: null, cost: null };
    return { name: skill.name, dir: skill.dir, files: [SUITE_FILE], ...nothing };
  }
  return withAuthor(id, credentials, request, context, async (author) => {
    return resultOf(skill, await draftSuite(skill, author, tasks, force), author);
  });
}

/** Drafts a lint-clean skill from a goal and source material, and then its suite. */
export async function newSkillFrom(request: GoalRequest, context: Context): Promise<Drafted> {
  const { goal, path, tasks = TASKS } = request;
  const { cwd, env, signal = new AbortController().signal } = context;
  const notice = (text: string) => context.onProgress?.({ type: "notice", text });
  if (goal.trim() === "") throw new PericiaError("usage", "The goal is empty.", "Say what the skill should do.");
  const folder = path === undefined ? undefined : vacantFolder(path, cwd);
  const parent = folder ? dirname(folder) : cwd;
  const notes = await userMaterial(request.notes ?? [], cwd, signal);
  const examples = await userMaterial(request.examples ?? [], cwd, signal);
  const credentials = { shell: env, file: {} };
  const id = chooseAuthor(request.model, credentials, parent, cwd);
  if (id === undefined) {
    const next =
      'Set ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY, or pass --model. "pericia new NAME" needs none.';
    throw new PericiaError("usage", "There is no model to draft with.", next);
  }
  const skipped = [...notes.skipped, ...examples.skipped];
  if (skipped.length > 0) notice(`Left out, as empty, private or not text: ${oneLine(skipped.join(", "), 400)}`);
  if (notes.excerpts.length + examples.excerpts.length === 0) {
    const next = "Give it what only you know, with --notes FILE and --example FILE.";
    if (!context.confirm) notice(`${NO_MATERIAL} ${next}`);
    else if (!(await context.confirm(`${NO_MATERIAL}\n${next}\nDraft it anyway?`)))
      throw new PericiaError("usage", "Nothing was drafted.", next);
  }

  return withAuthor(id, credentials, request, context, async (author) => {
    const brief = {
      goal,
      notes: notes.excerpts,
      examples: examples.excerpts,
      parent,
      name: folder && basename(folder),
    };
    const { dir, files } = await draftSkill(brief, author);
    const skill = skillAt(dir, cwd);
    notice(`The skill is in ${relative(cwd, dir) || "."}. If its suite fails, "pericia init" there tries again.`);
    const suite = await draftSuite(skill, author, tasks, false);
    return resultOf(skill, { ...suite, files: [...files, ...suite.files] }, author);
  });
}

function skillAt(path: string, cwd: string): Skill {
  const full = resolve(cwd, path);
  if (!existsSync(full)) {
    const next = 'Name the folder that holds SKILL.md, or start a skill with "pericia new".';
    throw new PericiaError("usage", `${path} does not exist.`, next);
  }
  const isMain = isSkillFile(basename(full));
  if (!isMain && !statSync(full).isDirectory())
    throw new PericiaError("usage", `${path} is not a skill.`, "Name the folder that holds SKILL.md.");
  return readSkill(realpathSync.native(isMain ? dirname(full) : full));
}

async function withAuthor(
  id: string,
  credentials: Credentials,
  request: AuthorRequest,
  context: Context,
  work: (author: Author) => Promise<Drafted>,
): Promise<Drafted> {
  const pool = new ResourcePool(context);
  try {
    return await work(await Author.open(id, credentials, pool, request));
  } finally {
    await pool.close();
  }
}

function resultOf({ name, dir }: Skill, suite: DraftedSuite, { model, bill }: Author): Drafted {
  return { name, dir, ...suite, model: model.id, ...bill.total() };
}
