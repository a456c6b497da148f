import { PericiaError } from "../base/error.ts";
import { type Batch, type PlannedRun, withBatch } from "../experiment/batch.ts";
import type { Context } from "../experiment/context.ts";
import type { Experiment } from "../experiment/experiment.ts";
import { tooSmall } from "../experiment/forecast.ts";
import { refuseResuming, settingsFor } from "../experiment/resume.ts";
import { isOfLibrary, libraryOf } from "../report/library.ts";
import { neighbourReportOf } from "../report/neighbours.ts";
import { type Evaluation, reportOf } from "../report/report.ts";
import type { Skipped } from "../report/skipped.ts";
import { type EvalSettings, ofKind, type Run, type RunHeader } from "../store/run.ts";
import type { Suite } from "../suite/suite.ts";
import { type Earlier, planEvaluation } from "./design.ts";
import { findSuites } from "./find.ts";
import { checkNeighbours, type PlannedProbes, resumeNeighbours, unfinishedProbes } from "./neighbours.ts";
import { recordMocks } from "./record-mocks.ts";
import { type EvalRequest, hasGate, variantsOf } from "./request.ts";
import { selectTasks, unmeasuredTasks, withTasks } from "./select.ts";
import { hasQueries } from "./suites.ts";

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
  const { dir, suites, skipped, change } = findSuites(request, context);
  const variants: EvalSettings[] = variantsOf(rest);
  return withBatch(request, context, async (batch) => {
    // A stored run has its own selection of tasks.
    const replan = (suite: Suite, settings: EvalSettings, earlier: Earlier) => {
      const selected = selectTasks(suites, settings).find(({ file }) => file === suite.file) ?? suite;
      return planEvaluation(selected, settings, batch, earlier);
    };
    let planned: PlannedRun<"eval">[];
    let probes: PlannedProbes = { planned: [], unplanned: [] };
    if (request.resume) {
      const plan = (suite: Suite, settings: EvalSettings, resumes?: RunHeader<"eval">) =>
        replan(suite, settings, { resumes, regrades: resumes && sourceOf(resumes, batch) });
      const waiting = request.resume === true ? unfinishedProbes(dir, batch) : [];
      planned = await batch.planResumed(suites, variants, plan, {
        kind: "eval",
        hasResult,
        resume: request.resume,
        isOptional: waiting.length > 0,
      });
      const id = planned[0]?.resumes?.batch ?? waiting[0]?.batch;
      probes = await resumeNeighbours(
        waiting.filter((run) => run.batch === id),
        variants,
        batch,
      );
    } else if (regrade) planned = await planRegrading(suites, variants, batch, replan);
    else {
      const chosen = withTasks(selectTasks(suites, request), suites, skipped);
      if (hasGate(request)) skipped.push(...unmeasuredTasks(chosen, request));
      planned = await batch.planAfresh<"eval">(chosen, variants, (suite, settings) =>
        planEvaluation(suite, settings, batch),
      );
      if (change) probes = await checkNeighbours(change, variants, batch);
    }
    const warnings = (request.recordMocks ? [] : planned).flatMap(
      ({ experiment }) => tooSmall(experiment.manifest) ?? [],
    );
    for (const text of new Set(warnings)) batch.pool.notice(text);
    const all = await batch.run<"eval" | "neighbours">([...planned, ...probes.planned]);
    const runs = ofKind("eval", all);
    for (const run of runs.filter(({ manifest }) => manifest.settings.recordMocks)) {
      const suite = suites.find(({ file }) => file === run.manifest.suite.file);
      const trials = run.trials.flatMap((slot) => batch.store?.trial(run.id, slot) ?? []);
      for (const text of suite ? recordMocks(suite, trials, context.cwd) : []) batch.pool.notice(text);
    }
    // A gate cannot vouch for a task that could not be run.
    const unplanned = batch.skipped.map((one): Skipped => (hasGate(request) ? { ...one, why: "invalid" } : one));
    const neighbours = [...ofKind("neighbours", all).map(neighbourReportOf), ...probes.unplanned];
    const evaluation = {
      runs: runs.map(reportOf),
      skipped: [...skipped, ...unplanned],
      ...(neighbours.length > 0 && { neighbours }),
    };
    if (!isOfLibrary(evaluation)) return evaluation;
    const states = await (await import("./review/state.ts")).statesOf(evaluation, dir, context.cwd);
    const withQueries = suites.flatMap((suite) => (hasQueries([suite]) ? suite.file : []));
    const place = { cwd: context.cwd, folder: dir, store: request.store };
    return { ...evaluation, library: libraryOf(evaluation, { ...place, headers: runs, states, withQueries }) };
  });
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

export function hasResult(run: Run<"eval">): boolean {
  const { measured, gate } = reportOf(run);
  return measured && gate?.result !== "unmeasured";
}
