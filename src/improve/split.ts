import { PericiaError } from "../base/error.ts";
import { sha256 } from "../base/hash.ts";
import { count } from "../base/text.ts";
import { groupBy } from "../report/cells.ts";
import { liftOf, Z_FIXED } from "../stats/lift.ts";
import { LOOKS } from "../stats/sequential.ts";
import { NEGLIGIBLE } from "../stats/verdict.ts";
import type { ImproveSettings } from "../store/run.ts";
import type { Split } from "../store/search.ts";

const DEFAULTS = { maxTrials: 400, rounds: 3 };
const CONFIRM_SHARE = 0.45;
const HELD_OUT_SHARE = 3 / 8;
const FEWEST_TO_SPLIT = 5;
/** With fewer trials in each version, not even a perfect result would be proof. */
const FEWEST_TO_CONFIRM = 6;
/** Repeats only show how one query fares. The evidence for a description is the queries. */
const MOST_FOR_A_QUERY = 5;
/** For each task and version, where all tasks confirm and the gain must show on a few. */
const FOR_TARGETS = { fewest: 3, most: 20 };

/** A task or a trigger query. Each `kind` is held out in the same proportion. */
export interface SplitItem {
  name: string;
  holdout?: boolean;
  /** It holds a correction of the author's, which the proposer must see. */
  isCorrected?: boolean;
  kind?: string;
}

/** Divides the tasks and the trials. The search must be able to run each of its tasks `sweeps` times. */
export function splitTasks(items: readonly SplitItem[], settings: ImproveSettings, sweeps: number): Split {
  const { maxTrials = DEFAULTS.maxTrials, rounds = DEFAULTS.rounds, margin = NEGLIGIBLE } = settings;
  // Shrinking has no proposer to hide tasks from, and a section may matter to any one of them.
  const held = new Set(settings.holdout === false || settings.goal === "shrink" ? [] : heldOut(items));
  const names = items.map((item) => item.name);
  const search = names.filter((name) => !held.has(name));
  const confirm = held.size > 0 ? names.filter((name) => held.has(name)) : names;
  if (search.length === 0) {
    const next = "Take holdout off the tasks that the proposer may see, or pass --no-holdout.";
    throw new PericiaError("usage", "Every task is held out, so there is none to learn from.", next);
  }

  const pair = 2 * confirm.length;
  const fewest = Math.ceil(FEWEST_TO_CONFIRM / confirm.length);
  const needed = sweeps * search.length + fewest * pair;
  if (maxTrials < needed) {
    const message = `${count(maxTrials, "trial")} cannot both search and confirm here.`;
    throw new PericiaError("usage", message, `Pass --max-trials ${needed} at the very least; more can prove more.`);
  }
  const room = Math.floor((maxTrials - sweeps * search.length) / pair);
  const share = Math.max(fewest, Math.min(room, Math.floor((maxTrials * CONFIRM_SHARE) / pair)));
  const toTie = settings.goal === "shrink" ? trialsToTie(confirm.length, margin) : 0;
  const enough = toTie <= room ? Math.max(share, toTie) : share;
  const each = settings.goal === "description" ? Math.min(enough, MOST_FOR_A_QUERY) : enough;
  const sequential = each >= LOOKS.length;
  const confirmTrials = sequential ? each - (each % LOOKS.length) : each;
  const searchTrials = maxTrials - confirmTrials * pair;
  return { search, confirm, isHeldOut: held.size > 0, searchTrials, confirmTrials, sequential, rounds, margin };
}

/**
 * Held-out tasks need not have the fault that a user corrected, so they could not confirm its repair. With `targets`
 * every task confirms, on no more trials in all. A split with too few for that stays as it is.
 */
export function aimedAt(split: Split, targets: readonly string[] = []): Split {
  const confirm = [...new Set([...split.search, ...split.confirm])];
  const reserved = 2 * split.confirmTrials * split.confirm.length;
  const confirmTrials = Math.min(FOR_TARGETS.most, Math.floor(reserved / (2 * confirm.length)));
  if (targets.length === 0 || confirmTrials < FOR_TARGETS.fewest) return split;
  return { ...split, confirm, isHeldOut: false, confirmTrials, sequential: false, targets: [...targets] };
}

/** The fewest trials of each task and version with which two perfect versions rule out a loss of `margin`. */
export function trialsToTie(tasks: number, margin: number): number {
  for (let n = 1; ; n += n < LOOKS.length ? 1 : LOOKS.length * Math.ceil(n / 1000)) {
    const perfect = { n, sum: n, squares: n };
    const z = n < LOOKS.length ? Z_FIXED : LOOKS.at(-1)?.z;
    if (liftOf(Array(tasks).fill({ with: perfect, baseline: perfect }), z).low > -margin) return n;
  }
}

/** Those that are marked, or else some chosen by their names' hashes, so that every run holds out the same ones. */
function heldOut(items: readonly SplitItem[]): string[] {
  const marked = items.filter((item) => item.holdout);
  if (marked.length > 0 || items.length < FEWEST_TO_SPLIT) return marked.map((item) => item.name);
  const open = items.filter((item) => !item.isCorrected);
  return [...groupBy(open, (item) => item.kind).values()].flatMap((group) =>
    group
      .map(({ name }) => ({ name, hash: sha256(name.normalize()) }))
      .sort((a, b) => (a.hash < b.hash ? -1 : 1))
      .slice(0, Math.round(group.length * HELD_OUT_SHARE))
      .map(({ name }) => name),
  );
}
