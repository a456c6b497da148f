import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { asObject, asObjects, asText, type Json, parseJson } from "../../../gateway/json.ts";
import { mcpToolName } from "../../../suite/server-spec.ts";
import type { LogEntry, LogFormat } from "../entries.ts";

const OWN_TOOLS_OF_TWO_WORDS = /^(apply_patch|plan_(enter|exit)|lsp_\w+|\w+_mcp_resources?(_templates)?)$/;
/** A skill that the user starts as a command becomes part of their message. */
const COMMAND = /^Base directory for this skill: (.*)\n?(?:Relative paths.*\n?)?([\s\S]*)/m;

/** A record is a session or one of its messages, as `opencode export` writes them. */
export const opencode: LogFormat = {
  id: "opencode",
  recognises: ({ info }) => "directory" in asObject(info),
  mark: /"tool": ?"skill"|Base directory for this skill: /,
  reader: () => read,
};

function* read({ info, parts, messages }: Json): Iterable<LogEntry> {
  const { directory, parentID, role, summary } = asObject(info);
  if (directory) yield { type: "start", cwd: asText(directory), isSubAgent: Boolean(parentID) };
  for (const message of asObjects(messages)) yield* read(message);
  for (const part of summary === true ? [] : asObjects(parts)) {
    const [id, text] = [asText(part.id), asText(part.text)];
    if (part.type === "tool") yield* called(id, asText(part.tool), asObject(part.state));
    if (part.type === "file") yield { type: "file", path: asText(asObject(part.source).path) };
    if (part.type !== "text" || part.synthetic) continue;
    const [, folder, request = text] = (role === "user" && text.match(COMMAND)) || [];
    // `opencode run` puts quotes around an argument of several words.
    if (role === "user") yield { type: "user", text: request.trim().replace(/^"([^"]*)"$/, "$1") };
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
  yield { type: "tool", name, input, output: asText(output ?? error), failed };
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
    const rows = (sql: string, id: unknown) => db.prepare(sql).all(id).map(asObject);
    const about = "SELECT directory, parent_id AS parentID, time_created AS time FROM session WHERE id = ?";
    for (const info of rows(about, session)) yield { info, time: info.time };
    const parts = db.prepare(`SELECT part.id, part.data, part.time_created AS time,
        json_extract(message.data, '$.role') AS role, json_type(message.data, '$.summary') AS summary
      FROM message JOIN part ON part.message_id = message.id WHERE message.session_id = ?
      ORDER BY message.time_created, message.id, part.id`);
    for (const row of parts.iterate(session)) {
      const { id, data, time, role, summary } = asObject(row);
      if (mark?.test(asText(data)) === false) continue;
      yield {
        info: { role, summary: summary === "true" },
        parts: [{ ...asObject(parseJson(asText(data))), id }],
        time,
      };
    }
  } finally {
    db.close();
  }
}
