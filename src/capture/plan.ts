import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { PericiaError } from "../base/error.ts";
import { isFolder, isTaken } from "../base/paths.ts";
import { oneLine } from "../base/text.ts";
import { Machine } from "../doctor/machine.ts";
import type { Context } from "../experiment/context.ts";
import type { Skill } from "../skill/read.ts";
import { nameFrom } from "../skill/specification.ts";
import type { Query } from "../store/run.ts";
import { homeOf } from "../suite/discover.ts";
import { mockFolders } from "../suite/mocks.ts";
import type { Suite } from "../suite/suite.ts";
import { type HeldConversation, openConversation } from "./conversation.ts";
import { asAssertion, correctionsOf } from "./corrections.ts";
import { detailsOf } from "./details.ts";
import { chooseExchange, exchangeUpTo, type RequestExchange, triggerOf } from "./exchange.ts";
import { mockFiles } from "./mocks.ts";
import { findSkill, suiteOf } from "./skills.ts";
import { type CapturedTask, filesAdding, type ScriptCheck } from "./suite-formats.ts";
import { outlineOf, type UserTurn, withoutCommand } from "./turns.ts";
import { aboutSkill, type MessageKind, saysWhatIsRight } from "./wording.ts";

const UNCORRECTED = "The agent does all that the request asks, and its result is right.";
export const NO_CORRECTION =
  "No correction was found, so the task's assertion is a general one. Say what is right with --expect.";

export interface CaptureRequest {
  /** A log's path, an id from `listConversations`, or a conversation in memory. */
  log: string | HeldConversation;
  /** The skill's folder or name. */
  into: string;
  /** Which of the user's messages is the request, from 1. By default, the one that went wrong. */
  turn?: number;
  /** The last of them that belongs to the task. By default, the last correction. */
  lastTurn?: number;
  /** The task's request, in place of what the user said. */
  prompt?: string;
  /** The task's name. By default it is made from the request. */
  name?: string;
  /** What a right result is. These take the place of the corrections that were found. */
  expect?: string[];
  /** Whether the request should load the skill. False adds only a trigger query. By default the conversation says. */
  shouldTrigger?: boolean;
  /** From `sharpenCapture`. */
  check?: ScriptCheck;
}

/** All that a capture would write. Nothing in it holds a known secret or a home path, but for the paths of its files. */
export interface CapturePlan {
  skill: { name: string; dir: string };
  suite: string;
  /** Null where only a trigger query is added. */
  task: CapturedTask | null;
  trigger: Query | null;
  /** The user's messages that were used, and what each was taken for. */
  messages: { number: number; kind: MessageKind; text: string }[];
  /** What was said and done, shortened. It is not written. */
  steps: string[];
  /** `before` is the present text of a file that is edited. Every other file is new. */
  files: { path: string; content: Buffer; before?: string }[];
  notices: string[];
}

/** Reads a conversation and works out what to add to the skill's suite. It writes nothing, and asks no model. */
export async function planCapture(
  request: CaptureRequest,
  context: Pick<Context, "cwd" | "env">,
): Promise<CapturePlan> {
  const machine = new Machine(context.cwd, context.env);
  const skill = findSkill(request.into, machine);
  const suite = suiteOf(skill, machine);
  const file = suite?.file ?? join(skill.dir, "eval.yaml");
  const source = await openConversation(request.log, machine);
  const outline = await outlineOf(source);
  const chosen = chooseExchange(outline.turns, skill, request.turn);
  const exchange = request.lastTurn ? exchangeUpTo(chosen, outline.turns, request.lastTurn) : chosen;
  const details = await detailsOf(source, outline, exchange.turns, machine, skill.dir);
  const { scrubber, fixtures, steps, notices } = details;
  const query = scrubber.text(request.prompt?.trim() ?? "") || withoutCommand(details.request, exchange.request);
  if (!query) {
    const next = "Say what it is asked for with --prompt, or choose another message with --turn. Nothing was changed.";
    throw new PericiaError(
      "usage",
      `Message ${exchange.request.number} only starts a skill, and asks for nothing.`,
      next,
    );
  }

  const shouldTrigger = request.shouldTrigger ?? triggerOf(exchange, outline.turns, skill);
  const known = suite?.triggers.find((one) => one.query === query);
  if (known && shouldTrigger === !known.shouldTrigger)
    notices.push("The suite has this trigger query with the other label, which is kept.");
  const trigger = shouldTrigger === undefined || known ? null : { query, shouldTrigger };
  const name = freeName(request.name, query, file, suite);
  const said = scrubber.value(saidIn(exchange, skill, request.expect));
  const { corrections, ...rest } = said;
  const assertions = corrections.length > 0 ? corrections.map(asAssertion) : [UNCORRECTED];
  const twin = suite?.tasks.find(
    (one) =>
      one.prompt.split("\n\nInput files: ")[0] === query &&
      corrections.every((text) => correctionsOf(one).includes(text)),
  );
  const task = shouldTrigger === false || twin ? null : { name, request: query, ...rest, assertions, fixtures };
  if (!task && !trigger) {
    const message = `The suite has this ${twin ? `already, as "${twin.name}"` : "query already"}. Nothing was changed.`;
    throw new PericiaError(
      "usage",
      message,
      "Choose another of your messages with --turn, or add to it with --expect.",
    );
  }
  if (corrections.length === 0) notices.push(NO_CORRECTION);
  else if (!corrections.some(saysWhatIsRight))
    notices.push("Your correction does not say what is right, so a judge cannot tell. Say that with --expect.");
  if (exchange.request.number > 1 && !request.prompt)
    notices.push(
      `The task starts at your message ${exchange.request.number}, and its agent sees no earlier one. If it needs them, start earlier with --turn.`,
    );

  const mockFolder = mockFolders(file, suite?.plugin).at(-1) ?? "";
  const mocks = mockFiles(task ? details.mcpCalls : [], mockFolder, suite);
  const added = filesAdding(file, {
    task: task ?? undefined,
    trigger: trigger ? { ...trigger, name: `${name}-trigger` } : undefined,
    check: request.check,
  });
  const files = [...[...mocks.files].map(([path, text]) => [join(mockFolder, path), text] as const), ...added];
  return {
    skill: { name: skill.name, dir: skill.dir },
    suite: file,
    task,
    trigger,
    messages: scrubber.value(exchange.turns.slice(0, 50).map((turn) => messageOf(turn, exchange))),
    steps,
    files: files.map(([path, content]) => {
      const before = path === file && existsSync(file) ? readFileSync(file, "utf8") : undefined;
      return { path, content: Buffer.from(content), before };
    }),
    notices: task ? [...notices, ...mocks.notices] : [],
  };
}

/** Loading a skill is never scored, so a correction that only asks for that is left to the trigger query. */
function saidIn({ followUps, corrections, turns }: RequestExchange, skill: Skill, expect: readonly string[] = []) {
  const found = corrections.map((turn) => withoutCommand(turn.text, turn));
  const answers = turns.flatMap((turn) =>
    turn.answers.map(({ question, answer }) => `Asked "${question}", you say: ${answer}`),
  );
  return {
    followUps: followUps.map(({ text }) => text),
    knows: [...new Set(answers)].slice(0, 20).join("\n") || undefined,
    corrections:
      expect.length > 0
        ? [...expect]
        : found.filter((text) => text && aboutSkill(text, skill.name)?.saysMore !== false),
  };
}

function messageOf({ number, kind, text }: UserTurn, { request }: RequestExchange) {
  return {
    number,
    kind: number === request.number ? "request" : kind === "remark" ? "correction" : kind,
    text: oneLine(text, 300),
  } as const;
}

/** One that no task has, and that no file of an earlier capture has either. */
function freeName(given: string | undefined, request: string, file: string, suite: Suite | undefined): string {
  const dir = isFolder(file) ? file : dirname(file);
  const places = (name: string) => [
    `evals/files/${name}`,
    `files/${name}`,
    `fixtures/${name}`,
    `tasks/${name}.yaml`,
    ...(isFolder(file) ? [name] : []),
  ];
  const names = [...(suite?.tasks ?? []), ...(suite?.triggers ?? [])].map((one) => one.name);
  const isFree = (name: string) =>
    [name, `${name}-trigger`].every(
      (one) => !names.includes(one) && !places(one).some((path) => isTaken(join(dir, path))),
    );
  if (given !== undefined) {
    if (!/^[\p{L}\p{N}][\p{L}\p{N}_-]{0,63}$/u.test(given))
      throw new PericiaError("usage", `"${given}" cannot name a task.`, "Use up to 64 letters, digits, - and _.");
    if (isFree(given)) return given;
    const where = relative(homeOf(file), file) || basename(file);
    throw new PericiaError("usage", `The name "${given}" is taken in ${where}.`, "Choose another.");
  }
  const stem = nameOfRequest(request);
  for (let n = 1; ; n++) if (isFree(n === 1 ? stem : `${stem}-${n}`)) return n === 1 ? stem : `${stem}-${n}`;
}

/** Its first words. */
export function nameOfRequest(request: string): string {
  return (
    nameFrom(request.slice(0, 200).replaceAll("[REDACTED]", ""))
      .split("-")
      .slice(0, 5)
      .join("-")
      .slice(0, 40)
      .replace(/-$/, "") || "captured"
  );
}
