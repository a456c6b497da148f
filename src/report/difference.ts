// How far the rewards of two runs lie apart. Each run's trials are independent of the other's, so the arithmetic is
// that of a lift, with the later run in the place of the skill.
import { adjustedDifference, armMean, cellOf, type Lift, liftOf, type Pair } from "../stats/lift.ts";
import { isMeasured } from "../stats/sequential.ts";
import { type BoundedPair, verdictOf } from "../stats/verdict.ts";
import { boundsOf, type Outcome, rewardsOf } from "./cells.ts";

/** `same`: the interval lies within 0.1 of zero. */
type Direction = "better" | "worse" | "same" | "inconclusive";

/** After less before, with a 95% interval. */
export interface Difference extends Lift {
  /** It holds however the trials without a reward are filled in. */
  direction: Direction;
}

/** One task's trials of one arm, in each run. */
export type CellPair = Record<"before" | "after", readonly Outcome[]>;

const DIRECTIONS = { helps: "better", hurts: "worse", "no-effect": "same", inconclusive: "inconclusive" } as const;

function pairOf({ before, after }: CellPair): BoundedPair {
  const [was, is] = [boundsOf(before, 0), boundsOf(after, 0)];
  return {
    with: cellOf(rewardsOf(after)),
    baseline: cellOf(rewardsOf(before)),
    worst: { with: is.low, baseline: was.high },
    best: { with: is.high, baseline: was.low },
  };
}

function withDirection(seen: Lift, ...extremes: Lift[]): Difference {
  const verdict = verdictOf(seen);
  const isSteady = extremes.every((one) => verdictOf(one) === verdict);
  return { ...seen, direction: isSteady ? DIRECTIONS[verdict] : "inconclusive" };
}

const filled = (pairs: readonly BoundedPair[], way: "worst" | "best") => pairs.map((pair) => pair[way]);

/** Of one arm's mean reward, each task counting equally. Null unless every cell has a reward. */
export function rewardDifference(cells: readonly CellPair[], z: number): Difference | null {
  const pairs = cells.map(pairOf);
  if (!isMeasured(pairs)) return null;
  return withDirection(liftOf(pairs, z), liftOf(filled(pairs, "worst"), z), liftOf(filled(pairs, "best"), z));
}

/** Of the lift, which is the change with the skill less the change in the baseline. It runs from -2 to 2. */
export function liftDifference(withSkill: readonly CellPair[], baseline: readonly CellPair[], z: number) {
  const [own, base] = [withSkill.map(pairOf), baseline.map(pairOf)];
  if (!isMeasured(own) || !isMeasured(base)) return null;
  const raw = (pairs: readonly Pair[]) => armMean(pairs, "with") - armMean(pairs, "baseline");
  const between = (a: readonly Pair[], b: readonly Pair[]): Lift => {
    const [first, second] = [adjustedDifference(a), adjustedDifference(b)];
    const [d, half] = [first.d - second.d, z * Math.hypot(first.se, second.se)];
    return { estimate: raw(a) - raw(b), low: Math.max(-2, d - half), high: Math.min(2, d + half) };
  };
  return withDirection(
    between(own, base),
    between(filled(own, "worst"), filled(base, "best")),
    between(filled(own, "best"), filled(base, "worst")),
  );
}
