// What each failure of a provider means, and how long to wait. The built-in agent, judges and the gateway all ask here.
import { count } from "../base/text.ts";
import type { TrialError } from "../trial/record.ts";

/** What a provider said when it refused or failed a request. */
export interface ProviderRefusal {
  /** Absent when no reply came, or the fault came inside a stream. */
  status?: number;
  text: string;
  headers?: Record<string, string | undefined>;
}

/** A request that got no usable reply. */
export interface Fault {
  refusal: ProviderRefusal;
  /** Follows the model's name in a sentence. */
  summary: string;
  /** Set where the refusal's own words do not tell. */
  kind?: FailureKind;
  stalled?: boolean;
}

/**
 * `context`: the conversation does not fit. `truncated`: nor does it, and the server answered a part of it.
 * `filtered`: the provider's filter stopped the request or the reply. `empty`: the model produced nothing at all.
 * `fatal`: no request can succeed until the user acts. `transient`: worth trying again. `rejected`: this request is at fault.
 */
export type FailureKind = "context" | "truncated" | "filtered" | "empty" | "fatal" | "transient" | "rejected";

/** A fault that is not being tried again. */
export interface ProviderFailure {
  kind: FailureKind;
  /** Starts with the model's name. */
  message: string;
}

/** Thrown by a model that does its own retrying. The message starts with the model's name. */
export class SettledFailure extends Error {
  readonly kind: Exclude<FailureKind, "transient">;

  constructor(kind: SettledFailure["kind"], message: string) {
    super(message);
    this.kind = kind;
  }
}

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join("|"), "i");

const CONTEXT = anyOf(
  /context[ _](length|window|size|limit)|maximum (model|prompt) length|max_model_len/,
  /(prompt|input) is too long|input token count.{0,40}exceeds|maximum (number of )?tokens allowed|request_too_large/,
);
const WINDOW = anyOf(
  /"n_ctx": *(\d+)|> (\d+) maximum|context limit: [\d +]+> (\d+)|tokens allowed \(?(\d+)/,
  /(?:context (?:length|window|size)|(?:model|prompt) length) (?:is |of )?(?:only )?\(?(\d[\d,]*)/,
);
const ACCOUNT = anyOf(
  /API_KEY_INVALID|API key (not valid|expired)|anthropic-workspace-id|location is not supported/,
  /insufficient_quota|credit balance is too low|usage[ _]limit|billing_(error|hard_limit|not_active)|spend(ing)?[ _](cap|limit)/,
  /PerDay|per-day|limit: 0\b|model_not_found|model_decommissioned|not a valid model/,
  /model identifier is invalid|on-demand throughput isn|tokens per day|use case details|not servable in region/,
  // A server that was not started, or a model that was not made, for an agent's work.
  /does not support tools|--enable-auto-tool-choice|requires --jinja|requires more system memory/,
);
const FILTER = anyOf(
  /content[ _](filter|policy|management policy)|(cyber|bio)_policy|PROHIBITED_CONTENT/,
  /was flagged|flagged_input|requires moderation|guardrail|Request blocked/,
);
const RATE_LIMIT = /rate[ _-]?limit|per min|RESOURCE_EXHAUSTED|too many (requests|tokens)|throttl/i;
/** The server could not read the model's tool call, which another sample may mend. */
const BAD_SAMPLE = /tool_use_failed|output_parse_failed/;
const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** A longer wait than this is a quota, not a rate limit: the run stops and can be resumed. */
const LONGEST_WAIT_MS = 300_000;
const MINUTE_MS = 60_000;
const ATTEMPTS = 6;
const RATE_LIMITED_ATTEMPTS = 12;
const STALLED_ATTEMPTS = 2;

export const FIRST_REQUEST = "Not even the agent's first request fits.";
export const UNFINISHED: Fault = { refusal: { text: "" }, summary: "ended its reply before it was complete" };

export function stalledFor(ms: number): Fault {
  return { refusal: { text: "" }, summary: `sent nothing for ${ms / 1000} s`, stalled: true };
}

/** How long a provider may be silent, for an agent with this time limit. */
export function stallLimit(timeoutMs: number): number {
  return Math.min(Math.max(timeoutMs, 5000), 300_000);
}

/** What a refusal means, when it is the answer to this many tries. */
export function classify(refusal: ProviderRefusal, tries = 1): FailureKind {
  const { text, headers = {} } = refusal;
  const status = statusOf(refusal);
  if (ACCOUNT.test(text) || (requestedWait(refusal) ?? 0) > LONGEST_WAIT_MS) return "fatal";
  // How Anthropic says that a subscription's allowance is used up.
  if (status === 429 && headers["anthropic-ratelimit-unified-status"] === "rejected") return "fatal";
  // Groq, which answers 413, counts its own guess at the reply's length, so it is given a minute.
  if (isRateLimit(refusal))
    return exceedsMinute(refusal) && (status !== 413 || tries >= ATTEMPTS) ? "fatal" : "transient";
  // Some versions of llama-server say this with a 500. Its other 500s about context mean that parallel requests filled it.
  if (status === 413 || text.includes("exceed_context_size_error")) return "context";
  if ([undefined, 400, 422].includes(status) && CONTEXT.test(text)) return "context";
  if ([undefined, 400, 403].includes(status) && FILTER.test(text)) return "filtered";
  if (status === undefined) return text.includes("invalid_request_error") ? "rejected" : "transient";
  if ([401, 402, 403, 404].includes(status)) return "fatal";
  return status >= 498 || [408, 409, 424].includes(status) || BAD_SAMPLE.test(text) ? "transient" : "rejected";
}

/** Whether sending less at a time would help. */
export function isRateLimit(refusal: ProviderRefusal): boolean {
  const status = statusOf(refusal);
  // OpenRouter's limit on what requests under way may cost.
  if (status === 402) return refusal.headers?.["retry-after"] !== undefined;
  return status === 429 || ([undefined, 413].includes(status) && RATE_LIMIT.test(refusal.text));
}

/** How long to wait after this many failed tries, or undefined when another is not worth making. */
export function backoff({ refusal, stalled, kind }: Fault, tries: number): number | undefined {
  const isLimited = isRateLimit(refusal);
  const attempts = stalled ? STALLED_ATTEMPTS : isLimited ? RATE_LIMITED_ATTEMPTS : ATTEMPTS;
  if ((kind ?? classify(refusal, tries)) !== "transient" || tries >= attempts) return undefined;
  const asked = requestedWait(refusal);
  if (asked === undefined)
    return Math.min((isLimited ? 2000 : 400) * 2 ** (tries - 1) * (1 + Math.random() / 2), MINUTE_MS);
  // The wait that is asked for takes no account of other trials, so one that keeps failing is stretched.
  return isLimited ? Math.max(asked, Math.min(asked * 2 ** (tries - 3), MINUTE_MS)) : asked;
}

/** Why a model's reply has not come yet. */
export interface ModelWait {
  /** Whole sentences, which start with the model's name. */
  cause: string;
  /** How long it holds, unless a reply comes first. */
  ms: number;
}

export function waitAfter(model: { id: string }, fault: Fault, tries: number, ms: number): ModelWait {
  const what = isRateLimit(fault.refusal) ? "has met its rate limit" : fault.summary.replace(/\.$/, "");
  return { cause: `${model.id} ${what}. Try ${tries + 1} follows after ${Math.ceil(ms / 1000)} s.`, ms };
}

export function failureOf(model: { id: string; keyVariable?: string }, fault: Fault, tries: number): ProviderFailure {
  const kind = fault.kind ?? classify(fault.refusal, tries);
  const note = adviceOn(fault.refusal, kind, model.keyVariable) ?? (tries > 1 ? `Tried ${count(tries, "time")}.` : "");
  return { kind, message: `${model.id} ${fault.summary.replace(/\.?$/, ".")} ${note}`.trim() };
}

/** A window that cannot hold an agent's first request is a fault of the set-up, which every trial would meet. */
export function atFirstRequest(failure: ProviderFailure): ProviderFailure {
  if (failure.kind !== "context" && failure.kind !== "truncated") return failure;
  const next =
    `${FIRST_REQUEST} Start the server with a larger context window ` +
    "(llama-server --ctx-size, OLLAMA_CONTEXT_LENGTH, vLLM --max-model-len), or choose another model.";
  return { kind: "fatal", message: `${failure.message} ${next}` };
}

/** How a failure ends an agent's attempt. Reports group errors by how their messages start. */
export function outcomeOf({ kind, message }: ProviderFailure): { limit: "context" } | { error: TrialError } {
  if (kind === "context") return { limit: "context" };
  const opening = kind === "filtered" || kind === "empty" ? "The provider withheld the model's reply: " : "";
  return { error: { source: "provider", message: opening + message, fatal: kind === "fatal" } };
}

function adviceOn(refusal: ProviderRefusal, kind: FailureKind, keyVariable: string | undefined): string | undefined {
  const { status, text } = refusal;
  const window = kind === "context" && text.match(WINDOW)?.slice(1).find(Boolean);
  if (window) return `Its context window is ${count(Number(window.replaceAll(",", "")), "token")}.`;
  if (kind === "fatal" && exceedsMinute(refusal))
    return "This one request is larger than the limit for a whole minute, so waiting cannot help. Raise the limit, or choose another model.";
  if (text.includes("anthropic-workspace-id")) return "Set ANTHROPIC_WORKSPACE_ID to the workspace's id.";
  return keyVariable && (status === 401 || /API.key/i.test(text)) ? `Check ${keyVariable}.` : undefined;
}

/** An error inside a stream may carry the status that it would have had. */
function statusOf({ status, text }: ProviderRefusal): number | undefined {
  return status ?? (Number(text.match(/"(?:code|status_code)": *"?([45]\d\d)\b/)?.[1]) || undefined);
}

function exceedsMinute({ text }: ProviderRefusal): boolean {
  const [, limit, requested] = text.match(/per min.{0,30}Limit:? (\d+),(?: Used:? \d+,)? Requested:? ~?(\d+)/i) ?? [];
  return Number(requested) > Number(limit);
}

/** The wait in milliseconds that the provider asked for: by `Retry-After`, in Google's field, or in words. */
function requestedWait({ headers = {}, text }: ProviderRefusal): number | undefined {
  const after = headers["retry-after"] ?? "";
  const words = text.match(/(?:"retryDelay": *"|(?:try again|retry) (?:in|after) )((?:[\d.]+ ?[a-z]+ ?){1,3})/i)?.[1];
  const parts = [...(words ?? "").replace(/milli/i, "m").matchAll(/([\d.]+) ?(ms|[smh])/g)];
  const waits = [
    Number.parseFloat(headers["retry-after-ms"] ?? ""),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now(),
    parts.length > 0 ? parts.reduce((ms, [, n, unit = ""]) => ms + Number(n) * (UNIT_MS[unit] ?? 0), 0) : Number.NaN,
  ];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}
