import { expect, test } from "vitest";
import { compareRuns } from "../../../src/report/comparison.ts";
import { renderComparison } from "../../../src/report/comparison-terminal.ts";
import { compareEvaluations } from "../../../src/report/library-comparison.ts";
import { fixedReport } from "../../support/reports.ts";

const three = (baseline, withSkill, more = {}) => fixedReport(Array(3).fill([baseline, withSkill]), more);
const MIXED = [1, 0, 1, 1, 0];

test.each([
  ["broken", [0, 1], [0, 0]],
  ["broken", [0, 1], [1, 0]],
  ["broken", [1, 1], [1, 0]],
  ["worse", [1, 1], [0, 0]],
  ["worse", [0, 1], [0, 0.5]],
  ["no-longer-needed", [0, 1], [1, 1]],
  ["needed-less", [0, 1], [0.6, 1]],
  ["now-needed", [1, 1], [0, 1]],
  ["better", [0, 0], [0, 1]],
  ["still-helps", [0, 1], [0, 1]],
  ["inconclusive", [MIXED, MIXED], [MIXED, MIXED]],
  // The first run's verdict is `helps` and the second's is not, but they hardly differ.
  ["inconclusive", [MIXED, 1], [MIXED, [1, 1, 1, 1, 0]]],
  ["not-measured", [0, 1], [0, null]],
])("%s: from %j to %j", (finding, before, after) => {
  expect(compareRuns(three(...before), three(...after, { model: "new" }))).toMatchObject({
    finding,
    changed: ["model"],
  });
});

test("the difference is after less before, with the interval of a lift between the two", () => {
  const { difference, baselineDifference, liftDifference } = compareRuns(fixedReport([[0, 0]]), fixedReport([[0, 1]]));
  expect(difference).toMatchObject({ estimate: 1, high: 1, direction: "better" });
  expect(difference.low).toBeCloseTo(0.714286 - 1.96 * 0.202031, 5);
  expect(baselineDifference.estimate).toBe(0);
  expect(liftDifference.low).toBeCloseTo(0.714286 - 1.96 * 0.202031 * Math.SQRT2, 5);
});

test("the larger of the two critical values is used, and trials outside the lift are not", () => {
  const [before, after] = [fixedReport([[0, 0]]), fixedReport([[0, 1]])];
  const extra = after.trials.map((trial) => ({ ...trial, reward: 0, confirmation: true }));
  const { difference } = compareRuns({ ...before, z: 2.8 }, { ...after, trials: [...after.trials, ...extra] });
  expect(difference.low).toBeCloseTo(0.714286 - 2.8 * 0.202031, 5);
});

test("errors are no zeros, and no direction rests on what they might have scored", () => {
  const clean = compareRuns(three(0, 1), three(0, [1, 1, 1, null, null]));
  expect(clean.difference.estimate).toBe(0);
  const unsure = compareRuns(three(0, 1), three(0, [0, null, null, null, null]));
  expect(unsure.difference.high).toBeLessThan(0);
  expect(unsure).toMatchObject({
    finding: "inconclusive",
    notes: [expect.stringContaining("12 trials ended in an error")],
  });
});

test("an unfinished run settles nothing", () => {
  const after = { ...three(0, 0), status: "interrupted", measured: false };
  expect(compareRuns(three(0, 1), after)).toMatchObject({ finding: "inconclusive", difference: { estimate: -1 } });
});

test("edited, added and removed tasks are shown and left out, and the runs' verdicts are then not compared", () => {
  const after = fixedReport([...Array(3).fill([1, 1]), [1, 1]], { task: (name) => name === "0" && { inputHash: "x" } });
  const before = fixedReport([[0, 0], ...Array(2).fill([0, 1])]);
  const comparison = compareRuns(before, after);
  expect(comparison.tasks.map(({ status, counted }) => [status, counted])).toEqual([
    ["edited", false],
    ["same", true],
    ["same", true],
    ["added", false],
  ]);
  expect(comparison).toMatchObject({ finding: "inconclusive", difference: { estimate: 0 }, changed: ["tasks"] });
  expect(compareRuns(after, before).tasks.at(-1)).toMatchObject({ status: "removed", after: null });
});

test("when every task was edited the figures are given, and the skill is not blamed", () => {
  const comparison = compareRuns(three(0, 1), three(0, 0, { task: () => ({ gradingHash: "x" }) }));
  expect(comparison).toMatchObject({ finding: "worse", notes: [expect.stringContaining("Every task's input")] });
});

test("another judge does not make the tasks edited, and is named as a possible cause", () => {
  const comparison = compareRuns(three(0, 1), three(1, 1, { task: () => ({ gradingHash: "x", judges: ["new"] }) }));
  expect(comparison).toMatchObject({ finding: "no-longer-needed", changed: ["judge"] });
  expect(comparison.notes.join()).toContain("--judge");
});

test("reused trials count once, whichever run is named first", () => {
  const [older, newer] = [three(0, 1), three([1, 0, 0, 0, 0], 1)];
  const trials = newer.trials.map((trial, i) =>
    trial.arm === "baseline" && trial.index > 0 ? older.trials[i] : trial,
  );
  expect(compareRuns(older, { ...newer, trials })).toMatchObject({ shared: 12, baselineDifference: { estimate: 1 } });
  expect(compareRuns({ ...newer, trials }, older)).toMatchObject({ shared: 12, baselineDifference: { estimate: -1 } });
});

test("a run set beside itself is no evidence that nothing changed", () => {
  const run = fixedReport(Array(30).fill([1, 1]));
  expect(compareRuns(run, fixedReport(Array(30).fill([1, 1]))).finding).toBe("same");
  expect(compareRuns(run, run)).toMatchObject({ finding: "inconclusive", difference: { estimate: 0 }, shared: 300 });
});

test("lifts over different baselines are not compared", () => {
  const after = three(1, 1);
  const baseline = { version: "main", skills: [{ name: "vault", role: "subject", hash: "earlier" }] };
  expect(compareRuns(three(0, 1), { ...after, baseline })).toMatchObject({
    finding: "inconclusive",
    liftDifference: null,
  });
});

test("a library is paired by skill, worst first, and what has no partner is named", () => {
  const run = (skill, ...rewards) => three(...rewards, { skill });
  const before = [run("fine", 0, 1), run("learnt", 0, 1), run("lost", 0, 1), run("gone", 0, 1)];
  const after = [run("new\u001b[2J", 0, 1), run("fine", 0, 1), run("learnt", 1, 1), run("lost", 0, 0)];
  const library = compareEvaluations(before, after);
  expect(library.skills.map(({ skill, finding }) => `${skill} ${finding}`)).toEqual([
    "lost broken",
    "learnt no-longer-needed",
    "fine still-helps",
  ]);
  const text = renderComparison(library, { width: 80, color: false });
  expect(text).toMatch(/lost +broken +\+1\.00 → 0\.00 +-1\.00/);
  expect(text).toContain("Only measured before: gone.\n\nOnly measured after: new\\u001b[2J.");
});

test("two commands that each ran two models are paired model by model", () => {
  const both = (reward) => [three(0, 1, { model: "a" }), three(0, reward, { model: "b" })];
  const { skills } = compareEvaluations(both(1), both(0).reverse());
  expect(skills.map(({ finding, before, after }) => [finding, before.agents[0].model, after.agents[0].model])).toEqual([
    ["broken", "b", "b"],
    ["still-helps", "a", "a"],
  ]);
});

test("two models on one side are not taken for skills that the other side lacks", () => {
  const under = (...models) => models.map((model) => three(0, 1, { model }));
  expect(() => compareEvaluations(under("a", "b"), under("c"))).toThrow("not clear which to compare");
  const text = renderComparison(compareEvaluations(under("a", "b"), under("a")), { width: 80, color: false });
  expect(text).toMatch(/Only measured before: \S+ \(\S+ on b\)\./);
});
