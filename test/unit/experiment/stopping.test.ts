import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { evalPolicy } from "../../../src/experiment/policies.ts";
import { follow, WorkerPool } from "../../../src/experiment/schedule.ts";
import { ceilingOf, harmState } from "../../../src/report/follow-up.ts";
import { stageOf } from "../../../src/report/stage.ts";
import { cellOf, liftOf } from "../../../src/stats/lift.ts";
import { otherTasksOf, studentT } from "../../../src/stats/other-tasks.ts";
import { designOf, seeded, simulate } from "../../support/simulate.ts";

const same = (tasks, baseline, withSkill) => Array(tasks).fill({ baseline, with: withSkill });
const sure = async (rates, options = {}) => {
  const run = await simulate(rates, { parallel: 1, ...options }, seeded(1));
  return { ...run, stage: stageOf(run.design, run.done) };
};

test.each([
  [1, 4, 2.5],
  [2, 3, 2.6],
  [4, 2, 2.8],
  [11, 1, 3.1],
])("a perfect skill on %i tasks stops after %i rounds, with that round's z", async (tasks, rounds, z) => {
  const { stage, verdict, paid } = await sure(same(tasks, 0, 1));
  expect([verdict, stage.tasks[0].trials, stage.z, paid]).toEqual(["helps", rounds, z, 2 * tasks * rounds]);
});

test("tasks that fail in both arms are given up after two rounds, and steady passes earn no-effect", async () => {
  expect(await sure(same(10, 0, 0))).toMatchObject({ paid: 40, verdict: "inconclusive" });
  expect(await sure(same(10, 1, 1))).toMatchObject({ paid: 80, verdict: "no-effect" });
});

test.each([1, 3, 4])("a baseline that passes all of %i tasks goes on to 15 trials", async (tasks) => {
  const { design, done, stage } = await sure(same(tasks, 1, 1));
  expect([stage.tasks[0].trials, ceilingOf(design, done)]).toEqual([2, { trials: 15, most: expect.closeTo(0.181, 3) }]);
  expect(done).toHaveLength(15 + 2 * tasks);
});

test("a baseline that passes on partial credit leaves room, so it is not followed up and has no ceiling", async () => {
  const [design, trials] = [designOf(3), []];
  const run = async (slot) => void trials.push({ ...slot, reward: 0.6, status: "passed" });
  await follow(evalPolicy(design), { trials, run, workers: new WorkerPool(1) });
  expect(trials).toHaveLength(12);
  expect(ceilingOf(design, Array(3).fill(trials).flat())).toBeNull();
});

test("a task that looks harmed gets trials of its own, which leave the lift alone", async () => {
  const { design, done, stage, lift } = await sure([...same(9, 0, 1), ...same(1, 1, 0)]);
  expect(harmState(design, stage, done)).toEqual({ harmed: ["9"], needs: [] });
  expect([done.length, lift.estimate]).toEqual([46, 0.8]);
});

test("a skill that hurts as a whole is not followed up", async () => {
  expect(await sure(same(4, 1, 0))).toMatchObject({ paid: 16, verdict: "hurts" });
});

test("a task that only ever errs does not cost the whole cap", async () => {
  const trials = [];
  const run = async (slot) =>
    void trials.push({ ...slot, reward: slot.task === "0" ? null : Number(slot.arm === "with"), status: "failed" });
  await follow(evalPolicy(designOf(5)), { trials, run, workers: new WorkerPool(1) });
  expect(trials).toHaveLength(30);
});

test("workers go on behind a slow trial, when the run is likely to need more", async () => {
  const trials = [];
  const { promise, resolve } = withResolvers();
  async function run(slot) {
    if (slot.task === "0" && slot.arm === "with" && slot.index === 1) await promise;
    trials.push({ ...slot, reward: Number(slot.arm === "with" && slot.task < 2) });
  }
  const ended = follow(evalPolicy(designOf(4)), { trials, run, workers: new WorkerPool(4), looksAhead: true });
  await setImmediate();
  expect(trials.filter(({ index }) => index === 2)).toHaveLength(8);
  resolve();
  await ended;
});

function withResolvers() {
  let resolve: () => void;
  const promise = new Promise<void>((done) => {
    resolve = done;
  });
  return { promise, resolve };
}

test("where a run stops depends neither on the workers nor on which trials are slow", async () => {
  async function stageWith(seed, parallel, slowness) {
    const random = seeded(seed);
    const rewards = Array.from({ length: 3 * 2 * 15 }, (_, i) => Number(random() < (i % 2 ? 0.7 : 0.3)));
    const [design, trials] = [designOf(3), []];
    async function run(slot) {
      const reward = rewards[(slot.index * 3 + Number(slot.task)) * 2 + Number(slot.arm === "with")];
      for (let i = 0; i < slowness * (1 - reward) + (slot.index % 2); i++) await setImmediate();
      trials.push({ ...slot, reward, status: reward ? "passed" : "failed" });
    }
    await follow(evalPolicy(design), { trials, run, workers: new WorkerPool(parallel), looksAhead: true });
    const stage = stageOf(design, trials);
    return [stage, harmState(design, stage, trials)];
  }
  const agrees = async (seed, parallel, slowness) => {
    expect(await stageWith(seed, parallel, slowness)).toEqual(await stageWith(seed, 1, 0));
  };
  await fc.assert(fc.asyncProperty(fc.nat(), fc.integer({ min: 2, max: 32 }), fc.nat(5), agrees), {
    seed: 18,
    numRuns: 40,
  });
});

test.each([
  [1, 12.706],
  [5, 2.571],
  [9, 2.262],
  [30, 2.042],
])("Student's t with %i degrees of freedom is %d", (freedom, t) => {
  expect(studentT(freedom)).toBeCloseTo(t, 2);
});

test("tasks that differ from each other widen the interval for other tasks, and call for more of them", () => {
  const pair = (withSkill) => ({ with: cellOf(Array(5).fill(withSkill)), baseline: cellOf(Array(5).fill(0)) });
  const of = (...rewards) => otherTasksOf(rewards.map(pair), liftOf(rewards.map(pair)));
  expect(of(1, 1, 0, 0, 0)).toEqual({ low: expect.closeTo(-0.28, 2), high: 1, needsMoreTasks: true });
  expect(of(1, 1, 1)).toEqual({ low: liftOf([1, 1, 1].map(pair)).low, high: 1, needsMoreTasks: false });
  expect(of(1)).toBeNull();
});
