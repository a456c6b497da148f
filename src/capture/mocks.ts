// The replies of MCP tools in a conversation, as mocks in Claude Code's layout.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { asObject } from "../gateway/json.ts";
import { firstOfEach, groupBy } from "../report/cells.ts";
import { RECORDINGS, recordingFiles, recordingIsOf, TOOL_LIST } from "../suite/mocks.ts";
import { asToolName } from "../suite/server-spec.ts";
import type { Suite } from "../suite/suite.ts";
import type { ToolEvent } from "../trial/trajectory.ts";

const TOOL = /^mcp__(\w[\w-]*?)__(\w[\w.-]*)$/;

/** Files by their paths in `folder`. A mock serves every task, so none takes the place of what the suite has. */
export function mockFiles(calls: readonly ToolEvent[], folder: string, suite: Suite | undefined) {
  const files = new Map<string, string>();
  const notices: string[] = [];
  const real = [suite?.surroundings, ...(suite?.tasks ?? [])].flatMap((one) => Object.keys(one?.servers ?? {}));
  real.push(...(suite?.plugin?.servers ?? []).map(({ name }) => name));
  const mocked = (suite?.surroundings.mocks ?? []).map(({ name }) => name);
  const named = calls.flatMap((call) => ({ ...call, ...partsOf(call.name, [...mocked, ...real]) }));

  for (const [server = "", own] of groupBy(named, (call) => call.server)) {
    const hasFolder = existsSync(join(folder, server));
    if (!server) continue;
    if (!hasFolder && [...real, ...mocked].includes(server)) {
      notices.push(`The suite has its own "${server}", so its replies were not made into mocks.`);
      continue;
    }
    const recordings = join(folder, RECORDINGS, server);
    const earlier = existsSync(recordings) ? readdirSync(recordings) : [];
    const tools = [...groupBy(own, (call) => call.tool ?? "")];
    for (const [tool, made] of tools) {
      const isNew = !existsSync(join(folder, server, `${tool}.md`));
      const firsts = firstOfEach(made, ({ input }) => JSON.stringify(input));
      if (!isNew && !earlier.some((name) => recordingIsOf(name, tool)))
        notices.push(`The suite's own mock of ${tool} is kept as it is.`);
      else for (const [path, text] of recordingFiles(server, tool, firsts, isNew)) files.set(path, text);
    }
    const listings = tools.map(([name, made]) => ({ name, inputSchema: schemaOf(made) }));
    if (!hasFolder) files.set(join(server, TOOL_LIST), `${JSON.stringify({ tools: listings }, null, 2)}\n`);
  }
  return { files: new Map([...files].filter(([path]) => !existsSync(join(folder, path)))), notices };
}

/** A server that the suite knows settles where its name ends. Claude Code puts a plugin's name before it. */
function partsOf(name: string, known: readonly string[]): { server?: string; tool?: string } {
  const [, written, tool] = name.match(TOOL) ?? [];
  const joined = `${written}_${tool}`.replace(/^plugin_[^_]+_/, "");
  const server = known.find((one) => joined.startsWith(`${asToolName(one)}_`));
  if (server && tool) return { server, tool: joined.slice(server.length + 1) };
  return { server: written?.replace(/^plugin_[^_]+_/, ""), tool };
}

/** A log has no tool's definition, so an agent is shown the arguments that were used. */
function schemaOf(calls: readonly ToolEvent[]) {
  const typeOf = (value: unknown) => (Array.isArray(value) ? "array" : value === null ? "null" : typeof value);
  const fields = calls.flatMap(({ input }) => Object.entries(asObject(input)));
  const described = fields.map(([key, value]) => [
    key,
    { type: typeOf(value), ...(Array.isArray(value) && { items: {} }) },
  ]);
  return { type: "object", properties: Object.fromEntries(described) };
}
