import { basename, dirname } from "node:path";
import { globSync } from "tinyglobby";
import { PericiaError } from "../../../base/error.ts";
import { asObject, asText, blocksOf, type Json, parseJson, textOf } from "../../../gateway/json.ts";
import { mcpToolName } from "../../../suite/server-spec.ts";
import type { ToolEvent } from "../../../trial/trajectory.ts";
import { type LogEntry, type LogFormat, type LoggedCall, OpenCalls, rejected } from "../entries.ts";

/** What the client sends in the user's name. */
const OWN_TEXT = /^(# AGENTS\.md instructions|<\/?image\b|<(\w+_\w+|skill)\b[^>]*>[\s\S]*<\/\2>\s*$)/;
const REJECTED = /^(exec command|patch) rejected by user|^user (rejected|cancelled) MCP tool call/;

export const codex: LogFormat = {
  id: "codex",
  recognises: ({ type, payload }) => (type === "session_meta" || type === "response_item") && payload !== undefined,
  mark: /SKILL\.md/,
  reader() {
    const calls = new OpenCalls();
    return function* ({ type, payload, metadata }) {
      const item = asObject(payload);
      if (type === "session_meta")
        yield { type: "start", cwd: asText(item.cwd), isSubAgent: "subagent" in asObject(item.source) };
      if (item.type === "thread_rolled_back") yield { type: "rewind", messages: Number(item.num_turns) };
      if (type === "event_msg" && item.type === "item_completed") {
        // A model may call tools from a script. What the script did then says more than the call that ran it.
        const done = [...completed(asObject(item.item))];
        for (const [id, { name }] of done.length > 0 ? calls : []) if (name !== "request_user_input") calls.delete(id);
        yield* done;
      }
      if (type !== "response_item") return;
      if (item.role === "user") yield* typed(item);
      if (item.role === "assistant" && !asObject(metadata).compaction_output)
        yield { type: "text", text: textOf(item.content) };
      if (/_call$/.test(asText(item.type))) {
        calls.open(item.call_id, callOf(item));
        // It has no tool for skills: the model reads SKILL.md in the shell.
        const command = asText(item.arguments ?? item.input);
        for (const before of command.includes("*** Begin Patch") ? [] : command.split("/SKILL.md").slice(0, -1))
          yield { type: "load", skill: basename(before), id: asText(item.call_id) };
      }
      const call = /_call_output$/.test(asText(item.type)) && calls.close(item.call_id);
      if (!call) return;
      const result = resultOf(textOf(item.output));
      if (REJECTED.test(result.output)) yield* rejected(call);
      else yield { type: "tool", ...call, ...result };
    };
  },
  // A rewind or a fork starts a new file, which holds only what came after it.
  baseOf({ payload }, file) {
    const { thread_id: id, end_ordinal_exclusive: end } = asObject(asObject(payload).history_base);
    if (!/^[\w-]+$/.test(asText(id))) return undefined;
    const home = file.match(/^(.*)\/(?:archived_)?sessions\//)?.[1];
    const pattern = `${home ? "{sessions,archived_sessions}/**/" : ""}rollout-*${id}.jsonl`;
    const [base] = globSync(pattern, { cwd: home ?? dirname(file), absolute: true });
    if (base) return { file: base, isPast: ({ ordinal }) => Number(ordinal) >= Number(end) };
    const message = `The start of this conversation is in another log, rollout-…${id}.jsonl, which is not there.`;
    throw new PericiaError("usage", message, `Put it beside ${basename(file)}. Nothing was changed.`);
  },
};

function* typed({ content, id }: Json): Iterable<LogEntry> {
  const texts = blocksOf(content).map(({ text }) => asText(text));
  const text = texts.filter((one) => one && !OWN_TEXT.test(one)).join("\n");
  // In an editor, the open files come first.
  if (text) yield { type: "user", text: text.split("## My request for Codex:").at(-1)?.trim() ?? "" };
  if (blocksOf(content).some(({ type }) => type === "input_image")) yield { type: "pasted" };
  const skill = textOf(content).match(/^<skill>\s*<name>([^<]+)</)?.[1];
  if (skill) yield { type: "load", skill, id: asText(id), byUser: true };
}

function* completed(item: Json): Iterable<LogEntry> {
  const tool = (name: string, input: unknown, output: string): LogEntry => {
    const failed = item.status === "failed" || asObject(item.result).isError === true;
    const isRejected = item.status === "declined" || REJECTED.test(asText(asObject(item.error).message));
    return isRejected ? { type: "rejected", name, input } : { type: "tool", name, input, output, failed };
  };
  if (item.type === "CommandExecution") {
    const workdir = URL.canParse(asText(item.cwd)) ? decodeURI(new URL(asText(item.cwd)).pathname) : item.cwd;
    yield tool("exec_command", { command: scriptOf(item.command), workdir }, asText(item.aggregated_output));
  }
  if (item.type === "McpToolCall")
    yield tool(
      mcpToolName(asText(item.server), asText(item.tool)),
      item.arguments,
      textOf(asObject(item.result).content),
    );
  if (item.type !== "FileChange" || item.status !== "completed") return;
  for (const [path, change] of Object.entries(asObject(item.changes))) {
    const { type, content, unified_diff: diff } = asObject(change);
    const before = type === "delete" ? { text: asText(content) } : { isNew: type === "add", diff: asText(diff) };
    yield { type: "file", path, ...before };
    yield tool("apply_patch", { path, ...(type === "add" ? { content } : { diff }) }, "");
  }
}

function callOf({ name, namespace, arguments: written, input }: Json): LoggedCall {
  const given = written === undefined ? input : parseJson(asText(written));
  if (asText(namespace).startsWith("mcp__"))
    return { name: `${asText(namespace).replace(/__$/, "")}__${name}`, input: given };
  if (!/^(shell|shell_command|exec_command)$/.test(asText(name))) return { name: asText(name), input: given };
  const { cmd, command, workdir } = asObject(given);
  return { name: "exec_command", input: { command: scriptOf(cmd ?? command), workdir } };
}

/** The command without the `bash -lc` that runs it. */
function scriptOf(command: unknown): string {
  const words = [command].flat().map(asText);
  return (/^-l?c$/.test(words[1] ?? "") ? words.slice(2) : words).join(" ");
}

function resultOf(text: string): Pick<ToolEvent, "output" | "failed"> {
  const { output, metadata } = asObject(parseJson(text));
  if (typeof output === "string" && metadata) return { output, failed: Boolean(asObject(metadata).exit_code) };
  const [head = ""] =
    text.match(/^(?:(?:Chunk ID|Exit code|Wall time|Process|Original|Total|Script).*\n)+Output:\n/) ?? [];
  return { output: text.slice(head.length), failed: /code:? [1-9]/.test(head) };
}
