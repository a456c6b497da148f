import { escapeXml } from "../base/text.ts";
import { total } from "../stats/lift.ts";
import { trialName } from "../trial/slot.ts";
import type { ReviewedSkill } from "./actions.ts";
import { causeOf } from "./causes.ts";
import { visible } from "./layout.ts";
import type { NeighbourReport } from "./neighbours.ts";
import { decimal } from "./numbers.ts";
import type { Evaluation, RunReport, TaskReport } from "./report.ts";
import { describeSkipped, isFault, type Skipped } from "./skipped.ts";
import { armLabel, besideVerdict, describeLift, titleOf } from "./wording.ts";

interface Case {
  name: string;
  seconds: number;
  outcome?: { kind: "failure" | "error" | "skipped"; message: string };
  output: string;
}

/** XML 1.0 has no way to hold control characters, lone surrogates or the last two code points of a plane. */
const text = (value: string) => escapeXml(visible(value).replace(/[\p{Cs}\ufffe\uffff]/gu, "\ufffd"));

/** A task is one test. Under a gate it fails as the gate says; otherwise, when most of its trials with the skill do. */
function taskCase(run: RunReport, task: TaskReport): Case {
  const trials = run.trials.filter((trial) => trial.task === task.name);
  const findings = run.wrongQueries ?? run.gate?.findings;
  const finding = findings?.find((candidate) => candidate.task === task.name);
  const rate = `passed ${task.with.passed} of ${task.with.trials - task.with.errors} ${armLabel(run)}`;
  let outcome: Case["outcome"];
  if (task.with.reward === null) outcome = { kind: "error", message: `No trial ${armLabel(run)} was scored.` };
  else if (finding?.result === "already-failing") outcome = { kind: "skipped", message: finding.message };
  else if (finding && finding.result !== "cleared") {
    outcome = { kind: finding.result === "failed" ? "failure" : "error", message: finding.message };
  } else if (!findings && (task.with.passRate ?? 0) < 0.5) outcome = { kind: "failure", message: `It ${rate}.` };
  const lines = trials.map((trial) => {
    const cause = trial.status === "passed" ? [] : Object.values(causeOf(trial)).filter(Boolean);
    return [
      `${trialName(trial)} ${trial.status}${trial.reward === null ? "" : ` ${decimal(trial.reward)}`}`,
      ...cause,
    ].join(": ");
  });
  return {
    name: task.name,
    seconds: total(trials.map((trial) => trial.agentMs)) / 1000,
    outcome,
    output: lines.join("\n"),
  };
}

function verdictCase(run: RunReport): Case {
  const failed = run.gate?.findings.find((finding) => finding.result === "failed" && finding.task === undefined);
  let outcome: Case["outcome"];
  if (!run.measured) outcome = { kind: "error", message: run.reason };
  else if (failed) outcome = { kind: "failure", message: failed.message };
  else if (run.gate?.result === "unmeasured")
    outcome = { kind: "error", message: "Errors kept the gate from deciding." };
  else if (!run.gate && run.verdict === "hurts") outcome = { kind: "failure", message: run.reason };
  const lines = [
    run.reason,
    ...besideVerdict(run),
    ...(run.lift ? [`Lift ${describeLift(run.lift)}`] : []),
    ...run.notes,
  ];
  return { name: "verdict", seconds: 0, outcome, output: lines.join("\n") };
}

function skippedCase(skill: Skipped): Case {
  const outcome = { kind: isFault(skill) ? "error" : "skipped", message: describeSkipped(skill) } as const;
  return { name: skill.dir, seconds: 0, outcome, output: "" };
}

function counts(cases: readonly Case[]): string {
  const of = (kind: string) => cases.filter((one) => one.outcome?.kind === kind).length;
  const time = total(cases.map((one) => one.seconds)).toFixed(3);
  return `tests="${cases.length}" failures="${of("failure")}" errors="${of("error")}" skipped="${of("skipped")}" time="${time}"`;
}

function neighbourCase({ result, suspects, findings }: NeighbourReport): Case {
  const kind = ({ failed: "failure", unmeasured: "error", "not-checked": "skipped", passed: undefined } as const)[
    result
  ];
  const message = findings.join("\n");
  return { name: suspects.join(", "), seconds: 0, outcome: kind && { kind, message }, output: message };
}

/** Advice fails nothing: that is for each skill's own tests. */
function adviceCase({ name, action, reason, command }: ReviewedSkill): Case {
  return { name: `${name}: ${action}`, seconds: 0, output: `${reason}\n${command}` };
}

export function renderJunit({ runs, skipped, library, neighbours }: Evaluation): string {
  const suites = [
    ...(library ? [{ name: "library", cases: library.skills.map(adviceCase) }] : []),
    ...(neighbours ? [{ name: "neighbours", cases: neighbours.map(neighbourCase) }] : []),
    ...runs.map((run) => ({
      name: titleOf(run),
      cases: [...run.tasks.map((task) => taskCase(run, task)), verdictCase(run)],
    })),
    ...(skipped.length > 0 ? [{ name: "not run", cases: skipped.map(skippedCase) }] : []),
  ];
  const lines = suites.flatMap(({ name: suite, cases }) => [
    `  <testsuite name="${text(suite)}" ${counts(cases)}>`,
    ...cases.flatMap(({ name, seconds, outcome, output }) => [
      `    <testcase classname="${text(suite)}" name="${text(name)}" time="${seconds.toFixed(3)}">`,
      ...(outcome ? [`      <${outcome.kind} message="${text(outcome.message)}"/>`] : []),
      ...(output ? [`      <system-out>${text(output)}</system-out>`] : []),
      "    </testcase>",
    ]),
    "  </testsuite>",
  ]);
  const root = `<testsuites name="pericia" ${counts(suites.flatMap((suite) => suite.cases))}>`;
  return ['<?xml version="1.0" encoding="UTF-8"?>', root, ...lines, "</testsuites>", ""].join("\n");
}
