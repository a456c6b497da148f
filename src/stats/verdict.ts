import { type Cell, type Lift, liftOf, type Pair } from "./lift.ts";

export type Verdict = "helps" | "hurts" | "no-effect" | "inconclusive";

/** An interval wholly within this distance of zero shows that any effect is too small to matter. */
export const NEGLIGIBLE = 0.1;

/** Below this mean reward in both arms, the tasks or the environment are at fault and not the skill. */
export const FLOOR = 0.1;

export function verdictOf({ low, high }: Lift): Verdict {
  if (low > 0) return "helps";
  if (high < 0) return "hurts";
  return low >= -NEGLIGIBLE && high <= NEGLIGIBLE ? "no-effect" : "inconclusive";
}

/** A task's scored trials, and what they would be with all that is unknown gone against the skill, or its way. */
export interface BoundedPair extends Pair {
  worst: Pair;
  best: Pair;
}

export function extremeLifts(pairs: readonly BoundedPair[], z?: number): [worst: Lift, best: Lift] {
  const filled = (way: "worst" | "best") => pairs.map((pair) => pair[way]);
  return [liftOf(filled("worst"), z), liftOf(filled("best"), z)];
}

/** The same rewards over `n` trials a cell. */
export function scaledTo(n: number, pairs: readonly Pair[]): Pair[] {
  const scale = (cell: Cell): Cell => ({ n, sum: (cell.sum * n) / cell.n, squares: (cell.squares * n) / cell.n });
  return pairs.map((pair) => ({ with: scale(pair.with), baseline: scale(pair.baseline) }));
}

const MOST_TRIALS = 1000;

/** Trials a task and arm at which the rewards seen so far would give a verdict, or null past 1,000. */
export function trialsToSettle(pairs: readonly Pair[]): number | null {
  const seen = Math.max(...pairs.flatMap((pair) => [pair.with.n, pair.baseline.n]));
  for (let n = seen + 1; n <= MOST_TRIALS; n++) {
    if (verdictOf(liftOf(scaledTo(n, pairs))) !== "inconclusive") return n;
  }
  return null;
}
