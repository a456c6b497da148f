// Whether stored baseline rewards may stand in for fresh ones. No list of what could have changed since is complete, so
// this goes by the rewards alone.
import { mean, total } from "./lift.ts";

/** One task's rewards: those of this run with the skill and in the baseline, and the baseline's in the store. */
export interface ReuseEvidence {
  with: readonly number[];
  fresh: readonly number[];
  stored: readonly number[];
}

/** `check`: one more fresh trial must run before any is reused. */
export type ReuseDecision = "reuse" | "check" | "drop";

/** Fresh and stored rewards that are this far apart are not of one baseline. */
const Z_SHIFTED = 2.3;
/** A skill that stands this far from the stored rewards must stand as far from the fresh ones, or the store would decide. */
const Z_DECISIVE = 1.96;
/** How far outside the stored rewards a fresh one may lie. */
const SLACK = 0.1;

export function decideReuse(tasks: readonly ReuseEvidence[]): ReuseDecision[] {
  const shift = (some: readonly ReuseEvidence[]) =>
    Math.abs(permutationZ(some.map((task) => [task.fresh, task.stored])));
  const hasShifted = shift(tasks) > Z_SHIFTED;
  const byStored = permutationZ(tasks.map((task) => [task.with, task.stored]));
  const byFresh = permutationZ(tasks.map((task) => [task.with, task.fresh]));
  const isDoubted = Math.abs(byStored) > Z_DECISIVE && byFresh * Math.sign(byStored) < Z_DECISIVE;
  return tasks.map((task) => {
    if (task.stored.length === 0 || task.fresh.length === 0) return "check";
    const [least, most] = [Math.min(...task.stored) - SLACK, Math.max(...task.stored) + SLACK];
    if (hasShifted || shift([task]) > Z_SHIFTED || task.fresh.some((one) => one < least || one > most)) return "drop";
    const neverVaries = new Set([...task.with, ...task.fresh, ...task.stored]).size === 1;
    return isDoubted && !neverVaries ? "check" : "reuse";
  });
}

/**
 * How far the first samples lie above the second, in standard deviations of what shuffling each task's rewards between
 * them would give (Cochran-Mantel-Haenszel). Unlike the lift's interval, it is sharp with one trial a task.
 */
function permutationZ(tasks: readonly (readonly [readonly number[], readonly number[]])[]): number {
  const parts = tasks
    .filter(([a, b]) => a.length > 0 && b.length > 0)
    .map(([a, b]) => {
      const all = [...a, ...b];
      const centre = mean(all);
      const spread = mean(all.map((reward) => (reward - centre) ** 2));
      return { excess: total(a) - a.length * centre, variance: (a.length * b.length * spread) / (all.length - 1) };
    });
  const variance = total(parts.map((part) => part.variance));
  return variance < 1e-12 ? 0 : total(parts.map((part) => part.excess)) / Math.sqrt(variance);
}
