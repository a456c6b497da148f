import { claudeUses } from "../clients/claude.ts";
import type { Machine } from "../machine.ts";
import type { Prediction } from "../predict.ts";
import { findLogs } from "./find.ts";
import { readLog } from "./log.ts";

/** What a host's sessions show. Only names and times are kept. */
class History {
  sessions = 0;
  /** Files that may be sessions, in a format that is not read. */
  unread = 0;
  since = Infinity;
  readonly uses = new Map<string, { uses: number; last: number }>();
  private readonly calls = new Set<string>();

  session(started: number): void {
    this.sessions++;
    if (started < this.since) this.since = started;
  }

  /** `call` tells a use from its copies, which a session gets when it is resumed or forked. */
  used(name: string, time: number, call: string): void {
    if (!name || this.calls.has(`${call}\0${name}`)) return;
    this.calls.add(`${call}\0${name}`);
    const { uses = 0, last = 0 } = this.uses.get(name) ?? {};
    this.uses.set(name, { uses: uses + 1, last: Math.max(last, time || 0) });
  }
}

export async function readHistory({ id, host, skills }: Prediction, machine: Machine): Promise<History> {
  const { logs, unread } = await findLogs(id, machine);
  const history = Object.assign(new History(), { unread });
  const names = new Set(skills.map(({ name }) => name));
  const byFolder = new Map(skills.map(({ name, found }) => [found.path.at(-1), name]));
  for (const log of logs) {
    try {
      let started: number | undefined;
      let loads = 0;
      for await (const entry of readLog(log, { onlyUses: true })) {
        started ??= entry.time;
        if (entry.type !== "load") continue;
        const name = names.has(entry.skill) ? entry.skill : (byFolder.get(entry.skill) ?? entry.skill);
        history.used(name, entry.time ?? 0, entry.id || `${log.file}:${loads++}`);
      }
      history.session(started ?? log.time);
    } catch (error) {
      history.unread++;
      machine.failed(log.file, error);
    }
  }
  // Claude Code deletes old transcripts, and keeps its own count.
  for (const [name, counted] of id === "claude-code" ? claudeUses(host, machine) : []) {
    const { uses = 0, last = 0 } = history.uses.get(name) ?? {};
    history.uses.set(name, { uses: Math.max(uses, counted.uses), last: Math.max(last, counted.last) });
  }
  return history;
}
