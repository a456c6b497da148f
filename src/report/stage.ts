// Where a run stands. A run that stops early is replayed look by look, and a look sees only the trials of its own rounds.
// So the result depends neither on the order in which trials ended, nor on those that had been started ahead.
import { Z_FIXED } from "../stats/lift.ts";
import {
  DEFAULT_LOOKS,
  isSpoilt,
  type Look,
  looksUpTo,
  perfectPairs,
  settlesMargin,
  stopsAt,
  wouldShowNoEffect,
  zScore,
} from "../stats/sequential.ts";
import type { BoundedPair } from "../stats/verdict.ts";
import type { Design, Gate, Stopping } from "../store/run.ts";
import { ARMS, FIXED_TRIALS } from "../trial/slot.ts";
import { type Outcome, pairsOf } from "./cells.ts";

/** A baseline that has passed this many trials, and failed none, leaves a skill little to add. */
export const CEILING_TRIALS = 15;

export interface RunStage {
  /** The trials that each task has, or is on its way to. */
  tasks: Design["tasks"];
  /** The critical value that goes with them. */
  z: number;
  /** Whether a later look may still follow. */
  isOpen: boolean;
}

/** The rule for a run of so many tasks: the default one, or with a `cap`, that of `--sequential`. */
export function stoppingFor(tasks: number, gate: Gate | null, cap?: number): Stopping {
  const demands = [gate?.minLift ?? [], gate?.maxDrop === undefined ? [] : -gate.maxDrop].flat();
  const margin = demands.length > 0 ? Math.max(...demands) : undefined;
  // Waiting for a look that nothing could pass would only keep workers idle.
  const couldStop = ({ trials, z, futility }: Look) =>
    futility > 0 || zScore(perfectPairs(Array(tasks).fill(trials)), Math.min(0, margin ?? 0)) >= z;
  return {
    looks: (cap === undefined ? DEFAULT_LOOKS : looksUpTo(cap)).filter(couldStop),
    margin,
    taskTrials: FIXED_TRIALS,
    firstConfirmation: Math.max(cap ?? 0, CEILING_TRIALS),
  };
}

export function stageOf({ tasks, stopping }: Design, trials: readonly Outcome[]): RunStage {
  let stage: RunStage = { tasks, z: Z_FIXED, isOpen: false };
  for (const look of stopping?.looks ?? []) {
    stage = { tasks: withTrials(look.trials, tasks), z: look.z, isOpen: false };
    const seen = trials.filter((trial) => !trial.confirmation && trial.index < look.trials);
    if (seen.length < look.trials * tasks.length * ARMS.length) return { ...stage, isOpen: true };
    if (stopping && endsAt(look, pairsOf(stage.tasks, seen), stopping)) break;
  }
  return stage;
}

function endsAt(look: Look, pairs: readonly BoundedPair[], { looks, margin, taskTrials }: Stopping): boolean {
  if (margin !== undefined && settlesMargin(look, pairs, margin)) return true;
  if (isSpoilt(look, pairs)) return true;
  if (margin !== undefined || !stopsAt(look, pairs)) return false;
  // Steady rewards can soon show `no-effect`, which the fixed design would have shown.
  const soon = looks.filter(({ trials }) => trials >= look.trials && trials < taskTrials);
  return (soon.find((one) => wouldShowNoEffect(one, pairs)) ?? look) === look;
}

export function withTrials(trials: number, tasks: Design["tasks"]): Design["tasks"] {
  return tasks.map(({ name }) => ({ name, trials }));
}

/** The trials that these tasks plan for. No other counts towards their lift. */
export function plannedOf<T extends Outcome>(tasks: Design["tasks"], trials: readonly T[]): T[] {
  const planned = new Map(tasks.map((task) => [task.name, task.trials]));
  return trials.filter((trial) => !trial.confirmation && trial.index < (planned.get(trial.task) ?? 0));
}
