import type { Json } from "../../gateway/json.ts";
import type { ToolEvent, TrajectoryEvent } from "../../trial/trajectory.ts";

/** A trajectory's events, and what a client's log knows beside them. */
export type LogEntry = (
  | Exclude<TrajectoryEvent, { type: "user" }>
  /** `isObjection`: the user gave it as their reason for rejecting a call. */
  | { type: "user"; text: string; isObjection?: boolean }
  /** A call that was not allowed, and so never ran. */
  | ({ type: "rejected" } & LoggedCall)
  /** An image or a document that is part of the user's last message, and no file of the project. */
  | { type: "pasted" }
  /** A place that the user can go back to. */
  | { type: "checkpoint"; id: string }
  /** The user took back all that follows a checkpoint, or so many of their messages. */
  | { type: "rewind"; to?: string; messages?: number }
  /** `isSubAgent`: another agent gave the orders, not a person. */
  | { type: "start"; cwd: string; isSubAgent?: boolean }
  /** `skill` is a name or a folder's name. `id` is the same in the copies that resuming or forking makes. */
  | { type: "load"; skill: string; id: string; byUser?: boolean }
  /** A file before the call that follows: its whole `text`, the `diff` that the call made, or that it did not exist. */
  | { type: "file"; path: string; text?: string; diff?: string; isNew?: boolean }
) & { time?: number };

/** How one client writes its conversations. A record is a line of its log, or a row of its database. */
export interface LogFormat {
  /** The host's id. */
  id: string;
  recognises(record: Json): boolean;
  /** Every record that shows a skill in use holds this, so the others need not be parsed to count uses. */
  mark: RegExp;
  /** Gives the function that reads one log's records, in order. */
  reader(): (record: Json) => Iterable<LogEntry>;
  /** The log that holds the start of this one's conversation, if `record` names one. */
  baseOf?(record: Json, file: string): { file: string; isPast(record: Json): boolean } | undefined;
}

export type LoggedCall = Pick<ToolEvent, "name" | "input">;

export function* rejected(call: LoggedCall, reason?: string): Iterable<LogEntry> {
  yield { type: "rejected", ...call };
  if (reason?.trim()) yield { type: "user", text: reason.trim(), isObjection: true };
}

const MOST_OPEN = 200;

/** The calls that wait for their results. One that was interrupted never gets any, so the oldest are forgotten. */
export class OpenCalls extends Map<unknown, LoggedCall> {
  open(id: unknown, call: LoggedCall): void {
    if (this.size >= MOST_OPEN) this.delete(this.keys().next().value);
    this.set(id, call);
  }

  close(id: unknown): LoggedCall | undefined {
    const call = this.get(id);
    this.delete(id);
    return call;
  }
}
