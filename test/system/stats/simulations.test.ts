import { expect, test } from "vitest";
import { gateState } from "../../../src/report/gate.ts";
import { cellOf, liftOf, mean } from "../../../src/stats/lift.ts";
import { seeded, simulate } from "../../support/simulate.ts";

test("the interval covers the true lift at least 90% of the time everywhere, and 94% on average", async ({
  annotate,
}) => {
  const random = seeded(1);
  const RATES = [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1];
  const RUNS = 2000;
  const draw = (rate, n) => cellOf(Array.from({ length: n }, () => Number(random() < rate)));
  const coverages = [1, 3, 5].flatMap((tasks) =>
    [3, 5, 10].flatMap((n) =>
      RATES.flatMap((a) =>
        RATES.map((b) => {
          let covered = 0;
          for (let run = 0; run < RUNS; run++) {
            const { low, high } = liftOf(
              Array.from({ length: tasks }, () => ({ with: draw(a, n), baseline: draw(b, n) })),
            );
            covered += Number(low <= a - b + 1e-9 && a - b <= high + 1e-9);
          }
          return covered / RUNS;
        }),
      ),
    ),
  );
  await annotate(`coverage: worst ${Math.min(...coverages)}, mean ${mean(coverages).toFixed(3)}`);
  expect(Math.min(...coverages)).toBeGreaterThanOrEqual(0.9);
  expect(mean(coverages)).toBeGreaterThanOrEqual(0.94);
});

async function many(runs, rates, trials, more) {
  const random = seeded(2);
  const results = [];
  for (let run = 0; run < runs; run++) {
    const { design, done, verdict } = await simulate(rates, { trials, ...more }, random);
    const failed = design.gate && gateState(design, design.gate, done).findings.some((one) => one.result === "failed");
    results.push({ trials: done.length, verdict, failed });
  }
  return (measure) => mean(results.map((result) => Number(measure(result))));
}

test("the same coin in both arms gets no verdict about 19 times in 20", async () => {
  const share = await many(2000, Array(3).fill({ with: 0.5, baseline: 0.5 }), 5, {});
  expect(share(({ verdict }) => verdict === "helps" || verdict === "hurts")).toBeLessThan(0.055);
});

test.for([
  [0, 0.4],
  [0.15, 0.3],
  [0.3, 0.6],
  [0.5, 0.75],
])(
  "at a true lift of %d, sequential stopping saves at least %d of the trials",
  async ([lift, saving], { annotate }) => {
    const rates = [0.1, 0.2, 0.3, 0.4, 0.5].map((rate) => ({ with: rate + lift, baseline: rate }));
    const share = await many(2000, rates, 30, { sequential: true });
    const saved = share(({ trials }) => 1 - trials / 300);
    const wrong = share(({ verdict }) => verdict === "hurts" || verdict === (lift === 0 ? "helps" : "no-effect"));
    await annotate(`saved ${saved.toFixed(3)}, false ${wrong}, helps ${share(({ verdict }) => verdict === "helps")}`);
    expect(saved).toBeGreaterThanOrEqual(saving);
    expect(wrong).toBeLessThanOrEqual(0.05);
  },
);

test("the gate rarely fails a good skill, and nearly always one with a bad task", async ({ annotate }) => {
  const failures = async (rates, baseline) => {
    const share = await many(
      3000,
      rates.map((rate) => ({ with: rate, baseline })),
      5,
      { gate: { threshold: 0.8 } },
    );
    await annotate(
      `${rates} against ${baseline}: fails ${share((run) => run.failed).toFixed(3)}, ${share((run) => run.trials).toFixed(0)} trials`,
    );
    return share((run) => run.failed);
  };
  expect(await failures([0.9, 0.9, 0.9, 0.9, 0.9], 0.5)).toBeLessThanOrEqual(0.03);
  expect(await failures([0.9, 0.9, 0.9, 0.9, 0.9], 0.9)).toBeLessThanOrEqual(0.03);
  expect(await failures([0.9, 0.9, 0.9, 0.9, 0.4], 0.5)).toBeGreaterThanOrEqual(0.85);
});
