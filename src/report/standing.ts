// A skill's standing verdict. Anyone can run a suite until it says `helps`, so runs that are alike are pooled.
import { Z_FIXED } from "../stats/lift.ts";
import type { Manifest, Run, RunHeader } from "../store/run.ts";
import type { Store } from "../store/store.ts";
import type { TrialSummary } from "../trial/record.ts";
import { type Assessment, assess } from "./assess.ts";
import { attemptOf, firstOfEach } from "./cells.ts";
import { harmState } from "./follow-up.ts";
import { plannedOf, stageOf, withTrials } from "./stage.ts";

export interface StandingVerdict extends Assessment {
  /** How many runs and trials it rests on. */
  runs: number;
  trials: number;
  counted: TrialSummary[];
}

/** The same for runs of one content, suite, agent and model. */
function likeness({ arms, suite, tasks }: Manifest): string {
  const skills = arms.map((arm) => arm.skills.map(({ name, hash }) => [name, hash]));
  return JSON.stringify([
    skills,
    suite.hash,
    tasks.map(({ agent }) => [agent.name, agent.model, agent.weights, agent.command]),
  ]);
}

/** The verdict of `latest` pooled with every run like it among `all`, which are newest first. */
export function standingOf(
  latest: RunHeader<"eval">,
  all: readonly RunHeader<"eval">[],
  store: Store,
): StandingVerdict {
  const key = likeness(latest.manifest);
  // One that was broken off counts too, or a run that looked bad could simply be stopped.
  const alike = all.filter(({ status, manifest }) => status !== "running" && likeness(manifest) === key);
  return pool([latest, ...alike.filter(({ id }) => id !== latest.id)].map((header) => store.withTrials(header)));
}

function pool(runs: readonly Run<"eval">[]): StandingVerdict {
  const [latest] = runs;
  if (!latest) throw new TypeError("There is no run to pool.");
  const staged = runs
    // A run that errors left with no score says nothing of the skill.
    .filter((run) => run.trials.some((trial) => trial.reward !== null))
    .map((run) => ({ run, stage: stageOf(run.manifest, run.trials) }));
  const counted = staged.map(({ run, stage }) => plannedOf(stage.tasks, run.trials));
  const trials = firstOfEach(counted.flat(), attemptOf);
  const stage = {
    tasks: withTrials(0, latest.manifest.tasks),
    z: Math.max(Z_FIXED, ...staged.map((one) => one.stage.z)),
    isOpen: false,
  };
  const harmed = staged.flatMap((one) => harmState(one.run.manifest, one.stage, one.run.trials).harmed);
  const all = {
    ...latest,
    trials: firstOfEach(
      staged.flatMap(({ run }) => run.trials),
      attemptOf,
    ),
  };
  const kept = new Set(trials);
  return {
    ...assess(all, stage, trials, [...new Set(harmed)]),
    runs: counted.filter((own) => own.some((trial) => trial.reward !== null && kept.has(trial))).length,
    trials: trials.length,
    counted: trials,
  };
}
