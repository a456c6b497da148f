// What planned runs would spend, for a caller who asks before anything is begun.
import { count } from "../base/text.ts";
import { describeCost, trialCostOf } from "../report/trial-cost.ts";
import { total } from "../stats/lift.ts";
import type { RunHeader } from "../store/run.ts";
import type { Store } from "../store/store.ts";
import { modelsOf } from "./budget.ts";
import type { Plan } from "./experiment.ts";
import { earlierTrials, Forecast, knownParallel } from "./forecast.ts";
import { Runner, type Shared } from "./runner.ts";

export function estimateRuns(planned: readonly { experiment: Plan; resumes?: RunHeader }[], shared: Shared): string {
  const runners = planned.map(({ experiment, resumes }) => {
    const now = new Date().toISOString();
    const unbegun = { id: "", batch: "", status: "running", stopReason: null, startedAt: now, endedAt: null } as const;
    return new Runner(
      experiment,
      shared.store.withTrials(resumes ?? { ...unbegun, manifest: experiment.manifest }),
      shared,
    );
  });
  const left = ({ plan: { manifest }, trials }: Runner) =>
    total(manifest.tasks.map((task) => task.trials)) * manifest.arms.length - trials.length;
  let text = `It takes up to ${count(total(runners.map(left)), "trial")}. The first round will show their cost.`;
  new Forecast(runners, shared.store, (said) => {
    text = said;
  }).announce();
  return text + namingModels(planned.map(({ experiment }) => experiment));
}

/** A default is chosen out of sight, and this is the last word before it is paid for. */
function namingModels(plans: readonly Plan[]): string {
  const models = new Set(plans.flatMap(({ manifest }) => manifest.tasks.flatMap(modelsOf)));
  return models.size > 0 ? `\nIt uses ${[...models].join(" and ")}.` : "";
}

/** A search has no fixed length. Its trials are like those of the suite's evaluations, or of its trigger runs. */
export function estimateSearch(plan: Plan<"improve">, most: number, store: Store): string {
  const { manifest } = plan;
  const kind = manifest.goal === "description" ? "triggers" : "eval";
  const known = earlierTrials({ ...manifest, kind, arms: [{ name: "with", skills: [] }] }, store);
  const rest = (manifest.goal === "shrink" ? "" : " The proposer's requests come on top.") + namingModels([plan]);
  if (known.length === 0)
    return `It takes at most ${count(most, "trial")}. Their cost is not known until the suite has been run with this agent and model.${rest}`;
  const cost = describeCost([[most, trialCostOf(known)]], knownParallel([plan]));
  return `Estimate from ${count(known.length, "earlier trial")}: at most ${cost}. It ends sooner if no edit looks better.${rest}`;
}
