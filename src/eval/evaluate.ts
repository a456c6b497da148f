import { relative, resolve } from "node:path";
import { PericiaError } from "../base/error.ts";
import { type Batch, type PlannedRun, withBatch } from "../experiment/batch.ts";
import type { Context } from "../experiment/context.ts";
import type { Arm, Experiment } from "../experiment/experiment.ts";
import { tooSmall } from "../experiment/forecast.ts";
import { planSuite } from "../experiment/plan/index.ts";
import { evalPolicy } from "../experiment/policies.ts";
import { refuseResuming, settingsFor } from "../experiment/resume.ts";
import type { ServerSpec } from "../experiment/spec.ts";
import { type Evaluation, reportOf } from "../report/report.ts";
import type { Skipped } from "../report/skipped.ts";
import { stoppingFor } from "../report/stage.ts";
import { DEFAULT_CAP, DEFAULT_LOOKS, LOOKS } from "../stats/sequential.ts";
import type { EvalSettings, Gate, Run, RunHeader } from "../store/run.ts";
import type { Suite } from "../suite/suite.ts";
import { baselineArm } from "./baseline.ts";
import { findSuites } from "./find.ts";
import { recordMocks } from "./record-mocks.ts";
import { replayed } from "./regrade.ts";
import { type EvalRequest, variantsOf } from "./request.ts";
import { selectTasks, unmeasuredTasks, withTasks } from "./select.ts";
import { folderAt } from "./suites.ts";
import { withRequest } from "./task-folders.ts";

const DEFAULT_THRESHOLD = 0.8;

/**
 * Runs each task with the skill and without it, and reports what that shows. Bad input throws a `usage`
 * error before anything is spent. A run that is interrupted or stopped is returned as far as it got.
 */
export async function evaluate(request: EvalRequest, context: Context): Promise<Evaluation> {
  const { changedSince, regrade, ...rest } = request;
  if (regrade && (request.resume || hasGate(request))) {
    const message = "--regrade runs no agent, so it cannot resume a run or confirm a gate.";
    throw new PericiaError("usage", message, "Leave out one of them.");
  }
  const { suites, skipped } = findSuites(request, context);
  const variants: EvalSettings[] = variantsOf(rest);
  return withBatch(request, context, async (batch) => {
    // A stored run has its own selection of tasks.
    const replan = (suite: Suite, settings: EvalSettings, earlier: Earlier) => {
      const selected = selectTasks(suites, settings).find(({ file }) => file === suite.file) ?? suite;
      return planEvaluation(selected, settings, batch, earlier);
    };
    let planned: PlannedRun<"eval">[];
    if (request.resume) {
      const plan = (suite: Suite, settings: EvalSettings, resumes?: RunHeader<"eval">) =>
        replan(suite, settings, { resumes, regrades: resumes && sourceOf(resumes, batch) });
      planned = await batch.planResumed(suites, variants, plan, { kind: "eval", hasResult });
    } else if (regrade) planned = await planRegrading(suites, variants, batch, replan);
    else {
      const chosen = withTasks(selectTasks(suites, request), suites, skipped);
      if (hasGate(request)) skipped.push(...unmeasuredTasks(chosen, request));
      planned = await batch.planAfresh<"eval">(chosen, variants, (suite, settings) =>
        planEvaluation(suite, settings, batch),
      );
    }
    const warnings = (request.recordMocks ? [] : planned).flatMap(
      ({ experiment }) => tooSmall(experiment.manifest) ?? [],
    );
    for (const text of new Set(warnings)) batch.pool.notice(text);
    const runs = await batch.run(planned);
    for (const run of runs.filter(({ manifest }) => manifest.settings.recordMocks)) {
      const suite = suites.find(({ file }) => file === run.manifest.suite.file);
      const trials = run.trials.flatMap((slot) => batch.store?.trial(run.id, slot) ?? []);
      for (const text of suite ? recordMocks(suite, trials, context.cwd) : []) batch.pool.notice(text);
    }
    // A gate cannot vouch for a task that could not be run.
    const unplanned = batch.skipped.map((one): Skipped => (hasGate(request) ? { ...one, why: "invalid" } : one));
    return { runs: runs.map(reportOf), skipped: [...skipped, ...unplanned] };
  });
}

/** The stored run that an evaluation continues, and the one whose trials it grades again. */
interface Earlier {
  resumes?: RunHeader<"eval">;
  regrades?: RunHeader<"eval">;
}

async function planEvaluation(written: Suite, asked: EvalSettings, batch: Batch, earlier: Earlier = {}) {
  checkDesign(asked);
  const { resumes, regrades } = earlier;
  const { baseline } = asked;
  const { context, scratch } = batch.pool;
  const suite = withRequest(written, asked, context.cwd, baseline !== false);
  const skillDir = asked.skillDir && resolve(context.cwd, asked.skillDir);
  const folder = baseline ? folderAt(baseline, context.cwd) : undefined;
  const cap = capOf(suite, asked, resumes ?? regrades);
  const notices: string[] = [];
  let hasEarlierVersion = false;
  const plan = await planSuite(
    suite,
    {
      settings: { ...asked, baseline: folder ?? baseline, skillDir },
      hasBaseline: baseline !== false,
      trials: cap ?? asked.trials ?? (asked.recordMocks ? 1 : undefined),
      hide: folder ? [folder] : [],
      source: regrades ? { kind: "stored", tasks: regrades.manifest.tasks } : { kind: "agents" },
      resumes: resumes?.manifest,
      recordsMocks: asked.recordMocks,
      arms(staged, snapshot): Arm[] {
        const own = { ...staged, name: "with" };
        if (baseline === false) return [own];
        const other = baselineArm(baseline, suite, own, { ...context, scratch, snapshot, notices });
        hasEarlierVersion = [...other.skills, other.plugin].some((one) => one?.role === "subject");
        return [own, other];
      },
    },
    batch,
  );
  const isReal = ({ kind }: ServerSpec) => kind !== "mock";
  if (
    asked.recordMocks &&
    !plan.tasks.some(({ spec }) => spec.input.servers?.some(isReal) || plan.arms[0]?.plugin?.servers.length)
  ) {
    const why = plan.manifest.notices.filter((text) => text.includes("is left out: it"));
    throw new PericiaError(
      "usage",
      "There is no real MCP server to record.",
      why.join("\n") || 'Declare one under "mcp".',
    );
  }
  const version = baseline && hasEarlierVersion ? (folder ? relative(context.cwd, folder) || "." : baseline) : null;
  const gate = hasGate(asked) ? gateOf(asked, suite, hasEarlierVersion) : null;
  const manifest = {
    ...plan.manifest,
    kind: "eval" as const,
    baseline: baseline === false ? null : { version },
    stopping: cap === undefined ? undefined : stoppingFor(plan.tasks.length, gate, asked.sequential ? cap : undefined),
    gate,
    regradeOf: regrades?.id,
    notices: [...plan.manifest.notices, ...notices],
  };
  const experiment: Experiment<"eval"> = { ...plan, manifest, policy: evalPolicy(resumes?.manifest ?? manifest) };
  return regrades ? replayed(experiment, regrades, batch) : experiment;
}

/** The most trials a task and arm of a run that stops early. Undefined where their number is fixed. */
function capOf({ tasks }: Suite, asked: EvalSettings, earlier: RunHeader<"eval"> | undefined): number | undefined {
  if (asked.sequential) return asked.trials ?? DEFAULT_CAP;
  const isNamed = asked.trials !== undefined || tasks.some(({ settings }) => settings.trials !== undefined);
  const wasFixed = earlier !== undefined && !earlier.manifest.stopping;
  return isNamed || wasFixed || asked.baseline === false || asked.recordMocks
    ? undefined
    : DEFAULT_LOOKS.at(-1)?.trials;
}

/** The latest finished run of these suites, and those begun with it, each as a new run of the same trials. */
async function planRegrading(
  suites: readonly Suite[],
  variants: readonly EvalSettings[],
  { store }: Batch,
  plan: (suite: Suite, settings: EvalSettings, earlier: Earlier) => Promise<Experiment<"eval">>,
): Promise<PlannedRun<"eval">[]> {
  const isFinished = ({ status }: RunHeader) => status === "finished";
  const [latest] = suites
    .flatMap(({ file }) => store?.headers({ kind: "eval", suite: file, limit: 1000 }).find(isFinished) ?? [])
    .sort((a, b) => b.startedAt.localeCompare(a.startedAt));
  if (!store || !latest) {
    const next = "Leave out --regrade to start one, or name its store with --store.";
    throw new PericiaError("usage", "This suite has no finished run in the store.", next);
  }
  const planned: PlannedRun<"eval">[] = [];
  for (const run of store.batch(latest).filter(isFinished)) {
    const suite = suites.find(({ file }) => file === run.manifest.suite.file);
    // A gate may call for fresh trials, which would run the agent.
    const { ci, minLift, maxDrop, ...settings } = settingsFor<EvalSettings>(run, variants, store);
    if (suite) planned.push({ experiment: await plan(suite, settings, { regrades: run }) });
  }
  return planned;
}

/** The run that `run` was grading again, if it was. */
function sourceOf(run: RunHeader<"eval">, { store }: Batch): RunHeader<"eval"> | undefined {
  const id = run.manifest.regradeOf;
  if (id === undefined) return undefined;
  const [source] = store?.headers({ kind: "eval", id }) ?? [];
  return source ?? refuseResuming(run, `it was grading run ${id}, which is no longer in the store`);
}

function hasResult(run: Run<"eval">): boolean {
  const { measured, gate } = reportOf(run);
  return measured && gate?.result !== "unmeasured";
}

function hasGate({ ci, minLift, maxDrop }: Pick<EvalSettings, "ci" | "minLift" | "maxDrop">): boolean {
  return Boolean(ci) || minLift !== undefined || maxDrop !== undefined;
}

function gateOf({ threshold, minLift, maxDrop }: EvalSettings, suite: Suite, hasEarlierVersion: boolean): Gate {
  const set = threshold ?? suite.tasks[0]?.settings.threshold;
  const gate = { threshold: set ?? DEFAULT_THRESHOLD, minLift, maxDrop };
  return set === undefined && hasEarlierVersion ? { ...gate, onlyIfWorse: true } : gate;
}

function checkDesign({ baseline, sequential, trials, minLift, maxDrop }: EvalSettings): void {
  if (baseline === false && (sequential || minLift !== undefined || maxDrop !== undefined)) {
    const flag = sequential ? "--sequential" : minLift === undefined ? "--max-drop" : "--min-lift";
    throw new PericiaError("usage", `${flag} compares two arms.`, "Leave out --no-baseline.");
  }
  if (sequential && trials !== undefined && trials % LOOKS.length !== 0) {
    const message = `A sequential run looks ${LOOKS.length} times, so its cap of ${trials} trials must be a multiple of that.`;
    throw new PericiaError("usage", message, `Pass --trials ${Math.ceil(trials / LOOKS.length) * LOOKS.length}.`);
  }
}
