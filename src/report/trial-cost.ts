import { count } from "../base/text.ts";
import { mean, total } from "../stats/lift.ts";
import type { TrialSummary } from "../trial/record.ts";
import { dollars, duration } from "./numbers.ts";
import { spendingOf } from "./tally.ts";

/** What a trial takes on average, with its judges. Null is not known. */
export interface TrialCost {
  tokens: number | null;
  cost: number | null;
  ms: number;
}

export function trialCostOf(trials: readonly TrialSummary[]): TrialCost {
  const counted = trials.filter((trial) => trial.usage).map((trial) => ({ ...trial, reusedFrom: undefined }));
  const { tokens, cost } = spendingOf(counted);
  return {
    tokens: tokens === null ? null : tokens / counted.length,
    cost: cost === null ? null : cost / counted.length,
    ms: mean(trials.map((trial) => trial.agentMs)),
  };
}

/** "40 trials, 52,000 tokens, $0.31, 2 min 5 s", for so many trials of each of these costs. With no `parallel`, no time. */
export function describeCost(parts: readonly [trials: number, each: TrialCost][], parallel?: number): string {
  const sum = (of: keyof TrialCost) => total(parts.map(([n, each]) => n * (each[of] ?? Number.NaN)));
  const trials = total(parts.map(([n]) => n));
  const [tokens, cost] = [sum("tokens"), sum("cost")];
  const price = Number.isNaN(cost) ? "an unknown price" : dollars(cost);
  return [
    count(trials, "trial"),
    ...(Number.isNaN(tokens) ? [] : [count(Number(tokens.toPrecision(2)), "token"), price]),
    ...(parallel ? [duration(sum("ms") / Math.max(1, Math.min(parallel, trials)))] : []),
  ].join(", ");
}
