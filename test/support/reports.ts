import { reportOf } from "../../src/report/report.ts";
import { designOf } from "./simulate.ts";

let made = 0;

/** The report of a finished run of `design` that holds these trials. `more` goes into its manifest, `task` into each task. */
export function reportFrom(design, trials, { skill = "vault", model = "old", task = () => ({}), ...more } = {}) {
  const id = `20270101-000000-${String(++made).padStart(6, "0")}`;
  const startedAt = new Date(Date.UTC(2027, 0, 1, 0, 0, made)).toISOString();
  const tasks = design.tasks.map((one) => ({
    ...one,
    passAt: null,
    agent: { name: "builtin", version: null, model },
    sandbox: { kind: "os", version: "1" },
    judges: [],
    loadChecks: [],
    inputHash: "input",
    gradingHash: "grading",
    ...task(one.name),
  }));
  const hash = JSON.stringify(tasks.map((one) => [one.name, one.inputHash, one.gradingHash]));
  const subject = { name: skill, role: "subject", hash: "content", dir: `/skills/${skill}` };
  const unknown = { usage: null, judgeUsage: null, cost: null, judgeCost: null, toolCalls: null, modelVersion: null };
  return reportOf({
    ...{ id, batch: id, status: "finished", stopReason: null, startedAt, endedAt: startedAt },
    manifest: {
      ...{ ...design, tasks, kind: "eval", pericia: "0.1.0", notices: [], settings: {} },
      suite: { file: `/skills/${skill}/eval.yaml`, hash },
      arms: [
        { name: "with", skills: [subject] },
        { name: "baseline", skills: [] },
      ],
      ...more,
    },
    trials: trials.map((trial, i) => ({
      status: trial.reward === null ? "error" : trial.reward === 1 ? "passed" : "failed",
      ...{ loaded: null, listed: null, grades: [], missing: [], refused: [], replaced: [], ...unknown },
      ...{ agentMs: 1, finishedAt: startedAt, attempt: `${id} ${i}` },
      ...trial,
    })),
  });
}

/** A run of five trials an arm. Each task is `[baseline, with]`, and each of those is one reward for all five, or a list. */
export function fixedReport(tasks, more = {}) {
  const trials = tasks.flatMap((arms, task) =>
    ["baseline", "with"].flatMap((arm, i) =>
      (Array.isArray(arms[i]) ? arms[i] : Array(5).fill(arms[i])).map((reward, index) => {
        return { task: String(task), arm, index, reward };
      }),
    ),
  );
  return reportFrom(designOf(tasks.length, { trials: 5 }), trials, more);
}
