// A search begins by finding the skill's failures, which an earlier run may have paid for. No stored trial ever confirms.
import { isDeepStrictEqual } from "node:util";
import { REUSABLE_MS, reusedIn } from "../experiment/reuse.ts";
import type { CommonManifest, TaskManifest } from "../store/run.ts";
import type { Store } from "../store/store.ts";
import type { TrialRecord } from "../trial/record.ts";
import type { ImprovementPlan } from "./plan.ts";
import { ORIGINAL } from "./progress.ts";
import { firstSweeps } from "./search.ts";

const MOST_RUNS = 20;

/** Recent trials of the same skill, task, agent and graders, as the original's first. None, unless some fell short. */
export function storedStart({ manifest, state }: ImprovementPlan, store: Store): TrialRecord[] {
  const kind = manifest.goal === "description" ? "triggers" : "eval";
  const runs = store
    .headers({ kind, suite: manifest.suite.file, limit: MOST_RUNS })
    .filter(({ id, startedAt }) => store.isNative(id) && Date.now() - Date.parse(startedAt) < REUSABLE_MS)
    .filter((run) => isDeepStrictEqual(skillsOf(run.manifest), skillsOf(manifest)))
    .map((run) => store.withTrials(run));
  const records = manifest.tasks
    .filter(({ name }) => state.split.search.includes(name))
    .flatMap((task) => {
      const scored = runs
        .filter((run) => run.manifest.tasks.some((one) => isDeepStrictEqual(conditionsOf(one), conditionsOf(task))))
        .flatMap(({ id, manifest: { arms }, trials }) =>
          trials.flatMap((one) =>
            one.task === task.name && one.arm === arms[0]?.name && one.reward !== null ? { id, one } : [],
          ),
        );
      // One failure is sure of its place. The rest come as they are, so that the original does not seem worse than it is.
      const failure = scored.filter(({ one }) => one.reward !== 1).slice(0, 1);
      return [...new Set([...failure, ...scored])].slice(0, firstSweeps(state.split)).flatMap(({ id, one }, index) => {
        const record = store.trial(id, one);
        return record ? reusedIn({ task: task.name, arm: ORIGINAL, index }, record, id) : [];
      });
    });
  return records.some(({ reward }) => reward !== 1) ? records : [];
}

function skillsOf({ arms: [arm] }: CommonManifest) {
  return [arm?.plugin?.hash, ...(arm?.skills ?? []).map(({ name, hash }) => [name, hash])];
}

function conditionsOf({ name, agent, judges, inputHash, gradingHash, hostFilesHash }: TaskManifest): unknown {
  return JSON.parse(JSON.stringify({ name, agent, judges, inputHash, gradingHash, hostFilesHash }));
}
