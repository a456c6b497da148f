import { expect, test } from "vitest";
import { follow, WorkerPool } from "../../../src/experiment/schedule.ts";
import { neighbourState, SCREENING } from "../../../src/report/neighbours.ts";
import { seeded } from "../../support/simulate.ts";

const RUNS = Number(process.env.PERICIA_TEST_RUNS ?? 100);
const [NEIGHBOURS, REQUESTS] = [49, 5];
const tasks = Array.from({ length: NEIGHBOURS * REQUESTS }, (_, i) => {
  const owner = Math.floor(i / REQUESTS);
  const probes = owner < SCREENING.likeliest ? SCREENING.probesOfLikeliest : SCREENING.probes;
  return { name: String(i), trials: probes / REQUESTS, contest: { owner: String(owner), suspects: ["changed"] } };
});

/**
 * A neighbour loads for nine requests in ten, unless the changed skill takes it, as `taken` says how often it does. The
 * victim is anywhere in the order, as if the descriptions gave no hint.
 */
async function simulate(taken: (probe: { isVictim: boolean; request: number; isAfter: boolean }) => number) {
  const random = seeded(19);
  let [failed, probes] = [0, 0];
  for (let i = 0; i < RUNS; i++) {
    const victim = Math.floor(random() * NEIGHBOURS);
    const trials = [];
    async function run({ task, arm, index, confirmation }) {
      const probe = {
        isVictim: Math.floor(task / REQUESTS) === victim,
        request: task % REQUESTS,
        isAfter: arm === "with",
      };
      const isTaken = random() < taken(probe);
      const reward = Number(!isTaken && random() < 0.9);
      trials.push({ task, arm, index, confirmation, reward, alsoLoaded: isTaken ? ["changed"] : [] });
    }
    await follow((done) => neighbourState({ tasks }, done).needs, { trials, run, workers: new WorkerPool(4) });
    failed += Number(neighbourState({ tasks }, trials).thefts.length > 0);
    probes += trials.length;
  }
  return { fails: failed / RUNS, probes: Math.round(probes / RUNS) };
}

test.for([
  ["takes 2% of all requests by mistake", ({ isAfter }) => (isAfter ? 0.02 : 0)],
  ["took 5% of all requests before it too", () => 0.05],
  ["took 40% of one neighbour's before it too", ({ isVictim }) => (isVictim ? 0.4 : 0.01)],
])("a change that %s seldom fails", async ([, taken], { annotate }) => {
  const found = await simulate(taken);
  await annotate(JSON.stringify(found));
  expect(found.fails).toBeLessThanOrEqual(0.03);
});

test.for([
  ["each of a neighbour's requests half of the time", ({ isVictim, isAfter }) => (isVictim && isAfter ? 0.5 : 0)],
  [
    "two of a neighbour's five requests always",
    ({ isVictim, isAfter, request }) => Number(isVictim && isAfter && request > 2),
  ],
])("a change that takes %s is caught", async ([, taken], { annotate }) => {
  const found = await simulate(taken);
  await annotate(JSON.stringify(found));
  expect(found.fails).toBeGreaterThanOrEqual(0.9);
});
