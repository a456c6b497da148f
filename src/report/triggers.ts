// What a trigger run shows. All of it follows from the stored trials, each of which is a probe.

import { count, oneLine } from "../base/text.ts";
import { mean, total } from "../stats/lift.ts";
import { type Proportion, proportionOf } from "../stats/proportion.ts";
import type { Manifest, Query, Run, RunHeader, TaskManifest } from "../store/run.ts";
import { queryName, skillsWith } from "../store/run.ts";
import type { Slot, TrialDetail, TrialRecord, TrialSummary } from "../trial/record.ts";
import { trialName } from "../trial/slot.ts";
import { addUsage, toolEvents, type Usage } from "../trial/trajectory.ts";
import type { Outcome } from "./cells.ts";
import { cellsOf, rewardsOf } from "./cells.ts";
import type { GateFinding } from "./gate.ts";
import { percent } from "./numbers.ts";
import type { RunReport } from "./report.ts";
import { reportOf } from "./report.ts";

export interface ProbeCounts {
  fired: number;
  missed: number;
  errors: number;
}

export interface QueryResult extends Query, ProbeCounts {
  /** `unknown` when the probes that gave no answer could turn it either way. */
  result: "right" | "wrong" | "unknown";
  /** Each other skill that was loaded, and in how many probes. The most frequent comes first. */
  others: { name: string; probes: number }[];
  /** The further probes that the gate asked for. They count towards `result` alone. */
  confirmation?: ProbeCounts;
}

/** One query put to one agent once. */
export interface Probe extends Query, Pick<TrialSummary, "index" | "confirmation" | "listed" | "usage" | "cost"> {
  /** An error is neither of the others: nobody knows whether the skill would have loaded. */
  outcome: "fired" | "missed" | "error";
  error?: string;
  /** The other skills that the agent loaded, in order. */
  others: string[];
  /** The names of the tools that it called, in order, and the start of its last message. */
  tools: string[];
  said: string;
  /** Its name for `pericia report --trial`. */
  trial: string;
}

export interface TriggerReport
  extends Omit<RunHeader, "manifest" | "batch">,
    Pick<Manifest<"triggers">, "maxCalls" | "threshold" | "ci" | "notices"> {
  suite: string;
  /** The subjects, as they were probed. A probe fires when any of them loads. */
  skills: { name: string; description: string; hash: string }[];
  rivals: string[];
  agent: TaskManifest["agent"];
  /** The most probes that a query gets, before any that the gate asks for. */
  trials: number;
  probes: Probe[];
  queries: QueryResult[];
  /** False when the run did not finish or some query has no answer. Then there is no score. */
  measured: boolean;
  /** Null also without a query that should load the skill. */
  recall: Proportion | null;
  /** Null also when the skill never loaded, or without queries of both kinds. */
  precision: Proportion | null;
  gate: "passed" | "failed" | "unmeasured" | null;
  notes: string[];
  usage: Usage | null;
  cost: number | null;
}

/** A query that the gate suspects is judged on this many times its planned probes. */
export const CONFIRMED_PROBES = 3;

/**
 * A query's result over `n` probes, of which these have ended, and the fewest more that could settle it. A probe's reward
 * is 1 when it went right.
 */
export function probesToSettle(probes: readonly Outcome[], n: number, threshold: number | null) {
  const having = (reward: number) => probes.filter((probe) => probe.reward === reward).length;
  const enough = threshold === null ? Math.floor(n / 2) + 1 : Math.ceil(threshold * n - 1e-9);
  const [toRight, toWrong] = [enough - having(1), n - enough + 1 - having(0)];
  const isOpen = rewardsOf(probes).length === 0 || Math.min(toRight, toWrong) > 0;
  const result: QueryResult["result"] = isOpen ? "unknown" : toRight > 0 ? "wrong" : "right";
  return { result, more: isOpen ? Math.max(1, Math.min(toRight, toWrong)) : 0 };
}

/** One for each task. */
export function queryResults(
  { tasks, threshold }: Pick<Manifest<"triggers">, "tasks" | "threshold">,
  trials: readonly Outcome[],
): QueryResult[] {
  const cell = cellsOf(trials);
  return tasks.map(({ name, trials: planned, query = { query: name, shouldTrigger: true } }) => {
    const all = cell(name, "with");
    const [first, more] = [all.filter((probe) => !probe.confirmation), all.filter((probe) => probe.confirmation)];
    const having = (reward: number | null, probes: Outcome[]) =>
      probes.filter((probe) => probe.reward === reward).length;
    const countsOf = (probes: Outcome[]): ProbeCounts => ({
      fired: having(Number(query.shouldTrigger), probes),
      missed: having(Number(!query.shouldTrigger), probes),
      errors: having(null, probes),
    });
    const others = first.flatMap((probe) => probe.alsoLoaded ?? []);
    return {
      ...query,
      ...countsOf(first),
      result: probesToSettle(all, more.length > 0 ? CONFIRMED_PROBES * planned : planned, threshold).result,
      others: [...new Set(others)]
        .map((name) => ({ name, probes: others.filter((one) => one === name).length }))
        .sort((a, b) => b.probes - a.probes),
      ...(more.length > 0 && { confirmation: countsOf(more) }),
    };
  });
}

/** Without its detail, a probe has no tools and no message. */
export function probeOf(query: Query, trial: TrialSummary & Partial<TrialDetail>): Probe {
  const { index, confirmation, listed, usage, cost, error, loaded, trajectory = [], finalMessage = "" } = trial;
  return {
    ...query,
    index,
    confirmation,
    outcome: error ? "error" : loaded?.length ? "fired" : "missed",
    error: error?.message,
    others: trial.alsoLoaded ?? [],
    tools: toolEvents(trajectory).map((event) => event.name),
    said: oneLine(finalMessage, 400),
    listed,
    usage,
    cost,
    trial: trialName(trial),
  };
}

export function triggerReportOf(
  run: Run<"triggers">,
  recordOf?: (slot: Slot) => TrialRecord | undefined,
): TriggerReport {
  const { manifest, batch, trials, ...header } = run;
  const { tasks, maxCalls, threshold, ci, notices } = manifest;
  const asked = new Map(tasks.map(({ name, query }) => [name, query]));
  const probes = trials.flatMap((trial) => {
    const query = asked.get(trial.task);
    return query ? probeOf(query, recordOf?.(trial) ?? trial) : [];
  });
  const queries = queryResults(manifest, trials);
  const measured = run.status === "finished" && queries.every(({ fired, missed }) => fired + missed > 0);
  // Repeats of one query tend to agree, so the query is the unit: each adds the share of its probes that fired.
  // A probe that ran only because the first ones disagreed would bias that share.
  const cell = cellsOf(trials.filter((trial) => !trial.confirmation).sort((a, b) => a.index - b.index));
  const rates = (wanted: boolean) =>
    tasks.flatMap(({ name }, i) => {
      const right = mean(rewardsOf(cell(name, "with")).slice(0, manifest.leastTrials));
      return queries[i]?.shouldTrigger !== wanted ? [] : wanted ? right : 1 - right;
    });
  const [positives, negatives] = measured ? [rates(true), rates(false)] : [[], []];
  const loads = total(positives) + total(negatives);
  const has = (result: QueryResult["result"]) => queries.some((one) => one.result === result);
  const gate = !measured ? "unmeasured" : has("wrong") ? "failed" : has("unknown") ? "unmeasured" : "passed";
  const billed = probes.filter((probe) => probe.usage);
  return {
    ...header,
    suite: manifest.suite.file,
    skills: skillsWith("subject", manifest).map(({ name, description, hash }) => ({ name, description, hash })),
    rivals: skillsWith("rival", manifest).map(({ name }) => name),
    agent: tasks[0]?.agent ?? { name: "builtin", version: null, model: null },
    trials: tasks[0]?.trials ?? 0,
    maxCalls,
    threshold,
    ci,
    notices,
    queries,
    probes,
    measured,
    recall: positives.length > 0 ? proportionOf(total(positives), positives.length) : null,
    precision: positives.length > 0 && negatives.length > 0 && loads > 0 ? proportionOf(total(positives), loads) : null,
    gate: ci ? gate : null,
    notes: notesOn(probes, queries),
    usage: addUsage(...billed.map((probe) => probe.usage)),
    cost:
      billed.length > 0 && billed.every((probe) => probe.cost !== null) ? total(billed.map((p) => p.cost ?? 0)) : null,
  };
}

/** A trigger run in the shape that every format is made from. Each query is a task that passes when it goes right. */
export function asEvaluation(run: Run<"triggers">): RunReport {
  const { queries, measured, gate, recall, precision, notes } = triggerReportOf(run);
  const manifest = { ...run.manifest, kind: "eval" as const, baseline: null, gate: null };
  // A probe that was not needed is no error.
  const cell = cellsOf(run.trials.filter((trial) => !trial.confirmation));
  const asRun = (task: TaskManifest) => Math.max(manifest.leastTrials ?? task.trials, cell(task.name, "with").length);
  const tasks = manifest.tasks.map((task) => ({ ...task, trials: asRun(task) }));
  const report = reportOf({ ...run, manifest: { ...manifest, tasks } });
  const findings = queries.flatMap(({ result, fired, missed, ...query }): GateFinding[] => {
    const message = `"${oneLine(query.query, 80)}" should ${query.shouldTrigger ? "" : "not "}load the skill, and did in ${fired} of ${count(fired + missed, "probe")}.`;
    return result === "right"
      ? []
      : [{ result: result === "wrong" ? "failed" : "unmeasured", task: queryName(query), message }];
  });
  const scores = [
    `${queries.length - findings.length} of ${count(queries.length, "query", "queries")} went right.`,
    recall && `Recall is ${describeShare(recall)}.`,
    precision && `Precision is ${describeShare(precision)}.`,
  ];
  return {
    ...report,
    measured,
    reason: measured ? scores.filter(Boolean).join(" ") : report.reason,
    wrongQueries: findings,
    gate: gate && { threshold: run.manifest.threshold ?? 0.5, result: gate, findings },
    notes: [...notes, ...report.notes],
  };
}

export function describeShare({ estimate, low, high }: Proportion): string {
  return `${percent(estimate)} (95% interval ${percent(low)} to ${percent(high)})`;
}

function notesOn(probes: readonly Probe[], queries: readonly Query[]): string[] {
  const listed = (how: Probe["listed"]) => probes.filter((probe) => probe.listed === how).length;
  const errors = probes.flatMap((probe) => probe.error ?? []);
  return [
    errors.length > 0 && `${count(errors.length, "probe")} gave no answer, which is no miss. The first: ${errors[0]}`,
    listed("absent") > 0 &&
      `In ${count(listed("absent"), "probe")} the agent did not offer the skill to its model. "pericia doctor" looks for the cause.`,
    listed("name-only") > 0 &&
      `In ${count(listed("name-only"), "probe")} the model saw only the skill's name, so its description played no part.`,
    queries.every((query) => query.shouldTrigger) &&
      "No query has should_trigger: false, so nothing shows whether the skill loads too often.",
    queries.every((query) => !query.shouldTrigger) &&
      "No query has should_trigger: true, so nothing shows whether the skill ever loads.",
  ].filter((note) => typeof note === "string");
}
