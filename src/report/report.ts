import { type Lift, liftOf } from "../stats/lift.ts";
import { isMeasured } from "../stats/sequential.ts";
import type { ArmManifest, Gate, Manifest, Role, Run, RunHeader, TaskManifest } from "../store/run.ts";
import { skillsWith } from "../store/run.ts";
import type { TrialSummary } from "../trial/record.ts";
import type { LibraryReview } from "./actions.ts";
import { type Assessment, assess } from "./assess.ts";
import { type Breakdown, breakdownsOf } from "./breakdown.ts";
import { type Cause, causesOf } from "./causes.ts";
import { armsOf, cellsOf, pairsOf } from "./cells.ts";
import { harmState } from "./follow-up.ts";
import { type GateFinding, gateState } from "./gate.ts";
import { type Health, healthOf } from "./health.ts";
import type { NeighbourReport } from "./neighbours.ts";
import { notesOn } from "./notes.ts";
import { RESULTS_VERSION } from "./outputs.ts";
import { type Taker, takersOf } from "./routing.ts";
import type { Skipped } from "./skipped.ts";
import { plannedOf, stageOf } from "./stage.ts";
import { subjectsOf, tasksWithSkills } from "./subjects.ts";
import { costContrast, type Funnel, funnelOf, type Spending, spendingOf, type Tally, tally } from "./tally.ts";

/** The most trials that pass@k and pass^k speak of. With k equal to n, they could only be 0 or 1. */
const LARGEST_K = 3;

interface Arms {
  with: Tally;
  baseline: Tally | null;
}

export interface TaskReport extends Arms, Pick<TaskManifest, "name" | "passAt" | "agent" | "metadata"> {
  /** As in the manifest. The files of version 0.1.0 lack them. */
  inputHash?: string;
  gradingHash?: string;
  lift: Lift | null;
  /** `held` is in how many trials with the skill, or null where the agent cannot tell. */
  loadChecks: { text: string; held: number | null }[];
}

/** A run and what it shows. This is what `--json` prints, and every other format is made from it. */
export interface RunReport extends Omit<RunHeader, "manifest">, Assessment, Pick<Manifest, "pericia" | "suite"> {
  /** Those of the arm with the skill, the subjects first. One with a `task` is given to that task alone. */
  skills: { name: string; role: Role; dir: string; hash: string; task?: string }[];
  /** The plugin that they belong to. As a `subject`, all of it was measured. */
  plugin?: ArmManifest["plugin"];
  /** `version` is the folder or git ref of an earlier version, or null for no skill. */
  baseline: { version: string | null; skills: { name: string; role: Role; hash: string; task?: string }[] } | null;
  agents: TaskManifest["agent"][];
  sandboxes: TaskManifest["sandbox"][];
  judges: string[];
  /** How the arms differ in tokens and time, where they do. */
  costContrast: string | null;
  gate: (Gate & { result: "passed" | "failed" | "unmeasured"; findings: GateFinding[] }) | null;
  /** For a run that may stop early: the trials of each task and arm when it stopped, and the most it would have run. */
  sequential: { trials: number; cap: number } | null;
  /** The critical value of its intervals. */
  z: number;
  /** The k of pass@k and pass^k. */
  k: number | null;
  arms: Arms;
  tasks: TaskReport[];
  /** The results by each key of the tasks' metadata that groups them. */
  breakdowns: Breakdown[];
  funnel: Funnel;
  /** The rivals that were loaded where the skill was not. */
  takenBy: Taker[];
  spent: Spending;
  causes: Cause[];
  health: Health;
  /** Only in a run of `triggers`: the queries that did not go right. */
  wrongQueries?: GateFinding[];
  notes: string[];
  /** One that counts towards no lift has `confirmation`, also when it only came after the run's last look. */
  trials: TrialSummary[];
}

function unique<T>(values: readonly T[]): T[] {
  return [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
}

export function reportOf(run: Run<"eval">): RunReport {
  const { manifest, trials: stored, ...header } = run;
  const position = new Map(manifest.tasks.map((task, i) => [task.name, i]));
  const trials = stored.toSorted(
    (a, b) =>
      (position.get(a.task) ?? 0) - (position.get(b.task) ?? 0) || b.arm.localeCompare(a.arm) || a.index - b.index,
  );
  const stage = stageOf(manifest, trials);
  const counted = plannedOf(stage.tasks, trials);
  const isCounted = new Set(counted);
  const cell = cellsOf(counted);
  const pairs = pairsOf(stage.tasks, counted);
  const scored = pairs.flatMap((pair) => armsOf(manifest).map((arm) => pair[arm].n || LARGEST_K));
  const k = manifest.stopping ? null : Math.min(LARGEST_K, ...scored, ...stage.tasks.map((task) => task.trials));
  const armsFor = (tasks: readonly TaskManifest[]): Arms => ({
    with: tally(
      tasks.map((task) => cell(task.name, "with")),
      k,
    ),
    baseline:
      manifest.baseline &&
      tally(
        tasks.map((task) => cell(task.name, "baseline")),
        k,
      ),
  });

  const [skills = [], baselineSkills = []] = manifest.arms.map((arm) => arm.skills);
  const tasks = manifest.tasks.map((task, i): TaskReport => {
    const { name, passAt, agent, metadata, inputHash, gradingHash } = task;
    const pair = pairs.slice(i, i + 1);
    const own = tasksWithSkills(skills) > 0 ? subjectsOf(skills, name).map((skill) => skill.name) : undefined;
    const loads = cell(name, "with").flatMap(({ loaded }) => (loaded ? [loaded] : []));
    const loadChecks = task.loadChecks.map(({ text, shouldLoad, skills: named = own }) => {
      const holds = (loaded: string[]) => loaded.some((one) => named?.includes(one) ?? true) === shouldLoad;
      return { text, held: loads.length > 0 ? loads.filter(holds).length : null };
    });
    const lift = isMeasured(pair) ? liftOf(pair, stage.z) : null;
    return { name, passAt, agent, metadata, inputHash, gradingHash, ...armsFor([task]), lift, loadChecks };
  });
  const assessment = assess(run, stage, counted, harmState(manifest, stage, trials).harmed);
  const arms = armsFor(manifest.tasks);
  const given = new Set(manifest.tasks.flatMap(({ name }) => (subjectsOf(skills, name).length > 0 ? name : [])));
  const funnel = funnelOf(given.size > 0 ? counted.filter((trial) => given.has(trial.task)) : counted);
  return {
    ...header,
    ...assessment,
    costContrast: arms.baseline && costContrast(arms.with, arms.baseline),
    gate: gateOf(run, assessment.measured),
    pericia: manifest.pericia,
    suite: manifest.suite,
    skills: skills.map(({ description, files, ...skill }) => skill),
    plugin: manifest.arms[0]?.plugin,
    baseline: manifest.baseline && {
      ...manifest.baseline,
      skills: baselineSkills.map(({ dir, description, files, ...skill }) => skill),
    },
    agents: unique(manifest.tasks.map((task) => task.agent)),
    sandboxes: unique(manifest.tasks.map((task) => task.sandbox)),
    judges: unique(manifest.tasks.flatMap((task) => task.judges)),
    sequential: manifest.stopping ? { trials: stage.tasks[0]?.trials ?? 0, cap: manifest.tasks[0]?.trials ?? 0 } : null,
    z: stage.z,
    k,
    arms,
    tasks,
    breakdowns: breakdownsOf(manifest.tasks, pairs, armsOf(manifest), stage.z),
    funnel,
    takenBy: takersOf(
      counted,
      skillsWith("rival", manifest).map(({ name }) => name),
    ),
    spent: spendingOf(trials),
    causes: causesOf(counted),
    health: healthOf(counted),
    notes: notesOn(run, funnel),
    trials: trials.map((trial) => (isCounted.has(trial) ? trial : { ...trial, confirmation: true })),
  };
}

function gateOf({ manifest, trials, status }: Run<"eval">, measured: boolean): RunReport["gate"] {
  if (!manifest.gate) return null;
  const { findings } = status === "finished" ? gateState(manifest, manifest.gate, trials) : { findings: [] };
  const has = (result: GateFinding["result"]) => findings.some((finding) => finding.result === result);
  const result = !measured ? "unmeasured" : has("failed") ? "failed" : has("unmeasured") ? "unmeasured" : "passed";
  return { ...manifest.gate, result, findings: measured ? findings : [] };
}

/** All that one command measured. */
export interface Evaluation {
  runs: RunReport[];
  skipped: Skipped[];
  /** For a folder of skills: what to do with each. */
  library?: LibraryReview;
  /** Where a gate's change adds a skill or alters a description: one check for each agent and model. */
  neighbours?: NeighbourReport[];
}

export type ResultsDocument = { schemaVersion: number } & ((RunReport & Pick<Evaluation, "neighbours">) | Evaluation);

/** The run itself when it is the only thing to tell, and else `{runs, skipped}`. */
export function toJson(evaluation: Evaluation): ResultsDocument {
  const { runs, skipped, library, neighbours, ...unknown } = evaluation;
  const isAlone = runs.length === 1 && skipped.length === 0 && Object.keys(unknown).length === 0;
  return { schemaVersion: RESULTS_VERSION, ...(isAlone && runs[0] ? { ...runs[0], neighbours } : evaluation) };
}
