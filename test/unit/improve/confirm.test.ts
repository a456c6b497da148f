import { expect, test } from "vitest";
import { confirmationOf } from "../../../src/improve/confirm.ts";
import { aimedAt, splitTasks } from "../../../src/improve/split.ts";

/** Each task's reward in every trial, with the original and with the candidate. */
function confirmed(goal, rewards, targets = []) {
  const items = rewards.map((_, i) => ({ name: `t${i}` }));
  const split = aimedAt(splitTasks(items, { goal, holdout: false }, 5), targets);
  const trials = items.flatMap(({ name: task }, i) =>
    ["original", "c1"].flatMap((arm, k) =>
      Array.from({ length: split.confirmTrials }, (_, index) => ({
        task,
        arm,
        index,
        reward: rewards[i][k],
        confirmation: true,
      })),
    ),
  );
  return confirmationOf({ state: { split }, trials }, goal, "c1").isProven;
}
const [MENDED, KEPT, BROKEN] = [
  [0, 1],
  [1, 1],
  [1, 0],
];

test("for a description, queries count and their repeats do not", () => {
  expect(confirmed("reward", [MENDED, MENDED, KEPT, KEPT])).toBe(true);
  expect(confirmed("description", [MENDED, MENDED, MENDED, MENDED])).toBe(false);
  expect(confirmed("description", [...Array(5).fill(MENDED), ...Array(5).fill(KEPT)])).toBe(true);
});

test("a corrected task's repair is confirmed only if the other tasks do not get worse", () => {
  const many = Array(11).fill(KEPT);
  expect(confirmed("reward", [MENDED, ...many], ["t0"])).toBe(true);
  expect(confirmed("reward", [MENDED, BROKEN, ...many], ["t0"])).toBe(false);
  expect(confirmed("reward", [MENDED, ...Array(11).fill([1, 0.85])], ["t0"])).toBe(false);
  expect(confirmed("reward", [KEPT, MENDED, MENDED], ["t0"])).toBe(false);
});

test("a corrected task is never held out by chance", () => {
  const items = Array.from({ length: 8 }, (_, i) => ({ name: `t${i}` }));
  const [held] = splitTasks(items, {}, 5).confirm;
  expect(
    splitTasks(
      items.map((one) => ({ ...one, isCorrected: one.name === held })),
      {},
      5,
    ).search,
  ).toContain(held);
});
