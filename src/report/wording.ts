// Phrases and tables that the terminal and Markdown reports share.

import { count, oneLine, someOf } from "../base/text.ts";
import { type Lift, total } from "../stats/lift.ts";
import type { TaskManifest } from "../store/run.ts";
import type { Cause } from "./causes.ts";
import { groupBy } from "./cells.ts";
import { decimal, dollars, duration, percent, signed, whole } from "./numbers.ts";
import type { Evaluation, RunReport } from "./report.ts";
import { isFault } from "./skipped.ts";
import { subjectNames, subjectsOf, tasksWithSkills } from "./subjects.ts";
import { spendingOf, type Tally } from "./tally.ts";

export { subjectNames };

const MOST_TAKERS = 4;

export function describeAgent({ name, model, command }: TaskManifest["agent"]): string {
  if (command !== undefined) return `${name} (${oneLine(command, 40)})`;
  return model ? `${name} on ${model}` : name;
}

export function titleOf({ skills, plugin, agents }: RunReport): string {
  return `${subjectNames(skills, plugin)} · ${agents.map(describeAgent).join(", ")}`;
}

/** What the first arm is called. */
export function armLabel({ skills, plugin }: Pick<RunReport, "skills" | "plugin">): string {
  if (subjectsOf(skills).length === 0 && plugin?.role !== "subject") return "with no skill";
  return tasksWithSkills(skills) > 0 ? "with the task's skills" : "with the skill";
}

/** How to read a cell that holds both arms. */
export function describeArms(run: RunReport): string {
  return `${run.baseline?.version ?? (tasksWithSkills(run.skills) > 0 ? "Without" : "Without the skill")} → ${armLabel(run)}`;
}

export function verdictLabel({
  verdict,
  measured,
  wrongQueries,
}: Pick<RunReport, "verdict" | "measured" | "wrongQueries">): string {
  if (wrongQueries && measured) return "triggers";
  return verdict?.replace("-", " ") ?? (measured ? "no baseline" : "not measured");
}

export function describeLift({ estimate, low, high }: Lift): string {
  return `${signed(estimate)} (95% interval ${signed(low)} to ${signed(high)})`;
}

/** What must be read together with the verdict. */
export function besideVerdict({
  harmed,
  costContrast,
  takenBy,
}: Pick<RunReport, "harmed" | "costContrast" | "takenBy">): string[] {
  const taken = takenBy.slice(0, MOST_TAKERS).map(({ name, tasks }) => {
    const each = tasks.map(({ task, trials, of }) => `"${task}" in ${trials} of ${count(of, "trial")}`);
    return `${name} was loaded instead for ${someOf(each, MOST_TAKERS)}.`;
  });
  return [
    ...taken,
    ...(harmed.length > 0 ? [`It clearly harms "${harmed.join('", "')}".`] : []),
    ...(costContrast ? [costContrast] : []),
  ];
}

/** What the lift says of tasks that are not in the suite. */
export function describeOtherTasks({ lift, otherTasks }: Pick<RunReport, "lift" | "otherTasks">): string[] {
  if (!otherTasks)
    return lift ? ["One task says nothing of other tasks. To learn about those, add tasks, not trials."] : [];
  const { low, high, needsMoreTasks } = otherTasks;
  const advice =
    needsMoreTasks && low <= 0 && high >= 0 ? " More tasks would narrow that, and more trials would not." : "";
  return [`On other tasks like these, the mean lift may be from ${signed(low)} to ${signed(high)}.${advice}`];
}

export function describeFunnel(run: RunReport): string {
  const { trials, listed, described, loaded, passed } = run.funnel;
  if (subjectsOf(run.skills).length === 0) return `Of ${count(trials, "scored trial")}, ${passed} passed.`;
  const bare = listed && described !== listed ? ` (${described} with its description)` : "";
  const steps = [
    ...(listed === null ? [] : [`listed in ${listed}${bare}`]),
    ...(loaded === null ? [] : [`loaded in ${loaded}`]),
    `passed in ${passed}`,
  ];
  const it = tasksWithSkills(run.skills) > 0 ? "one" : "it";
  const unseen = loaded === null && trials > 0 ? ` Whether this agent loaded ${it} cannot be seen.` : "";
  return `Of ${count(trials, "scored trial")} ${armLabel(run)}: ${steps.join(", ")}.${unseen}`;
}

const shown = (value: number | null | undefined, format: (value: number) => string, otherwise = "-") =>
  value === null || value === undefined ? otherwise : format(value);

/** A row a task. Where there are two arms, each cell reads "baseline → with the skill". */
export function taskRows({ tasks, arms, k, lift }: RunReport): string[][] {
  const row = (name: string, both: RunReport["arms"], estimate: number | undefined) => {
    const cell = (format: (tally: Tally) => string) =>
      [both.baseline, both.with].flatMap((arm) => (arm ? format(arm) : [])).join(" → ");
    return [
      name,
      cell((arm) => `${arm.passed}/${arm.trials - arm.errors}`),
      cell((arm) => shown(arm.reward, decimal)),
      ...(arms.baseline ? [shown(estimate, signed)] : []),
      ...(k && k > 1 ? [cell((arm) => shown(arm.passAtK, percent)), cell((arm) => shown(arm.passPowK, percent))] : []),
    ];
  };
  return [
    ["Task", "passed", "reward", ...(arms.baseline ? ["lift"] : []), ...(k && k > 1 ? [`pass@${k}`, `pass^${k}`] : [])],
    ...tasks.map((task) => row(task.name, task, task.lift?.estimate)),
    ...(tasks.length > 1 ? [row("All tasks", arms, lift?.estimate)] : []),
  ];
}

export function costRows(run: RunReport): string[][] {
  const { arms } = run;
  const row = (name: string, { inputTokens, outputTokens, agentMs, cost, errors }: Tally) => [
    name,
    shown(inputTokens, whole, "unknown"),
    shown(outputTokens, whole, "unknown"),
    shown(agentMs, duration),
    shown(cost, dollars, "unknown"),
    String(errors),
  ];
  return [
    ["Mean of a trial", "tokens in", "tokens out", "time", "cost", "errors"],
    ...(arms.baseline ? [row("baseline", arms.baseline)] : []),
    row(armLabel(run), arms.with),
  ];
}

export function describeSpending({ spent, trials, startedAt, endedAt, sequential, status }: RunReport): string {
  const time = endedAt ? ` in ${duration(Date.parse(endedAt) - Date.parse(startedAt))}` : " so far";
  const price = spent.cost === null ? "price unknown" : `${dollars(spent.cost)} at list prices`;
  const cost = spent.tokens === null ? "" : `, ${count(spent.tokens, "token")}, ${price}`;
  const ran = `Ran ${count(trials.filter((trial) => !trial.reusedFrom).length, "trial")}${time}${cost}.`;
  if (!sequential || status !== "finished") return ran;
  const further = trials.filter((trial) => trial.confirmation).length;
  const rest = further > 0 ? `, and ${count(further, "further trial is", "further trials are")} not in the lift` : "";
  return `${ran} Stopped after ${sequential.trials} of at most ${sequential.cap} trials a task and arm${rest}.`;
}

export function describeCause(cause: Cause, run: Pick<RunReport, "skills" | "plugin">): string {
  const arms = [
    cause.with > 0 && `${cause.with} ${armLabel(run)}`,
    cause.baseline > 0 && `${cause.baseline} in the baseline`,
  ];
  return `${cause.cause} (${arms.filter(Boolean).join(", ")})`;
}

export function healthLines(run: RunReport, most: number): string[] {
  const { health, tasks } = run;
  const line = (lead: string, items: string[]) => {
    const more = items.length > most ? `; and ${items.length - most} more` : "";
    return items.length > 0 ? [`${lead}: ${items.slice(0, most).join("; ")}${more}.`] : [];
  };
  const checks = (list: RunReport["health"]["alwaysPass"]) =>
    list.map(({ task, check }) => `${oneLine(check, 70)} (${task})`);
  const loads = tasks.flatMap((task) =>
    task.loadChecks.map(({ text, held }) => {
      const result = held === null ? "cannot be seen" : `held in ${held} of ${task.with.trials}`;
      return `${oneLine(text, 70)} (${task.name}, ${result})`;
    }),
  );
  return [
    ...line("Passes in both arms, so it cannot show the skill", checks(health.alwaysPass)),
    ...line("Fails in both arms, so it may be wrong or too hard", checks(health.alwaysFail)),
    ...line(
      "Flips between trials",
      health.flips.map(
        ({ task, arm, passed, of }) =>
          `${task} (${passed}/${of} ${arm === "with" ? armLabel(run) : "in the baseline"})`,
      ),
    ),
    ...line("Only about loading, so not scored", loads),
  ];
}

export function summaryRows(runs: readonly RunReport[]): string[][] {
  const hasGate = runs.some((run) => run.gate);
  return [
    ["Run", "verdict", "lift", "interval", ...(hasGate ? ["gate"] : [])],
    ...runs.map((run) => [
      titleOf(run),
      verdictLabel(run),
      shown(run.lift?.estimate, signed),
      run.lift ? `${signed(run.lift.low)} to ${signed(run.lift.high)}` : "-",
      ...(hasGate ? [run.gate?.result ?? "-"] : []),
    ]),
  ];
}

/** All that a command's runs spent. */
export function describeTotal({ runs, neighbours = [] }: Evaluation): string {
  const trials = runs.flatMap((run) => run.trials);
  const { tokens, cost } = spendingOf(trials);
  const reused = trials.filter((trial) => trial.reusedFrom).length;
  const probes = total(neighbours.map((check) => check.probes));
  const parts = [
    `Ran ${count(trials.length - reused, "trial")}`,
    tokens !== null && count(tokens, "token"),
    tokens !== null && (cost === null ? "price unknown" : `${dollars(cost)} at list prices`),
    probes > 0 && `and ${count(probes, "probe")} of neighbours`,
  ];
  return `${parts.filter(Boolean).join(", ")}.${reused > 0 ? ` Reused ${count(reused, "more trial")}.` : ""}`;
}

/** The notes of many runs, each once, with the skills that it is about. */
export function sharedNotes(runs: readonly RunReport[]): string[] {
  const all = runs.flatMap((run) => {
    const findings = run.gate?.findings.flatMap(({ result, message }) =>
      result === "failed" || result === "cleared" ? [] : message,
    );
    const notes = [...(findings ?? []), ...run.notes.filter((note) => !note.startsWith("Reused "))];
    return notes.map((note) => ({ note, name: subjectNames(run.skills, run.plugin) }));
  });
  return [...groupBy(all, ({ note }) => note)].map(([note, own]) =>
    own.length === runs.length ? note : `${someOf([...new Set(own.map(({ name }) => name))], 3)}: ${note}`,
  );
}

/** The gate's result over all that a command measured, where it had one. */
export function gateResultOf({
  runs,
  skipped,
  neighbours = [],
}: Evaluation): "passed" | "failed" | "unmeasured" | null {
  const results = [...runs.flatMap((run) => run.gate?.result ?? []), ...neighbours.map((check) => check.result)];
  if (results.includes("failed")) return "failed";
  if (results.length === 0) return null;
  return results.includes("unmeasured") || skipped.some(isFault) ? "unmeasured" : "passed";
}

/** The skills that only one side of a comparison has, if there are any. */
export function describeUnpaired(
  unpaired: readonly { skill: string; side: string; agent?: string }[],
  side: "before" | "after",
): string | undefined {
  const names = unpaired
    .filter((run) => run.side === side)
    .map(({ skill, agent }) => (agent ? `${skill} (${agent})` : skill));
  return names.length > 0 ? `Only measured ${side}: ${someOf(names, 20)}.` : undefined;
}
