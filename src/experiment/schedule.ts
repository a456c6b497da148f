// Follows a policy with a pool of workers. The simulations use it too.
import pLimit, { type LimitFunction } from "p-limit";
import { cellsOf, groupBy, type Outcome } from "../report/cells.ts";
import type { Slot } from "../trial/record.ts";
import { slotKey } from "../trial/slot.ts";
import type { Policy } from "./policies.ts";

/** Runs trials in the order in which they come, so many at a time. The runs of one command share it. */
export class WorkerPool {
  private readonly limit: LimitFunction;
  private readonly waiting: (() => void)[] = [];
  private unfinished = 0;

  constructor(size: number) {
    this.limit = pLimit(size);
  }

  /** How many workers have nothing to do, and no run waiting for them. */
  get idle(): number {
    return this.waiting.length > 0 ? 0 : Math.max(0, this.limit.concurrency - this.unfinished);
  }

  async run(work: () => Promise<void>): Promise<void> {
    this.unfinished++;
    try {
      await this.limit(work);
    } finally {
      if (--this.unfinished < this.limit.concurrency) this.waiting.shift()?.();
    }
  }

  /** Resolves once a worker has nothing to do. */
  whenIdle(): Promise<void> {
    return this.idle > 0 ? Promise.resolve() : new Promise((resolve) => this.waiting.push(resolve));
  }
}

export interface Schedule {
  /** The trials that have ended. `run` and the cache add to it. */
  trials: readonly Outcome[];
  run(slot: Slot): Promise<void>;
  workers: WorkerPool;
  /** Idle workers start what the policy will probably ask for next. It must pay no heed to trials that it did not ask for. */
  looksAhead?: boolean;
  /** `fill` gets the slots that it covers once all others have ended. It fills or gives up at least one. */
  cache?: { covers(slot: Slot): boolean; fill(slots: readonly Slot[]): void };
  /** Told whenever the run aims for more trials. */
  onPlanned?(total: number): void;
}

/** Runs a policy to its end. After a failure it starts no more trials, waits for those under way, and throws. */
export async function follow(policy: Policy, schedule: Schedule): Promise<void> {
  const { trials, run, workers, looksAhead, cache, onPlanned } = schedule;
  const running = new Map<string, Promise<void>>();
  const failures: unknown[] = [];
  const isOwn = (slot: Slot) => !cache?.covers(slot) || running.has(slotKey(slot));
  let asked: readonly Slot[] = [];

  function start(slot: Slot): Promise<void> {
    const key = slotKey(slot);
    const attempt = async () => {
      if (failures.length === 0) await run(slot).catch((error: unknown) => failures.push(error));
    };
    const ended =
      running.get(key) ??
      workers.run(attempt).then(() => {
        running.delete(key);
        if (looksAhead && workers.idle > 0 && failures.length === 0) startAhead();
      });
    running.set(key, ended);
    return ended;
  }

  /** Asks the policy what it would want if the last trials of this round went like those that have ended. */
  function startAhead(): void {
    const own = asked.filter(isOwn);
    const unfinished = own.filter((slot) => running.has(slotKey(slot)));
    if (unfinished.length === 0 || unfinished.length > own.length / 2) return;
    const guessed = guesses([...unfinished, ...asked.filter((slot) => !isOwn(slot))], trials);
    // A suspicion is not worth confirming while it is only a guess.
    const isLikely = (slot: Slot) => !slot.confirmation || unfinished.every((one) => one.confirmation);
    const next = policy([...trials, ...guessed]).filter(
      (slot) => isOwn(slot) && isLikely(slot) && !running.has(slotKey(slot)),
    );
    if (next.length === 0) return;
    for (const slot of next.slice(0, workers.idle)) void start(slot);
    onPlanned?.(trials.length + running.size + guessed.length - unfinished.length);
  }

  while (failures.length === 0) {
    asked = policy(trials);
    if (asked.length === 0) break;
    onPlanned?.(trials.length + new Set([...running.keys(), ...asked.map(slotKey)]).size);
    const own = asked.filter(isOwn);
    if (own.length > 0) await Promise.all(own.map(start));
    else cache?.fill(asked);
  }
  asked = [];
  await Promise.all(running.values());
  if (failures.length > 0) throw failures[0];
}

/** For each slot, an outcome like the latest in its cell, or else in its arm. */
function guesses(slots: readonly Slot[], trials: readonly Outcome[]): Outcome[] {
  const [cell, arms] = [cellsOf(trials), groupBy(trials, (trial) => trial.arm)];
  return slots.flatMap((slot) => {
    const like = cell(slot.task, slot.arm).at(-1) ?? arms.get(slot.arm)?.at(-1);
    return like ? { ...like, confirmation: undefined, ...slot } : [];
  });
}
