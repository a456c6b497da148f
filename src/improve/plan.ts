import { PericiaError } from "../base/error.ts";
import { suggest } from "../base/suggest.ts";
import { correctionsOf } from "../capture/corrections.ts";
import { readConfig } from "../config/project.ts";
import type { Arm, Plan, Task } from "../experiment/experiment.ts";
import { LocalExecutor } from "../experiment/local.ts";
import { choiceOf, chooseJudge } from "../experiment/plan/choices.ts";
import type { PartialPlan, PlanOptions } from "../experiment/plan/index.ts";
import { planSuite } from "../experiment/plan/index.ts";
import { planProbes } from "../experiment/plan/probes.ts";
import { trialVariables } from "../experiment/plan/variables.ts";
import type { StagedSkill, TaskSpec } from "../experiment/spec.ts";
import type { Model } from "../models/open.ts";
import type { Credentials } from "../models/providers.ts";
import { parseSkill } from "../skill/parse.ts";
import type { Skill } from "../skill/read.ts";
import type { Goal, ImproveSettings, RunHeader } from "../store/run.ts";
import { queryName } from "../store/run.ts";
import type { SearchState } from "../store/search.ts";
import type { Suite } from "../suite/suite.ts";
import type { Redactor } from "../trial/redact.ts";
import { createRedactor } from "../trial/redact.ts";
import type { BriefingSources } from "./briefing.ts";
import { Guards } from "./guards.ts";
import { answersOfQueries, answersOfTasks } from "./leaks.ts";
import { notesFor } from "./notes.ts";
import { ORIGINAL } from "./progress.ts";
import { FEWEST_QUERIES } from "./queries.ts";
import { type EditScope, scopeOf } from "./scope.ts";
import { FEWEST_SWEEPS } from "./search.ts";
import { fewestSweeps, sectionsOf } from "./shrink.ts";
import type { SplitItem } from "./split.ts";
import { splitTasks, trialsToTie } from "./split.ts";
import { Versions } from "./versions.ts";

/** An improvement that is ready to start. Its one arm is the original, and candidates join it as they are found. */
export interface ImprovementPlan extends Plan<"improve"> {
  /** As a new search begins. */
  state: SearchState;
  versions: Versions;
  scope: EditScope;
  guards: Guards;
  /** What the author said of an earlier attempt at a search task that was captured. */
  corrections: { task: string; text: string }[];
  /** Those, and the author's notes on trials. */
  notes: BriefingSources["notes"];
  proposer: Model | undefined;
  /** Keeps the suite's secrets from the proposer. */
  redactor: Redactor;
}

/** Checks all that can be checked before anything is spent. */
export async function planImprovement(
  suite: Suite,
  asked: ImproveSettings,
  options: PlanOptions,
  earlier?: RunHeader,
): Promise<ImprovementPlan> {
  const { goal = "reward" } = asked;
  const { blobs, scratch, context } = options.pool;
  checkSettings(asked);
  const skill = subjectOf(suite, asked.skill);
  const written = itemsOf(suite, goal);
  const outline = {
    settings: asked,
    arms: (staged: Omit<Arm, "name">) => [{ ...staged, name: ORIGINAL }],
    resumes: earlier?.manifest,
  };
  const plan = await (goal === "description" ? planProbes : planSuite)(suite, outline, options);
  const items = written.filter(({ name }) => plan.tasks.some((task) => task.manifest.name === name));
  const manifest = { ...plan.manifest, kind: "improve" as const, goal };
  const versions = new Versions(
    skill,
    plan.arms[0]?.skills.find(({ name }) => name === skill.name) as StagedSkill,
    blobs,
  );
  const text = versions.text({}, versions.main);
  if (text === undefined || (goal === "description" && !parseSkill(text).lines.has("description"))) {
    const fault = text === undefined ? "is not UTF-8 text" : "has no description to improve";
    throw new PericiaError("usage", `${skill.file} ${fault}.`, 'Run "pericia lint" on it, and fix what that finds.');
  }
  const sweeps = goal === "shrink" ? fewestSweeps(sectionsOf(text)) : FEWEST_SWEEPS;
  const split = splitTasks(items, asked, sweeps);
  const toTie = goal === "shrink" ? trialsToTie(items.length, split.margin) : 0;
  if (split.confirmTrials < toTie) {
    const needed = (sweeps + 2 * toTie) * items.length;
    manifest.notices.push(`Even a cut that passes every trial takes --max-trials ${needed} to confirm at this margin.`);
  }
  if (goal === "description" && split.confirm.length < FEWEST_QUERIES)
    manifest.notices.push(
      `It takes ${FEWEST_QUERIES} queries to confirm a description, and there are ${split.confirm.length} to confirm on. Write more.`,
    );
  const searched = goal === "reward" ? suite.tasks.filter(({ name }) => split.search.includes(name)) : [];
  const corrections = searched.flatMap((task) => correctionsOf(task).map((text) => ({ task: task.name, text })));
  const stored = searched.length > 0 && options.store ? notesFor(options.store, suite.file, split.search) : [];
  const notes = [...corrections, ...stored];
  const scope = scopeOf(versions, suite);
  const guards = new Guards({
    versions,
    scope,
    scratch,
    answers:
      goal === "description"
        ? answersOfQueries(suite.triggers)
        : answersOfTasks(
            suite.tasks,
            notes.map(({ text }) => text),
          ),
    mayName: (owner) => split.search.includes(owner),
    lint: readConfig([skill.dir], context.cwd).lint,
  });
  const obstacle = scope(versions.main);
  if (obstacle) throw new PericiaError("usage", obstacle, "Put the file itself in the skill's folder.");
  const credentials = { shell: context.env, file: suite.dotenv };
  const proposer = goal === "shrink" ? undefined : await openProposer(suite, plan, credentials, options);
  const [{ input, grading }] = plan.tasks.map((task) => task.spec) as [TaskSpec];
  const { secrets } = trialVariables(credentials, input.variables, [], {
    prompt: input.prompt,
    graders: grading.graders,
  });

  const state: SearchState = {
    split,
    candidates: [],
    rounds: [],
    best: ORIGINAL,
    skill: {
      name: skill.name,
      dir: skill.dir,
      main: versions.main,
      originals: { [versions.main]: versions.raw({}, versions.main) ?? "" },
    },
    proposer: proposer?.id ?? null,
    earlierUses: 0,
    appliedAt: null,
  };
  return {
    ...plan,
    manifest,
    state,
    versions,
    scope,
    guards,
    corrections,
    notes,
    proposer,
    redactor: createRedactor(secrets),
  };
}

/** What versions are put to: the suite's tasks, or its trigger queries. */
function itemsOf({ tasks, triggers }: Suite, goal: Goal): SplitItem[] {
  if (goal !== "description") {
    if (tasks.length > 0)
      return tasks.map((task) => ({
        name: task.name,
        holdout: task.holdout,
        isCorrected: correctionsOf(task).length > 0,
      }));
    const next = "Add a task with something to check, or improve its triggering with --description.";
    throw new PericiaError("usage", "The suite has no task that can be scored.", next);
  }
  const items = triggers.map((query) => ({ name: queryName(query), kind: String(query.shouldTrigger) }));
  if (new Set(items.map((item) => item.kind)).size === 2) return items;
  const message = "The suite needs trigger queries of both kinds, or loading always or never would score best.";
  throw new PericiaError("usage", message, "List some under triggers, with should_trigger true and false.");
}

function checkSettings({ goal = "reward", margin, rivals, proposer, rounds }: ImproveSettings): void {
  const misplaced = [
    goal !== "shrink" && margin !== undefined && "--margin is for --shrink.",
    goal !== "description" && rivals && "--rivals is for --description.",
    goal === "shrink" && (proposer ?? rounds) !== undefined && "--shrink has no proposer and no rounds.",
    margin !== undefined && !(margin > 0 && margin < 1) && "--margin must lie between 0 and 1.",
  ].find(Boolean);
  if (misplaced) throw new PericiaError("usage", misplaced, 'See "pericia improve --help".');
}

function subjectOf({ skills }: Suite, name: string | undefined): Skill {
  if (skills.length === 0) {
    const next = "Give the skill an eval.yaml, which can name a task's Dockerfile.";
    throw new PericiaError("usage", "A skill is improved on a suite of its own, and these are Harbor's tasks.", next);
  }
  const names = skills.map((skill) => skill.name);
  const [skill, other] = skills.filter((one) => name === undefined || one.name.normalize() === name.normalize());
  if (skill && !other) return skill;
  if (name) throw new PericiaError("usage", `The suite has no skill "${name}".`, suggest(name, names));
  throw new PericiaError("usage", `The suite tests ${names.join(" and ")}.`, "Choose one to edit with --skill.");
}

/** Unless one is named, it is the model that would judge. */
function openProposer(
  suite: Suite,
  plan: PartialPlan<ImproveSettings>,
  credentials: Credentials,
  { pool }: PlanOptions,
) {
  const [{ manifest, spec }] = plan.tasks as [Task];
  const { settings } = plan.manifest;
  const named = settings.proposer;
  const { cwd } = pool.context;
  const config = readConfig([suite.dir, cwd], cwd);
  const choiceContext = { settings: { judge: named ?? settings.judge }, config, credentials };
  let id: string;
  try {
    id = chooseJudge(manifest.judges[0], choiceOf(manifest), choiceContext);
  } catch (cause) {
    if (named !== undefined || !(cause instanceof PericiaError)) throw cause;
    const next = "Name one with --proposer provider/model, or --proposer agent/claude for a client.";
    throw new PericiaError("usage", "It is not clear which model should propose edits.", next, { cause });
  }
  // It runs here even when the trials run on workers.
  return new LocalExecutor(pool, { credentials, settings }).openModel(
    id,
    manifest.sandbox.kind,
    spec.requirements.hidden,
  );
}
