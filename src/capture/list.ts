// A project's recent conversations, with the likely failures first.
import { oneLine } from "../base/text.ts";
import { readLog } from "../doctor/history/log.ts";
import { Machine } from "../doctor/machine.ts";
import type { Context } from "../experiment/context.ts";
import type { Skill } from "../skill/read.ts";
import { allLogs, idOf, isInProject } from "./conversation.ts";
import { exchangesOf, fit, loadsOf, type RequestExchange } from "./exchange.ts";
import { Scrubber } from "./scrub.ts";
import { findSkill, skillsAround } from "./skills.ts";
import { isSkill, outlineOf, type UserTurn } from "./turns.ts";

const MOST_LISTED = 30;
const MOST_OPENED = 2000;

/** From the likeliest failure of a skill's to the least. */
const SIGNS = ["corrected", "crashed", "not-loaded"] as const;

export interface FailureSign {
  kind: (typeof SIGNS)[number];
  skill: string;
  /** The correction or the script. */
  detail: string;
}

export interface ListedConversation {
  /** What `capture` takes in place of the log's path. */
  id: string;
  client: string;
  file: string;
  changedAt: string;
  /** The request that went wrong, or else the first, and which of the user's messages it is. */
  request: string;
  turn: number;
  signs: FailureSign[];
}

/** `into` leaves out the signs of other skills. */
export async function listConversations(
  { into }: { into?: string },
  { cwd, env, signal }: Pick<Context, "cwd" | "env" | "signal">,
) {
  const machine = new Machine(cwd, env);
  const skills = into === undefined ? skillsAround(machine) : [findSkill(into, machine)];
  const conversations: ListedConversation[] = [];
  for (const log of (await allLogs(machine)).slice(0, MOST_OPENED)) {
    if (conversations.length === MOST_LISTED) break;
    signal?.throwIfAborted();
    const source = { client: log.format.id, entries: () => readLog(log), notices: new Set<string>() };
    const outline = await outlineOf(source, (start) => !start.isSubAgent && isInProject(start.cwd, machine)).catch(
      (error: unknown) => machine.failed(log.file, error),
    );
    if (!outline) continue;
    const { turns } = outline;
    const found = exchangesOf(turns).map((exchange) => ({ ...exchange, signs: signsOf(exchange, turns, skills) }));
    const worst =
      found.findLast((one) => one.signs.length > 0 && found.every((other) => rank(one) <= rank(other))) ?? found[0];
    if (!worst) continue;
    const scrubber = new Scrubber(machine, outline.cwd, [machine.cwd]);
    for (const { text } of turns) scrubber.learn(text);
    const shown = (text: string) => oneLine(scrubber.text(text));
    conversations.push({
      id: idOf(log),
      client: log.format.id,
      file: log.file,
      changedAt: new Date(log.time).toISOString(),
      request: shown(worst.request.text),
      turn: worst.request.number,
      signs: worst.signs.map((sign) => ({ ...sign, detail: shown(sign.detail) })),
    });
  }
  return { conversations: conversations.sort((a, b) => rank(a) - rank(b)), problems: machine.problems };
}

function rank({ signs }: { signs: FailureSign[] }): number {
  return Math.min(SIGNS.length, ...signs.map(({ kind }) => SIGNS.indexOf(kind)));
}

function signsOf({ request, corrections, turns }: RequestExchange, all: UserTurn[], skills: Skill[]): FailureSign[] {
  const correction = corrections.find(({ kind }) => kind === "correction");
  const untold = (turn: UserTurn) => turn.number < (correction?.number ?? (turns.at(-1)?.number ?? 0) + 1);
  const loaded = skills.filter((skill) => loadsOf(turns.filter(untold), skill).length > 0);
  const crashes = turns
    .flatMap((turn) => turn.crashes)
    .filter((crash) => skills.some((one) => isSkill(crash.skill, one)));
  const [missed] = skills
    .map((skill) => ({ skill, shared: loaded.length > 0 ? 0 : fit(request.text, skill) }))
    .filter(({ skill, shared }) => shared > 0 && loadsOf(all.filter(untold), skill).length === 0)
    .sort((a, b) => b.shared - a.shared);
  const sign = (kind: FailureSign["kind"], skill: string, detail = "") => ({ kind, skill, detail });
  return [
    ...(correction
      ? [...new Set(loaded.map(({ name }) => name))].map((name) => sign("corrected", name, correction.text))
      : []),
    ...crashes.slice(0, 1).map(({ skill, script }) => sign("crashed", skill, script)),
    ...(missed ? [sign("not-loaded", missed.skill.name, correction?.text)] : []),
  ];
}
