import { setTimeout as sleep } from "node:timers/promises";
import {
  APICallError,
  type LanguageModelMiddleware,
  type ModelMessage,
  streamText,
  type ToolSet,
  wrapLanguageModel,
} from "ai";
import { oneLine } from "../base/text.ts";
import type { Usage } from "../trial/trajectory.ts";
import { watchActivity } from "./activity.ts";
import {
  backoff,
  type Fault,
  failureOf,
  isRateLimit,
  type ProviderFailure,
  SettledFailure,
  stalledFor,
  UNFINISHED,
  waitAfter,
} from "./failure.ts";
import type { Model } from "./open.ts";
import { RawChunks } from "./raw-chunks.ts";
import { assessReply, isOpenModel, type ReplyLimit, splitThinking } from "./reply.ts";

/** A silence is told of each time that it has grown by this much. */
const QUIET_MS = 5000;

export interface ModelRequest {
  system: string;
  messages: ModelMessage[];
  tools?: ToolSet;
  /** A reply still arriving after this long is `late`. Failed attempts and back-off do not count. */
  budgetMs: number;
  /** Silence for this long is the provider's fault. */
  stallMs: number;
  signal: AbortSignal;
}

/** What a reply cost. */
interface Metered {
  usage: Usage | null;
  modelVersion: string;
}

interface Reply extends Metered {
  kind: "reply";
  text: string;
  reasoning: string;
  calls: { id: string; name: string; input: unknown }[];
  /** The reply as it must be sent back in the next request. */
  messages: ModelMessage[];
  /** What cut it short, if anything did. */
  limit?: ReplyLimit;
  cutShort: boolean;
  ms: number;
}

/** A message starts with the model's name. `metered` is there when a reply came, and was no answer. */
export type ModelResult =
  | Reply
  | { kind: "late"; text: string; reasoning: string; ms: number }
  | { kind: "context"; message: string; failure: ProviderFailure; metered?: Metered }
  | { kind: "failed"; message: string; fatal: boolean; failure: ProviderFailure; metered?: Metered };

/** It also drops a provider's warnings, which the SDK prints partly on standard output, where they would break `--json`. */
function watching(onBytes: () => void): LanguageModelMiddleware {
  return {
    specificationVersion: "v3",
    async wrapStream({ doStream }) {
      const result = await watchActivity(onBytes, doStream);
      const stream = result.stream.pipeThrough(
        new TransformStream({
          transform: (part, onward) => onward.enqueue(part.type === "stream-start" ? { ...part, warnings: [] } : part),
        }),
      );
      return { ...result, stream };
    },
  };
}

/** One model call, with retries that wait as the provider asks. It throws only when `signal` aborts. */
export async function callModel(model: Model, request: ModelRequest): Promise<ModelResult> {
  for (let tries = 1; ; tries++) {
    request.signal.throwIfAborted();
    const result = await attempt(model, request);
    request.signal.throwIfAborted();
    if (!("refusal" in result)) return result;
    const failure = failureOf(model, result, tries);
    if (failure.kind === "transient" && isRateLimit(result.refusal)) model.onRateLimit?.();
    const wait = backoff(result, tries);
    if (wait === undefined) return resultOf(failure, result.metered);
    model.onWait?.(waitAfter(model, result, tries, wait));
    await sleep(wait, undefined, { signal: request.signal });
  }
}

function resultOf(failure: ProviderFailure, metered?: Metered): ModelResult {
  const { kind, message } = failure;
  if (kind === "context" || kind === "truncated") return { kind: "context", message, failure, metered };
  return { kind: "failed", message, fatal: kind === "fatal", failure, metered };
}

async function attempt(model: Model, request: ModelRequest): Promise<ModelResult | (Fault & { metered?: Metered })> {
  const started = performance.now();
  const elapsed = () => performance.now() - started;
  const stop = new AbortController();
  const abort = () => stop.abort();
  const stall = model.keepsOwnTime ? undefined : setTimeout(abort, request.stallMs);
  let heardAt = 0;
  const quiet = setInterval(() => {
    const seconds = Math.round((elapsed() - heardAt) / 1000);
    if (stall && seconds * 1000 >= QUIET_MS)
      model.onWait?.({ cause: `${model.id} has sent nothing for ${seconds} s.`, ms: QUIET_MS });
  }, QUIET_MS);
  request.signal.addEventListener("abort", abort);
  const said = { text: "", reasoning: "" };
  const words = () => {
    const { text, reasoning } = isOpenModel(model.id) ? splitThinking(said.text) : { text: said.text, reasoning: "" };
    return { text, reasoning: said.reasoning + reasoning };
  };
  const raw = new RawChunks();
  let fault: ModelResult | Fault | undefined;
  let isLate = false;
  // A provider that sends anything, if only pings, is working, and the time is the agent's.
  const onBytes = () => {
    stall?.refresh();
    heardAt = elapsed();
    isLate = elapsed() > request.budgetMs;
    if (isLate) setImmediate(abort);
  };
  try {
    const stream = streamText({
      model: wrapLanguageModel({ model: model.language, middleware: watching(onBytes) }),
      system: request.system,
      // The SDK validates all that it gets as `messages`, which in a long history is most of a step's work.
      messages: request.messages.slice(-1),
      prepareStep: () => ({ messages: request.messages }),
      tools: request.tools,
      maxRetries: 0,
      abortSignal: stop.signal,
      includeRawChunks: true,
      providerOptions: { openai: { store: false }, azure: { store: false } },
      onError: ({ error }) => {
        fault ??= faultOf(error);
      },
    });
    for await (const part of stream.fullStream) {
      if (part.type === "start" || part.type === "error" || part.type === "abort") continue;
      stall?.refresh();
      heardAt = elapsed();
      if (part.type === "raw") raw.add(part.rawValue);
      if (part.type === "text-delta") said.text += part.text;
      if (part.type === "reasoning-delta") said.reasoning += part.text;
      if (elapsed() > request.budgetMs && part.type.endsWith("-delta"))
        return { kind: "late", ...words(), ms: elapsed() };
    }
    if (raw.error) return faultOf(raw.error);
    if (fault) return fault;
    stop.signal.throwIfAborted();
    const step = (await stream.steps).at(-1);
    if (!step) return UNFINISHED;
    const isFiltered = raw.isBlocked || step.finishReason === "content-filter";
    if (!isFiltered && !step.rawFinishReason && ["error", "other"].includes(step.finishReason)) return UNFINISHED;

    const { inputTokens, outputTokens, inputTokenDetails } = step.usage;
    const { cacheReadTokens: cached = 0, cacheWriteTokens: cacheWrites } = inputTokenDetails;
    const usage = inputTokens
      ? { input: inputTokens, output: outputTokens ?? 0, cached, ...(cacheWrites ? { cacheWrites } : {}) }
      : null;
    const metered = { usage, modelVersion: model.version ?? step.response.modelId };
    const assessed = assessReply({
      model: model.id,
      reason: isFiltered ? "content_filter" : reasonOf(step),
      hasContent: Boolean(said.text || said.reasoning || step.toolCalls.length),
      isFirst: request.messages.every(({ role }) => role !== "assistant"),
      usage,
      rawUsage: step.usage.raw,
      fingerprint: raw.fingerprint,
      prompt: () => textsOf(request),
    });
    if (assessed.fault) return { ...assessed.fault, metered };
    return {
      kind: "reply",
      ...words(),
      calls: step.toolCalls.map((call) => ({ id: call.toolCallId, name: call.toolName, input: call.input })),
      messages: step.response.messages.flatMap((message) =>
        message.role === "assistant" ? raw.withReasoningDetails(message) : [],
      ),
      limit: assessed.limit,
      cutShort: assessed.limit !== undefined,
      ...metered,
      ms: elapsed(),
    };
  } catch (error) {
    if (!stop.signal.aborted) return fault ?? faultOf(error);
    return isLate ? { kind: "late", ...words(), ms: elapsed() } : stalledFor(request.stallMs);
  } finally {
    clearTimeout(stall);
    clearInterval(quiet);
    request.signal.removeEventListener("abort", abort);
    abort();
  }
}

/** The provider's own word says more than the SDK's, which has one for a full window and for the cap on output. */
function reasonOf({ finishReason, rawFinishReason }: { finishReason: string; rawFinishReason: string | undefined }) {
  return finishReason === "length" && !rawFinishReason?.includes("_") ? finishReason : rawFinishReason;
}

function textsOf({ system, messages, tools = {} }: ModelRequest): string[] {
  const texts = messages.flatMap(({ role, content }) => {
    if (role === "assistant") return [];
    if (typeof content === "string") return content;
    return content.flatMap((part) => {
      if (part.type === "tool-result" && "value" in part.output) return String(part.output.value);
      return part.type === "text" ? part.text : [];
    });
  });
  return [system, ...Object.values(tools).map(({ description }) => description ?? ""), ...texts];
}

function faultOf(error: unknown): ModelResult | Fault {
  if (error instanceof SettledFailure) return resultOf({ kind: error.kind, message: error.message });
  const message = error instanceof Error ? error.message : JSON.stringify(error);
  if (!APICallError.isInstance(error) || error.statusCode === undefined || error.statusCode < 400) {
    return { refusal: { text: message }, summary: `failed: ${oneLine(message, 300)}` };
  }
  const refusal = {
    status: error.statusCode,
    text: `${message} ${error.responseBody ?? ""}`,
    headers: error.responseHeaders,
  };
  return { refusal, summary: `answered ${error.statusCode}: ${oneLine(message, 300)}` };
}
