import { type Cell, type Lift, mean, type Pair, total, Z_FIXED } from "./lift.ts";

/** The mean lift over all tasks of which the suite's are a sample. */
export interface OtherTasks extends Pick<Lift, "low" | "high"> {
  /** The tasks differ from each other more than their trials do, so more trials would hardly narrow it. */
  needsMoreTasks: boolean;
}

const SMALL_T = [12.706, 4.303, 3.182, 2.776];

/** Student's t at 97.5%. From five degrees of freedom on, the Cornish-Fisher expansion is right to 0.002. */
export function studentT(freedom: number): number {
  const z = Z_FIXED;
  const terms = [
    z,
    (z ** 3 + z) / 4,
    (5 * z ** 5 + 16 * z ** 3 + 3 * z) / 96,
    (3 * z ** 7 + 19 * z ** 5 + 17 * z ** 3 - 15 * z) / 384,
  ];
  return SMALL_T[freedom - 1] ?? total(terms.map((term, power) => term / freedom ** power));
}

/** The t interval over the tasks' own lifts, widened to hold the suite's interval. One task gives none. */
export function otherTasksOf(pairs: readonly Pair[], own: Lift): OtherTasks | null {
  if (pairs.length < 2) return null;
  const lifts = pairs.map((pair) => pair.with.sum / pair.with.n - pair.baseline.sum / pair.baseline.n);
  const spread = total(lifts.map((lift) => (lift - own.estimate) ** 2)) / (lifts.length - 1);
  const half = studentT(lifts.length - 1) * Math.sqrt(spread / lifts.length);
  const noise = mean(pairs.map((pair) => varianceOfMean(pair.with) + varianceOfMean(pair.baseline)));
  return {
    low: Math.max(-1, Math.min(own.low, own.estimate - half)),
    high: Math.min(1, Math.max(own.high, own.estimate + half)),
    needsMoreTasks: spread > 2 * noise + 1e-9,
  };
}

/** One trial shows nothing of its own noise, so it gets the most that a reward can have. */
function varianceOfMean({ n, sum, squares }: Cell): number {
  return n < 2 ? 0.25 : (squares - sum ** 2 / n) / (n - 1) / n;
}
