// Two runs, task by task. It reads only their reports, so a stored run and a results.json are alike to it.
import { count, someOf } from "../base/text.ts";
import type { TrialSummary } from "../trial/record.ts";
import type { EvalArm } from "../trial/slot.ts";
import { attemptOf, cellsOf, rewardsOf } from "./cells.ts";
import { type ComparisonFinding, findingOf } from "./comparison-finding.ts";
import { type CellPair, type Difference, liftDifference, rewardDifference } from "./difference.ts";
import type { RunReport, TaskReport } from "./report.ts";
import { subjectNames } from "./subjects.ts";

interface Differences {
  /** Of the mean reward with the skill. */
  difference: Difference | null;
  /** Null unless both runs have the same baseline. */
  baselineDifference: Difference | null;
  liftDifference: Difference | null;
}

interface TaskComparison extends Differences {
  name: string;
  /** `edited`: its input or graders differ. `unverified`: they may. `unscored`: a run has no reward for it. */
  status: "same" | "edited" | "unverified" | "unscored" | "added" | "removed";
  /** Whether it is in the figures for all tasks. */
  counted: boolean;
  before: Pick<TaskReport, "with" | "baseline" | "lift"> | null;
  after: TaskComparison["before"];
}

export type ComparedRun = Pick<
  RunReport,
  "id" | "batch" | "status" | "startedAt" | "agents" | "verdict" | "measured" | "lift" | "arms"
> & { skill: string };

export interface RunComparison extends Differences {
  skill: string;
  before: ComparedRun;
  after: ComparedRun;
  finding: ComparisonFinding;
  /** The finding in plain sentences. */
  reason: string;
  /** All that is known to differ between the runs. With more than one, any could be the cause. */
  changed: (keyof typeof CONDITIONS | "tasks")[];
  tasks: TaskComparison[];
  /** How many attempts both runs hold. */
  shared: number;
  notes: string[];
}

const sorted = (values: readonly unknown[]) =>
  JSON.stringify([...new Set(values.map((v) => JSON.stringify(v)))].sort());
const contents = (skills: readonly { name: string; hash: string }[]) => sorted(skills.map((s) => [s.name, s.hash]));

const CONDITIONS = {
  agent: ({ agents }) => sorted(agents.map(({ name, version, command }) => [name, version, command])),
  model: ({ agents }) => sorted(agents.map(({ model, weights }) => [model, weights])),
  skill: ({ skills, plugin }) =>
    contents([...skills.filter(({ role }) => role !== "rival"), ...(plugin ? [plugin] : [])]),
  rivals: ({ skills }) => contents(skills.filter(({ role }) => role === "rival")),
  judge: ({ judges }) => sorted(judges),
  sandbox: ({ sandboxes }) => sorted(sandboxes.map(({ kind }) => kind)),
} satisfies Record<string, (run: RunReport) => string>;

const baselineOf = ({ baseline }: RunReport) =>
  baseline && contents(baseline.skills.filter(({ role }) => role === "subject"));

export function compareRuns(before: RunReport, after: RunReport): RunComparison {
  const conditions = Object.keys(CONDITIONS) as (keyof typeof CONDITIONS)[];
  const changed: RunComparison["changed"] = conditions.filter(
    (key) => CONDITIONS[key](before) !== CONDITIONS[key](after),
  );
  const { cellOf, shared } = independentCells(before, after);
  // The bound of a run that stopped early allows for its looks, and the larger of the two allows for both.
  const z = Math.max(before.z, after.z);
  const hasSameBaseline = before.baseline !== null && baselineOf(before) === baselineOf(after);
  const isFinished = before.status === "finished" && after.status === "finished";
  const differencesOf = (names: readonly string[]): Differences => {
    const own = names.map((name) => cellOf(name, "with"));
    const base = hasSameBaseline ? names.map((name) => cellOf(name, "baseline")) : [];
    const settled = (found: Difference | null, cells: typeof own): Difference | null =>
      found && (!isFinished || cells.some(({ isShared }) => isShared))
        ? { ...found, direction: "inconclusive" }
        : found;
    return {
      difference: settled(rewardDifference(own, z), own),
      baselineDifference: settled(rewardDifference(base, z), base),
      liftDifference: settled(liftDifference(own, base, z), [...own, ...base]),
    };
  };

  const byName = (run: RunReport) => new Map(run.tasks.map((task) => [task.name.normalize(), task]));
  const [earlier, later] = [byName(before), byName(after)];
  const statusOf = (was?: TaskReport, is?: TaskReport): TaskComparison["status"] => {
    if (!was || !is) return was ? "removed" : "added";
    if (!differencesOf([is.name.normalize()]).difference) return "unscored";
    if (before.suite.hash === after.suite.hash) return "same";
    if (!was.inputHash || !is.inputHash) return "unverified";
    if (was.inputHash !== is.inputHash) return "edited";
    // The judge is part of the graders' hash.
    return was.gradingHash === is.gradingHash ? "same" : changed.includes("judge") ? "unverified" : "edited";
  };
  const found = [...new Set([...later.keys(), ...earlier.keys()])].map((name) => {
    const [was, is] = [earlier.get(name), later.get(name)];
    return { name, status: statusOf(was, is), before: armsIn(was), after: armsIn(is), ...differencesOf([name]) };
  });
  const isAllEdited = !found.some(({ status }) => status === "same" || status === "unverified");
  const counts = isAllEdited ? ["edited"] : ["same", "unverified"];
  const tasks = found.map((task) => ({ ...task, counted: counts.includes(task.status) }));
  if (tasks.some(({ status }) => ["edited", "added", "removed"].includes(status))) changed.push("tasks");

  const differences = differencesOf(tasks.filter(({ counted }) => counted).map(({ name }) => name));
  const isAlike = !isAllEdited && tasks.every(({ counted }) => counted);
  const [was, is] = [summaryOf(before), summaryOf(after)];
  const comparison = {
    skill: was.skill === is.skill ? is.skill : `${was.skill} → ${is.skill}`,
    before: was,
    after: is,
    ...findingOf({ before, after, ...differences, isAlike }),
    ...differences,
    changed,
    tasks,
    shared,
  };
  const hasOtherBaseline = !hasSameBaseline && Boolean(before.baseline ?? after.baseline);
  return { ...comparison, notes: notesOn(comparison, hasOtherBaseline) };
}

function armsIn(task: TaskReport | undefined): TaskComparison["before"] {
  return task ? { with: task.with, baseline: task.baseline, lift: task.lift } : null;
}

function summaryOf(run: RunReport): ComparedRun {
  const { id, batch, status, startedAt, agents, verdict, measured, lift, arms } = run;
  const skill = subjectNames(run.skills, run.plugin);
  return { id, batch, status, startedAt, skill, agents, verdict, measured, lift, arms };
}

/**
 * The trials that count, by task and arm. An attempt that both runs hold counts for the older, which the newer reused.
 * A cell that this would leave empty keeps its trials, and is marked.
 */
function independentCells(before: RunReport, after: RunReport) {
  const countedIn = ({ trials }: RunReport) =>
    trials.filter((trial) => !trial.confirmation).map((trial) => ({ ...trial, task: trial.task.normalize() }));
  const [earlier, later] = [countedIn(before), countedIn(after)];
  const [cellBefore, cellAfter] = [cellsOf(earlier), cellsOf(later)];
  const held = new Set(earlier.map(attemptOf));
  const shared = new Set(later.map(attemptOf).filter((attempt) => held.has(attempt)));
  const isOwn = (trial: TrialSummary) => !shared.has(attemptOf(trial));
  const borrower = Date.parse(before.startedAt) > Date.parse(after.startedAt) ? "before" : "after";
  const cellOf = (task: string, arm: EvalArm): CellPair & { isShared: boolean } => {
    const cells = { before: cellBefore(task, arm), after: cellAfter(task, arm) };
    const own = cells[borrower].filter(isOwn);
    const isShared = rewardsOf(own).length === 0 && own.length < cells[borrower].length;
    return isShared ? { ...cells, isShared } : { ...cells, [borrower]: own, isShared };
  };
  return { cellOf, shared: shared.size };
}

function notesOn(comparison: Omit<RunComparison, "notes">, hasOtherBaseline: boolean): string[] {
  const { before, after, tasks, changed, shared } = comparison;
  const leftOut = (status: TaskComparison["status"], why: string) => {
    const names = tasks.filter((task) => task.status === status && !task.counted).map(({ name }) => `"${name}"`);
    return names.length > 0 && `Left out, ${why}: ${someOf(names, 5)}.`;
  };
  const has = (status: TaskComparison["status"]) => tasks.some((task) => task.status === status && task.counted);
  const errorsOf = ({ arms }: ComparedRun) => arms.with.errors + (arms.baseline?.errors ?? 0);
  const errors = errorsOf(before) + errorsOf(after);
  return [
    ...[before, after].map(
      ({ id, status }) => status !== "finished" && `Run ${id} is unfinished, so nothing is settled.`,
    ),
    leftOut("edited", "since their input or graders were edited"),
    leftOut("added", "since only the second run has them"),
    leftOut("removed", "since only the first run has them"),
    leftOut("unscored", "since a run has no scored trial of them"),
    has("edited") &&
      "Every task's input or graders differ, through an edit, other grants or another version of Pericia. That alone could make the difference.",
    has("unverified") && "Tasks are matched by name. Whether they were edited between the runs cannot be told.",
    changed.includes("judge") && "Other judges graded each run. Name one with --judge to rule that out as the cause.",
    changed.includes("skill") &&
      (changed.includes("model") || changed.includes("agent")) &&
      "The skill changed as well as the agent or model, so either could be the cause.",
    hasOtherBaseline && "The runs do not have the same baseline, so their lifts are not compared.",
    shared > 0 &&
      `Both runs hold ${count(shared, "trial")}. In a difference they count for the older run alone, and where the newer has no others, nothing is settled.`,
    errors > 0 &&
      `${count(errors, "trial")} ended in an error. A direction is given only if it holds whatever they would have scored.`,
  ].filter((note) => typeof note === "string");
}
