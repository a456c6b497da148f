import { count } from "../base/text.ts";
import { type Cell, cellOf, liftOf, type Pair, total } from "../stats/lift.ts";
import { isMeasured } from "../stats/sequential.ts";
import { extremeLifts } from "../stats/verdict.ts";
import type { Design, Gate } from "../store/run.ts";
import type { Slot } from "../trial/record.ts";
import { ARMS, type EvalArm } from "../trial/slot.ts";
import { boundsOf, cellsOf, type Outcome, openSlots, pairsOf, rewardsOf } from "./cells.ts";
import { decimal, signed } from "./numbers.ts";
import { plannedOf, type RunStage, stageOf } from "./stage.ts";

/** With 20, a task that passes nine times in ten falls under 0.8 in 4% of confirmations, and one at 40% always. */
const CONFIRMATIONS = 20;
const STEP = 5;
/** One-sided at 10%: a first `hurts` is already rare by chance, and a real harm should not slip through twice. */
const Z_CONFIRM = 1.282;
/** A run that stopped early first repeats only as much as it ran, and that must show the harm at 1%. */
const Z_CONFIRM_EARLY = 2.326;
/**
 * How many standard errors a task must fall by to have become worse than in an earlier version: before the last fresh
 * trial, after it, and after it where the earlier version still reaches the threshold. Each task that was already
 * unreliable is another chance of a false alarm, so these are strict.
 */
const Z_WORSE = { early: 3, last: 2.326, acrossThreshold: 1.645 };
const ROUNDING = 1e-9;

export interface GateFinding {
  /**
   * `cleared`: it looked like a failure, and fresh trials did not bear that out. `already-failing`: the task is under
   * the threshold, and no worse than in the earlier version.
   */
  result: "failed" | "cleared" | "already-failing" | "unmeasured";
  task?: string;
  message: string;
}

export interface GateState {
  findings: GateFinding[];
  /** The trials that must run before the gate can decide. */
  needs: Slot[];
}

/** A task with as many trials as it takes to judge it alone, and the index of its first confirmation. */
type Planned = RunStage["tasks"][number] & { from: number };

function plannedFor({ stopping }: Design, stage: RunStage): Planned[] {
  return stage.tasks.map(({ name, trials }) => ({
    name,
    trials: Math.max(trials, stopping?.taskTrials ?? 0),
    from: stopping?.firstConfirmation ?? trials,
  }));
}

/**
 * What a run that stopped early lacks to tell which tasks the fixed design would suspect. A task gets only the trials
 * that could still change that, so the gate errs just as often as under that design.
 */
export function gateNeeds(design: Design, gate: Gate, stage: RunStage, trials: readonly Outcome[]): Slot[] {
  const tasks = plannedFor(design, stage);
  const cell = cellsOf(plannedOf(tasks, trials));
  return tasks.flatMap(({ name, trials: size }) => {
    const open = (arm: EvalArm) => openSlots({ task: name, arm }, 0, size, cell(name, arm));
    const { low, high } = boundsOf(cell(name, "with"), size);
    const needed = (gate.threshold - ROUNDING) * size;
    if (low.sum >= needed) return [];
    if (high.sum >= needed && open("with").length > 0) return open("with").slice(0, Math.ceil(needed - low.sum));
    return gate.onlyIfWorse ? ARMS.flatMap(open) : [];
  });
}

/** Judges a run that has all but its confirmations. Like `stageOf`, it follows from the trials alone. */
export function gateState(design: Design, gate: Gate, trials: readonly Outcome[]): GateState {
  const stage = stageOf(design, trials);
  const tasks = plannedFor(design, stage);
  const counted = plannedOf(stage.tasks, trials);
  const fresh = trials.filter((trial) => trial.confirmation);
  const [firstOf, freshOf] = [cellsOf(plannedOf(tasks, trials)), cellsOf(fresh)];
  const states = [
    ...tasks.map((task) => {
      const both = (cell: typeof firstOf) => ARMS.flatMap((arm) => cell(task.name, arm));
      return gate.onlyIfWorse
        ? checkRegression(task, gate.threshold, both(firstOf), both(freshOf))
        : checkThreshold(task, gate.threshold, firstOf(task.name, "with"), freshOf(task.name, "with"));
    }),
    ...(design.baseline ? [checkHarm(stage, tasks, counted, fresh), checkDemands(stage, gate, counted)] : []),
  ];
  const findings = states.flatMap((state) => state.findings);
  if (findings.some((finding) => finding.result === "failed")) return { findings, needs: [] };
  // One suspicion at a time, since the first to be confirmed settles the gate.
  return { findings, needs: states.find((state) => state.needs.length > 0)?.needs ?? [] };
}

const NOTHING: GateState = { findings: [], needs: [] };
const found = (finding: GateFinding): GateState => ({ findings: [finding], needs: [] });

/** The first `n` fresh slots of a cell that `done` does not fill. */
function freshSlots({ name, from }: Planned, arm: EvalArm, n: number, done: readonly Outcome[]): Slot[] {
  return openSlots({ task: name, arm, confirmation: true }, from, n, done);
}

function checkThreshold(task: Planned, threshold: number, first: Outcome[], fresh: Outcome[]): GateState {
  const reaches = (sum: number, n: number) => sum / n >= threshold - ROUNDING;
  const before = cellOf(rewardsOf(first));
  // What is not known counts against the task here, so that it cannot hide a failure.
  if (before.n === 0 || reaches(boundsOf(first, task.trials).low.sum, task.trials)) return NOTHING;

  const size = Math.max(CONFIRMATIONS, task.trials);
  const rewards = rewardsOf(fresh);
  const sum = total(rewards);
  const looks = `"${task.name}" averaged ${decimal(before.sum / before.n)} with the skill`;
  const then = `then ${decimal(sum / rewards.length)} on ${count(rewards.length, "fresh trial")}`;
  const message = `${looks}, ${then}; the threshold is ${threshold}.`;
  // It ends as soon as the trials still to come could not change the outcome.
  const { low, high } = boundsOf(fresh, size);
  if (reaches(low.sum, size)) return found({ result: "cleared", task: task.name, message });
  if (!reaches(high.sum, size)) return found({ result: "failed", task: task.name, message });
  const needs = freshSlots(task, "with", size, fresh).slice(0, STEP);
  const unmeasured = `${looks}, and errors, unread evidence or unanswered questions kept fresh trials from showing whether it reaches ${threshold}.`;
  return needs.length > 0
    ? { findings: [], needs }
    : found({ result: "unmeasured", task: task.name, message: unmeasured });
}

/** A task under the threshold is the change's fault only if fresh trials of both versions show that it fell. */
function checkRegression(task: Planned, threshold: number, first: Outcome[], fresh: Outcome[]): GateState {
  const { name } = task;
  const mean = ({ sum, n }: Cell) => sum / n;
  const reaches = (cell: Cell) => mean(cell) >= threshold - ROUNDING;
  const hasFallen = (pair: Pair) => !reaches(pair.with) && mean(pair.with) < mean(pair.baseline) - ROUNDING;
  const scores = (pair: Pair) => `${decimal(mean(pair.with))} against ${decimal(mean(pair.baseline))}`;
  const [seen] = pairsOf([task], first);
  if (!seen || !isMeasured([seen]) || reaches(seen.worst.with)) return NOTHING;
  const looks = `"${name}" averaged ${scores(seen)} in the earlier version`;
  const finding = (result: GateFinding["result"], story: string) => {
    const lead = result === "already-failing" ? `"${name}" was already failing. ` : "";
    return found({ result, task: name, message: `${lead}${story}; the threshold is ${threshold}.` });
  };
  if (!hasFallen(seen.worst)) return finding("already-failing", looks);

  const size = Math.max(CONFIRMATIONS, task.trials);
  const cell = cellsOf(fresh);
  for (let n = Math.min(STEP, size); ; n = Math.min(n + STEP, size)) {
    const needs = ARMS.flatMap((arm) => freshSlots(task, arm, n, cell(name, arm)));
    if (needs.length > 0) return { findings: [], needs: needs.sort((a, b) => a.index - b.index) };
    const upTo = fresh.filter(({ index }) => index < task.from + n);
    const [pair = seen] = pairsOf([{ name, trials: n }], upTo);
    const isWorse = (filled: Pair) => {
      const last = reaches(filled.baseline) ? Z_WORSE.acrossThreshold : Z_WORSE.last;
      return hasFallen(filled) && liftOf([filled], n < size ? Z_WORSE.early : last).high < 0;
    };
    const story = `${looks}, then ${scores(pair)} on ${count(n, "fresh trial")} of each`;
    if (isWorse(pair.best)) return finding("failed", story);
    // Five trials are too few to let a task off.
    if (n < size && (n === STEP || hasFallen(pair.worst))) continue;
    if (!isMeasured([pair]) || isWorse(pair.worst))
      return finding(
        "unmeasured",
        `${looks}, and errors, unread evidence or unanswered questions kept fresh trials from telling`,
      );
    return finding(reaches(pair.with) || reaches(pair.baseline) ? "cleared" : "already-failing", story);
  }
}

function checkHarm(stage: RunStage, planned: Planned[], first: Outcome[], fresh: Outcome[]): GateState {
  const pairs = pairsOf(stage.tasks, first);
  if (!isMeasured(pairs) || extremeLifts(pairs, stage.z)[1].high >= 0) return NOTHING;
  const cell = cellsOf(fresh);

  function repeat(tasks: Planned[], z: number): GateState {
    const again = (task: Planned, arm: EvalArm) =>
      cell(task.name, arm).filter(({ index }) => index < task.from + task.trials);
    const needs = tasks.flatMap((task) => ARMS.flatMap((arm) => freshSlots(task, arm, task.trials, again(task, arm))));
    if (needs.length > 0) return { findings: [], needs: needs.sort((a, b) => a.index - b.index) };
    const second = pairsOf(
      tasks,
      tasks.flatMap((task) => ARMS.flatMap((arm) => again(task, arm))),
    );
    const [worst, best] = extremeLifts(second, z);
    if (!isMeasured(second) || (worst.high < 0 && best.high >= 0)) {
      const message = "The skill seemed to hurt, and errors kept fresh trials from telling.";
      return found({ result: "unmeasured", message });
    }
    const lifts = `a lift of ${signed(liftOf(pairs).estimate)}, then ${signed(liftOf(second).estimate)} on fresh trials`;
    return best.high < 0
      ? found({ result: "failed", message: `The skill hurts: ${lifts}.` })
      : found({ result: "cleared", message: `The harm did not repeat clearly: ${lifts}.` });
  }

  const asRun = planned.map((task, i) => ({ ...task, ...stage.tasks[i] }));
  const early = asRun.some(({ trials }, i) => trials !== planned[i]?.trials) && repeat(asRun, Z_CONFIRM_EARLY);
  return early && (early.needs.length > 0 || early.findings[0]?.result === "failed")
    ? early
    : repeat(planned, Z_CONFIRM);
}

/** These ask for proof, so an interval that is too wide fails them and there is nothing to confirm. */
function checkDemands({ tasks, z }: RunStage, { minLift, maxDrop }: Gate, first: Outcome[]): GateState {
  const pairs = pairsOf(tasks, first);
  if (!isMeasured(pairs)) return NOTHING;
  const [worst, best] = extremeLifts(pairs, z);
  const demand = (least: number, what: string): GateFinding[] => {
    if (worst.low >= least) return [];
    if (best.low >= least) return [{ result: "unmeasured", message: `Errors left it unproven ${what}.` }];
    return [{ result: "failed", message: `It is not proven ${what}: the lift may be as low as ${signed(worst.low)}.` }];
  };
  const findings = [
    ...(minLift === undefined ? [] : demand(minLift, `that the skill gains at least ${minLift}`)),
    ...(maxDrop === undefined ? [] : demand(-maxDrop, `that no more than ${maxDrop} was lost`)),
  ];
  return { findings, needs: [] };
}
