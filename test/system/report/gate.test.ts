import { expect, test } from "vitest";
import { gateState } from "../../../src/report/gate.ts";
import { seeded, simulate } from "../../support/simulate.ts";

const RUNS = 400;
const AGAINST_MAIN = { trials: 5, version: "main", gate: { threshold: 0.8, onlyIfWorse: true } };

async function failureRate(rates) {
  const random = seeded(13);
  let failed = 0;
  for (let i = 0; i < RUNS; i++) {
    const { design, done } = await simulate(rates, AGAINST_MAIN, random);
    if (gateState(design, design.gate, done).findings.some(({ result }) => result === "failed")) failed++;
  }
  return failed / RUNS;
}

test.each([0.2, 0.5, 0.75, 0.9])("five tasks that pass at %s before and after seldom fail the gate", async (rate) => {
  expect(await failureRate(Array(5).fill({ with: rate, baseline: rate }))).toBeLessThan(0.06);
});

test.each([
  [0.9, 0.4],
  [0.6, 0],
])("a task that falls from %s to %s mostly fails it", async (baseline, withSkill) => {
  expect(await failureRate([{ with: withSkill, baseline }])).toBeGreaterThan(0.8);
});
