import { asObject, asObjects, asText, blocksOf, type Json, textOf } from "../../../gateway/json.ts";
import { mcpToolName } from "../../../suite/server-spec.ts";
import type { LogEntry, LogFormat } from "../entries.ts";

/** What the client says by itself, such as its opening and the summary that takes the place of a long history. */
const OWN_TEXT =
  /^\s*(<session_context>|System: |Got it\. Thanks for the (additional )?context|I ran the following shell command:\n|\[The previous response was interrupted)|<state_snapshot>/;
const IS_OVER = /^(success|error|cancelled)$/;

export const gemini: LogFormat = {
  id: "gemini-cli",
  recognises: (record) => "sessionId" in record && "projectHash" in record,
  mark: /"activate_skill"/,
  reader() {
    // A message is written again whenever one of its calls moves on.
    const seen = new Set<string>();
    const isNew = (key: string) => !seen.has(key) && Boolean(seen.add(key));
    let load: Extract<LogEntry, { type: "load" }> | undefined;
    function* read(record: Json): Iterable<LogEntry> {
      const { id, type, content, displayContent, toolCalls, messages, projectHash, kind } = record;
      if (projectHash) yield { type: "start", cwd: "", isSubAgent: kind === "subagent" };
      for (const message of asObjects(messages ?? asObject(record.$set).messages)) yield* read(message);
      if (record.$rewindTo) yield { type: "rewind", to: asText(record.$rewindTo) };
      const text = textOf(displayContent ?? content);
      const isFirst = (type === "user" || type === "gemini") && text && isNew(`text ${id}`);
      if (isFirst && type === "user") yield { type: "checkpoint", id: asText(id) };
      if (isFirst && type === "gemini" && !OWN_TEXT.test(text)) yield { type: "text", text };
      if (isFirst && type === "user" && !OWN_TEXT.test(text)) {
        const parts = blocksOf(content).map((part) => asText(part.text));
        // A skill that the user starts as a command is loaded before their message. Any other command stands for a prompt.
        const started = load && `${text} `.startsWith(`/${load.skill} `) && load;
        yield { type: "user", text: text.startsWith("/") && !started ? (parts[0] ?? text) : text };
        if (started) yield { ...started, byUser: true };
        yield* referenced(parts);
      }
      for (const call of asObjects(toolCalls)) {
        if (!IS_OVER.test(asText(call.status)) || !isNew(`call ${call.id}`)) continue;
        for (const entry of called(call)) {
          if (entry.type === "load") load = entry;
          yield entry;
        }
      }
    }
    return read;
  },
};

/** The files that the user named with @. */
function referenced(parts: string[]): LogEntry[] {
  return parts.flatMap((part, i): LogEntry[] => {
    const path = part.match(/^\nContent from @(.+):\n$/)?.[1];
    return path ? [{ type: "file", path, text: wholeText(parts[i + 1] ?? "") }] : [];
  });
}

function* called({ id, name, args, status, result, displayName, resultDisplay }: Json): Iterable<LogEntry> {
  const { output: text, error } = asObject(asObject(asObjects(result)[0]?.functionResponse).response);
  const output = asText(text ?? error).replace(/^<untrusted_context>\n(.*)\n<\/untrusted_context>$/s, "$1");
  const input = asObject(args);
  const isShell = name === "run_shell_command";
  const failed = status !== "success" || (isShell && /^Exit Code: [1-9]/m.test(output));
  if (name === "activate_skill" && !failed) yield { type: "load", skill: asText(input.name), id: asText(id) };
  if (name === "read_file" && !failed) {
    const { file_path, absolute_path, ...range } = input;
    const text = Object.keys(range).length === 0 ? wholeText(output) : undefined;
    yield { type: "file", path: asText(file_path ?? absolute_path), text };
  }
  const { filePath, originalContent, isNewFile } = asObject(resultDisplay);
  if (filePath && !failed) {
    const isNew = isNewFile === true || typeof originalContent !== "string";
    yield { type: "file", path: asText(filePath), ...(isNew ? { isNew } : { text: originalContent }) };
  }
  const [, tool, server] = asText(displayName).match(/^(.+) \((.+) MCP Server\)$/) ?? [];
  const call = { name: tool && server ? mcpToolName(server, tool) : asText(name), input };
  const shown = isShell ? output.replace(/^Output: |\nProcess Group PGID: \d+$/g, "") : output;
  yield status === "cancelled" ? { type: "rejected", ...call } : { type: "tool", ...call, output: shown, failed };
}

function wholeText(shown: string): string | undefined {
  const isPart = /^\s*(IMPORTANT: The file content has been|\[WARNING: This file was) truncated|\.\.\. \[truncated\]$/m;
  return isPart.test(shown) || /^(Binary content|Cannot display)/.test(shown) ? undefined : shown;
}
