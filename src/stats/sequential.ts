import { adjustedDifference, armMean, liftOf, type Pair } from "./lift.ts";
import { type BoundedPair, extremeLifts, FLOOR, scaledTo, verdictOf } from "./verdict.ts";

/** A verdict takes |d/se| of at least `z`. Below `futility`, none is in reach. */
export interface Bounds {
  z: number;
  futility: number;
}

/** The bounds that hold once every task has this many trials in each arm. */
export interface Look extends Bounds {
  trials: number;
}

/** A look after every round. They were tuned by simulation to match five fixed trials in errors and in power. */
export const DEFAULT_LOOKS: readonly Look[] = [
  { trials: 1, z: 3.1, futility: 0 },
  { trials: 2, z: 2.8, futility: 0.2 },
  { trials: 3, z: 2.6, futility: 0.6 },
  { trials: 4, z: 2.5, futility: 0.9 },
  { trials: 5, z: 2.4, futility: 1.3 },
  { trials: 6, z: 2.3, futility: 1.7 },
  { trials: 7, z: 2.15, futility: 2.15 },
];

/** Ten equally spaced looks, for any cap. `z` spends 0.025 t² of error on each side. */
export const LOOKS: readonly Bounds[] = [
  { z: 3.481, futility: 0 },
  { z: 3.152, futility: 0 },
  { z: 2.951, futility: 0.119 },
  { z: 2.794, futility: 0.382 },
  { z: 2.661, futility: 0.631 },
  { z: 2.545, futility: 0.873 },
  { z: 2.441, futility: 1.117 },
  { z: 2.345, futility: 1.371 },
  { z: 2.257, futility: 1.657 },
  { z: 2.174, futility: 2.174 },
];

export const DEFAULT_CAP = 30;

export function looksUpTo(cap: number): Look[] {
  return LOOKS.map((bounds, i) => ({ trials: (cap * (i + 1)) / LOOKS.length, ...bounds }));
}

export function isMeasured(pairs: readonly Pair[]): boolean {
  return pairs.length > 0 && pairs.every((pair) => pair.with.n > 0 && pair.baseline.n > 0);
}

/** By how many standard errors the lift lies above `margin`. */
export function zScore(pairs: readonly Pair[], margin = 0): number {
  const { d, se } = adjustedDifference(pairs);
  return (d - margin) / se;
}

/** The tasks of a skill that turns every failure into a pass. */
export function perfectPairs(trials: readonly number[]): Pair[] {
  return trials.map((n) => ({ with: { n, sum: n, squares: n }, baseline: { n, sum: 0, squares: 0 } }));
}

/** Whether to stop at a look. A verdict that errored trials could overturn is no reason to. */
export function stopsAt({ z, futility }: Bounds, pairs: readonly BoundedPair[]): boolean {
  if (!isMeasured(pairs)) return false;
  const score = Math.abs(zScore(pairs));
  const [worst, best] = extremeLifts(pairs, z).map(verdictOf);
  if (score < z) return score < futility && worst === best;
  return worst === best && (worst === "helps" || worst === "hurts");
}

/** Whether a lift of at least `margin` is proven, or out of reach, however the errored trials are filled in. */
export function settlesMargin({ z, futility }: Bounds, pairs: readonly BoundedPair[], margin: number): boolean {
  const [worst, best] = extremeScores(pairs, margin);
  return isMeasured(pairs) && (worst >= z || best < (futility || -z));
}

/** Whether so much is unknown, round after round, that no verdict is in reach. */
export function isSpoilt({ trials, z, futility }: Look, pairs: readonly BoundedPair[]): boolean {
  if (trials < 3 || futility === 0) return false;
  const [worst, best] = extremeScores(pairs, 0);
  return !isMeasured(pairs) || (Math.max(worst, -best) < futility && Math.max(best, -worst) >= z);
}

/** Whether a look would show `no-effect`, if the rewards stayed like these. */
export function wouldShowNoEffect({ trials, z }: Look, pairs: readonly Pair[]): boolean {
  const isAtFloor = Math.max(armMean(pairs, "with"), armMean(pairs, "baseline")) < FLOOR;
  return !isAtFloor && verdictOf(liftOf(scaledTo(trials, pairs), z)) === "no-effect";
}

function extremeScores(pairs: readonly BoundedPair[], margin: number): [worst: number, best: number] {
  const filled = (way: "worst" | "best") => pairs.map((pair) => pair[way]);
  return [zScore(filled("worst"), margin), zScore(filled("best"), margin)];
}
