import { PericiaError } from "../base/error.ts";
import { count } from "../base/text.ts";
import { withBatch } from "../experiment/batch.ts";
import type { Context } from "../experiment/context.ts";
import type { Arm, Experiment } from "../experiment/experiment.ts";
import type { PlanOptions } from "../experiment/plan/index.ts";
import { DEFAULT_MAX_CALLS, planProbes, withDescription } from "../experiment/plan/probes.ts";
import type { Snapshot } from "../experiment/plan/skills.ts";
import { triggerPolicy } from "../experiment/policies.ts";
import type { StagedSkill } from "../experiment/spec.ts";
import type { Skipped } from "../report/skipped.ts";
import { type TriggerReport, triggerReportOf } from "../report/triggers.ts";
import type { Run, RunHeader, TriggerSettings } from "../store/run.ts";
import type { Suite } from "../suite/suite.ts";
import { findSuites } from "./find.ts";
import { type SuiteRequest, variantsOf } from "./request.ts";

const DEFAULT_TRIALS = 3;
/** Where these agree, the third could not change the result. */
const LEAST_TRIALS = 2;

export interface TriggerRequest extends Omit<SuiteRequest, "graders">, Omit<TriggerSettings, "agent" | "model"> {}

export interface TriggerResults {
  runs: TriggerReport[];
  /** In a folder of many skills, the suites that could not be read or probed. */
  skipped: Skipped[];
}

/**
 * Finds out whether a skill loads when it should, and only then. Bad input throws a `usage` error before
 * anything is spent. Each probe is stored as it ends, and a run that is cut short is returned as far as it got.
 */
export async function testTriggers(request: TriggerRequest, context: Context): Promise<TriggerResults> {
  const found = findSuites({ path: request.path }, context);
  const suites = found.suites.filter((suite) => suite.triggers.length > 0);
  const skipped = found.skipped.filter((one) => one.why === "invalid");
  const untested = found.suites.length - suites.length + found.skipped.length - skipped.length;
  checkRequest(request, suites, skipped);
  const variants: TriggerSettings[] = variantsOf(request);
  return withBatch(request, context, async (batch) => {
    const plan = (suite: Suite, settings: TriggerSettings, resumes?: RunHeader<"triggers">) =>
      planTriggers(suite, settings, batch, resumes);
    const planned = await (request.resume
      ? batch.planResumed(suites, variants, plan, { kind: "triggers", hasResult, resume: request.resume })
      : batch.planAfresh<"triggers">(suites, variants, plan));
    if (untested > 0) batch.pool.notice(`Left out for lack of trigger queries: ${count(untested, "skill")}.`);
    const runs = await batch.run(planned);
    const reports = runs.map((run) => triggerReportOf(run, (slot) => batch.store?.trial(run.id, slot)));
    return { runs: reports, skipped: [...skipped, ...batch.skipped] };
  });
}

async function planTriggers(
  suite: Suite,
  settings: TriggerSettings,
  options: PlanOptions,
  resumes?: RunHeader<"triggers">,
): Promise<Experiment<"triggers">> {
  const { description, trials = DEFAULT_TRIALS, maxCalls = DEFAULT_MAX_CALLS, threshold = null, ci = false } = settings;
  const arms = ({ skills, plugin }: Omit<Arm, "name">, snapshot: Snapshot) => {
    const redescribed = (skill: StagedSkill, i: number) =>
      i === 0 && description !== undefined ? withDescription(skill, description.trim(), snapshot) : skill;
    return [{ name: "with", skills: skills.map(redescribed), plugin }];
  };
  const plan = await planProbes(suite, { settings, arms, trials }, options);
  const leastTrials = resumes ? resumes.manifest.leastTrials : settings.trials === undefined ? LEAST_TRIALS : undefined;
  const manifest = { ...plan.manifest, kind: "triggers" as const, maxCalls, threshold, ci, leastTrials };
  return { ...plan, manifest, policy: triggerPolicy(manifest) };
}

export function hasResult(run: Run<"triggers">): boolean {
  const { measured, gate } = triggerReportOf(run);
  return measured && gate !== "unmeasured";
}

function checkRequest({ description }: TriggerRequest, suites: readonly Suite[], [broken]: readonly Skipped[]): void {
  if (suites.length === 0 && broken)
    throw new PericiaError("usage", `${broken.dir}: ${broken.message}`, "Fix it first.");
  if (suites.length === 0) {
    const example = "  triggers:\n    - query: A request that needs the skill\n      should_trigger: true";
    throw new PericiaError("usage", "There are no trigger queries.", `Add some to eval.yaml:\n\n${example}`);
  }
  if (description?.trim() === "")
    throw new PericiaError("usage", "The description is empty.", "Say what the skill does and when to use it.");
  if (description !== undefined && suites.flatMap((suite) => suite.skills).length > 1)
    throw new PericiaError("usage", "One description cannot stand for several skills.", "Name one skill's folder.");
}
