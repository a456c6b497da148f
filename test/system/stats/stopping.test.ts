// The default design, through the real policy, scheduler and cache. PERICIA_TEST_RUNS=2000 gives the documented figures.
import { expect, test } from "vitest";
import { triggerPolicy } from "../../../src/experiment/policies.ts";
import { follow, WorkerPool } from "../../../src/experiment/schedule.ts";
import { harmState } from "../../../src/report/follow-up.ts";
import { gateState } from "../../../src/report/gate.ts";
import { stageOf } from "../../../src/report/stage.ts";
import { queryResults } from "../../../src/report/triggers.ts";
import { mean } from "../../../src/stats/lift.ts";
import { otherTasksOf } from "../../../src/stats/other-tasks.ts";
import { REAL_RATES, seeded, simulate, storedOf } from "../../support/simulate.ts";

const RUNS = Number(process.env.PERICIA_TEST_RUNS ?? 200);
/** Three standard errors of a share of `RUNS`. */
const chance = (share) => 3 * Math.sqrt((share * (1 - share)) / RUNS);
const hasVerdict = ({ verdict }) => verdict === "helps" || verdict === "hurts";
const same = (tasks, baseline, withSkill = baseline) => Array(tasks).fill({ baseline, with: withSkill });
const realTasks = (tasks, random) =>
  Array.from({ length: tasks }, () => REAL_RATES[Math.floor(random() * REAL_RATES.length)]);

/** The mean of each number that `once` gives. */
async function means(once, runs = RUNS) {
  const random = seeded(18);
  const results = [];
  for (let i = 0; i < runs; i++) results.push(await once(random));
  return Object.fromEntries(Object.keys(results[0]).map((key) => [key, mean(results.map((one) => Number(one[key])))]));
}

const shown = (figures) =>
  Object.entries(figures)
    .map(([key, value]) => `${key} ${value.toFixed(3)}`)
    .join(", ");

test.for([
  ["a strong skill", () => same(10, 0.1, 0.85), 0.45, 0.35],
  ["real rates", (random) => realTasks(10, random), 0.65, 0.48],
  ["a useless skill", () => same(10, 0.5), 0.8, 0.6],
])("%s gets its verdict for a share of five trials a task", async ([name, ratesOf, first, edited], { annotate }) => {
  const found = await means(async (random) => {
    const rates = ratesOf(random);
    const run = await simulate(rates, {}, random);
    const next = await simulate(rates, { stored: storedOf(run.done, "baseline") }, random);
    const fixed = await simulate(rates, { trials: 5 }, random);
    const verdicts = { verdict: hasVerdict(run), edit: hasVerdict(next), fixed: hasVerdict(fixed) };
    return { first: run.paid / 100, edited: next.paid / 100, ...verdicts };
  });
  await annotate(shown(found));
  expect(found.first).toBeLessThanOrEqual(first + chance(0.1));
  expect(found.edited).toBeLessThanOrEqual(edited);
  for (const share of [found.verdict, found.edit]) {
    if (name === "a useless skill") expect(share).toBeLessThanOrEqual(0.05 + chance(0.05));
    else expect(share).toBeGreaterThanOrEqual(found.fixed - Math.SQRT2 * chance(found.fixed));
  }
});

test.for([1, 2, 3, 5, 10, 20])("with %i tasks, a useless skill seldom gets a verdict", async (tasks, { annotate }) => {
  const shares = [];
  for (const checks of [1, 4])
    for (const rate of [0.1, 0.3, 0.5, 0.9]) {
      const once = async (random) => ({ wrong: hasVerdict(await simulate(same(tasks, rate), { checks }, random)) });
      shares.push((await means(once, RUNS / 2)).wrong);
    }
  await annotate(shares.map((share) => share.toFixed(3)).join(" "));
  expect(Math.max(...shares)).toBeLessThanOrEqual(0.05 + Math.SQRT2 * chance(0.05));
  expect(mean(shares)).toBeLessThanOrEqual(0.05);
});

test.for([1, 3, 10])("with %i tasks, a stale baseline seldom gives a verdict", async (tasks, { annotate }) => {
  const shares = [];
  for (const [then, now] of [
    [0, 0.3],
    [0.1, 0.3],
    [0.1, 0.5],
    [0.3, 0.6],
    [0.1, 0.9],
  ]) {
    const once = async (random) => {
      const stored = storedOf((await simulate(same(tasks, then, then + 0.2), {}, random)).done, "baseline");
      return { wrong: hasVerdict(await simulate(same(tasks, now), { stored }, random)) };
    };
    shares.push((await means(once, RUNS / 2)).wrong);
  }
  await annotate(shares.map((share) => share.toFixed(3)).join(" "));
  expect(Math.max(...shares)).toBeLessThanOrEqual(0.1 + Math.SQRT2 * chance(0.1));
});

test("an edit that changes nothing seldom gets a verdict against the stored trials of its earlier version", async ({
  annotate,
}) => {
  const found = await means(async (random) => {
    const stored = storedOf((await simulate(same(10, 0.3, 0.6), {}, random)).done, "with");
    const run = await simulate(same(10, 0.6), { stored, version: "main" }, random);
    return { wrong: hasVerdict(run), share: run.paid / 100 };
  });
  await annotate(shown(found));
  expect(found.wrong).toBeLessThanOrEqual(0.05 + chance(0.05));
  expect(found.share).toBeLessThan(0.65);
});

test("many workers change no error rate, and cost few trials", async ({ annotate }) => {
  const found = await means(async (random) => {
    const [one, many] = [
      await simulate(same(5, 0.5), { parallel: 1 }, random),
      await simulate(same(5, 0.5), { parallel: 256 }, random),
    ];
    return { one: one.paid / 50, many: many.paid / 50, wrong: hasVerdict(many) };
  });
  await annotate(shown(found));
  expect(found.many).toBeLessThan(found.one + 0.12);
  expect(found.wrong).toBeLessThanOrEqual(0.05 + chance(0.05));
});

test("a task that a strong skill harms is named as often as after five trials", async ({ annotate }) => {
  const rates = [...same(9, 0.1, 0.85), { baseline: 0.9, with: 0.1 }];
  const isNamed = ({ design, done }) => harmState(design, stageOf(design, done), done).harmed.includes("9");
  const found = await means(async (random) => ({
    early: isNamed(await simulate(rates, {}, random)),
    fixed: isNamed(await simulate(rates, { trials: 5 }, random)),
  }));
  await annotate(shown(found));
  expect(found.early).toBeGreaterThanOrEqual(found.fixed - Math.SQRT2 * chance(found.fixed));
});

test.for([3, 10, 20])(
  "with %i real tasks, the interval for other tasks holds the lift over all",
  async (tasks, { annotate }) => {
    const truth = mean(REAL_RATES.map((rate) => rate.with - rate.baseline));
    const holds = ({ low, high }) => low <= truth && truth <= high;
    const found = await means(async (random) => {
      const { pairs, lift } = await simulate(realTasks(tasks, random), {}, random);
      return { own: holds(lift), others: holds(otherTasksOf(pairs, lift)) };
    });
    await annotate(shown(found));
    expect(found.others).toBeGreaterThanOrEqual(0.95 - chance(0.95));
  },
);

const CHANGE = { version: "main", gate: { threshold: 0.8, onlyIfWorse: true } };

test.for([
  ["passes a good skill", same(5, 0.5, 0.9), { gate: { threshold: 0.8 } }],
  ["fails one bad task", [...same(4, 0.5, 0.9), ...same(1, 0.5, 0.4)], { gate: { threshold: 0.8 } }],
  ["fails a skill that hurts", same(5, 0.7, 0.3), { gate: { threshold: 0 } }],
  ["passes a harmless change", same(5, 0.9), CHANGE],
  ["fails a change that breaks a task", [...same(4, 0.9), ...same(1, 0.9, 0.4)], CHANGE],
  ["passes a demand that is met", same(10, 0.2, 0.7), { gate: { threshold: 0, minLift: 0.2 } }],
  [
    "fails a demand that is just not met",
    same(10, 0.5, 0.3),
    { version: "main", gate: { threshold: 0, maxDrop: 0.2 } },
  ],
])("the gate %s as often as after five trials", async ([name, rates, options], { annotate }) => {
  const fails = ({ design, done }) =>
    gateState(design, design.gate, done).findings.some(({ result }) => result === "failed");
  const found = await means(async (random) => {
    const [early, fixed] = [
      await simulate(rates, options, random),
      await simulate(rates, { ...options, trials: 5 }, random),
    ];
    return { early: fails(early), fixed: fails(fixed), trials: early.paid, fixedTrials: fixed.paid };
  });
  await annotate(shown(found));
  const worse = name.startsWith("passes") ? found.early - found.fixed : found.fixed - found.early;
  expect(worse).toBeLessThanOrEqual(0.02 + Math.SQRT2 * chance(found.fixed));
  expect(found.trials).toBeLessThan(found.fixedTrials * (1 + chance(0.5)));
});

test.for([false, true])(
  "probes that stop early give each query the result of all of them (gate: %s)",
  async (ci, { annotate }) => {
    const tasks = Array.from({ length: 20 }, (_, i) => ({ name: String(i), trials: 3 }));
    const manifest = { tasks, threshold: null, ci, leastTrials: 2 };
    const found = await means(async (random) => {
      const draws = tasks.map((_, i) => Array.from({ length: 9 }, () => Number(random() < (i === 0 ? 0.3 : 0.9))));
      const trials = [];
      const run = async (slot) => void trials.push({ ...slot, reward: draws[slot.task][slot.index] });
      await follow(triggerPolicy(manifest), { trials, run, workers: new WorkerPool(4), looksAhead: true });
      const isRight = (all, n) => mean(all.slice(0, n)) > 0.5;
      const expected = draws.map((all) => (isRight(all, 3) || (ci && isRight(all, 9)) ? "right" : "wrong"));
      expect(queryResults(manifest, trials).map(({ result }) => result)).toEqual(expected);
      const fixed = 60 + (ci ? 6 * draws.filter((all) => !isRight(all, 3)).length : 0);
      return { share: trials.length / fixed };
    }, RUNS / 2);
    await annotate(shown(found));
    expect(found.share).toBeLessThan(0.8);
  },
);
