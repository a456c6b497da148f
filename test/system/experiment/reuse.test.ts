import { expect, test } from "vitest";
import { seeded, simulate } from "../../support/simulate.ts";

const RUNS = 600;
const TRIALS = 5;

/** A useless skill, measured on five fixed trials after the pass rate of both arms has moved from `then` to `now`. */
async function afterShift(tasks: number, then: number, now: number) {
  const random = seeded(14);
  let [verdicts, reused] = [0, 0];
  for (let i = 0; i < RUNS; i++) {
    const stored = Array.from({ length: tasks * TRIALS }, (_, k) => ({
      task: String(k % tasks),
      reward: Number(random() < then),
    }));
    const rates = Array(tasks).fill({ with: now, baseline: now });
    const { verdict, done, paid } = await simulate(rates, { trials: TRIALS, stored }, random);
    verdicts += Number(["helps", "hurts"].includes(verdict));
    reused += done.length - paid;
  }
  return { falseVerdicts: verdicts / RUNS, reused: reused / (RUNS * tasks * TRIALS) };
}

test.for([1, 3, 10])(
  "with %i tasks, checked reuse keeps false verdicts rare whatever has changed",
  async (tasks, { annotate }) => {
    const steady = await afterShift(tasks, 0.5, 0.5);
    const shifted = [];
    for (const by of [0.2, 0.4, 0.8]) shifted.push((await afterShift(tasks, 0.1, 0.1 + by)).falseVerdicts);
    await annotate(
      `unchanged: ${steady.falseVerdicts} false, ${steady.reused} reused; after a shift: ${shifted.join(", ")}`,
    );
    expect(steady.falseVerdicts).toBeLessThan(0.06);
    expect(steady.reused).toBeGreaterThan(0.35);
    expect(Math.max(...shifted)).toBeLessThan(0.1);
  },
);
