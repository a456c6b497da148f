import { evalPolicy } from "../../src/experiment/policies.ts";
import { BaselineCache } from "../../src/experiment/reuse.ts";
import { follow, WorkerPool } from "../../src/experiment/schedule.ts";
import { pairsOf } from "../../src/report/cells.ts";
import { plannedOf, stageOf, stoppingFor } from "../../src/report/stage.ts";
import { liftOf } from "../../src/stats/lift.ts";
import { verdictOf } from "../../src/stats/verdict.ts";

/** Mulberry32: uniform numbers from 0 to 1 that depend only on the seed. */
export function seeded(seed: number) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let t = Math.imul(state ^ (state >>> 15), 1 | state);
    t = (t + Math.imul(t ^ (t >>> 7), 61 | t)) ^ t;
    return ((t ^ (t >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** `trials` fixes their number, or under `sequential` is the cap. Without it, the design is the default one. */
export function designOf(size: number, { trials, sequential = false, gate = null, version = null } = {}) {
  const tasks = Array.from({ length: size }, (_, i) => ({ name: String(i), trials: trials ?? 7 }));
  const stopping = trials && !sequential ? undefined : stoppingFor(size, gate, trials);
  return { tasks, baseline: { version }, gate, stopping };
}

/**
 * Runs the real policy, scheduler and cache over coin flips. `rates` holds each task's chance to pass, by arm. A reward is
 * the share of `checks` that pass. `stored` holds trials that the baseline may reuse.
 */
export async function simulate(rates, options, random: () => number) {
  const { checks = 1, parallel = options.trials ? 1 : 4, stored = [] } = options;
  const design = designOf(rates.length, options);
  const done = [];
  const cache = new BaselineCache(design, (task) => stored.filter((trial) => trial.task === task));
  await follow(evalPolicy(design), {
    trials: done,
    workers: new WorkerPool(parallel),
    looksAhead: parallel > 1,
    async run(slot) {
      let passes = 0;
      for (let i = 0; i < checks; i++) passes += Number(random() < rates[slot.task][slot.arm]);
      const { task, arm, index, confirmation } = slot;
      done.push({
        task,
        arm,
        index,
        confirmation,
        reward: passes / checks,
        status: passes === checks ? "passed" : "failed",
      });
    },
    cache: {
      covers: (slot) => cache.covers(slot),
      fill(slots) {
        for (const [slot, source] of cache.fill(slots, done).filled)
          done.push({ ...source, ...slot, reusedFrom: "earlier" });
      },
    },
  });
  const { tasks, z } = stageOf(design, done);
  const pairs = pairsOf(tasks, plannedOf(tasks, done));
  const lift = liftOf(pairs, z);
  return {
    design,
    done,
    pairs,
    lift,
    verdict: verdictOf(lift),
    paid: done.filter((trial) => !trial.reusedFrom).length,
  };
}

/** One arm of a simulated run, as the store would give it to the next. */
export function storedOf(done, arm: string) {
  return done.filter((trial) => trial.arm === arm && !trial.confirmation).sort((a, b) => a.index - b.index);
}

/**
 * Pass rates without and with a skill, each with its number of tasks. They are rounded from SkillsBench's runs of Claude
 * Code with Haiku 4.5, as tabulated in rrrrr4788/skillsbench-lift-reanalysis.
 */
export const REAL_RATES = [
  [0, 0, 21],
  [0, 1, 10],
  [0, 1 / 3, 6],
  [0, 2 / 3, 6],
  [1 / 3, 0, 4],
  [1 / 3, 1 / 3, 2],
  [1, 1, 1],
  [0, 0.36, 1],
  [0.97, 0.64, 1],
  [0.61, 0.83, 1],
  [0.32, 0.51, 1],
  [1 / 3, 2 / 3, 1],
  [2 / 3, 1, 1],
].flatMap(([baseline, withSkill, tasks]) => Array(tasks).fill({ baseline, with: withSkill }));
