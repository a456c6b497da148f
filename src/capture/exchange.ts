// Which part of a conversation becomes the task.
import { PericiaError } from "../base/error.ts";
import { count } from "../base/text.ts";
import { isFiller, termsOf, withoutNearMisses, wordsOf } from "../runtime/search/terms.ts";
import type { Skill } from "../skill/read.ts";
import { isSkill, type UserTurn } from "./turns.ts";
import { aboutSkill } from "./wording.ts";

const MOST_FOLLOW_UPS = 10;
const MOST_CORRECTIONS = 10;
const STOCK_TERMS = new Set(wordsOf("use user skill ask request file write usa usuario cuando pide").flatMap(termsOf));

/** A request, and what the user said of the work before they asked for something else. */
export interface RequestExchange {
  request: UserTurn;
  /** The later requests that the corrections concern. */
  followUps: UserTurn[];
  corrections: UserTurn[];
  turns: UserTurn[];
}

/** In order. One ends at the next request, or at a follow-up to work that was corrected. */
export function exchangesOf(turns: readonly UserTurn[]): RequestExchange[] {
  const groups: UserTurn[][] = [];
  for (const [i, turn] of turns.entries()) {
    const group = groups.at(-1);
    const goesOn = (earlier: UserTurn[]) =>
      earlier.every(({ kind }) => kind !== "correction") && earlier.filter(isFollowUp).length < MOST_FOLLOW_UPS;
    // A message at which a skill is first loaded asks for work, however it is worded.
    const opens =
      turn.kind === "remark" && turn.loads.some(({ skill }) => aboutSkill(turn.text, skill)?.saysMore !== false);
    // A skill's bare command may only ask for the last request again. If its work is corrected, that is another matter.
    const next = turn.kind === "assent" && turn.loads.some(({ byUser }) => byUser) && turns.slice(i + 1).find(saysMore);
    if (
      !group ||
      turn.kind === "request" ||
      opens ||
      (next && isCorrection(next)) ||
      (isFollowUp(turn) && !goesOn(group))
    )
      groups.push([turn]);
    else group.push(turn);
  }
  return groups.map((group) => exchangeOf(group as [UserTurn]));
}

function exchangeOf([request, ...rest]: [UserTurn, ...UserTurn[]]): RequestExchange {
  const corrections = rest.filter(isCorrection);
  const last = corrections.at(-1)?.number ?? request.number;
  const later = rest.findIndex((turn) => isFollowUp(turn) && turn.number > last);
  const own = later < 0 ? rest : rest.slice(0, later);
  const distinct = [...new Map(corrections.map((turn) => [turn.text, turn])).values()];
  return {
    request,
    followUps: own.filter(isFollowUp),
    corrections: distinct.slice(0, MOST_CORRECTIONS),
    turns: [request, ...own],
  };
}

const isFollowUp = ({ kind }: UserTurn) => kind === "follow-up";
const isCorrection = ({ kind }: UserTurn) => kind === "correction" || kind === "remark";
const saysMore = ({ kind }: UserTurn) => kind !== "assent" && kind !== "answer" && kind !== "question";

/** The one that begins at message `number`. By default, the latest of those that most look like this skill's failure. */
export function chooseExchange(turns: readonly UserTurn[], skill: Skill | undefined, number?: number): RequestExchange {
  const from = number === undefined ? turns : turns.filter((turn) => turn.number >= number);
  const exchanges = exchangesOf(from);
  const weight = (exchange: RequestExchange) => {
    const { corrections, request } = exchange;
    const isOwn = skill !== undefined && (loadsOf(exchange.turns, skill).length > 0 || fit(request.text, skill) > 0);
    const isCorrected = corrections.some(({ kind }) => kind === "correction");
    return Number(isOwn) * 4 + Number(isCorrected) * 2 + Number(corrections.length > 0);
  };
  const best = (a: RequestExchange, b: RequestExchange) => (weight(b) >= Math.max(1, weight(a)) ? b : a);
  const [first] = exchanges;
  if (first && number === undefined) return exchanges.reduce(best);
  if (first && first.request.number === number) return first;
  if (turns.length === 0)
    throw new PericiaError(
      "usage",
      "The conversation holds no message of yours.",
      "Name another. Nothing was changed.",
    );
  const message = `There is no message ${number}: the conversation has ${count(turns.at(-1)?.number ?? 0, "message")} of yours.`;
  throw new PericiaError("usage", message, "Count from 1.");
}

/** An exchange with all of the user's messages up to number `last`. A further request among them is a follow-up. */
export function exchangeUpTo({ request }: RequestExchange, all: readonly UserTurn[], last: number): RequestExchange {
  if (last < request.number) {
    const message = `The task starts at message ${request.number}, so it cannot end at message ${last}.`;
    throw new PericiaError("usage", message, "Choose its start with --turn.");
  }
  const rest = all
    .filter(({ number }) => number > request.number && number <= last)
    .map((turn): UserTurn => (turn.kind === "request" ? { ...turn, kind: "follow-up" } : turn));
  const followUps = rest.filter(isFollowUp);
  if (followUps.length > MOST_FOLLOW_UPS)
    throw new PericiaError(
      "usage",
      `A task takes ${MOST_FOLLOW_UPS} follow-ups at most.`,
      "End it at an earlier message.",
    );
  return { ...exchangeOf([request, ...rest]), followUps, turns: [request, ...rest] };
}

export function loadsOf(turns: readonly UserTurn[], skill: Skill): UserTurn["loads"] {
  return turns.flatMap(({ loads }) => loads.filter((load) => isSkill(load.skill, skill)));
}

/** What the exchange shows of when the skill should load, if the agent chose wrongly. */
export function triggerOf(exchange: RequestExchange, all: readonly UserTurn[], skill: Skill): boolean | undefined {
  const { request, corrections } = exchange;
  const corrected = corrections[0]?.number ?? Infinity;
  const untold = exchange.turns.filter(({ number }) => number < corrected);
  if (loadsOf(untold, skill).some(({ byUser }) => !byUser))
    return corrections.some(({ text }) => aboutSkill(text, skill.name)?.isAgainst) ? false : undefined;
  // A skill that was loaded earlier, or by the user, gave the agent nothing to choose.
  const before = all.filter(({ number }) => number <= request.number);
  return loadsOf(before, skill).length === 0 ? true : undefined;
}

/** How many telling words a request shares with a skill's name and description, or 0 if that could be chance. */
export function fit(request: string, { name, description }: Skill): number {
  const termsIn = (text: string) =>
    new Set(
      wordsOf(text)
        .flatMap(termsOf)
        .filter((term) => !isFiller(term) && !STOCK_TERMS.has(term)),
    );
  const [asked, named] = [termsIn(request), termsIn(name)];
  const shared = [...termsIn(`${name} ${withoutNearMisses(description)}`)].filter((term) => asked.has(term));
  const hasName = named.size > 0 && [...named].every((term) => asked.has(term));
  return hasName || shared.length >= Math.max(2, asked.size / 4) ? shared.length : 0;
}
