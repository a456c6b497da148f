// A conversation's outline: each message of the user's and what came of it, without the files and outputs.
import { basename } from "node:path";
import { closingQuestion, isAskingTool, questionIn } from "../agents/questions.ts";
import { abridge, count } from "../base/text.ts";
import type { LogEntry } from "../doctor/history/entries.ts";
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
  /** The same, but counting the messages that were taken back too. */
  position: number;
  kind: MessageKind;
  text: string;
  /** The agent's last message. */
  reply: string;
  /** The agent's questions that the user answered, by this message or through a tool. */
  answers: { question: string; answer: string }[];
  loads: { skill: string; id: string; byUser: boolean }[];
  /** Skills' own scripts that failed. */
  crashes: { skill: string; script: string }[];
}

export interface ConversationOutline {
  /** Where the agent worked. Empty if the log does not say. */
  cwd: string;
  turns: UserTurn[];
  /** The positions of the messages that the user took back. */
  abandoned: Set<number>;
}

/** `wants` can turn a conversation down by its start, which ends the reading and leaves it with no turns. */
export async function outlineOf(
  source: ConversationSource,
  wants: (start: { cwd: string; isSubAgent?: boolean }) => boolean = () => true,
): Promise<ConversationOutline> {
  const outline: ConversationOutline = { cwd: "", turns: [], abandoned: new Set() };
  const { turns } = outline;
  const add = <T>(list: T[], item: T) => list.length < MOST_IN_A_TURN && list.push(item);
  const checkpoints = new Map<string, number>();
  let position = 0;
  let [last, before]: (LogEntry["type"] | undefined)[] = [];
  for await (const entry of source.entries()) {
    const turn = turns.at(-1);
    [before, last] = [last, entry.type];
    if (entry.type === "start" && !wants(entry)) break;
    if (entry.type === "start") outline.cwd ||= entry.cwd;
    if (entry.type === "checkpoint") checkpoints.set(entry.id, position);
    if (checkpoints.size > MOST_TURNS) checkpoints.delete(checkpoints.keys().next().value ?? "");
    if (entry.type === "rewind") {
      const end = checkpoints.get(entry.to ?? "");
      const taken = entry.messages ?? (end === undefined ? 0 : turns.filter((one) => one.position > end).length);
      for (const one of taken > 0 ? turns.splice(-taken) : []) outline.abandoned.add(one.position);
    }
    if (entry.type === "user") turns.push(nextTurn(entry, ++position, turn));
    if (turns.length > MOST_TURNS) turns.splice(MOST_TURNS / 2, 1);
    if (!turn) continue;
    if (entry.type === "text" && entry.text.trim()) turn.reply = kept(entry.text);
    if (entry.type === "load") {
      const { skill, id, byUser = false } = entry;
      // Gemini CLI shows whose a load was only with the message after it.
      const earlier = turns.at(-2);
      if (earlier && id && byUser) earlier.loads = earlier.loads.filter((load) => load.id !== id);
      // A client's own command, such as /model, comes with no message.
      if (!byUser || /^(user|load|pasted)$/.test(before ?? "")) add(turn.loads, { skill: kept(skill), id, byUser });
      else last = undefined;
    }
    if (entry.type === "tool" || entry.type === "rejected") turn.reply = "";
    if (entry.type !== "tool") continue;
    if (isAskingTool(entry) && !entry.failed)
      add(turn.answers, { question: kept(questionIn(entry.input).split("\n- ")[0] ?? ""), answer: answerIn(entry) });
    const crash = crashIn(entry);
    if (crash) add(turn.crashes, crash);
  }
  if ((turns.at(-1)?.number ?? 0) > MOST_TURNS)
    source.notices.add(`Only the first and last ${MOST_TURNS / 2} of your messages were looked at.`);
  if (outline.abandoned.size > 0)
    source.notices.add(`Left out, as taken back by a rewind: ${count(outline.abandoned.size, "message")} of yours.`);
  return outline;
}

/** A plugin's skill has the plugin's name in front, and some clients give only the folder. */
export function isSkill(name: string, skill: Pick<Skill, "name" | "dir">): boolean {
  return [skill.name, basename(skill.dir)].includes(name.replace(/^.*:/, ""));
}

/** A baseline has no such skill to be started by name. */
export function withoutCommand(text: string, { loads }: UserTurn): string {
  const words = loads.flatMap(({ skill, byUser }) => (byUser ? [`$${skill}`, `/${skill}`] : []));
  const word = words.find((one) => text.split(/\s/, 1)[0] === one);
  return text.slice(word?.length).replaceAll("\r\n", "\n").trim();
}

function nextTurn(entry: Extract<LogEntry, { type: "user" }>, position: number, previous?: UserTurn): UserTurn {
  const text = kept(entry.text);
  const question = previous && closingQuestion(previous.reply);
  const kind = !previous ? "request" : entry.isObjection ? "correction" : kindOf(text, question !== undefined);
  const answers = question && kind === "answer" ? [{ question, answer: text }] : [];
  return { number: (previous?.number ?? 0) + 1, position, kind, text, reply: "", answers, loads: [], crashes: [] };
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
