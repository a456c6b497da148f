// The second reading of a conversation, which gathers what one exchange needs and lets the rest go by.
import { isFolder, isWithin, realPathOf } from "../base/paths.ts";
import { oneLine } from "../base/text.ts";
import type { Machine } from "../doctor/machine.ts";
import { stringsIn } from "../gateway/json.ts";
import { LONGEST_TOOL_OUTPUT, type ToolEvent } from "../trial/trajectory.ts";
import { type ConversationSource, projectRoot } from "./conversation.ts";
import { type Fixture, Fixtures } from "./fixtures.ts";
import { Scrubber } from "./scrub.ts";
import { type ConversationOutline, kept, type UserTurn } from "./turns.ts";

const LONGEST_REQUEST = 100_000;
const MOST_MCP_CALLS = 100;
/** The start and the end of the work say most of it. */
const STEPS = { first: 30, last: 30, input: 1500, output: 600 };
const SEARCHED_FOR_SECRETS = 20_000;

/** Nothing in it holds a known secret or a home path. */
export interface ExchangeDetails {
  request: string;
  fixtures: Fixture[];
  mcpCalls: ToolEvent[];
  /** What was said and done, shortened, for a model or a person to read. */
  steps: string[];
  /** The commands that worked. */
  commands: string[];
  notices: string[];
  scrubber: Scrubber;
}

export async function detailsOf(
  source: ConversationSource,
  { cwd, turns: all, abandoned }: ConversationOutline,
  turns: readonly UserTurn[],
  machine: Machine,
  skill?: string,
): Promise<ExchangeDetails> {
  const [from, to] = [turns[0]?.position ?? 1, turns.at(-1)?.position ?? 1];
  // A log from a container, or from before the project moved, is taken to be of this folder.
  const dir = realPathOf(cwd.startsWith("/") && isFolder(cwd) ? cwd : machine.cwd);
  const logged = source.client === "pericia" ? "/workspace" : cwd || dir;
  const files = new Fixtures({ logged, dir, home: realPathOf(machine.home), skill });
  const root = projectRoot(machine);
  const scrubber = new Scrubber(machine, logged, [
    dir,
    ...(isWithin(root, dir) ? [root] : []),
    ...(skill ? [skill] : []),
  ]);
  const [mcpCalls, steps, commands]: [ToolEvent[], string[], string[]] = [[], [], []];
  const notices = new Set<string>();
  const step = (text: string) => steps.push(text) > STEPS.first + STEPS.last && steps.splice(STEPS.first, 2, "[…]");
  let [position, request] = [0, ""];

  for (const { text } of all) scrubber.learn(text);
  for await (const entry of source.entries()) {
    if (entry.type === "user") position++;
    if (position < from) continue;
    const inTask = position <= to && !abandoned.has(position);
    files.record(entry, inTask);
    if (!inTask || entry.type === "start" || entry.type === "load") continue;
    // An argument's name may be all that shows its value to be a secret.
    const named = "input" in entry ? JSON.stringify(entry.input ?? {}) : "";
    for (const text of [...stringsIn(entry), named]) scrubber.learn(text.slice(0, SEARCHED_FOR_SECRETS));
    if (entry.type === "pasted")
      notices.add("An image or document that you pasted is not copied. If the task needs it, add it as a file.");
    if (entry.type === "rejected") step(`Tool ${entry.name} ${kept(named, STEPS.input)} (rejected)`);
    if (entry.type === "user" && position === from) request = kept(entry.text, LONGEST_REQUEST);
    if (entry.type === "user" || entry.type === "text")
      step(`${entry.type === "user" ? "User" : "Agent"}: ${kept(entry.text)}`);
    if (entry.type !== "tool") continue;
    const { name, input = {}, output, failed } = entry;
    step(
      `Tool ${name} ${kept(JSON.stringify(input), STEPS.input)}${failed ? " (failed)" : ""}\n${kept(output, STEPS.output)}`,
    );
    const { command } = Object(input);
    if (typeof command === "string" && !failed && commands.length < STEPS.first)
      commands.push(kept(command, STEPS.input));
    if (!name.startsWith("mcp__")) continue;
    if (output.length + JSON.stringify(input).length > LONGEST_TOOL_OUTPUT)
      notices.add(`A reply of ${oneLine(name, 80)} is too long to become a mock.`);
    else if (mcpCalls.length < MOST_MCP_CALLS) mcpCalls.push({ type: "tool", name, input, output, failed });
    else notices.add(`Only the first ${MOST_MCP_CALLS} calls of MCP tools become mocks.`);
  }

  const found = files.collect();
  for (const text of [request, ...stringsIn(mcpCalls), ...found.fixtures.map(({ content }) => content.toString())])
    scrubber.learn(text);
  const fixtures = found.fixtures.map(({ path, content }) => ({ path, content: scrubber.bytes(content) }));
  for (const [i, { path, content }] of fixtures.entries())
    if (content !== found.fixtures[i]?.content) notices.add(`Secrets or home paths were taken out of ${path}.`);
  const texts = { request, mcpCalls, steps, commands, notices: [...source.notices, ...found.notices, ...notices] };
  return { ...scrubber.value(texts), fixtures, scrubber };
}
