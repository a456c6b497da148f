// One trial as plain data. It may come from a queue, where nothing is trusted, so no path may lead outside the trial.
import { isAbsolute, normalize } from "node:path";
import { z } from "zod";
import { AGENT_NAMES } from "../agents/open.ts";
import { pricesSchema } from "../models/prices.ts";
import { FORWARDED_PROVIDERS } from "../models/providers.ts";
import { SANDBOX_KINDS } from "../sandbox/sandbox.ts";
import { taskSystemSchema } from "../sandbox/task-system.ts";
import { roleSchema } from "../store/run.ts";
import { graderSpecSchema } from "../suite/grader-spec.ts";
import { localServerSchema, mockServerSchema, remoteServerSchema } from "../suite/server-spec.ts";
import { RESERVED } from "../suite/workspace.ts";
import { slotSchema, trialRecordSchema } from "../trial/record.ts";

const text = z.string();
const texts = z.array(text);
const count = z.int().min(0);
const path = text.refine(
  (one) => normalize(one) === one && !one.includes("\0") && !one.split("/").includes("..") && !RESERVED.test(one),
  "It leads outside the trial",
);
const relativePath = path.refine((one) => !isAbsolute(one), "It must be relative");

/** A file for a trial, named by its content. Its path is relative to the workspace, or absolute. */
const stagedFile = z.object({
  path,
  hash: text.regex(/^[0-9a-f]{64}$/),
  mode: count.transform((mode) => mode & 0o777),
});
export type StagedFile = z.infer<typeof stagedFile>;

const stagedSkill = z.object({
  name: relativePath.refine((name) => name !== ".", "It must name a folder"),
  role: roleSchema,
  /** Where it was read from. */
  dir: text,
  description: text,
  body: text,
  /** Relative to the skill's folder. */
  files: z.array(stagedFile.extend({ path: relativePath })),
  emptyFolders: z.array(relativePath),
  hash: text,
  /** Its folder within the arm's plugin, if it belongs to that. */
  inPlugin: relativePath.optional(),
  /** Set where it is the subject of one task alone. */
  task: text.optional(),
});
export type StagedSkill = z.infer<typeof stagedSkill>;

const filesBelow = z.array(stagedFile.extend({ path: relativePath }));

const serverSpec = z.discriminatedUnion("kind", [
  localServerSchema.extend({
    files: filesBelow,
    cwd: relativePath,
    packages: z.array(z.object({ path: relativePath, source: text })),
  }),
  remoteServerSchema,
  mockServerSchema,
]);
export type ServerSpec = z.infer<typeof serverSpec>;

/** A plugin without its skills, which an arm lists itself. */
const stagedPlugin = z.object({
  name: text.regex(/^[^/.\0][^/\0]*$/),
  role: roleSchema,
  dir: text,
  manifest: z.record(text, z.unknown()),
  files: filesBelow,
  /** Each is started unless the task has a server of its name. */
  servers: z.array(serverSpec),
  hash: text,
});
export type StagedPlugin = z.infer<typeof stagedPlugin>;

const hosts = z.array(z.object({ host: text, allowPrivate: z.boolean() }));

/** All that an agent is given, and all that answers it. */
const taskInput = z.object({
  prompt: text,
  workspace: z.array(stagedFile),
  emptyFolders: z.array(path),
  /** An `optional` step installs a grader's tools, which may be here already, so its failure is only reported. */
  setup: z.array(z.object({ command: text, optional: z.boolean().optional() })),
  hosts,
  variables: z.record(text, text),
  timeoutMs: z.number().positive().max(86_400_000),
  maxSteps: count,
  followUps: texts.optional(),
  user: z
    .object({ replies: z.array(z.object({ when: text, say: text })), knows: text.optional(), maxTurns: count })
    .optional(),
  servers: z.array(serverSpec).optional(),
  /** The plugin's servers that this task leaves out. */
  withoutServers: texts.optional(),
  /** The variables that are for the servers alone. */
  serverVariables: texts.optional(),
  /** Those that are for the graders alone. */
  graderVariables: texts.optional(),
  /** Variables that take the value of another, if that is set. */
  aliases: z.record(text, text).optional(),
  /** For the setup steps alone. */
  setupFiles: filesBelow.optional(),
  keepsToolLists: z.boolean().optional(),
});
export type TaskInput = z.infer<typeof taskInput>;

/** How its work is graded. Every judge is named as `provider/model`. */
const taskGrading = z.object({
  graders: z.array(
    graderSpecSchema.refine((one) => one.type !== "file" || relativePath.safeParse(one.path).success, {
      path: ["path"],
      error: "It leads outside the workspace",
    }),
  ),
  files: z.array(stagedFile),
  expected: z.unknown().optional(),
  metadata: z.record(text, z.unknown()).optional(),
  /** Null where the suite sets no `pass_at`. See `hasPassed`. */
  passAt: z.number().nullable(),
});
export type TaskGrading = z.infer<typeof taskGrading>;

/** What a task needs of the machine that runs it. */
export const requirementsSchema = z.object({
  task: text,
  judges: texts,
  /** Plays the user and the mocks. */
  userModel: text.optional(),
  /** The suite, the store and the like. It can only take from what a sandbox sees. */
  hidden: z.array(text.refine(isAbsolute)),
  /** The steps that install the graders' tools. */
  graderSetup: texts,
  provider: z.enum(["local", "docker"]).optional(),
  docker: z.object({ base: text.optional(), setup: text.optional() }).optional(),
  environment: z.object({ cpus: z.number().positive().optional(), memory_mb: count.optional() }).optional(),
  system: taskSystemSchema.optional(),
});
export type Requirements = z.infer<typeof requirementsSchema>;

const taskSpec = z.object({
  requirements: requirementsSchema,
  input: taskInput,
  grading: taskGrading,
  /** What graders may reach beside the agent's hosts. A resumed run may grant more. */
  graderHosts: hosts.optional(),
  /** Asks only whether a subject loads, or one of `skills`. The agent is stopped once one does, or after `maxCalls` tool calls. */
  probe: z
    .object({
      shouldLoad: z.boolean(),
      maxCalls: count,
      skills: texts.optional(),
      /** Other skills whose load ends it too. */
      endsOn: texts.optional(),
    })
    .optional(),
});
export type TaskSpec = z.infer<typeof taskSpec>;

/** Who does a trial. */
export const agentSpecSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("agent"), name: z.enum(AGENT_NAMES), model: text.optional(), command: text.optional() }),
  /** Passed to the library, and found again by its name. */
  z.object({ kind: z.literal("custom"), name: text }),
  /** A shell command with no way to a model. Its `files` are there only while it runs. */
  z.object({ kind: z.literal("script"), command: text, files: z.array(stagedFile) }),
  /** Nobody: what a stored trial left is put back, to be graded again. */
  z.object({ kind: z.literal("replay"), record: trialRecordSchema, skillsDir: text }),
]);
export type AgentSpec = z.infer<typeof agentSpecSchema>;

export const DO_NOTHING: AgentSpec = { kind: "script", command: "true", files: [] };

export const trialSpecSchema = z.object({
  slot: slotSchema,
  task: taskSpec,
  agent: agentSpecSchema,
  /** The subjects come first. */
  skills: z.array(stagedSkill),
  plugin: stagedPlugin.optional(),
  prices: pricesSchema,
});
export type TrialSpec = z.infer<typeof trialSpecSchema>;

/** What a task's trials run on. All the workers of a run must agree on everything but `machine` and `notices`. */
export const capabilitiesSchema = z.object({
  agent: z.object({
    version: text.nullable(),
    model: text.nullable(),
    weights: text.optional(),
    skillsDir: text,
    loadsPlugins: z.boolean().optional(),
    providers: z.array(z.enum(FORWARDED_PROVIDERS)),
  }),
  sandbox: z.object({ kind: z.enum(SANDBOX_KINDS), remapsPaths: z.boolean() }),
  mounts: texts,
  hosts: texts,
  verifierHosts: texts,
  /** Names only. */
  variables: texts,
  /** `stamp` changes when the sandbox, its programs or the providers' addresses do. */
  machine: z.object({ sandboxVersion: text, stamp: text }),
  notices: texts,
});
export type Capabilities = z.infer<typeof capabilitiesSchema>;

/** Every file that a trial needs. */
export function filesOf(spec: TrialSpec): StagedFile[] {
  const { task, agent, skills, plugin } = spec;
  const holders = [task.requirements.system, task.grading, agent, plugin, ...skills, ...serversOf(spec)];
  const held = holders.flatMap((one): StagedFile[] => (one && "files" in one ? one.files : []));
  return [...task.input.workspace, ...(task.input.setupFiles ?? []), ...held];
}

/** The MCP servers of a trial. */
export function serversOf({ task, plugin }: TrialSpec): ServerSpec[] {
  const { servers: own = [], withoutServers = [] } = task.input;
  const replaced = [...own.map(({ name }) => name), ...withoutServers];
  const others = plugin?.servers.filter(({ name }) => !replaced.includes(name)) ?? [];
  return [...own.filter((server) => !server.plugin || plugin), ...others];
}

/** Asks a task's judge which of a suite's statements only ask for a load. */
export const sortRequestSchema = z.object({
  requirements: requirementsSchema,
  judge: text,
  statements: texts,
  skills: texts,
});
export type SortRequest = z.infer<typeof sortRequestSchema>;
