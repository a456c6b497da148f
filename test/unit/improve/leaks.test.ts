import { join } from "node:path";
import { expect, test } from "vitest";
import { answersOfTasks, leakIn } from "../../../src/improve/leaks.ts";
import { readSuite } from "../../../src/suite/read.ts";
import { project, skillText, task } from "../../support/project.ts";

test.each([
  ["The total is 1,204.50.", "sum"],
  ["Reply that the   BOILER was replaced.", "cause"],
  ["La ciudad es Ma\u0301laga.", "city"],
  ["When asked: which city did the last order ship to", "city"],
  ["Start with a Summary heading.", undefined],
  ["Malagans count 11,204.501 as no answer.", undefined],
  ["The password is xyzzy, as before.", undefined],
])("adding %j leaks the answer of: %s", (added, owner) => {
  const summary = { type: "output", contains: "Summary" };
  const dir = project([
    task({ name: "sum", graders: [summary, { type: "check", run: "grep -q 1,204.50 out" }] }),
    task({ name: "cause", graders: [summary, { type: "check", run: "grep -q 'the boiler was replaced' out" }] }),
    task({
      name: "city",
      instruction: "Which city did the last order ship to?",
      expected: { city: "Málaga" },
      graders: [summary],
    }),
    task(),
  ]);
  const answers = answersOfTasks(readSuite(join(dir, "vault/eval.yaml"), dir).tasks);
  expect(leakIn(answers, skillText(), skillText() + added)?.owner).toBe(owner);
});

test.each([
  ["Our fiscal year starts in April.", "The fiscal year starts in April.", undefined],
  ["It took the wrong year.", "The fiscal year starts in April.", "year"],
  ["Our fiscal year starts in April.", "The total is 4,210.", "sum"],
  ["Our year starts in April. The total should be 4,210.", "The total is 4,210.", "sum"],
  ["The answer is April.", "Say April.", "year"],
])("with the note %j, adding %j leaks the answer of: %s", (note, added, owner) => {
  const dir = project([
    task({ name: "year", graders: [{ type: "output", contains: "April" }] }),
    task({ name: "sum", expected: "4,210" }),
  ]);
  const answers = answersOfTasks(readSuite(join(dir, "vault/eval.yaml"), dir).tasks, [note]);
  expect(leakIn(answers, skillText(), skillText() + added)?.owner).toBe(owner);
});
