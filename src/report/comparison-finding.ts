// What two runs say has become of a skill. A verdict that was clear and no longer is shows nothing by itself, so each
// finding needs a clear difference, or a clear result in both runs.
import { NEGLIGIBLE } from "../stats/verdict.ts";
import type { Difference } from "./difference.ts";
import { decimal, signed } from "./numbers.ts";
import type { RunReport } from "./report.ts";

/** In the order in which they call for attention. */
export const COMPARISON_FINDINGS = [
  "broken",
  "worse",
  "no-longer-needed",
  "needed-less",
  "now-needed",
  "better",
  "not-measured",
  "inconclusive",
  "still-helps",
  "same",
] as const;
export type ComparisonFinding = (typeof COMPARISON_FINDINGS)[number];

interface ComparedResults extends Record<"difference" | "baselineDifference" | "liftDifference", Difference | null> {
  before: RunReport;
  after: RunReport;
  /** Whether the runs have the same tasks, so that their verdicts speak of the same thing. */
  isAlike: boolean;
}

type Explained = { finding: ComparisonFinding; reason: string };

export function findingOf(results: ComparedResults): Explained {
  const { difference } = results;
  if (!difference) return { finding: "not-measured", reason: "No task has a scored trial in both runs." };
  const { direction, estimate, low, high } = difference;
  const reason = {
    worse: `With the skill, the mean reward fell by ${decimal(-estimate)}.`,
    better: `With the skill, the mean reward rose by ${decimal(estimate)}.`,
    same: `With the skill, the mean reward changed by less than ${NEGLIGIBLE}.`,
    inconclusive: `With the skill, the mean reward could have changed by anything from ${signed(low)} to ${signed(high)}.`,
  }[direction];
  return worthOf(results, reason) ?? { finding: direction, reason };
}

/** Whether a run shows that its tasks are done as well without the skill. */
function isNeedless({ verdict, ceiling, lift }: RunReport): boolean {
  if (verdict === "no-effect") return true;
  return verdict === "inconclusive" && ceiling !== null && lift !== null && lift.estimate >= -NEGLIGIBLE;
}

/** What became of the skill's worth, where both runs measured it against having none. */
function worthOf(results: ComparedResults, reward: string): Explained | undefined {
  const { before, after, isAlike, difference, baselineDifference, liftDifference } = results;
  if (!isAlike || ![before, after].every((run) => run.measured && run.baseline?.version === null)) return undefined;
  if (!before.lift || !after.lift) return undefined;
  const lifts = `the lift went from ${signed(before.lift.estimate)} to ${signed(after.lift.estimate)}`;
  const [helped, helps] = [before.verdict === "helps", after.verdict === "helps"];
  const [rewardFell, liftFell] = [difference?.direction === "worse", liftDifference?.direction === "worse"];
  const found = (finding: ComparisonFinding, reason: string) => ({ finding, reason });

  if (after.verdict === "hurts" && before.verdict !== "hurts" && (helped || rewardFell || liftFell))
    return found("broken", `The skill now hurts: ${lifts}. Fix it or remove it.`);
  if (helped && !helps && rewardFell && (liftFell || after.lift.estimate <= NEGLIGIBLE))
    return found("broken", `${reward} It no longer shows a gain: ${lifts}. Read the trials that failed.`);
  if (rewardFell) return helps ? found("worse", `${reward} The skill helps all the same: ${lifts}.`) : undefined;
  // A run that stopped early may be too small to show that both arms fell.
  if (helped && isNeedless(after) && (after.ceiling || (difference?.estimate ?? 0) >= -NEGLIGIBLE))
    return found("no-longer-needed", `These tasks are now done as well without the skill: ${lifts}.`);
  if (helped && baselineDifference?.direction === "better" && (liftFell || after.lift.estimate <= NEGLIGIBLE)) {
    const rest = helps ? "It still helps." : "More trials would show whether it still adds anything.";
    return found("needed-less", `The baseline rose by ${decimal(baselineDifference.estimate)}, and ${lifts}. ${rest}`);
  }
  if (helps && (isNeedless(before) || before.verdict === "hurts"))
    return found("now-needed", `The skill helps now, and did not before: ${lifts}.`);
  if (helped && helps && difference?.direction !== "better")
    return found("still-helps", `The skill helps in both runs: ${lifts}.`);
  return undefined;
}
