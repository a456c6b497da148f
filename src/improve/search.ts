// Searching is free to be fooled by noise, since it only picks the one version that is then tested on fresh trials.

import { count } from "../base/text.ts";
import type { Policy } from "../experiment/policies.ts";
import { fixed } from "../experiment/policies.ts";
import { groupBy } from "../report/cells.ts";
import { liftOf, total } from "../stats/lift.ts";
import type { SearchRound, Split } from "../store/search.ts";
import type { SearchProgress } from "./progress.ts";
import { lineage, ORIGINAL, type SearchContext, searched, searchPairs, sweeps } from "./progress.ts";
import { aimedAt } from "./split.ts";

const MOST_CANDIDATES = 4;
/** The original, then one round: a sweep of the search tasks for each of two versions, and two to compare them. */
export const FEWEST_SWEEPS = 5;
/** How far from its mean a version is given the benefit of the doubt, times the root of its trials. */
const DOUBT = 0.9;
/** A version that has been perfect for this many trials needs no more of them. */
const PERFECT = 10;
/** Later edits build on a version only if it leads by this many standard errors, or useless ones would pile up. */
const CLEAR_LEAD = 1.3;

interface VersionScore {
  id: string;
  n: number;
  mean: number;
  low: number;
  high: number;
}

/** Proposes and screens edits, round after round, and gives the version that deserves confirming, if one does. */
export async function search(context: SearchContext): Promise<string | null> {
  const { state } = context;
  if (state.rounds.length === 0 && !state.split.targets) {
    await context.follow(fixed(sweeps([ORIGINAL], state.split.search, firstSweeps(state.split))));
    const fails = (task: string) => searched(context).some((one) => one.task === task && (one.reward ?? 1) < 1);
    state.split = aimedAt(state.split, context.corrected?.filter(fails));
    context.save();
  }

  const open = state.rounds.find((round) => !round.isOver);
  for (let round = open ?? (await nextRound(context)); round; round = await nextRound(context)) {
    await context.follow(racePolicy(context, round.until));
    const leader = leaderOf(context);
    if (leadsClearly(context, leader.id, state.best)) state.best = leader.id;
    round.isOver = true;
    context.save();
  }
  await context.follow(racePolicy(context, state.split.searchTrials));
  return winnerOf(context);
}

/** How often the original runs on each search task before any edit is asked for. */
export function firstSweeps({ search: tasks, searchTrials }: Split): number {
  return Math.max(1, Math.min(3, Math.floor(searchTrials / tasks.length / 10)));
}

async function nextRound(context: SearchContext): Promise<SearchRound | undefined> {
  const { state } = context;
  const { search: tasks, searchTrials, rounds } = state.split;
  const used = searched(context).length;
  const sweepsLeft = Math.floor((searchTrials - used) / tasks.length);
  const roundsLeft = Math.min(rounds - state.rounds.length, Math.floor(sweepsLeft / (FEWEST_SWEEPS - 1)));
  const hasFailures = searched(context, state.best).some(({ reward }) => reward !== null && reward < 1);
  if (roundsLeft < 1 || !hasFailures || (context.isHalfSpent && winnerOf(context) !== null)) return undefined;

  // Half a share is kept for a last comparison, in which late candidates can catch up.
  const share = Math.floor(sweepsLeft / (roundsLeft + 0.5));
  context.notice(
    `Round ${state.rounds.length + 1}: asking for edits to ${state.best === ORIGINAL ? "the skill" : state.best}.`,
  );
  const { causes, candidates } = await context.propose(Math.max(1, Math.min(MOST_CANDIDATES, Math.ceil(share / 2))));
  const accepted = candidates.filter((one) => !one.rejected);
  const round = { causes, until: accepted.length > 0 ? used + share * tasks.length : used, isOver: false };
  state.candidates.push(...candidates);
  state.rounds.push(round);
  context.save();
  for (const { id, reason, rejected } of candidates)
    context.notice(`${id}: ${rejected ? `rejected. ${rejected}` : reason}`);
  if (accepted.length > 0) context.notice(`Screening ${count(accepted.length, "candidate")}.`);
  return round;
}

/** Gives sweeps to the leader and to whichever version could most plausibly beat it, until that is none. */
function racePolicy(context: Pick<SearchContext, "state" | "isHalfSpent">, until: number): Policy {
  const { state } = context;
  const tasks = state.split.search;
  return (trials) => {
    const progress = { state, trials };
    if (context.isHalfSpent && winnerOf(progress) !== null) return [];
    const all = scoresOf(progress);
    // Those that were never tried, or whose sweep was interrupted, go first.
    const behind = all.filter(({ n }) => n === 0 || n % tasks.length > 0);
    const chosen = behind.length > 0 ? behind : contenders(all);
    let room = until - searched(progress).length;
    return chosen.flatMap(({ id, n }) => {
      const own = searched(progress, id);
      const times = Math.max(1, ...own.map(({ index }) => index + 1)) + Number(n > 0 && behind.length === 0);
      const open = fixed(sweeps([id], tasks, times))(own);
      room -= open.length;
      return room >= 0 ? open : [];
    });
  };
}

function contenders(all: VersionScore[]): VersionScore[] {
  const [leader, ...others] = all.toSorted((a, b) => b.mean - a.mean || b.n - a.n);
  const [rival] = others.sort((a, b) => b.high - a.high);
  if (!leader || !rival || leader.low >= rival.high || (leader.mean === 1 && leader.n >= PERFECT)) return [];
  return leader.n > rival.n * 2 ? [rival] : [rival, leader];
}

/** For ranking alone, an error counts against its version: an edit may be what crashes the agent. */
function scoresOf(progress: SearchProgress): VersionScore[] {
  const byVersion = groupBy(searched(progress), (one) => one.arm);
  const ids = [ORIGINAL, ...progress.state.candidates.flatMap(({ id, rejected }) => (rejected ? [] : id))];
  return ids.map((id) => {
    const rewards = (byVersion.get(id) ?? []).map((one) => one.reward ?? 0);
    const n = rewards.length;
    const [mean, doubt] = n > 0 ? [total(rewards) / n, DOUBT / Math.sqrt(n)] : [0, Number.POSITIVE_INFINITY];
    return { id, n, mean, low: mean - doubt, high: mean + doubt };
  });
}

function leaderOf(progress: SearchProgress, among = scoresOf(progress)): VersionScore {
  return among.reduce((leader, one) => (one.low > leader.low ? one : leader));
}

function leadsClearly(progress: SearchProgress, version: string, against: string): boolean {
  const pairs = searchPairs(progress, version, against);
  return pairs.length > 0 && liftOf(pairs, CLEAR_LEAD).low > 0;
}

function winnerOf(progress: SearchProgress): string | null {
  const [original, ...candidates] = scoresOf(progress);
  const better = candidates.filter(({ mean }) => mean > (original?.mean ?? 0));
  if (better.length === 0) return null;
  const { id } = leaderOf(progress, better);
  // The fewest edits that do as well.
  const enough = lineage(progress.state, id).find(
    (step) => better.some((one) => one.id === step.id) && !leadsClearly(progress, id, step.id),
  );
  return enough?.id ?? id;
}
