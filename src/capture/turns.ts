// A conversation's outline: each message of the user's and what came of it, without the files and outputs.
import { basename } from "node:path";
import { closingQuestion, isAskingTool, questionIn } from "../agents/questions.ts";
import { abridge } from "../base/text.ts";
import { crashedScripts } from "../experiment/trial/crashes.ts";
import { parseJson, stringsIn } from "../gateway/json.ts";
import type { Skill } from "../skill/read.ts";
import type { ToolEvent } from "../trial/trajectory.ts";
import type { ConversationSource } from "./conversation.ts";
import { kindOf, type MessageKind } from "./wording.ts";

const LONGEST_TEXT = 4000;
/** Of a longer conversation, the start and the end are kept. */
const MOST_TURNS = 2000;
const MOST_IN_A_TURN = 20;

export interface UserTurn {
  /** From 1. */
  number: number;
  kind: MessageKind;
  text: string;
  /** The agent's last message. */
  reply: string;
  /** The agent's questions that the user answered, by this message or through a tool. */
  answers: { question: string; answer: string }[];
  loads: { skill: string; byUser: boolean }[];
  /** Skills' own scripts that failed. */
  crashes: { skill: string; script: string }[];
}

export interface ConversationOutline {
  /** Where the agent worked. Empty if the log does not say. */
  cwd: string;
  turns: UserTurn[];
}

/** `wants` can turn a conversation down by its start, which ends the reading and leaves it with no turns. */
export async function outlineOf(
  source: ConversationSource,
  wants: (start: { cwd: string; isSubAgent?: boolean }) => boolean = () => true,
): Promise<ConversationOutline> {
  const outline: ConversationOutline = { cwd: "", turns: [] };
  const { turns } = outline;
  const add = <T>(list: T[], item: T) => list.length < MOST_IN_A_TURN && list.push(item);
  for await (const entry of source.entries()) {
    const turn = turns.at(-1);
    if (entry.type === "start" && !wants(entry)) break;
    if (entry.type === "start") outline.cwd ||= entry.cwd;
    if (entry.type === "user") turns.push(nextTurn(kept(entry.text), turn));
    if (turns.length > MOST_TURNS) turns.splice(MOST_TURNS / 2, 1);
    if (!turn) continue;
    if (entry.type === "text" && entry.text.trim()) turn.reply = kept(entry.text);
    if (entry.type === "load") add(turn.loads, { skill: kept(entry.skill), byUser: entry.byUser ?? false });
    if (entry.type !== "tool") continue;
    turn.reply = "";
    if (isAskingTool(entry) && !entry.failed)
      add(turn.answers, { question: kept(questionIn(entry.input).split("\n- ")[0] ?? ""), answer: answerIn(entry) });
    const crash = crashIn(entry);
    if (crash) add(turn.crashes, crash);
  }
  if ((turns.at(-1)?.number ?? 0) > MOST_TURNS)
    source.notices.add(`Only the first and last ${MOST_TURNS / 2} of your messages were looked at.`);
  return outline;
}

/** A plugin's skill has the plugin's name in front, and some clients give only the folder. */
export function isSkill(name: string, skill: Pick<Skill, "name" | "dir">): boolean {
  return [skill.name, basename(skill.dir)].includes(name.replace(/^.*:/, ""));
}

function nextTurn(text: string, previous: UserTurn | undefined): UserTurn {
  const question = previous && closingQuestion(previous.reply);
  const kind = previous ? kindOf(text, question !== undefined) : "request";
  const answers = question && kind === "answer" ? [{ question, answer: text }] : [];
  return { number: (previous?.number ?? 0) + 1, kind, text, reply: "", answers, loads: [], crashes: [] };
}

/** A copy, since a slice would keep the whole line of the log in memory. */
export function kept(text: string, limit = LONGEST_TEXT): string {
  return Buffer.from(abridge(text.trim(), limit)).toString();
}

/** Clients give the answers as JSON, or as "question"="answer". */
function answerIn({ output }: ToolEvent): string {
  const quoted = [...output.matchAll(/"="(.*?)"(?=, "|\.|$)/gs)].map(([, answer]) => answer);
  return kept([...quoted, ...stringsIn(parseJson(output))].join("; ") || output);
}

function crashIn(event: ToolEvent): UserTurn["crashes"][number] | undefined {
  const command = stringsIn(event.input).join(" ").slice(0, LONGEST_TEXT);
  const [, name] = command.match(/\bskills?\/([\w.-]+)/) ?? [];
  if (!name) return undefined;
  const words = command.match(/[\w./-]{1,300}/g) ?? [];
  const files = words.map((word) => ({ path: word.split(`/${name}/`).at(-1) ?? "", mode: 0 }));
  const [script] = crashedScripts([event], [{ name, files, inPlugin: name }], "");
  return script ? { skill: kept(name), script: kept(script) } : undefined;
}
