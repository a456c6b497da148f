import { count, oneLine } from "../base/text.ts";
import { brokenGrader } from "../report/assess.ts";
import { isUnanswered, isUnmocked } from "../report/cells.ts";
import { decimal } from "../report/numbers.ts";
import { armMean } from "../stats/lift.ts";
import type { Goal, Run } from "../store/run.ts";
import type { SearchState } from "../store/search.ts";
import type { TrialSummary } from "../trial/record.ts";
import type { Confirmation } from "./confirm.ts";
import { ORIGINAL, searched } from "./progress.ts";
import { EMPTY, holds, isAtFloor, searchLift } from "./shrink.ts";

export const NO_CHANGE = "No change.";

export interface Conclusion {
  /** Only `improved` and `shrunk` can be applied. Null when it is unfinished, or errors left no result to trust. */
  outcome: "improved" | "shrunk" | "unproven" | "no-change" | null;
  /** The outcome, or why there is none, in plain sentences. */
  reason: string;
}

export function conclude(run: Run<"improve">, state: SearchState, test?: Confirmation): Conclusion {
  const { goal } = run.manifest;
  const obstacle = whyUnmeasured(run, state, test);
  if (obstacle) return { outcome: null, reason: obstacle };
  if (test) return tested(state, goal, test);
  return goal === "shrink" ? nothingToCut(state, run.trials) : nothingToConfirm(state, goal, run.trials);
}

function whyUnmeasured(run: Run<"improve">, state: SearchState, test?: Confirmation): string | undefined {
  const { trials } = run;
  if (run.status === "running") return "It is still going.";
  if (run.status === "interrupted") return "It was interrupted. Pass --resume to go on.";
  if (run.status === "stopped") return `It stopped. ${run.stopReason}`;
  const errors = trials.filter((one) => one.error);
  const last = `The last of ${count(errors.length, "error")}: ${oneLine(errors.at(-1)?.error?.message ?? "")}`;
  const [asked, called] = [trials.find(isUnanswered), trials.find(isUnmocked)];
  if (test?.isSpoilt && asked)
    return `Trials ended on a question that nobody answered, which could have changed the result. Give "${oneLine(asked.task, 60)}" a user.`;
  if (test?.isSpoilt && called)
    return "Trials failed after calls that no mock covers, which could have changed the result. Add mocks for them.";
  if (test?.isSpoilt)
    return errors.length > 0
      ? `Errors took away trials that could have changed the result. ${last}`
      : "Some scores rest on evidence that was cut or unread, and it could have changed the result.";
  const originals = searched({ trials }, ORIGINAL);
  const lost = state.split.search.find((task) => originals.every((one) => one.task !== task || one.error));
  const isBlind = run.manifest.goal === "shrink" && searchLift({ state, trials }, EMPTY) === null;
  if (!test && (lost || isBlind))
    return `Too few trials were scored${lost ? ` of "${oneLine(lost, 60)}"` : ""}. ${last}`;
  const broken = brokenGrader(trials);
  const next = 'Make it print {"score": 0} when the work is missing or wrong.';
  return broken && `Nothing was measured: the grader "${broken}" crashed in every trial. ${next}`;
}

function tested({ split, winner }: SearchState, goal: Goal, test: Confirmation): Conclusion {
  const { aimed: pairs, others, isRestWorse, lift, isProven, harmed } = test;
  const [one, many] = goal === "description" ? ["query", "queries"] : ["task", "tasks"];
  const kind = split.isHeldOut ? "held-out " : split.targets ? "corrected " : "";
  const where = `On fresh trials of ${count(pairs.length, kind + one, kind + many)}`;
  const measure = goal === "description" ? "accuracy" : "the mean reward";
  const change = `${where}, ${measure} goes from ${decimal(armMean(pairs, "baseline"))} to ${decimal(armMean(pairs, "with"))}`;
  const scope = split.isHeldOut
    ? ""
    : ` It is shown for these ${many} only${split.targets ? "" : ", since none was held out"}.`;
  const harm =
    harmed.length > 0 ? ` It is clearly worse on "${harmed.map((name) => oneLine(name, 60)).join('", "')}".` : "";
  if (goal === "shrink") {
    const margin = `a loss of ${decimal(split.margin)}`;
    if (isProven)
      return { outcome: "shrunk", reason: `${change}, which rules out ${margin}. It is shown for these tasks only.` };
    const isOpen = !harm && (lift?.high ?? 0) > -split.margin;
    const why = isOpen
      ? ` That does not rule out ${margin}. A higher --max-trials or a wider --margin may settle it.`
      : harm;
    return { outcome: "unproven", reason: `${change}.${why || ` That is more than ${margin}.`}` };
  }
  const rest =
    others.length > 0
      ? ` On the ${count(others.length, "other task")} it goes from ${decimal(armMean(others, "baseline"))} to ${decimal(armMean(others, "with"))}.`
      : "";
  if (isProven) return { outcome: "improved", reason: `${change}.${rest}${scope}${harm}` };
  const isHarmful = split.targets && (isRestWorse || harm);
  const why =
    (lift?.high ?? 0) < 0 ? "so it is worse" : isHarmful ? "but other tasks get worse" : "which does not show a gain";
  const more =
    goal === "description" && (lift?.estimate ?? 0) > 0
      ? " Each query counts once, so more queries may show it, and more repeats will not."
      : "";
  return { outcome: "unproven", reason: `The best candidate was ${winner}. ${change}, ${why}.${rest}${harm}${more}` };
}

function nothingToCut(state: SearchState, trials: readonly TrialSummary[]): Conclusion {
  if (isAtFloor({ state, trials })) {
    const reason = 'The whole skill scores next to nothing, so no loss could show. Find out why with "pericia eval".';
    return { outcome: "unproven", reason };
  }
  if (!holds({ state, trials }, EMPTY))
    return { outcome: "unproven", reason: "Removing any one section lowered the score, or could not be tried." };
  const isUnloaded = trials.every((one) => one.error || one.loaded?.includes(state.skill.name) === false);
  const next = isUnloaded
    ? "The agent never loaded the skill: make its description match these tasks."
    : "Write tasks that need them.";
  const reason = `The score holds with no instructions at all, so the suite cannot see any of them. ${next}`;
  return { outcome: "unproven", reason };
}

function nothingToConfirm(state: SearchState, goal: Goal, trials: readonly TrialSummary[]): Conclusion {
  const { candidates, rounds } = state;
  if (rounds.length === 0) {
    const scored = count(trials.filter((one) => one.reward !== null).length, "trial");
    const harder = goal === "description" ? "Add nearer misses" : "Write harder tasks";
    return {
      outcome: "no-change",
      reason: `All ${scored} went right, so there is no failure to learn from. ${harder}.`,
    };
  }
  if (candidates.every((one) => one.rejected === NO_CHANGE)) {
    return { outcome: "no-change", reason: "The proposer left the skill as it is." };
  }
  const reason = candidates.every((one) => one.rejected)
    ? "Every candidate was rejected before it was tried."
    : "No candidate scored above the original in the search, so none was put to the test.";
  return { outcome: "unproven", reason };
}
