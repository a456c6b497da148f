import { expect, test } from "vitest";
import { compareRuns } from "../../../src/report/comparison.ts";
import { reportFrom } from "../../support/reports.ts";
import { seeded, simulate } from "../../support/simulate.ts";

const PAIRS = 400;

/** Pairs of runs under the default policy, each with these pass rates without and with the skill. */
async function comparisons(tasks, before, after) {
  const random = seeded(1);
  const run = async ([baseline, withSkill]) => {
    const { design, done } = await simulate(Array(tasks).fill({ baseline, with: withSkill }), { parallel: 1 }, random);
    return reportFrom(design, done);
  };
  const all = [];
  for (let i = 0; i < PAIRS; i++) all.push(compareRuns(await run(before), await run(after)));
  return all;
}

test.each([
  { tasks: 3, before: [0.5, 0.5], after: [0.5, 0.5], right: [] },
  { tasks: 3, before: [0.3, 0.7], after: [0.3, 0.7], right: [] },
  { tasks: 10, before: [0.3, 0.55], after: [0.3, 0.55], right: [] },
  { tasks: 3, before: [0.1, 0.85], after: [0.1, 0.1], right: ["broken", "worse"], least: 0.6 },
  { tasks: 5, before: [0.1, 0.85], after: [0.1, 0.1], right: ["broken", "worse"], least: 0.8 },
  { tasks: 3, before: [0.1, 0.85], after: [0.98, 0.98], right: ["no-longer-needed", "needed-less"], least: 0.8 },
])("runs that stop early: %j", async ({ tasks, before, after, right, least = 0 }) => {
  const all = await comparisons(tasks, before, after);
  const share = (holds) => all.filter(holds).length / PAIRS;
  const covers = (key, truth) => share((one) => one[key].low <= truth && truth <= one[key].high);
  const change = after[1] - before[1];
  const quiet = ["inconclusive", "still-helps", "same", ...(least ? ["better"] : [])];
  expect(covers("difference", change)).toBeGreaterThanOrEqual(0.95);
  expect(covers("liftDifference", change - (after[0] - before[0]))).toBeGreaterThanOrEqual(0.95);
  expect(share(({ finding }) => right.includes(finding))).toBeGreaterThanOrEqual(least);
  expect(share(({ finding }) => ![...quiet, ...right].includes(finding))).toBeLessThanOrEqual(0.05);
});
