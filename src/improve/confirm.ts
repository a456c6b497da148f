import { count } from "../base/text.ts";
import type { Policy } from "../experiment/policies.ts";
import { fixed } from "../experiment/policies.ts";
import { pairsOf } from "../report/cells.ts";
import { type Lift, liftOf, type Pair, Z_FIXED } from "../stats/lift.ts";
import { isMeasured, LOOKS, stopsAt } from "../stats/sequential.ts";
import { type BoundedPair, extremeLifts } from "../stats/verdict.ts";
import type { Goal } from "../store/run.ts";
import { asArms, ORIGINAL, type SearchContext, type SearchProgress, sweeps } from "./progress.ts";
import { liftOverQueries } from "./queries.ts";

export interface Confirmation {
  /** For each task and version: the trials that the current look takes. */
  trials: number;
  isOver: boolean;
  /** One for each task that confirms. */
  pairs: BoundedPair[];
  /** Those on which the gain must show, which are all unless the split has targets, and the rest. */
  aimed: BoundedPair[];
  others: BoundedPair[];
  /** The rest together lose clearly, or by the margin. */
  isRestWorse: boolean;
  /** Of `aimed`. Null until every task has a score in both versions. */
  lift: Lift | null;
  /** It would hold had every errored trial gone against the winner. */
  isProven: boolean;
  /** It is not proven, and would be had the errored trials gone the winner's way. */
  isSpoilt: boolean;
  /** The tasks on which the winner is clearly worse. */
  harmed: string[];
}

/** Lets `choose` search freely and pick one version, and then tests that one. It takes up wherever the state left off. */
export async function searchAndConfirm(context: SearchContext, goal: Goal, choose: () => Promise<string | null>) {
  const { state } = context;
  if (state.winner === undefined) {
    state.winner = await choose();
    context.save();
  }
  if (state.winner === null) return;
  const { confirm: tasks, isHeldOut } = state.split;
  const kind = isHeldOut ? "held-out " : "";
  const where =
    goal === "description" ? count(tasks.length, `${kind}query`, `${kind}queries`) : count(tasks.length, `${kind}task`);
  context.notice(`Confirming ${state.winner} against the original, on fresh trials of ${where}.`);
  await context.follow(confirmPolicy(state, goal, state.winner));
}

/** Tests the winner against the original, once, on trials that had no part in choosing it. */
export function confirmPolicy(state: SearchProgress["state"], goal: Goal, winner: string): Policy {
  return (trials) => {
    const look = confirmationOf({ state, trials }, goal, winner);
    const slots = look.isOver ? [] : sweeps([winner, ORIGINAL], state.split.confirm, look.trials);
    return fixed(slots.map((slot) => ({ ...slot, confirmation: true })))(trials);
  };
}

/** Replays the looks, so that where the test stands follows from its trials alone. */
export function confirmationOf({ state, trials: all }: SearchProgress, goal: Goal, winner: string): Confirmation {
  const { confirm: names, confirmTrials, sequential, margin, targets } = state.split;
  const fresh = all.filter((one) => one.confirmation);
  const outcomes = asArms(fresh, winner, ORIGINAL);
  const bar = goal === "shrink" ? -margin : 0;
  const looks = sequential ? LOOKS : [undefined];

  for (let i = 0; ; i++) {
    const look = looks[i];
    const z = look?.z ?? Z_FIXED;
    const trials = (confirmTrials * (i + 1)) / looks.length;
    const seen = outcomes.filter((one) => one.index < trials);
    const pairs = pairsOf(
      names.map((name) => ({ name, trials })),
      seen,
    );
    const isTarget = (_: unknown, k: number) => targets?.includes(names[k] ?? "") ?? true;
    const [aimed, others] = [pairs.filter(isTarget), pairs.filter((pair, k) => !isTarget(pair, k))];
    const measure = (some: readonly Pair[]) => (goal === "description" ? liftOverQueries(some) : liftOf(some, z));
    const lift = isMeasured(pairs) ? measure(aimed) : null;
    const [worst, best] = [measure(aimed.map((pair) => pair.worst)), measure(aimed.map((pair) => pair.best))];
    const [rest] = others.length > 0 ? extremeLifts(others, z) : [];
    const isRestWorse = rest !== undefined && (rest.high < 0 || rest.estimate <= -margin);
    const harmed = names.filter((_, k) => extremeLifts(pairs.slice(k, k + 1), Z_FIXED)[1].high < 0);
    // In a large suite, losing one task altogether moves the mean by less than the margin.
    const clears = ({ low }: Lift) => low > bar && ((goal !== "shrink" && !targets) || harmed.length === 0);
    const isProven = lift !== null && clears(worst) && !isRestWorse;
    const isWhole = seen.length === 2 * trials * names.length;
    const stops = goal === "shrink" ? isProven || best.high < bar : look && stopsAt(look, pairs);
    const isOver = isWhole && (i === looks.length - 1 || stops === true);
    if (isWhole && !isOver) continue;
    const mayHold = !isRestWorse || extremeLifts(others, z)[1].estimate > (rest?.estimate ?? 0);
    const isSpoilt = !isProven && (lift === null || (clears(best) && mayHold));
    return {
      trials,
      isOver,
      pairs,
      aimed,
      others,
      isRestWorse,
      lift,
      isProven: isOver && isProven,
      isSpoilt: isOver && isSpoilt,
      harmed,
    };
  }
}
