import { asObject, asText, blocksOf, type Json, textOf } from "../../../gateway/json.ts";
import { type LogEntry, type LogFormat, OpenCalls } from "../entries.ts";

/** What the client puts into the user's messages by itself. */
const OWN_TEXT =
  /<(system-reminder|ide_\w+|local-command-\w+|task-notification|bash-(?:input|stdout|stderr))>[\s\S]*?<\/\1>|^\[Request interrupted[^\]]*\]$/g;

export const claude: LogFormat = {
  id: "claude-code",
  recognises: ({ type, message }) => (type === "user" || type === "assistant") && "content" in asObject(message),
  mark: /"Skill"|<command-name>/,
  reader() {
    const calls = new OpenCalls();
    let hasStarted = false;
    return function* (line) {
      const { type, isSidechain, isMeta, isCompactSummary, cwd, uuid } = line;
      const { content, model } = asObject(line.message);
      if (type === "attachment") yield* attached(asObject(line.attachment));
      if (type !== "user" && type !== "assistant") return;
      if (!hasStarted) yield { type: "start", cwd: asText(cwd), isSubAgent: isSidechain === true };
      hasStarted = true;
      const isSpoken = !isSidechain && !isMeta && !isCompactSummary && model !== "<synthetic>";
      if (isSpoken && type === "user") yield* typed(textOf(content), asText(uuid));
      for (const block of blocksOf(content)) {
        if (isSpoken && type === "assistant" && block.type === "text") yield { type: "text", text: asText(block.text) };
        if (block.type === "tool_use") {
          calls.open(block.id, { name: asText(block.name), input: block.input });
          const skill = block.name === "Skill" && asText(asObject(block.input).skill).replace(/^\//, "");
          if (skill) yield { type: "load", skill, id: asText(block.id) };
        }
        const call = block.type === "tool_result" && calls.close(block.tool_use_id);
        if (!call) continue;
        const [output, failed] = [textOf(block.content), block.is_error === true];
        const detail = asObject(line.toolUseResult);
        const whole = call.name === "Read" && !failed && !detail.file ? unnumbered(output, asObject(call.input)) : [];
        yield* [...filesIn(detail), ...whole];
        yield { type: "tool", ...call, output, failed };
        const objection = failed && output.match(/^The user doesn't want to proceed.*?the user said:\s*(.+)/s)?.[1];
        if (objection) yield { type: "user", text: objection };
      }
    };
  },
};

function* typed(text: string, id: string): Iterable<LogEntry> {
  const skill = text.match(/<command-name>\/?([^<]+)</)?.[1];
  if (skill === undefined) {
    const own = text.replace(OWN_TEXT, "").trim();
    if (own) yield { type: "user", text: own };
    return;
  }
  // The client's own commands, such as /model, begin with their name, and are no request.
  if (!text.startsWith("<command-name>") || !text.includes("<command-message>"))
    yield { type: "user", text: text.match(/<command-args>(.*)<\/command-args>/s)?.[1] ?? "" };
  yield { type: "load", skill, id, byUser: true };
}

/** A file that the user named with @, or a message that they typed while the agent worked. */
function attached({ type, content, prompt, commandMode = "prompt" }: Json): Iterable<LogEntry> {
  if (type === "queued_command" && commandMode === "prompt") return typed(textOf(prompt), "");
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
