// Logs in Claude Code's shape, for what does not need the real client. test/system/capture has those that clients write.
let next = 0;

export const user = (content) => [{ type: "user", message: { role: "user", content } }];
export const agent = (text) => [{ type: "assistant", message: { content: [{ type: "text", text }] } }];

export function tool(name, input, output = "", toolUseResult = undefined, is_error = false) {
  const id = `call-${next++}`;
  return [
    { type: "assistant", message: { content: [{ type: "tool_use", id, name, input }] } },
    {
      type: "user",
      message: { content: [{ type: "tool_result", tool_use_id: id, content: output, is_error }] },
      toolUseResult,
    },
  ];
}

export const loads = (skill) => tool("Skill", { skill }, `Launching skill: ${skill}`);
export const runs = (command, output = "", failed = false) => tool("Bash", { command }, output, undefined, failed);
export const reads = (filePath, content) =>
  tool("Read", { file_path: filePath }, content, {
    type: "text",
    file: { filePath, content, numLines: 1, totalLines: 1 },
  });

/** It is dated a minute from now, so that the files which a test has made were there before it. */
export function logText(cwd, ...steps) {
  const timestamp = new Date(Date.now() + 60_000).toISOString();
  return steps
    .flat()
    .map((line) => `${JSON.stringify({ ...line, cwd, timestamp })}\n`)
    .join("");
}
