import type { ModelWait } from "../models/failure.ts";
import type { Limit } from "../trial/record.ts";
import type { ToolEvent, Usage } from "../trial/trajectory.ts";

export interface ContextUse {
  /** What the next request would hold. */
  tokens: number;
  window: number;
  /** `tokens` over `window`. */
  share: number;
  /** False when the provider counted all of `tokens`. */
  isEstimate: boolean;
  /** Whether the model's window is unknown, and `window` a guess. */
  isWindowAssumed: boolean;
  /** Past 40%, where models start to follow instructions less well. */
  isCrowded: boolean;
}

/** What happens during a turn, in order. Each is plain JSON. */
export type ChatEvent =
  /** Once, before the first request: the section of the system prompt that offers the skills, exactly. */
  | { type: "catalog"; text: string }
  /** A piece of a reply. */
  | { type: "text" | "reasoning"; text: string }
  /** The request failed and is sent again. The pieces since the last `context` are void. */
  | { type: "retry" }
  /** The reply is held up by a rate limit, a failure or a silent server. */
  | ({ type: "wait" } & ModelWait)
  | { type: "call"; name: string; input: unknown }
  /** The result of the last `call`. */
  | ToolEvent
  | { type: "skill"; name: string; by: "model" | "user" }
  /** After each reply. */
  | ({ type: "context" } & ContextUse)
  | { type: "compacted"; before: number; after: number }
  | { type: "notice"; text: string };

export interface FileChange {
  /** Relative to the working folder. */
  path: string;
  change: "added" | "modified" | "deleted";
}

export interface Applied {
  applied: FileChange[];
  /** These stay in the agent's copy or, in place, under another name. */
  withheld: (FileChange & { why: string })[];
}

export interface Turn {
  answer: string;
  /** Why it stopped without an answer. The chat can go on after either. */
  limit?: Limit;
  error?: string;
  /** Every skill loaded in the chat so far. */
  loaded: string[];
  context: ContextUse;
  /** Of the whole chat so far. Null where the provider or the price table does not say. */
  usage: Usage | null;
  cost: number | null;
  /** With `inPlace`, what changed in the folder during the turn. */
  written?: Applied;
}

export interface TurnOptions {
  /** Aborting stops the turn and its commands, and the call throws the reason. The chat can go on. */
  signal?: AbortSignal;
  onEvent?(event: ChatEvent): void;
}
