import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { asObject, asObjects, asText, type Json, parseJson } from "../../../gateway/json.ts";
import { mcpToolName } from "../../../suite/server-spec.ts";
import { type LogEntry, type LogFormat, rejected } from "../entries.ts";

const OWN_TOOLS_OF_TWO_WORDS = /^(apply_patch|plan_(enter|exit)|lsp_\w+|\w+_mcp_resources?(_templates)?)$/;
/** A skill that the user starts as a command becomes part of their message. */
const COMMAND = /^Base directory for this skill: (.*)\n?(?:Relative paths.*\n?)?([\s\S]*)/m;
const REJECTED = /^(?:Error: )?The user rejected permission(?:.*? feedback:(.+))?/s;

/** A record is a session or one of its messages, as `opencode export` writes them. */
export const opencode: LogFormat = {
  id: "opencode",
  recognises: ({ info }) => "directory" in asObject(info),
  mark: /"tool": ?"skill"|Base directory for this skill: /,
  reader() {
    // Messages that were undone stay in the log until the user sends another.
    let firstUndone: unknown;
    let isUndone = false;
    return function* read({ info, parts, messages }): Iterable<LogEntry> {
      const { id, directory, parentID, role, summary, revert } = asObject(info);
      if (directory) yield { type: "start", cwd: asText(directory), isSubAgent: Boolean(parentID) };
      firstUndone ??= asObject(revert).messageID;
      isUndone ||= id !== undefined && id === firstUndone;
      for (const message of asObjects(messages)) yield* read(message);
      if (summary !== true && !isUndone) yield* said(role, asObjects(parts));
    };
  },
};

function* said(role: unknown, parts: Json[]): Iterable<LogEntry> {
  for (const part of parts) {
    const [id, text] = [asText(part.id), asText(part.text)];
    if (part.type === "tool") yield* called(id, asText(part.tool), asObject(part.state));
    if (part.type === "file")
      yield asText(part.url).startsWith("data:")
        ? { type: "pasted" }
        : { type: "file", path: asText(asObject(part.source).path) };
    if (part.type !== "text" || part.synthetic) continue;
    const [, folder, request = text] = (role === "user" && text.match(COMMAND)) || [];
    // `opencode run` puts quotes around an argument of several words.
    const words = request.trim().replace(/^"([^"]*)"$/, "$1");
    if (role === "user") yield { type: "user", text: folder ? `/${basename(folder)} ${words}`.trim() : words };
    else yield { type: "text", text };
    if (folder) yield { type: "load", skill: basename(folder), id, byUser: true };
  }
}

function* called(id: string, tool: string, { status, input, output, error, metadata }: Json): Iterable<LogEntry> {
  const { exit, display, diff, exists } = asObject(metadata);
  const { name: skill, filePath } = asObject(input);
  const failed = status !== "completed" || Boolean(exit);
  if (tool === "skill" && !failed) yield { type: "load", skill: asText(skill), id };
  const { type, text, lineStart, lineEnd, totalLines } = asObject(display);
  const isWhole = type === "file" && lineStart === 1 && lineEnd === totalLines && !/line truncated/.test(asText(text));
  if (filePath && !failed && type !== "directory") {
    const before = { text: isWhole ? `${text}\n` : undefined, diff: asText(diff), isNew: exists === false };
    yield { type: "file", path: asText(filePath), ...before };
  }
  // Its logs do not say where a server's name ends, so the first underscore is taken for it.
  const [, server, own] = (!OWN_TOOLS_OF_TWO_WORDS.test(tool) && tool.match(/^([^_]+)_(.+)/)) || [];
  const name = server && own ? mcpToolName(server, own) : tool;
  const refusal = asText(error).match(REJECTED);
  if (refusal) yield* rejected({ name, input }, refusal[1]);
  else yield { type: "tool", name, input, output: asText(output ?? error), failed };
}

async function openDatabase(file: string) {
  const { default: Libsql } = await import("libsql");
  return new Libsql(`${pathToFileURL(file).href}?mode=ro`);
}

/** The sessions in OpenCode's database, with when each last changed. */
export async function sessionsIn(file: string) {
  const db = await openDatabase(file);
  try {
    const rows = db.prepare("SELECT id, directory, parent_id, time_updated FROM session").all().map(asObject);
    return rows.map((row) => ({
      session: asText(row.id),
      time: Number(row.time_updated),
      cwd: asText(row.directory),
      isSubAgent: Boolean(row.parent_id),
    }));
  } finally {
    db.close();
  }
}

/** A session's records, a part at a time. */
export async function* sessionRecords(file: string, session: string, mark?: RegExp): AsyncGenerator<Json> {
  const db = await openDatabase(file);
  try {
    for (const row of db.prepare("SELECT * FROM session WHERE id = ?").all(session)) {
      const { directory, parent_id: parentID, revert, time_created: time } = asObject(row);
      yield { info: { directory, parentID, revert: parseJson(asText(revert)) }, time };
    }
    const parts = db.prepare(`SELECT part.id, part.data, part.time_created AS time, message.id AS message,
        json_extract(message.data, '$.role') AS role, json_type(message.data, '$.summary') AS summary
      FROM message JOIN part ON part.message_id = message.id WHERE message.session_id = ?
      ORDER BY message.time_created, message.id, part.id`);
    for (const row of parts.iterate(session)) {
      const { id, data, time, message, role, summary } = asObject(row);
      if (mark?.test(asText(data)) === false) continue;
      yield {
        info: { id: message, role, summary: summary === "true" },
        parts: [{ ...asObject(parseJson(asText(data))), id }],
        time,
      };
    }
  } finally {
    db.close();
  }
}
