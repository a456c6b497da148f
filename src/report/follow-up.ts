// A verdict can be clear before any single task is. These are the questions that a run that stopped early still
// answers, with trials that count towards no lift.
import { armMean, mean, Z_FIXED } from "../stats/lift.ts";
import { isMeasured } from "../stats/sequential.ts";
import { extremeLifts } from "../stats/verdict.ts";
import type { Design } from "../store/run.ts";
import type { Slot } from "../trial/record.ts";
import { ARMS } from "../trial/slot.ts";
import { cellsOf, groupBy, type Outcome, openSlots, pairsOf, rewardsOf } from "./cells.ts";
import { CEILING_TRIALS, plannedOf, type RunStage } from "./stage.ts";

/** How far behind the baseline a task must be to look harmed. */
const BEHIND = 0.3;

/** A trial can pass on partial credit, which leaves a skill much to add. */
const FULL_MARKS = 0.95;

export interface HarmState {
  /** The tasks that the skill clearly makes worse. */
  harmed: string[];
  needs: Slot[];
}

/** Where the skill hurts as a whole, neither question could change what is to be done. */
export function needsFollowUp({ tasks, z }: RunStage, trials: readonly Outcome[]): boolean {
  return extremeLifts(pairsOf(tasks, plannedOf(tasks, trials)), z)[1].high >= 0;
}

/** A task that looks harmed goes on, round by round, for as long as the fixed design could still find that it is. */
export function harmState({ stopping }: Design, stage: RunStage, trials: readonly Outcome[]): HarmState {
  const byTask = groupBy(trials, (trial) => trial.task);
  const state: HarmState = { harmed: [], needs: [] };
  const least = stopping && needsFollowUp(stage, trials) ? stopping.taskTrials : 0;
  for (const { name, trials: counted } of stage.tasks) {
    const size = Math.max(counted, least);
    for (let n = counted; n <= size; n++) {
      const seen = plannedOf([{ name, trials: n }], byTask.get(name) ?? []);
      const cell = cellsOf(seen);
      const open = n > counted ? ARMS.flatMap((arm) => openSlots({ task: name, arm }, 0, n, cell(name, arm))) : [];
      state.needs.push(...open);
      const pairs = pairsOf([{ name, trials: size }], seen);
      if (open.length > 0 || !isMeasured(pairs)) break;
      const [worst, best] = extremeLifts(pairs, size > counted ? Z_FIXED : stage.z);
      if (best.high < 0) state.harmed.push(name);
      if (best.high < 0 || worst.high >= 0 || armMean(pairs, "baseline") - armMean(pairs, "with") < BEHIND) break;
    }
  }
  return state;
}

/** What a baseline that passed every trial leaves for a skill to do. */
export interface Ceiling {
  trials: number;
  /** The most that the skill could add to the mean reward, at 95%. */
  most: number;
}

function isFlawless(baseline: readonly Outcome[]): boolean {
  return baseline.every((trial) => trial.status !== "failed") && mean(rewardsOf(baseline)) >= FULL_MARKS;
}

const baselineOf = (trials: readonly Outcome[]) =>
  trials.filter((trial) => trial.arm === "baseline" && !trial.confirmation);

/** Null unless the baseline has no skill, and passed every one of enough trials, in every task, with about full marks. */
export function ceilingOf(design: Design, trials: readonly Outcome[]): Ceiling | null {
  const baseline = baselineOf(trials);
  const cell = cellsOf(baseline);
  const cells = design.tasks.map(({ name }) => cell(name, "baseline"));
  const scored = rewardsOf(baseline).length;
  if (design.baseline?.version !== null || scored < CEILING_TRIALS || !cells.every(isFlawless)) return null;
  const reward = mean(cells.map((one) => mean(rewardsOf(one))));
  return { trials: scored, most: 1 - reward * 0.05 ** (1 / scored) };
}

/** A baseline that has passed every trial goes on until it has enough of them, or fails one. */
export function ceilingNeeds({ baseline: arm, stopping, tasks }: Design, trials: readonly Outcome[]): Slot[] {
  const baseline = baselineOf(trials);
  if (!stopping || arm?.version !== null || !isFlawless(baseline)) return [];
  const cell = cellsOf(baseline);
  const open = tasks.flatMap(({ name }) =>
    openSlots(
      { task: name, arm: "baseline" },
      0,
      Math.min(stopping.firstConfirmation, CEILING_TRIALS),
      cell(name, "baseline"),
    ),
  );
  // Errors are made up for, within reason.
  const missing = Math.min(CEILING_TRIALS - rewardsOf(baseline).length, 2 * CEILING_TRIALS - baseline.length);
  return open.sort((a, b) => a.index - b.index).slice(0, Math.max(0, Math.min(missing, Math.max(tasks.length, 4))));
}
