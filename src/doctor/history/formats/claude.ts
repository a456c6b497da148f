import { asObject, asText, blocksOf, type Json, textOf } from "../../../gateway/json.ts";
import { type LogEntry, type LogFormat, OpenCalls, rejected } from "../entries.ts";

/** What the client puts into the user's messages by itself. */
const OWN_TEXT =
  /<(system-reminder|ide_\w+|local-command-\w+|task-notification|bash-(?:input|stdout|stderr))>[\s\S]*?<\/\1>|^\[Request interrupted[^\]]*\]$|^If you need specific details from before exiting plan mode.*/gm;
const REJECTED = /^(The user doesn't want to|Permission (for this tool use was denied|to use [\s\S]* has been denied))/;
/** The client speaks for a user who would rather talk a question over, and may add a note of its own. */
const REASON =
  /(?:the user said|reason for the rejection):(?!\s*The user wants to clarify)\s*(.+?)(?:\n+Note: The user's next.*)?$/is;

export const claude: LogFormat = {
  id: "claude-code",
  recognises: ({ type, message }) => (type === "user" || type === "assistant") && "content" in asObject(message),
  mark: /"Skill"|<command-name>/,
  reader() {
    const calls = new OpenCalls();
    let start: string | undefined;
    return function* (line) {
      const { type, isSidechain, isMeta, isCompactSummary, cwd, uuid, parentUuid } = line;
      const { content, model } = asObject(line.message);
      if (type === "attachment") yield* attached(asObject(line.attachment));
      if (type !== "user" && type !== "assistant") return;
      if (start === undefined) yield { type: "start", cwd: asText(cwd), isSubAgent: isSidechain === true };
      start ??= asText(cwd);
      const isSpoken = !isSidechain && !isMeta && !isCompactSummary && model !== "<synthetic>";
      const blocks = blocksOf(content);
      const isMessage = type === "user" && !isSidechain && blocks.every((block) => block.type !== "tool_result");
      const words = isSpoken && type === "user" ? [...typed(content, asText(uuid))] : [];
      // After a rewind, the next message has the parent of the first one that was taken back. A command's may be stale.
      if (isMessage && parentUuid !== undefined) {
        const id = asText(parentUuid);
        if (words[0]?.type === "user") yield { type: "rewind", to: id };
        yield { type: "checkpoint", id };
      }
      yield* words;
      for (const block of blocks) {
        if (isSpoken && type === "assistant" && block.type === "text") yield { type: "text", text: asText(block.text) };
        if (block.type === "tool_use") {
          // A shell stays in the folder that an earlier command went to.
          const hasMoved = block.name === "Bash" && cwd !== start;
          const input = hasMoved ? { ...asObject(block.input), workdir: cwd } : block.input;
          calls.open(block.id, { name: asText(block.name), input });
          const skill = block.name === "Skill" && asText(asObject(block.input).skill).replace(/^\//, "");
          if (skill) yield { type: "load", skill, id: asText(block.id) };
        }
        const call = block.type === "tool_result" && calls.close(block.tool_use_id);
        if (!call) continue;
        const [output, failed] = [textOf(block.content), block.is_error === true];
        if (failed && REJECTED.test(output)) {
          yield* rejected(call, output.match(REASON)?.[1]);
          continue;
        }
        const detail = asObject(line.toolUseResult);
        const whole = call.name === "Read" && !failed && !detail.file ? unnumbered(output, asObject(call.input)) : [];
        yield* [...filesIn(detail), ...whole];
        yield { type: "tool", ...call, output, failed };
      }
    };
  },
};

function* typed(content: unknown, id: string): Iterable<LogEntry> {
  const text = textOf(content).replace(OWN_TEXT, "").trim();
  const skill = text.startsWith("<command-") ? text.match(/<command-name>\/?([^<]+)</)?.[1] : undefined;
  const isPasted = blocksOf(content).some(({ type }) => type === "image" || type === "document");
  if (skill === undefined) {
    if (text) yield { type: "user", text };
  } else {
    const args = text.match(/<command-args>(.*)<\/command-args>/s)?.[1] ?? "";
    // The client's own commands, such as /model, begin with their name, and are no request.
    if (!text.startsWith("<command-name>") || !text.includes("<command-message>"))
      yield { type: "user", text: `/${skill} ${args}`.trim() };
    yield { type: "load", skill, id, byUser: true };
  }
  if (isPasted) yield { type: "pasted" };
}

/** A file that the user named with @, or a message that they typed while the agent worked. */
function attached({ type, content, prompt, commandMode = "prompt" }: Json): Iterable<LogEntry> {
  if (type === "queued_command" && commandMode === "prompt") return typed(prompt, "");
  return type === "file" ? filesIn(asObject(content)) : [];
}

function* filesIn({ type, file, filePath, originalFile }: Json): Iterable<LogEntry> {
  const read = asObject(file);
  const isWhole = typeof read.content === "string" && read.numLines === read.totalLines;
  if (read.filePath)
    yield { type: "file", path: asText(read.filePath), text: isWhole ? asText(read.content) : undefined };
  if (type === "create") yield { type: "file", path: asText(filePath), isNew: true };
  else if (typeof originalFile === "string") yield { type: "file", path: asText(filePath), text: originalFile };
}

/** Where the log has only what the model was shown: lines with their numbers, up to 2,000. */
function unnumbered(output: string, { file_path, offset, limit }: Json): LogEntry[] {
  const lines = [...output.matchAll(/^ *\d+[\t→](.*)$/gm)].map(([, line]) => line);
  const isWhole = lines.length > 0 && lines.length < 2000 && !offset && !limit;
  return isWhole ? [{ type: "file", path: asText(file_path), text: lines.join("\n").replace(/\n?$/, "\n") }] : [];
}
