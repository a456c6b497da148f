import { type Cell, cellOf, total } from "../stats/lift.ts";
import type { BoundedPair } from "../stats/verdict.ts";
import type { Design } from "../store/run.ts";
import type { Grade, Slot, TrialSummary } from "../trial/record.ts";
import { ARMS, type EvalArm } from "../trial/slot.ts";

/** What statistics need of a trial. */
export interface Outcome
  extends Pick<TrialSummary, "task" | "arm" | "index" | "confirmation" | "reward">,
    Partial<Pick<TrialSummary, "status" | "loaded" | "alsoLoaded" | "unanswered" | "unmocked">> {
  grades?: Pick<Grade, "weight" | "score" | "uncertain">[];
}

export function armsOf(design: Design): readonly EvalArm[] {
  return design.baseline ? ARMS : ["with"];
}

export function groupBy<T, Key>(items: readonly T[], keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function firstOfEach<T>(items: readonly T[], keyOf: (item: T) => unknown): T[] {
  return [...groupBy(items, keyOf).values()].flatMap((same) => same.slice(0, 1));
}

/** Looks trials up by task and arm. */
export function cellsOf<T extends Outcome>(trials: readonly T[]): (task: string, arm: string) => T[] {
  const arms = [...groupBy(trials, (trial) => trial.arm)];
  const cells = new Map(arms.map(([arm, own]) => [arm, groupBy(own, (trial) => trial.task)]));
  return (task, arm) => cells.get(arm)?.get(task) ?? [];
}

/** An attempt that was reused or graded again is still one attempt. */
export function attemptOf({ attempt, task, arm, finishedAt, agentMs }: TrialSummary): string {
  return attempt ?? [task, arm, finishedAt, agentMs].join();
}

export function rewardsOf(trials: readonly Outcome[]): number[] {
  return trials.map((trial) => trial.reward).filter((reward) => reward !== null);
}

/** Whether a trial's reward rests on something that a grader was not shown. */
export function isUncertain({ grades }: Outcome): boolean {
  return grades?.some(({ weight, uncertain }) => weight > 0 && uncertain && uncertain.low < uncertain.high) ?? false;
}

/** Whether a trial with a skill failed on a question that a person would have answered. */
export function isUnanswered({ status, unanswered, arm, loaded }: Outcome): boolean {
  return status === "failed" && unanswered !== undefined && (arm !== "baseline" || Boolean(loaded?.length));
}

/** Whether a trial failed after a call that the real server would have answered. */
export function isUnmocked({ status, unmocked }: Outcome): boolean {
  return status === "failed" && unmocked !== undefined;
}

/** A cell of `planned` trials at its least and its most. A trial without a reward could have had any. */
export function boundsOf(trials: readonly Outcome[], planned: number): Record<"low" | "high", Cell> {
  const scored = trials.filter((trial) => trial.reward !== null);
  const at = (end: "low" | "high") => {
    const rewards = scored.map((trial) => {
      if (end === "high" && (isUnanswered(trial) || isUnmocked(trial))) return 1;
      if (!isUncertain(trial)) return trial.reward ?? 0;
      const { grades = [] } = trial;
      const sum = total(grades.map(({ weight, score, uncertain }) => weight * (uncertain?.[end] ?? score)));
      return sum / total(grades.map(({ weight }) => weight));
    });
    const { sum, squares } = cellOf(rewards);
    const n = Math.max(planned, trials.length);
    const ones = end === "high" ? n - scored.length : 0;
    return { n, sum: sum + ones, squares: squares + ones };
  };
  return { low: at("low"), high: at("high") };
}

/** A pair for each task. Of the trials that it should have, any without a reward counts as an error. */
export function pairsOf(tasks: Design["tasks"], trials: readonly Outcome[]): BoundedPair[] {
  const cell = cellsOf(trials);
  return tasks.map(({ name, trials: planned }) => {
    const [withSkill, baseline] = [boundsOf(cell(name, "with"), planned), boundsOf(cell(name, "baseline"), planned)];
    return {
      with: cellOf(rewardsOf(cell(name, "with"))),
      baseline: cellOf(rewardsOf(cell(name, "baseline"))),
      worst: { with: withSkill.low, baseline: baseline.high },
      best: { with: withSkill.high, baseline: baseline.low },
    };
  });
}

/** Of `n` slots like this one, numbered from `from`, those that `done` does not fill. */
export function openSlots(like: Omit<Slot, "index">, from: number, n: number, done: readonly Outcome[]): Slot[] {
  const taken = new Set(done.map((trial) => trial.index));
  return Array.from({ length: n }, (_, i) => ({ ...like, index: from + i })).filter(({ index }) => !taken.has(index));
}
