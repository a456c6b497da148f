// What `eval --json` prints and results.json holds. schema/results.schema.json is generated from this.
import { z } from "zod";
import { gateSchema, roleSchema, statusSchema, taskManifest } from "../store/run.ts";
import { trialSummarySchema } from "../trial/record.ts";
import { ARMS } from "../trial/slot.ts";
import { ACTIONS } from "./actions.ts";
import { RESULTS_VERSION } from "./outputs.ts";
import type { Evaluation, RunReport } from "./report.ts";

/** A weighted mean can pass its bound by a rounding error. */
const ONE = 1.000001;

const text = z.string();
const texts = z.array(text);
const time = text
  .refine((written) => Date.parse(written) > 0, "expected a date and time")
  .meta({ format: "date-time" });
const tally = z.int().min(0);
const share = z.number().min(0).max(ONE);
const amount = z.number().min(0).nullable();
const bound = z.number().min(-ONE).max(ONE);
const lift = z.object({ estimate: bound, low: bound, high: bound }).meta({ id: "lift" });
const agent = taskManifest.shape.agent.meta({ id: "agent" });
const skill = z.object({ name: text, role: roleSchema, hash: text, task: text.optional() });
const verdict = z.enum(["helps", "hurts", "no-effect", "inconclusive"]).nullable();
const checks = z.array(z.object({ task: text, check: text }));

const arm = z
  .object({
    trials: tally,
    errors: tally,
    passed: tally,
    reward: share.nullable(),
    passRate: share.nullable(),
    passAtK: z.number().nullable(),
    passPowK: z.number().nullable(),
    inputTokens: amount,
    outputTokens: amount,
    agentMs: z.number().nullable(),
    cost: amount,
  })
  .meta({ id: "arm", description: "Null means unknown. Tokens, time and dollars are means for a scored trial." });
const arms = z.object({ with: arm, baseline: arm.nullable() });

const findings = z.array(
  z.object({
    result: z.enum(["failed", "cleared", "already-failing", "unmeasured"]),
    task: text.optional(),
    message: text,
  }),
);

const task = arms.extend({
  ...taskManifest.pick({ name: true, passAt: true, metadata: true }).shape,
  agent,
  inputHash: text.optional().describe("Changes with what the agent is given."),
  gradingHash: text.optional().describe("Changes with how the work is graded."),
  lift: lift.nullable(),
  loadChecks: z.array(z.object({ text, held: tally.nullable() })),
});

const group = z.object({
  value: text,
  tasks: texts,
  scored: tally,
  reward: z.object({ with: share.nullable(), baseline: share.nullable() }),
  lift: lift.nullable(),
});

const trial = trialSummarySchema.extend({
  arm: z.enum(ARMS),
  reward: share.nullable().describe("Null for an error, which is never a zero."),
  confirmation: z.boolean().optional().describe("Such a trial counts towards no lift."),
});

export const runReportSchema = z
  .object({
    id: text.regex(/^[\w-]{1,64}$/),
    batch: text.describe("Shared by the runs that one command began."),
    status: statusSchema,
    stopReason: text.nullable(),
    startedAt: time,
    endedAt: time.nullable(),
    verdict,
    reason: text,
    lift: lift.nullable().describe("The mean reward with the skill less the baseline's, with its 95% interval."),
    z: z.number().min(1.96).describe("The critical value of its intervals. It is larger for a run that stops early."),
    measured: z.boolean().describe("False when it is unfinished, or errors left no result to trust."),
    harmed: texts,
    otherTasks: z.object({ low: bound, high: bound, needsMoreTasks: z.boolean() }).nullable(),
    ceiling: z.object({ trials: tally, most: share }).nullable(),
    costContrast: text.nullable(),
    gate: gateSchema.extend({ result: z.enum(["passed", "failed", "unmeasured"]), findings }).nullable(),
    pericia: text,
    suite: z.object({ file: text, hash: text }),
    skills: z.array(skill.extend({ dir: text })),
    plugin: z.object({ name: text, role: roleSchema, hash: text, dir: text }).optional(),
    baseline: z.object({ version: text.nullable(), skills: z.array(skill) }).nullable(),
    agents: z.array(agent),
    sandboxes: z.array(taskManifest.shape.sandbox),
    judges: texts,
    sequential: z.object({ trials: tally, cap: tally }).nullable(),
    k: tally.nullable(),
    arms,
    tasks: z.array(task),
    breakdowns: z.array(z.object({ key: text, groups: z.array(group), ungrouped: tally })),
    funnel: z.object({
      trials: tally,
      listed: tally.nullable(),
      described: tally.nullable(),
      loaded: tally.nullable(),
      passed: tally,
    }),
    takenBy: z.array(z.object({ name: text, tasks: z.array(z.object({ task: text, trials: tally, of: tally })) })),
    spent: z.object({ tokens: amount, cost: amount }),
    causes: z.array(
      z.object({
        status: z.enum(["failed", "error"]),
        cause: text,
        with: tally,
        baseline: tally,
        example: text,
        detail: text,
      }),
    ),
    health: z.object({
      alwaysPass: checks,
      alwaysFail: checks,
      flips: z.array(z.object({ task: text, arm: text, passed: tally, of: tally })),
    }),
    wrongQueries: findings.optional(),
    notes: texts,
    trials: z.array(trial),
  })
  .meta({ id: "run" }) satisfies z.ZodType<RunReport>;

const reviewedSkill = z.object({
  name: text,
  dir: text,
  action: z.enum(ACTIONS),
  reason: text,
  command: text,
  verdict,
  lift: lift.nullable(),
  agent: text.nullable(),
  run: text.nullable(),
  runs: tally,
  stale: z.boolean(),
  tokens: amount,
  uses: amount,
  overlap: z.object({ name: text, similarity: z.number() }).nullable(),
  lint: z.object({ errors: tally, warnings: tally }).nullable(),
  audit: z.object({ high: tally, medium: tally, low: tally }).nullable(),
});

const loads = z.object({ loaded: tally, of: tally });
const neighbours = z
  .array(
    z.object({
      run: text.nullable(),
      result: z.enum(["passed", "failed", "unmeasured", "not-checked"]),
      suspects: texts,
      thefts: z.array(
        z.object({ thief: text, victim: text, request: text, before: loads, after: loads.extend({ taken: tally }) }),
      ),
      probes: tally,
      findings: texts,
    }),
  )
  .meta({ id: "neighbours", description: "Whether a changed skill takes others' requests, for each agent and model." });

export const evaluationSchema = z.object({
  runs: z.array(runReportSchema),
  skipped: z.array(
    z.object({
      dir: text,
      why: z.enum(["unchanged", "no-suite", "suite-removed", "invalid", "cannot-run"]),
      message: text.optional(),
    }),
  ),
  library: z.object({ skills: z.array(reviewedSkill) }).optional(),
  neighbours: neighbours.optional(),
}) satisfies z.ZodType<Evaluation>;

export const resultsSchema = z
  .object({ schemaVersion: z.literal(RESULTS_VERSION) })
  .and(z.union([runReportSchema.and(evaluationSchema.pick({ neighbours: true })), evaluationSchema]))
  .meta({
    title: "Pericia results (results.json)",
    description: "One run, or the runs of one command. Later releases may add fields.",
  });
