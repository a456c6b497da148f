// Where the requests that were meant for a skill went.
import { proportionOf } from "../stats/proportion.ts";
import type { TrialSummary } from "../trial/record.ts";
import { groupBy } from "./cells.ts";

/** A share that is surely above this is more than a model's slips. */
const SLIPS = 0.15;

/** A rival that was loaded where the subject was not. */
export interface Taker {
  name: string;
  /** In how many of each task's trials. */
  tasks: { task: string; trials: number; of: number }[];
}

/** The scored trials with the skill in which loads could be seen. */
function seenTrials(trials: readonly TrialSummary[]): TrialSummary[] {
  return trials.filter(
    ({ arm, reward, loaded, confirmation }) => arm === "with" && reward !== null && loaded && !confirmation,
  );
}

/** The rivals that took the subject's tasks, the greediest first. */
export function takersOf(trials: readonly TrialSummary[], rivals: readonly string[]): Taker[] {
  const seen = seenTrials(trials);
  const byTask = groupBy(seen, (trial) => trial.task);
  const takes = seen.flatMap(({ task, loaded, alsoLoaded }) => {
    const name = loaded?.length ? undefined : alsoLoaded?.find((one) => rivals.includes(one));
    return name === undefined ? [] : { name, task };
  });
  return [...groupBy(takes, ({ name }) => name)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([name, own]) => ({
      name,
      tasks: [...groupBy(own, ({ task }) => task)].map(([task, { length }]) => ({
        task,
        trials: length,
        of: byTask.get(task)?.length ?? 0,
      })),
    }));
}

/** A clear fault in how a skill's requests were routed: in so many `of` them it was not loaded, or `taker` was. */
export interface RoutingFault {
  taker: string | null;
  times: number;
  of: number;
}

export function routingFault(trials: readonly TrialSummary[], rivals: readonly string[]): RoutingFault | null {
  const seen = seenTrials(trials);
  const [taker] = takersOf(seen, rivals);
  const taken = taker?.tasks.reduce((sum, { trials: n }) => sum + n, 0) ?? 0;
  if (taker && taken > 1 && proportionOf(taken, seen.length).low > SLIPS)
    return { taker: taker.name, times: taken, of: seen.length };
  const loaded = seen.filter((trial) => trial.loaded?.length).length;
  const isMissed = seen.length > 1 && (loaded === 0 || proportionOf(loaded, seen.length).high < 0.5);
  return isMissed ? { taker: null, times: seen.length - loaded, of: seen.length } : null;
}

/** The rivals that were loaded in the baseline, and so may have done the skill's work. Null where that cannot be seen. */
export function substitutesOf(trials: readonly TrialSummary[], rivals: readonly string[]): string[] | null {
  const baseline = trials.filter(({ arm, reward }) => arm === "baseline" && reward !== null);
  if (rivals.length > 0 && baseline.some(({ loaded }) => loaded === null)) return null;
  return [...new Set(baseline.flatMap(({ alsoLoaded = [] }) => alsoLoaded))].filter((name) => rivals.includes(name));
}
