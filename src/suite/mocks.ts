// Mocks of MCP servers in Claude Code's layout: mocks/<server>/<tool>.md, and recordings in mocks/.replay/<server>/.
import { isUtf8 } from "node:buffer";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { sha256 } from "../base/hash.ts";
import { isFolder } from "../base/paths.ts";
import { readText } from "../config/source.ts";
import { evalsFolderOf, type Plugin } from "../skill/plugin.ts";
import type { ToolEvent } from "../trial/trajectory.ts";
import { faultOfExpectation } from "./arguments.ts";
import type { SuiteReader } from "./reader.ts";
import { type MockServer, type MockTool, SERVER_NAME, toolListingSchema } from "./server-spec.ts";

export const TOOL_LIST = "_tools.json";
export const RECORDINGS = ".replay";
const MANY_TOOLS = "_server.md";

const mockFile = z.looseObject({
  type: z.enum(["fixed", "agent"]).optional(),
  expect: z.record(z.string(), z.unknown()).nullish(),
  error: z.boolean().optional(),
  abort_when: z.string().optional(),
  tools: z.array(z.string()).optional(),
});
const toolList = z.array(toolListingSchema);
/** One with no `output` stands for the text of the tool's own file. */
const recording = z.looseObject({
  input: z.record(z.string(), z.unknown()),
  output: z.string().optional(),
  verdict: z.string().optional(),
});

/** Where a suite's mocks are, with the nearest last. */
export function mockFolders(file: string, plugin: Plugin | undefined): string[] {
  const beside = isFolder(file) ? file : dirname(file);
  const isAmongEvals = isFolder(file) || /\/evals?(\/[^/]+)?$/.test(beside);
  const folders = [...(plugin ? [evalsFolderOf(plugin)] : []), isAmongEvals ? beside : join(beside, "evals")];
  return folders.map((folder) => join(folder, "mocks"));
}

export function recordingIsOf(file: string, tool: string): boolean {
  return file.replace(/-[\da-f]+\.json$/, "") === tool;
}

/** The files that replay calls of a tool, by their paths in a folder of mocks. `isNew`: the tool has no file yet. */
export function recordingFiles(server: string, tool: string, calls: readonly ToolEvent[], isNew: boolean) {
  return calls.flatMap(({ input, output, failed }, i): [path: string, text: string][] => {
    // The first reply is the tool's own file, where people will read and edit it.
    const isBody = isNew && i === 0;
    const body = `---\ntype: fixed\n${failed ? "error: true\n" : ""}---\n\n${output}\n`;
    const text = JSON.stringify(
      { input, output: isBody ? undefined : output, verdict: failed ? "tool_error" : "ok" },
      null,
      2,
    );
    const path = join(RECORDINGS, server, `${tool}-${sha256(JSON.stringify(input)).slice(0, 16)}.json`);
    return isBody
      ? [
          [join(server, `${tool}.md`), body],
          [path, `${text}\n`],
        ]
      : [[path, `${text}\n`]];
  });
}

/** The servers that these folders mock. A later folder overrides an earlier one, file by file. */
export function readMocks(folders: readonly string[], reader: SuiteReader): MockServer[] {
  const present = [...new Set(folders)].filter(isFolder);
  const names = new Set(
    present.flatMap((folder) => readdirSync(folder).filter((name) => isFolder(join(folder, name)))),
  );
  return [...names]
    .filter((name) => SERVER_NAME.test(name))
    .sort()
    .flatMap((name) => {
      const holding = present.filter((folder) => isFolder(join(folder, name)));
      const key = JSON.stringify([name, holding]);
      const server = reader.mocks.get(key) ?? readServer(name, holding, reader);
      reader.mocks.set(key, server);
      return server.tools.length > 0 ? server : [];
    });
}

function readServer(name: string, folders: readonly string[], reader: SuiteReader): MockServer {
  const sourcesIn = (below: string) =>
    new Map(
      folders.flatMap((folder) => {
        const dir = join(folder, below);
        const found = existsSync(dir) ? reader.scope({}).at([], () => reader.files.find(dir, folder)) : undefined;
        if (found) reader.secret.add(found.real);
        return found ? reader.files.place(found, ".").files.map(({ path, source }) => [path, source] as const) : [];
      }),
    );
  const sources = sourcesIn(name);
  const recordings = [...sourcesIn(join(RECORDINGS, name))];
  const isTool = (path: string) => /^[^/]+\.md$/i.test(path) && !/^readme\.md$/i.test(path);
  const listings = readListings(sources.get(TOOL_LIST), reader);
  const tools = new Map(listings.map((listing): [string, MockTool] => [listing.name, { listing, replies: [] }]));

  const toolFiles = [...sources].filter(([path]) => isTool(path));
  for (const [path, file] of toolFiles.sort(([a], [b]) => Number(b === MANY_TOOLS) - Number(a === MANY_TOOLS))) {
    const { fields, body } = reader.parseMarkdown(file);
    const written = reader.scope(fields).check(mockFile, fields);
    if (!written) continue;
    for (const [key, expected] of Object.entries(written.expect ?? {})) {
      const fault = faultOfExpectation(expected);
      if (fault) reader.scope(fields).fault(["expect", key], fault);
    }
    const isPlayed = written.type === "agent" || path === MANY_TOOLS;
    for (const tool of path === MANY_TOOLS ? (written.tools ?? []) : [basename(path).slice(0, -3)]) {
      const own = recordings.filter(([one]) => recordingIsOf(one, tool));
      const replies = own.flatMap(([, source]) => {
        const parsed = reader.sources.read(source, ["mocks"]);
        const one = reader.scope(parsed).check(recording, parsed);
        return one ? { equals: one.input, text: one.output ?? body, isError: one.verdict === "tool_error" } : [];
      });
      const template = { kind: "template", text: body, isError: written.error ?? false } as const;
      tools.set(tool, {
        listing: tools.get(tool)?.listing ?? {
          name: tool,
          inputSchema: { type: "object", additionalProperties: true },
        },
        expect: written.expect ?? undefined,
        replies,
        // A reply that was recorded for some arguments would be a false one for others.
        otherwise: isPlayed
          ? { kind: "model", instructions: body, abortWhen: written.abort_when }
          : replies.length === 0
            ? template
            : undefined,
      });
    }
  }
  const others = [...sources].filter(
    ([path, file]) => !isTool(path) && path !== TOOL_LIST && isUtf8(readFileSync(file)),
  );
  const fixtures = Object.fromEntries(others.map(([path, file]) => [path.normalize(), readText(file)]));
  return { kind: "mock", name, tools: [...tools.values()], fixtures };
}

/** People save the list itself, the result that holds it, or the whole JSON-RPC response. */
function readListings(file: string | undefined, reader: SuiteReader) {
  const parsed = file && reader.sources.read(file, ["mocks"]);
  if (!parsed) return [];
  const list: unknown = Array.isArray(parsed) ? parsed : Object(Object(parsed).result ?? parsed).tools;
  return reader.scope(list ?? parsed).check(toolList, list, "tools") ?? [];
}
