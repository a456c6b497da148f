// A grader as every suite format is read into it. `src/graders` has the code that runs each type.
import { z } from "zod";

const text = z.string();
const texts = z.array(text);
const count = z.int().min(0).optional();

const textChecks = z.object({
  contains: texts,
  notContains: texts,
  matches: texts,
  notMatches: texts,
  equals: text.optional(),
  ignoreCase: z.boolean(),
  /** Of its patterns, in place of the usual `m`. */
  flags: text.regex(/^[imsu]*$/).optional(),
});
export type TextChecks = z.infer<typeof textChecks>;

const common = z.object({ name: text, weight: z.number().min(0), setup: text.optional() });

/** A call of a tool whose input, as JSON, fits the pattern `input`, and whose arguments are as `args` expects. */
const toolCall = z.object({ tool: text, input: text.optional(), args: z.record(text, z.unknown()).optional() });
export type ToolCallSpec = z.infer<typeof toolCall>;

export const graderSpecSchema = z.discriminatedUnion("type", [
  common.extend({
    type: z.enum(["deterministic", "check"]),
    run: text,
    timeout: z.number().positive(),
    /** It gets the agent's final message on standard input, and PERICIA_AGENT_MS and PERICIA_TOOL_CALLS. */
    readsAnswer: z.boolean().optional(),
  }),
  /** Harbor's: a script that writes its reward to a file. */
  common.extend({ type: z.literal("verifier"), run: text, timeout: z.number().positive() }),
  common.extend({
    type: z.literal("file"),
    path: text,
    exists: z.boolean(),
    text: textChecks,
    kind: z.enum(["file", "folder"]).optional(),
    minCount: count,
    maxCount: count,
  }),
  common.extend({
    type: z.literal("output"),
    text: textChecks,
    turn: z.union([z.int().min(1), z.literal("all")]).optional(),
  }),
  /** A pattern is found in one view of the work: at least once, or `exactly` so often. */
  common.extend({
    type: z.literal("pattern"),
    source: z.discriminatedUnion("kind", [
      z.object({ kind: z.enum(["message", "trace", "files", "mcp-calls"]) }),
      z.object({ kind: z.literal("file"), path: text }),
    ]),
    pattern: text,
    flags: text.regex(/^[imsuv]*$/),
    exactly: count,
  }),
  /** The final message is JSON that fits a JSON Schema. With `extract`, it may have other words around it. */
  common.extend({ type: z.literal("json"), schema: z.record(text, z.unknown()), extract: z.boolean() }),
  common.extend({
    type: z.literal("trajectory"),
    uses: texts,
    avoids: texts,
    order: texts,
    maxCalls: count,
    maxTokens: count,
    minCalls: count,
    maxMs: count,
    /** Calls that must or must not be made, as patterns in any letter case for the tool's name and for its arguments. */
    calls: z
      .array(z.object({ tool: text, command: text.optional(), path: text.optional(), wanted: z.boolean() }))
      .optional(),
    /** How often a call must be made. */
    counts: z.array(toolCall.extend({ min: z.int().min(0), max: count })).optional(),
    /** Both calls are made, and the first of one kind comes before the first of the other. */
    firstBefore: z.object({ first: toolCall, next: toolCall }).optional(),
  }),
  common.extend({ type: z.literal("llm_rubric"), rubric: text, judge: text.optional() }),
  common.extend({ type: z.literal("assertions"), assertions: texts, judge: text.optional() }),
  /** Passed to the library, and found again by its name. */
  common.extend({ type: z.literal("custom"), version: text.optional(), code: text }),
]);
export type GraderSpec = z.infer<typeof graderSpecSchema>;

export type GraderOf<Type extends GraderSpec["type"]> = GraderSpec & { type: Type };

export function isJudged(grader: GraderSpec): grader is GraderOf<"llm_rubric" | "assertions"> {
  return grader.type === "llm_rubric" || grader.type === "assertions";
}

/** The rubrics and statements that judges are given. */
export function criteriaOf(graders: readonly GraderSpec[]): string[] {
  return graders
    .filter(isJudged)
    .flatMap((grader) => (grader.type === "llm_rubric" ? grader.rubric : grader.assertions));
}

export function isScript(grader: GraderSpec): grader is GraderOf<"deterministic" | "check"> {
  return grader.type === "deterministic" || grader.type === "check";
}

interface GraderTraits {
  /** It scores 0 or 1, by whether all of its checks hold. */
  isAllOrNothing: boolean;
  /** It matches the exact words of the agent's messages, so it cannot grade again a trial in which those were redacted. */
  readsMessages: boolean;
}

const TRAITS: Record<GraderSpec["type"], GraderTraits> = {
  check: { isAllOrNothing: true, readsMessages: false },
  file: { isAllOrNothing: true, readsMessages: false },
  trajectory: { isAllOrNothing: true, readsMessages: false },
  output: { isAllOrNothing: true, readsMessages: true },
  pattern: { isAllOrNothing: true, readsMessages: true },
  json: { isAllOrNothing: true, readsMessages: true },
  custom: { isAllOrNothing: false, readsMessages: true },
  deterministic: { isAllOrNothing: false, readsMessages: false },
  verifier: { isAllOrNothing: false, readsMessages: false },
  llm_rubric: { isAllOrNothing: false, readsMessages: false },
  assertions: { isAllOrNothing: false, readsMessages: false },
};

/** `type` may be any stored grade's. */
export function isAllOrNothing(type: string): boolean {
  return Object.entries(TRAITS).some(([known, traits]) => known === type && traits.isAllOrNothing);
}

export function readsMessages(grader: GraderSpec): boolean {
  return isScript(grader) ? Boolean(grader.readsAnswer) : TRAITS[grader.type].readsMessages;
}
