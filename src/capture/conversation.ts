// Finding the conversation that the user means.
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { messageOf, PericiaError } from "../base/error.ts";
import { gitRoot, isWithin, realPathOf } from "../base/paths.ts";
import type { LogEntry } from "../doctor/history/entries.ts";
import { findLogs, LOGGING_HOSTS } from "../doctor/history/find.ts";
import { opencode, sessionsIn } from "../doctor/history/formats/opencode.ts";
import { entriesOf } from "../doctor/history/formats/pericia.ts";
import { formatOfLog, type Log, readLog, strictly } from "../doctor/history/log.ts";
import type { Machine } from "../doctor/machine.ts";
import { firstOfEach } from "../report/cells.ts";
import type { Trajectory } from "../trial/trajectory.ts";

const SHORTEST_ID = 6;

/** A conversation that is held in memory, such as a chat. Its trajectory begins with the user's first message. */
export interface HeldConversation {
  trajectory: Trajectory;
  /** The folder that the agent worked in, or on a copy of. The default is the current one. */
  cwd?: string;
}

/** It can be read any number of times, and is never held whole. */
export interface ConversationSource {
  /** The id of the client that it was had with. */
  client: string;
  entries(): AsyncIterable<LogEntry> | Iterable<LogEntry>;
  /** What could not be read. */
  notices: Set<string>;
}

/** `named` is a log's path, or an id from the list of conversations. */
export async function openConversation(
  named: string | HeldConversation,
  machine: Machine,
): Promise<ConversationSource> {
  if (typeof named !== "string")
    return { client: "pericia", entries: () => entriesOf(named.trajectory, named.cwd ?? ""), notices: new Set() };
  const stats = statSync(resolve(machine.cwd, named), { throwIfNoEntry: false });
  const log = stats
    ? stats.isFile() && (await logAt(resolve(machine.cwd, named), machine))
    : await byId(named, machine);
  if (!log) throw unknownLog(named);
  return sourceOf(log, named);
}

export function unknownLog(named: string): PericiaError {
  const next =
    'Name a log of Claude Code, Codex, Gemini CLI or OpenCode, or the output of "pericia run --json". With no log, "pericia capture" lists them.';
  return new PericiaError(
    "usage",
    `${named} is not a conversation's log in a known format. Nothing was changed.`,
    next,
  );
}

export function sourceOf(log: Log, name: string): ConversationSource {
  const notices = new Set<string>();
  return { client: log.format.id, entries: () => readLog(log, strictly(name, notices)), notices };
}

/** Undefined for any other file. Of OpenCode's database, it takes the latest conversation, in this project if it has one. */
export async function logAt(file: string, machine: Machine): Promise<Log | undefined> {
  if (!isDatabase(file)) return formatOfLog(file).then((format) => format && { file, format });
  const sessions = await sessionsIn(file).catch((cause: unknown) => {
    const message = `${file} cannot be read as OpenCode's database: ${messageOf(cause)}`;
    throw new PericiaError("usage", message, 'Name what "opencode export" writes instead.', { cause });
  });
  const own = sessions.filter(({ isSubAgent }) => !isSubAgent).sort((a, b) => b.time - a.time);
  const { session } = own.find(({ cwd }) => isInProject(cwd, machine)) ?? own[0] ?? {};
  return session ? { file, format: opencode, session } : undefined;
}

/** Every client's logs on this machine, newest first. */
export async function allLogs(machine: Machine): Promise<(Log & { time: number })[]> {
  const found = await Promise.all(LOGGING_HOSTS.map((host) => findLogs(host, machine)));
  const logs = found.flatMap(({ logs }) => logs).sort((a, b) => b.time - a.time);
  // After a rewind, Codex goes on in a file whose name has the same conversation's id.
  return firstOfEach(logs, (log) => log.file.match(/\/rollout-[\d-]{10}T[\d-]{8}-([\w-]{36})/)?.[1] ?? log);
}

/** The end of a session's id, since the start of some is only the time. */
export function idOf(log: Log): string {
  return fullIdOf(log).slice(-8);
}

export function projectRoot({ cwd }: Machine): string {
  return realPathOf(gitRoot(cwd) ?? cwd);
}

export function isInProject(cwd: string, machine: Machine): boolean {
  return cwd.startsWith("/") && isWithin(projectRoot(machine), realPathOf(cwd));
}

function fullIdOf({ file, session }: Log): string {
  return session ?? basename(file).replace(/\.jsonl?$/, "");
}

export async function logsWithId(id: string, machine: Machine): Promise<Log[]> {
  const isId = id.length >= SHORTEST_ID && /^[\w-]+$/.test(id);
  return (isId ? await allLogs(machine) : []).filter((one) => fullIdOf(one).includes(id));
}

async function byId(id: string, machine: Machine): Promise<Log> {
  const [log, other] = await logsWithId(id, machine);
  if (log && !other) return log;
  const message = other ? `"${id}" could mean several conversations.` : `There is no log or conversation "${id}".`;
  throw new PericiaError("usage", message, 'With no log, "pericia capture" lists the conversations of this project.');
}

function isDatabase(file: string): boolean {
  const [start, descriptor] = [Buffer.alloc(15), openSync(file, "r")];
  try {
    readSync(descriptor, start);
  } finally {
    closeSync(descriptor);
  }
  return start.toString() === "SQLite format 3";
}
