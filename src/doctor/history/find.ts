// Where each client keeps its conversations.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { globSync } from "tinyglobby";
import { HOSTS } from "../../skill/hosts.ts";
import type { Machine } from "../machine.ts";
import { claude } from "./formats/claude.ts";
import { codex } from "./formats/codex.ts";
import { gemini } from "./formats/gemini.ts";
import { opencode, sessionsIn } from "./formats/opencode.ts";
import type { Log } from "./log.ts";

const FOLDERS = [
  { format: claude, folder: "~/.claude/projects", pattern: "**/*.jsonl" },
  { format: codex, folder: "~/.codex", pattern: "{sessions,archived_sessions}/**/rollout-*" },
  { format: gemini, folder: "~/.gemini/tmp", pattern: "*/chats/**/*.{json,jsonl}" },
];

export const LOGGING_HOSTS = [...FOLDERS.map(({ format }) => format.id), opencode.id];

/** A host's logs, with when each last changed. `unread` counts the files that may be logs, and cannot be read. */
export async function findLogs(host: string, machine: Machine) {
  const logs: (Log & { time: number })[] = [];
  let unread = 0;
  const place = FOLDERS.find(({ format }) => format.id === host);
  const search = HOSTS.find(({ id }) => id === host)?.search;
  if (place && search) {
    for (const file of globSync(place.pattern, { cwd: machine.userPath(search, place.folder), absolute: true })) {
      const time = statSync(file, { throwIfNoEntry: false })?.mtimeMs;
      if (time !== undefined && /\.jsonl?$/.test(file)) logs.push({ file, format: place.format, time });
      else unread++;
    }
  }
  const file = join(machine.env.XDG_DATA_HOME || join(machine.home, ".local/share"), "opencode/opencode.db");
  if (host === opencode.id && existsSync(file)) {
    try {
      for (const { session, time } of await sessionsIn(file)) logs.push({ file, format: opencode, session, time });
    } catch (error) {
      machine.failed(file, error);
      unread++;
    }
  }
  return { logs, unread };
}
