import type { Policy } from "../experiment/policies.ts";
import { rounds } from "../experiment/policies.ts";
import { type Outcome, pairsOf } from "../report/cells.ts";
import type { BoundedPair } from "../stats/verdict.ts";
import type { Candidate, SearchState } from "../store/search.ts";
import type { Slot } from "../trial/record.ts";

export const ORIGINAL = "original";

/** What a search has so far. What it does next follows from this alone, which is all that resuming takes. */
export interface SearchProgress {
  readonly state: Pick<SearchState, "split" | "candidates" | "rounds" | "best" | "winner">;
  /** Each version of the skill is an arm. */
  readonly trials: readonly Outcome[];
}

/** What a search can do: with a real agent and proposer in `context.ts`, and with coins in the simulations. */
export interface SearchContext extends SearchProgress {
  /** Half of a cap on cost or tokens is gone. */
  readonly isHalfSpent: boolean;
  /** The search tasks that hold a correction of the author's. */
  readonly corrected?: readonly string[];
  /** Runs trials until the policy asks for no more. */
  follow(policy: Policy): Promise<void>;
  /** Up to `most` edits of the best version, checked and ready to be added to the state. */
  propose(most: number): Promise<{ causes: string[]; candidates: Candidate[] }>;
  save(): void;
  notice(text: string): void;
}

export function searched<T extends Outcome>({ trials }: { trials: readonly T[] }, version?: string): T[] {
  return trials.filter((one) => !one.confirmation && (version === undefined || one.arm === version));
}

/** Each version on each task, `times` over. */
export function sweeps(versions: readonly string[], tasks: readonly string[], times: number): Slot[] {
  return rounds(
    tasks.map((name) => ({ name, trials: times })),
    versions,
  );
}

/** How a trial of an improvement is named: `stage/version/task/index`. */
export function searchTrialName({ confirmation, arm, task, index }: Slot): string {
  return `${confirmation ? "confirm" : "search"}/${arm}/${task}/${index}`;
}

/** The trials of `version` as the arm with the skill, and those of `against` as the baseline. */
export function asArms(trials: readonly Outcome[], version: string, against: string): Outcome[] {
  return trials
    .filter((one) => one.arm === version || one.arm === against)
    .map((one) => ({ ...one, arm: one.arm === version ? "with" : "baseline" }));
}

/** Two versions on the search tasks that both have a score for. */
export function searchPairs(progress: SearchProgress, version: string, against: string): BoundedPair[] {
  const tasks = progress.state.split.search.map((name) => ({ name, trials: 0 }));
  return pairsOf(tasks, asArms(searched(progress), version, against)).filter(
    (pair) => pair.with.n > 0 && pair.baseline.n > 0,
  );
}

/** A version and those that it was made from, oldest first. */
export function lineage({ candidates }: Pick<SearchState, "candidates">, id: string): Candidate[] {
  const line: Candidate[] = [];
  // A parent always comes before its child.
  for (const one of candidates.toReversed()) if (one.id === (line[0]?.parent ?? id)) line.unshift(one);
  return line;
}
