// What the store keeps of a run, whichever command made it. A change that old rows do not fit needs a migration.
import { z } from "zod";
import { SANDBOX_KINDS } from "../sandbox/sandbox.ts";
import type { TrialSummary } from "../trial/record.ts";

const text = z.string();
const texts = z.array(text);

/** Which of a suite's tasks and graders to run. */
const selectionSchema = z.object({
  names: texts.optional(),
  /** `key=a,b` keeps the tasks whose metadata holds either value. Every filter must match. */
  filters: texts.optional(),
  notFilters: texts.optional(),
  /** A regular expression on the task's name. */
  pattern: text.optional(),
  graderType: text.optional(),
});
export type Selection = z.infer<typeof selectionSchema>;

/** Whether only some of a suite's tasks or graders were asked for. */
export function isPartial({ names, filters, notFilters, pattern, graderType }: Selection): boolean {
  return [names, filters, notFilters, pattern, graderType].some((one) => one?.length);
}

/** What only the user can allow a trial. No file can, and neither can a job on a queue or a copied store. */
const grantsSchema = z.object({
  sandbox: z.enum(SANDBOX_KINDS).optional(),
  mounts: texts.optional(),
  /** Names of the shell's variables to set inside the sandbox. */
  passEnv: texts.optional(),
  allowHosts: texts.optional(),
  /** For graders' scripts, and not for the agent. */
  allowVerifierHosts: texts.optional(),
  /** Let the steps that build a container's image use the network. */
  allowBuildNetwork: z.boolean().optional(),
});
export type Grants = z.infer<typeof grantsSchema>;

/** The settings that every kind of run has. Whatever is absent comes from the suite, `pericia.yaml` or a default. */
const commonSettings = grantsSchema.extend({
  agent: text.optional(),
  model: text.optional(),
  judge: text.optional(),
  /** Plays the simulated user, and mocks that are instructions. By default it is the judge. */
  userModel: text.optional(),
  command: text.optional(),
  acpCommand: text.optional(),
  parallel: z.number().optional(),
  /** Stands in for the suite's `provider`. */
  provider: z.enum(["local", "docker"]).optional(),
  /** Reuse no earlier trial and no cached setup. */
  fresh: z.boolean().optional(),
  maxCost: z.number().optional(),
  maxTokens: z.number().optional(),
});
export type CommonSettings = z.infer<typeof commonSettings>;

const evalSettings = commonSettings.extend(selectionSchema.shape).extend({
  /** A fixed number for each task and arm, or under `sequential` the cap. By default, a run stops when it is clear. */
  trials: z.number().optional(),
  /** A folder or git ref that holds an earlier version, or false for no baseline. By default it is no skill. */
  baseline: z.union([text, z.literal(false)]).optional(),
  /** The skill to measure on Harbor's tasks, in place of their own. */
  skillDir: text.optional(),
  /** Folders of other skills, which are offered in both arms. */
  rivals: texts.optional(),
  sequential: z.boolean().optional(),
  /** Use the real MCP servers in place of mocks, and write what they reply into mocks. */
  recordMocks: z.boolean().optional(),
  /** Apply the gate. `minLift` and `maxDrop` imply it. */
  ci: z.boolean().optional(),
  threshold: z.number().optional(),
  minLift: z.number().optional(),
  maxDrop: z.number().optional(),
});
export type EvalSettings = z.infer<typeof evalSettings>;

const triggerSettings = commonSettings.extend({
  /** A fixed number for each query. By default it is two, and a third where they disagree. */
  trials: z.number().optional(),
  /** Folders of other skills, which are offered beside the subject. */
  rivals: texts.optional(),
  /** A probe has missed once the agent has made this many tool calls without loading the subject. */
  maxCalls: z.number().optional(),
  /** Probed in place of the skill's own description. */
  description: text.optional(),
  /** The share of a query's probes that must go right. By default, more than half. */
  threshold: z.number().optional(),
  ci: z.boolean().optional(),
});
export type TriggerSettings = z.infer<typeof triggerSettings>;

/** What is optimised: the tasks' reward, trigger accuracy, or length. */
const goalSchema = z.enum(["reward", "description", "shrink"]);
export type Goal = z.infer<typeof goalSchema>;

const improveSettings = commonSettings.extend({
  goal: goalSchema.optional(),
  /** Which skill to edit, where the suite tests several. */
  skill: text.optional(),
  proposer: text.optional(),
  /** Everything counts: the original's trials, screening and confirmation. */
  maxTrials: z.number().optional(),
  rounds: z.number().optional(),
  /** False searches and confirms on all tasks. */
  holdout: z.boolean().optional(),
  /** The loss of reward that shrinking must rule out. */
  margin: z.number().optional(),
  rivals: texts.optional(),
});
export type ImproveSettings = z.infer<typeof improveSettings>;

/** A `subject` is being measured, a `dependency` is required by one, and a `rival` is merely present. */
export const roleSchema = z.enum(["subject", "dependency", "rival"]);
export type Role = z.infer<typeof roleSchema>;

const armManifest = z.object({
  name: text,
  skills: z.array(
    z.object({
      name: text,
      role: roleSchema,
      hash: text,
      dir: text,
      description: text,
      /** Set where it belongs to one task. */
      task: text.optional(),
      /** The hash of each file, by its path. */
      files: z.record(text, text),
    }),
  ),
  /** `hash` covers its manifest, shared files and servers. */
  plugin: z.object({ name: text, role: roleSchema, hash: text, dir: text }).optional(),
});
export type ArmManifest = z.infer<typeof armManifest>;

const querySchema = z.object({ query: text, shouldTrigger: z.boolean() });
export type Query = z.infer<typeof querySchema>;

export const taskManifest = z.object({
  name: text,
  /** For each arm. It is the cap of a run that stops early. */
  trials: z.number(),
  /** Null where the suite sets no `pass_at`. */
  passAt: z.number().nullable(),
  agent: z.object({
    name: text,
    version: text.nullable(),
    model: text.nullable(),
    weights: text.optional(),
    command: text.optional(),
  }),
  /** Where in the workspace the agent looks for skills. */
  skillsDir: text,
  sandbox: z.object({ kind: z.enum(SANDBOX_KINDS), version: text }),
  judges: texts,
  userModel: text.optional(),
  /** Hashes of what the agent is given, and of how its work is graded. */
  inputHash: text,
  gradingHash: text,
  /** A hash of this machine's files that its trials can read: mounts, and those that a command names. */
  hostFilesHash: text.optional(),
  loadChecks: z.array(z.object({ text, shouldLoad: z.boolean(), skills: texts.optional() })),
  metadata: z.record(text, z.unknown()).optional(),
  /** What its judges are asked, and the task's `expected`, for a person who grades by hand. */
  rubric: z.object({ criteria: texts, expected: z.unknown().optional() }).optional(),
  /** Set when the task only asks whether the subject loads. */
  query: querySchema.optional(),
  /** Set when that query is a neighbour's, which these changed skills might take. */
  contest: z.object({ owner: text, suspects: texts }).optional(),
});
export type TaskManifest = z.infer<typeof taskManifest>;

export const gateSchema = z.object({
  /** The mean reward that each task must reach with the skill. */
  threshold: z.number(),
  /** The interval must lie above this lift. */
  minLift: z.number().optional(),
  /** The interval must rule out a loss larger than this. */
  maxDrop: z.number().optional(),
  /** A task under the threshold fails only if it has also become worse than in the earlier version. */
  onlyIfWorse: z.boolean().optional(),
});
export type Gate = z.infer<typeof gateSchema>;

/** When a run stops early. A run keeps its own, so that it reads the same whatever the bounds later become. */
const stoppingSchema = z.object({
  looks: z.array(z.object({ trials: z.number(), z: z.number(), futility: z.number() })),
  /** The lift that a gate wants proven. The run then stops when that is settled, and not at a verdict. */
  margin: z.number().optional(),
  /** How many trials an arm may get when a single task is in doubt. */
  taskTrials: z.number(),
  /** The index of a cell's first confirmation. Every other trial has a lower one. */
  firstConfirmation: z.number(),
});
export type Stopping = z.infer<typeof stoppingSchema>;

/** The skills of a folder that a change adds or describes anew. */
const libraryChangeSchema = z.object({
  dir: text,
  /** That of its git repository. */
  root: text,
  /** Each one's description before the change, or null where it is new. */
  before: z.array(z.object({ name: text, description: text.nullable() })),
});
export type LibraryChange = z.infer<typeof libraryChangeSchema>;

/** What a judge's statement asks for: the work, or only that the skill was loaded or was not. */
export const statementKindSchema = z.enum(["work", "load", "no-load"]);
export type StatementKind = z.infer<typeof statementKindSchema>;

const commonManifest = z.object({
  pericia: text,
  suite: z.object({ file: text, hash: text }),
  tasks: z.array(taskManifest),
  /** The first holds the subject as it is now. */
  arms: z.array(armManifest),
  /** What a judge made of the statements that might only ask for a load. Later runs of the suite go by it. */
  statements: z.array(z.object({ judge: text, text, kind: statementKindSchema })).optional(),
  notices: texts,
});
export type CommonManifest = z.infer<typeof commonManifest>;

/** What a run measures. Apart from its settings, it never changes once the run has begun. */
export const manifestSchema = z.discriminatedUnion("kind", [
  commonManifest.extend({
    kind: z.literal("eval"),
    settings: evalSettings,
    /** `version` is the folder or git ref of an earlier version, or null for no skill. */
    baseline: z.object({ version: text.nullable() }).nullable(),
    /** Absent for a fixed number of trials. */
    stopping: stoppingSchema.optional(),
    gate: gateSchema.nullable(),
    /** The run whose trials were graded again to make this one. */
    regradeOf: text.optional(),
    /** A hash of the tasks as they were written, by which a later change to them is known without planning a run. */
    writtenHash: text.optional(),
  }),
  commonManifest.extend({
    kind: z.literal("neighbours"),
    settings: evalSettings,
    change: libraryChangeSchema,
    /** How many of the folder's other skills have no request among the tasks. */
    unprobed: z.number(),
  }),
  commonManifest.extend({ kind: z.literal("validate"), settings: evalSettings }),
  commonManifest.extend({
    kind: z.literal("triggers"),
    settings: triggerSettings,
    maxCalls: z.number(),
    /** The share of a query's probes that must go right. Null means more than half. */
    threshold: z.number().nullable(),
    ci: z.boolean(),
    /** The probes that every query gets, where the rest run only while they could change its result. */
    leastTrials: z.number().optional(),
  }),
  commonManifest.extend({ kind: z.literal("improve"), settings: improveSettings, goal: goalSchema }),
]);

export type RunKind = z.infer<typeof manifestSchema>["kind"];
export type Manifest<Kind extends RunKind = RunKind> = z.infer<typeof manifestSchema> & { kind: Kind };

/** All that decides which trials an evaluation holds. */
export interface Design extends Pick<Manifest<"eval">, "baseline" | "stopping" | "gate"> {
  tasks: Pick<TaskManifest, "name" | "trials">[];
}

/** `stopped`: by a cap, or by a fault that no further trial could get past. */
export const statusSchema = z.enum(["running", "finished", "interrupted", "stopped"]);
export type RunStatus = z.infer<typeof statusSchema>;

export interface RunHeader<Kind extends RunKind = RunKind> {
  id: string;
  /** Shared by the runs that one command started: several skills, agents or models. */
  batch: string;
  status: RunStatus;
  stopReason: string | null;
  startedAt: string;
  endedAt: string | null;
  manifest: Manifest<Kind>;
}

export interface Run<Kind extends RunKind = RunKind> extends RunHeader<Kind> {
  /** In the order in which they were stored. */
  trials: TrialSummary[];
}

export function ofKind<Kind extends RunKind, T extends RunHeader>(kind: Kind, runs: readonly T[]) {
  return runs.filter((run): run is T & RunHeader<Kind> => run.manifest.kind === kind);
}

/** What the skill's author says of a trial. */
export const noteSchema = z.object({
  run: text,
  /** `task/arm/index`. */
  trial: text,
  task: text,
  text,
  writtenAt: text,
  /** Set once the trial has been run again: the attempt that the note is about, which is no longer stored. */
  replaced: z.object({ finishedAt: text, error: text.optional() }).optional(),
});
export type Note = z.infer<typeof noteSchema>;

/** The skills of a run's first arm that have this role. */
export function skillsWith(role: Role, { arms }: Pick<CommonManifest, "arms">): ArmManifest["skills"] {
  return arms[0]?.skills.filter((skill) => skill.role === role) ?? [];
}

/** The name of the task that a trigger query makes. */
export function queryName({ query, shouldTrigger }: Query): string {
  return `${shouldTrigger ? "load" : "skip"}: ${query}`;
}
