import { PericiaError } from "../base/error.ts";
import type { Batch } from "../experiment/batch.ts";
import type { Experiment, Task } from "../experiment/experiment.ts";
import { fixed } from "../experiment/policies.ts";
import { obstacleToRegrading, replayOf } from "../experiment/regrade.ts";
import { driftInTrials } from "../experiment/resume.ts";
import { stageOf } from "../report/stage.ts";
import type { RunHeader } from "../store/run.ts";
import type { Slot } from "../trial/record.ts";
import { trialName } from "../trial/slot.ts";

/** An experiment in which the trials of `source` stand in for the agent. It is refused if they cannot. */
export async function replayed(experiment: Experiment<"eval">, source: RunHeader<"eval">, batch: Batch) {
  const { store, pool } = batch;
  const refusal = (why: string) =>
    new PericiaError(
      "usage",
      `Run ${source.id} cannot be graded again: ${why}.`,
      "Leave out --regrade to start a new run.",
    );
  const recordOf = (slot: Slot) => {
    const record = store?.trial(source.id, slot);
    if (!record) throw refusal(`its trial ${trialName(slot)} is no longer in the store`);
    return { ...record, reusedFrom: record.reusedFrom ?? source.id };
  };
  const drift = driftInTrials(source.manifest, experiment.manifest);
  if (drift) throw refusal(drift);

  const hooks = {
    run: source.id,
    signal: pool.signal,
    checkOpen: () => pool.signal.throwIfAborted(),
    isCapped: false,
    notice: (text: string) => pool.notice(text),
    onStart: () => undefined,
    onUsage: () => undefined,
  };
  const trials = store?.withTrials(source).trials.filter((trial) => !trial.confirmation) ?? [];
  // Other scores may stop it at an earlier look. They cannot take it past the last one that the agent ran for.
  const last = source.manifest.regradeOf ? Infinity : (stageOf(source.manifest, trials).tasks[0]?.trials ?? 0);
  const { stopping: rule } = source.manifest;
  const stopping = rule && { ...rule, looks: rule.looks.filter((look) => look.trials <= last) };
  const slots = stopping ? trials.map(({ task, arm, index }) => ({ task, arm, index })) : experiment.policy([]);
  for (const task of experiment.tasks) {
    const setupHash = await experiment.executor.prepare(task.spec, task.agent, hooks);
    for (const slot of slots.filter((one) => one.task === task.manifest.name)) {
      const obstacle = obstacleToRegrading(recordOf(slot), task, pool.blobs, setupHash);
      if (obstacle) throw refusal(`in trial ${trialName(slot)}, ${obstacle}`);
    }
  }
  const agent = (task: Task, slot: Slot) => replayOf(recordOf(slot), task);
  const arms = experiment.arms.map((arm) => ({ ...arm, agent }));
  return { ...experiment, manifest: { ...experiment.manifest, stopping }, arms, policy: fixed(slots) };
}
