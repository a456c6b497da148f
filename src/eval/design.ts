// Makes one suite an experiment: its arms, how it stops, and its gate.
import { relative, resolve } from "node:path";
import { PericiaError } from "../base/error.ts";
import type { Batch } from "../experiment/batch.ts";
import type { Arm, Experiment } from "../experiment/experiment.ts";
import { planSuite } from "../experiment/plan/index.ts";
import { describeTwins } from "../experiment/plan/probes.ts";
import { evalPolicy } from "../experiment/policies.ts";
import type { ServerSpec } from "../experiment/spec.ts";
import { stoppingFor } from "../report/stage.ts";
import { DEFAULT_CAP, DEFAULT_LOOKS, LOOKS } from "../stats/sequential.ts";
import type { EvalSettings, Gate, RunHeader } from "../store/run.ts";
import type { Suite } from "../suite/suite.ts";
import { baselineArm } from "./baseline.ts";
import { replayed } from "./regrade.ts";
import { hasGate } from "./request.ts";
import { folderAt } from "./suites.ts";
import { withRequest } from "./task-folders.ts";
import { writtenHash } from "./written-hash.ts";

const DEFAULT_THRESHOLD = 0.8;

/** The stored run that an evaluation continues, and the one whose trials it grades again. */
export interface Earlier {
  resumes?: RunHeader<"eval">;
  regrades?: RunHeader<"eval">;
}

export async function planEvaluation(written: Suite, asked: EvalSettings, batch: Batch, earlier: Earlier = {}) {
  checkDesign(asked);
  const { resumes, regrades } = earlier;
  const { baseline } = asked;
  const { context, scratch } = batch.pool;
  const suite = withRequest(written, asked, context.cwd, baseline !== false);
  const skillDir = asked.skillDir && resolve(context.cwd, asked.skillDir);
  const folder = baseline ? folderAt(baseline, context.cwd) : undefined;
  const cap = capOf(suite, asked, resumes ?? regrades);
  const notices: string[] = [];
  let hasEarlierVersion = false;
  const plan = await planSuite(
    suite,
    {
      settings: { ...asked, baseline: folder ?? baseline, skillDir },
      hasBaseline: baseline !== false,
      rivalFolders: asked.rivals,
      trials: cap ?? asked.trials ?? (asked.recordMocks ? 1 : undefined),
      hide: folder ? [folder] : [],
      source: regrades ? { kind: "stored", tasks: regrades.manifest.tasks } : { kind: "agents" },
      resumes: resumes?.manifest,
      recordsMocks: asked.recordMocks,
      arms(staged, snapshot): Arm[] {
        const own = { ...staged, name: "with" };
        if (baseline === false) return [own];
        const other = baselineArm(baseline, suite, own, { ...context, scratch, snapshot, notices });
        hasEarlierVersion = [...other.skills, other.plugin].some((one) => one?.role === "subject");
        return [own, other];
      },
    },
    batch,
  );
  const isReal = ({ kind }: ServerSpec) => kind !== "mock";
  if (
    asked.recordMocks &&
    !plan.tasks.some(({ spec }) => spec.input.servers?.some(isReal) || plan.arms[0]?.plugin?.servers.length)
  ) {
    const why = plan.manifest.notices.filter((text) => text.includes("is left out: it"));
    throw new PericiaError(
      "usage",
      "There is no real MCP server to record.",
      why.join("\n") || 'Declare one under "mcp".',
    );
  }
  const version = baseline && hasEarlierVersion ? (folder ? relative(context.cwd, folder) || "." : baseline) : null;
  const twins = describeTwins(plan);
  const gate = hasGate(asked) ? gateOf(asked, suite, hasEarlierVersion) : null;
  const manifest = {
    ...plan.manifest,
    kind: "eval" as const,
    baseline: baseline === false ? null : { version },
    stopping: cap === undefined ? undefined : stoppingFor(plan.tasks.length, gate, asked.sequential ? cap : undefined),
    gate,
    regradeOf: regrades?.id,
    writtenHash: written.skills.length > 0 ? writtenHash(written) : undefined,
    notices: [...plan.manifest.notices, ...notices, ...(twins ? [twins] : [])],
  };
  const experiment: Experiment<"eval"> = { ...plan, manifest, policy: evalPolicy(resumes?.manifest ?? manifest) };
  return regrades ? replayed(experiment, regrades, batch) : experiment;
}

/** The most trials a task and arm of a run that stops early. Undefined where their number is fixed. */
function capOf({ tasks }: Suite, asked: EvalSettings, earlier: RunHeader<"eval"> | undefined): number | undefined {
  if (asked.sequential) return asked.trials ?? DEFAULT_CAP;
  const isNamed = asked.trials !== undefined || tasks.some(({ settings }) => settings.trials !== undefined);
  const wasFixed = earlier !== undefined && !earlier.manifest.stopping;
  return isNamed || wasFixed || asked.baseline === false || asked.recordMocks
    ? undefined
    : DEFAULT_LOOKS.at(-1)?.trials;
}

function gateOf({ threshold, minLift, maxDrop }: EvalSettings, suite: Suite, hasEarlierVersion: boolean): Gate {
  const set = threshold ?? suite.tasks[0]?.settings.threshold;
  const gate = { threshold: set ?? DEFAULT_THRESHOLD, minLift, maxDrop };
  return set === undefined && hasEarlierVersion ? { ...gate, onlyIfWorse: true } : gate;
}

function checkDesign({ baseline, sequential, trials, minLift, maxDrop }: EvalSettings): void {
  if (baseline === false && (sequential || minLift !== undefined || maxDrop !== undefined)) {
    const flag = sequential ? "--sequential" : minLift === undefined ? "--max-drop" : "--min-lift";
    throw new PericiaError("usage", `${flag} compares two arms.`, "Leave out --no-baseline.");
  }
  if (sequential && trials !== undefined && trials % LOOKS.length !== 0) {
    const message = `A sequential run looks ${LOOKS.length} times, so its cap of ${trials} trials must be a multiple of that.`;
    throw new PericiaError("usage", message, `Pass --trials ${Math.ceil(trials / LOOKS.length) * LOOKS.length}.`);
  }
}
