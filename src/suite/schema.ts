import { z } from "zod";
import { faultOfPattern } from "../base/patterns.ts";
import { strict } from "../config/check.ts";
import { MODE_PATTERN } from "./mode.ts";

const MOST_TRIALS = 100_000;

export const text = z.string().trim().min(1);
const oneOrMore = <Item extends z.ZodType>(item: Item) => z.union([item, z.array(item).min(1)]);
const share = z.number().min(0).max(1);

const pattern = z
  .string()
  .min(1)
  .superRefine((source, context) => {
    const message = faultOfPattern(source);
    if (message) context.addIssue({ code: "custom", message });
  });

const everyGrader = {
  name: text.optional().describe("What reports call this grader."),
  weight: z.number().min(0).optional().describe("Its share of the reward. Default 1."),
  setup: text.optional().describe("A command that installs what this grader needs."),
};

const script = {
  ...everyGrader,
  run: text.describe("A bash command, or the path of a script."),
  files: oneOrMore(text).optional().describe("More files or folders that the command needs."),
  timeout: z.number().positive().max(86_400).optional().describe("Its time in seconds. Default 120."),
};

const textChecks = {
  contains: oneOrMore(z.string().min(1)).optional(),
  not_contains: oneOrMore(z.string().min(1)).optional(),
  matches: oneOrMore(pattern).optional(),
  not_matches: oneOrMore(pattern).optional(),
  equals: z.string().optional().describe("The whole text, apart from white space around it."),
  ignore_case: z.boolean().optional(),
};

const toolCall = z.union([
  text,
  strict({
    tool: text,
    args: z
      .record(z.string(), z.unknown())
      .describe("By dotted path: a value, a list of values, a type or a /pattern/."),
  }),
]);

const judgeProvider = z.enum(["gemini", "google", "anthropic", "openai", "compatible"]);
const judged = { ...everyGrader, model: text.optional(), provider: judgeProvider.optional() };

const grader = z.discriminatedUnion("type", [
  strict({ type: z.literal("deterministic"), ...script }),
  strict({ type: z.literal("check"), ...script }),
  strict({
    type: z.literal("file"),
    ...everyGrader,
    path: text.describe("A path in the workspace, or a glob with * or {a,b}."),
    exists: z.boolean().optional(),
    kind: z.enum(["file", "folder"]).optional().describe("Default: either."),
    min_count: z.int().min(0).optional().describe("The fewest matches of the glob. Default 1."),
    max_count: z.int().min(0).optional(),
    ...textChecks,
  }),
  strict({
    type: z.literal("output"),
    ...everyGrader,
    ...textChecks,
    turn: z
      .union([z.int().min(1), z.literal("all")])
      .optional()
      .describe("Which of the agent's replies to check, from 1, or all of them as one text. Default: the last."),
  }),
  strict({
    type: z.literal("trajectory"),
    ...everyGrader,
    uses: oneOrMore(toolCall).optional().describe("Tools that must be called."),
    avoids: oneOrMore(toolCall).optional().describe("Tools that must not be called."),
    order: z
      .array(text)
      .min(1)
      .optional()
      .describe("Tools that must be called in this order, with any others between."),
    max_calls: z.int().min(0).optional(),
    max_tokens: z.int().min(1).optional(),
  }),
  strict({
    type: z.literal("llm_rubric"),
    ...judged,
    rubric: text.describe("The rubric, or the path of a file that holds it."),
  }),
  strict({ type: z.literal("assertions"), ...judged, assertions: z.array(text).min(1) }),
]);

const placement = strict({
  src: text,
  dest: text.optional().describe("Relative to the workspace, or absolute. Default: the base name of src."),
  chmod: z.string().regex(MODE_PATTERN, "must be a chmod mode, such as +x or 755").optional(),
});

/** A name or address, with an optional leading `*.` and an optional port. */
export const HOST_PATTERN = /^((\*\.)?[\w-]+(\.[\w-]+)*|\[[\da-f:]+\])(:\d{1,5})?$/i;

const overridable = {
  network: z
    .array(z.string().regex(HOST_PATTERN, "must be a host such as pypi.org or *.example.com, with no scheme or path"))
    .optional()
    .describe("Hosts that the task needs. The user grants them."),
  setup: oneOrMore(text).optional().describe("Commands that prepare the workspace, once for all trials of a task."),
  agent: text.optional(),
  model: text.optional(),
  command: text.optional().describe("The shell command of the command agent."),
  provider: z.enum(["local", "docker"]).optional().describe("local means the os sandbox."),
  trials: z
    .int()
    .min(1)
    .max(MOST_TRIALS)
    .optional()
    .describe("A fixed number for each task and arm. By default, a run stops when it is clear."),
  timeout: z.number().positive().max(86_400).optional().describe("The agent's time in seconds. Default 300."),
  max_steps: z.int().min(1).optional().describe("Model calls of the builtin agent. Default 40."),
  pass_at: share
    .optional()
    .describe(
      "The reward at which a trial passes. Without it, no check or assertion may fail, and the reward must reach 0.5.",
    ),
  grader_provider: judgeProvider.optional(),
  grader_model: text.optional(),
  docker: strict({
    base: text.optional(),
    setup: text.optional(),
    dockerfile: text.optional().describe("The task's own image, built with the folder around this file."),
  }).optional(),
  environment: strict({ cpus: z.number().positive().optional(), memory_mb: z.int().positive().optional() }).optional(),
};

const texts = z.record(z.string(), z.string());

/** Clients keep keys of their own in an entry of `.mcp.json`, so any other is allowed. */
const server = z.looseObject({
  type: z.enum(["stdio", "local", "http", "streamable-http", "sse"]).optional(),
  command: text.optional(),
  args: z.array(z.string()).optional(),
  env: texts.optional(),
  cwd: text.optional(),
  url: z.string().trim().optional(),
  httpUrl: text.optional(),
  headers: texts.optional(),
  timeout: z.number().min(1000).max(86_400_000).optional().describe("For each call, in milliseconds."),
});
export const serversSchema = z.record(z.string(), z.union([server, z.literal(false)]));

/** Every format may have these, at its top and on a task. */
export const surroundings = {
  mcp: serversSchema.optional().describe("MCP servers by name, each as in .mcp.json. false leaves one out."),
  env: z
    .array(z.string().regex(/^[A-Za-z_]\w*$/, "must be the name of a variable"))
    .optional()
    .describe("Variables that the suite needs. The user grants them with --env."),
};

/** Every format may have these on a task. */
export const conversation = {
  follow_ups: oneOrMore(text).optional().describe("Always sent, in order, each after the agent has finished."),
  user: strict({
    replies: z
      .array(strict({ when: pattern, say: text }))
      .optional()
      .describe("A pattern, in any letter case, and its answer."),
    knows: text.optional().describe("What a model that plays the user may tell, when asked."),
    max_turns: z.int().min(0).max(100).optional().describe("The most answers that it gives. Default 6."),
  })
    .refine(
      ({ replies, knows, max_turns }) => replies?.length || knows || max_turns === 0,
      'needs "replies" or "knows"',
    )
    .optional()
    .describe("A simulated user, who speaks only when the agent asks."),
};

const task = strict({
  name: text,
  instruction: text.describe("The prompt, or the path of a file that holds it."),
  workspace: z.array(z.union([text, placement])).nullish(),
  graders: z.array(grader).min(1),
  solution: text.optional().describe("A script that does the task, for --validate."),
  expected: z.unknown().optional().describe("Any value. Graders see it; the agent does not."),
  metadata: z.record(z.string(), z.unknown()).optional(),
  holdout: z.boolean().optional(),
  ...conversation,
  ...surroundings,
  ...overridable,
});

export const suiteSchema = strict({
  version: z.enum(["1", "1.0", "1.0.0"]).optional(),
  skill: oneOrMore(text).optional().describe("The skill's folder. Default: this one, or else all under skills/."),
  pass_at: overridable.pass_at,
  network: overridable.network,
  setup: overridable.setup,
  ...surroundings,
  defaults: strict({
    ...overridable,
    threshold: share.optional().describe("The mean reward that --ci demands of each task. Default 0.8."),
    acp: strict({ command: text, env: z.record(z.string(), z.string()).optional() }).optional(),
  }).nullish(),
  tasks: z.array(task).min(1).optional(),
  triggers: z.array(strict({ query: text, should_trigger: z.boolean() })).optional(),
});

/** The keys that each part of a suite may have. */
export const KEYS = {
  suite: Object.keys(suiteSchema.shape),
  defaults: Object.keys(suiteSchema.shape.defaults.unwrap().unwrap().shape),
  docker: Object.keys(overridable.docker.unwrap().shape),
  task: Object.keys(task.shape),
  workspace: Object.keys(placement.shape),
  grader: (type: string) => Object.keys(grader.options.find(({ shape }) => shape.type.value === type)?.shape ?? {}),
};

type WrittenSuite = z.output<typeof suiteSchema>;
export type WrittenTask = z.output<typeof task>;
export type WrittenGrader = WrittenTask["graders"][number];
export type WrittenServer = z.output<typeof server>;
export type WrittenServers = z.output<typeof serversSchema>;
export type WrittenSettings = NonNullable<WrittenSuite["defaults"]>;

const TEXT_KEYS =
  /^(version|name|instruction|run|command|src|dest|path|chmod|(not_)?contains|(not_)?matches|equals|model|when|say|knows|follow_ups|query|prompt|question|value|pattern|args|content|(not_)?contains_cs|output_(not_)?contains(_any)?|regex_(not_)?match|must_(not_)?(match|contain))$/;

/** Values that are text even when YAML would read them as a number: `chmod: 0644`, `contains: 1.50`. */
export function isTextValue(keys: string[]): boolean {
  if (keys.some((key) => /^(schema|metadata|mocks|mcp_mocks|expect)$/.test(key))) return false;
  if (keys.includes("uses") || keys.includes("avoids")) return false;
  if (keys.includes("expected")) return /^output_/.test(keys.at(-1) ?? "") && !keys.includes("tasks");
  return TEXT_KEYS.test(keys.at(-1) ?? "") || /^(env|headers)$/.test(keys.at(-2) ?? "");
}
