import { count } from "../base/text.ts";
import { armMean, type Lift, liftOf, total } from "../stats/lift.ts";
import { type OtherTasks, otherTasksOf } from "../stats/other-tasks.ts";
import { isMeasured } from "../stats/sequential.ts";
import {
  type BoundedPair,
  extremeLifts,
  FLOOR,
  NEGLIGIBLE,
  trialsToSettle,
  type Verdict,
  verdictOf,
} from "../stats/verdict.ts";
import type { Run } from "../store/run.ts";
import type { TrialSummary } from "../trial/record.ts";
import type { EvalArm } from "../trial/slot.ts";
import { armsOf, cellsOf, groupBy, isUnanswered, isUncertain, isUnmocked, pairsOf, rewardsOf } from "./cells.ts";
import { type Ceiling, ceilingOf } from "./follow-up.ts";
import { decimal, signed } from "./numbers.ts";
import type { RunStage } from "./stage.ts";
import { type NamedSkill, subjectsOf, tasksWithSkills } from "./subjects.ts";

export interface Assessment {
  verdict: Verdict | null;
  /** The verdict, or why there is none, in plain sentences. */
  reason: string;
  lift: Lift | null;
  /** False when the run is unfinished, or errors left it without a result to trust. */
  measured: boolean;
  /** The tasks that the skill clearly makes worse, whatever it does to the rest. */
  harmed: string[];
  /** The interval for other tasks like the suite's. The verdict does not rest on it. */
  otherTasks: OtherTasks | null;
  /** Set when the baseline passed every one of at least 15 trials. */
  ceiling: Ceiling | null;
}

/** What a run shows. `trials` are those that count towards its lift, and `harmed` is what `harmState` found. */
export function assess(
  run: Run<"eval">,
  stage: RunStage,
  trials: readonly TrialSummary[],
  harmed: string[],
): Assessment {
  const none = { verdict: null, lift: null, harmed: [], otherTasks: null, ceiling: null };
  const obstacle = whyUnmeasured(run, stage, trials);
  if (obstacle) return { ...none, reason: obstacle, measured: false };
  const finished = run.status === "finished";
  const pairs = pairsOf(stage.tasks, trials);
  if (!run.manifest.baseline) {
    const reason = `The mean reward is ${decimal(armMean(pairs, "with"))}. With no baseline, there is no verdict.`;
    return { ...none, reason: finished ? reason : `${unfinished(run)} ${reason}`, measured: finished };
  }

  const lift = liftOf(pairs, stage.z);
  const untested = whyUntested(trials, run.manifest.arms[0]?.skills ?? []);
  const helped = stage.tasks.flatMap(({ name }, i) =>
    steadyVerdict(pairs.slice(i, i + 1), stage.z) === "helps" ? name : [],
  );
  const beside = { lift, harmed, otherTasks: otherTasksOf(pairs, lift), ceiling: ceilingOf(run.manifest, run.trials) };
  const steady = steadyVerdict(pairs, stage.z);
  const conclude = (verdict: Verdict, reason: string, measured = finished): Assessment => {
    return { verdict, reason: finished ? reason : `${unfinished(run)} ${reason}`, measured, ...beside };
  };
  if (!finished && (!steady || steady === "inconclusive" || stage.isOpen)) {
    return conclude("inconclusive", "The trials still to run could change the result.");
  }
  if (!steady) {
    const asGraded = trials.map((trial) => ({ ...trial, unanswered: undefined, unmocked: undefined }));
    return steadyVerdict(pairsOf(stage.tasks, asGraded), stage.z)
      ? conclude("inconclusive", [...whatWasMissing(trials), ...untested].join(" "))
      : conclude("inconclusive", whatIsUnknown(trials, pairs), false);
  }
  const strays = otherModels(trials);
  const sameModel = trials.map((trial) => (strays.includes(trial) ? { ...trial, reward: null } : trial));
  if (strays.length > 0 && steady !== "inconclusive" && !steadyVerdict(pairsOf(stage.tasks, sameModel), stage.z)) {
    const why = `Another model answered in some trials (${byArm(strays)}), and they could have changed the verdict.`;
    return conclude("inconclusive", `${why} Name one with --model, and run it again.`);
  }

  const earlier = run.manifest.baseline.version;
  const { skills = [], plugin } = run.manifest.arms[0] ?? {};
  const isOwn = tasksWithSkills(skills) > 0;
  const noun = plugin?.role === "subject" ? "The plugin" : isOwn ? "Giving each task its skills" : "The skill";
  const subject = earlier === null ? noun : `Against ${earlier}, this version`;
  const it = isOwn && earlier === null ? "them" : "it";
  const change = `the mean reward goes from ${decimal(armMean(pairs, "baseline"))} to ${decimal(armMean(pairs, "with"))}`;
  if (steady === "helps") return conclude(steady, `${subject} helps: ${change}. Keep ${it}.`);
  if (steady === "hurts") {
    return conclude(
      steady,
      `${subject} hurts: ${change}. Fix ${it} or ${earlier === null ? `remove ${it}` : "go back"}.`,
    );
  }
  const doubts = [...whatWasMissing(trials), ...untested, ...doubtsAbout(trials, pairs, helped, harmed)];
  if (doubts.length > 0) return conclude("inconclusive", doubts.join(" "));
  const advice =
    earlier === null
      ? `Delete ${it} or write harder tasks, unless ${isOwn ? "they save" : "it saves"} tokens or time.`
      : "Either will do.";
  if (steady === "no-effect") {
    return conclude(steady, `${subject} changes the reward by less than ${NEGLIGIBLE} on these tasks. ${advice}`);
  }
  const range = `The lift could be anything from ${signed(lift.low)} to ${signed(lift.high)}.`;
  if (!beside.ceiling || lift.estimate < -NEGLIGIBLE) return conclude(steady, `${range} ${howToSettle(pairs)}`);
  const { trials: passed, most } = beside.ceiling;
  const room = `The baseline passed all ${passed} of its trials, so there is at most ${signed(most)} to gain on these tasks.`;
  return conclude(steady, `${room} ${advice}`);
}

/** The verdict, if it holds however the trials without a reward are filled in. */
function steadyVerdict(pairs: readonly BoundedPair[], z: number): Verdict | undefined {
  const [worst, best] = extremeLifts(pairs, z).map(verdictOf);
  return worst === best && (!isMeasured(pairs) || verdictOf(liftOf(pairs, z)) === worst) ? worst : undefined;
}

function whatIsUnknown(trials: readonly TrialSummary[], pairs: readonly BoundedPair[]): string {
  const lost = (arm: EvalArm) => total(pairs.map((pair) => pair.worst[arm].n - pair[arm].n));
  const unsure = trials.filter(isUncertain);
  const causes = [
    lost("with") + lost("baseline") > 0 &&
      `Errors took away trials (${lost("with")} with the skill and ${lost("baseline")} in the baseline), and they could have changed the verdict.`,
    unsure.length > 0 &&
      `Some scores rest on evidence that was cut or unread (${byArm(unsure)}), and it could have changed the verdict.`,
  ];
  return causes.filter(Boolean).join(" ");
}

/** What the suite did not give to trials that then failed. */
function whatWasMissing(trials: readonly TrialSummary[]): string[] {
  const [asked, called] = [trials.filter(isUnanswered), trials.filter(isUnmocked)];
  return [
    asked.length > 0 &&
      `${count(asked.length, "trial")} with the skill ended on an unanswered question, and an answer could have changed the verdict.`,
    called.length > 0 &&
      `Trials failed after calls that no mock covers (${byArm(called)}), and a reply could have changed the verdict.`,
  ].filter((text) => typeof text === "string");
}

export function byArm(trials: readonly TrialSummary[]): string {
  const inArm = (arm: EvalArm) => trials.filter((trial) => trial.arm === arm).length;
  return `${inArm("with")} with the skill and ${inArm("baseline")} in the baseline`;
}

/** The models that did a trial's work. */
export function modelsOf({ models, modelVersion }: TrialSummary): string[] {
  return models ?? (modelVersion === null ? [] : [modelVersion]);
}

/** The scored trials whose work was not all done by their task's usual model, as when a client falls back. */
export function otherModels(trials: readonly TrialSummary[]): TrialSummary[] {
  const known = trials.filter((trial) => trial.reward !== null && modelsOf(trial).length > 0);
  return [...groupBy(known, (trial) => trial.task).values()].flatMap((task) => {
    const alike = [...groupBy(task, (trial) => modelsOf(trial).toSorted().join()).values()];
    return alike
      .sort((a, b) => b.length - a.length)
      .slice(1)
      .flat();
  });
}

function unfinished({ status, stopReason }: Run<"eval">): string {
  if (status === "running") return "The run is still going.";
  return status === "stopped" ? `The run stopped. ${stopReason}` : "The run was interrupted.";
}

function whyUnmeasured(run: Run<"eval">, stage: RunStage, trials: readonly TrialSummary[]): string | undefined {
  const cell = cellsOf(trials);
  const empty = stage.tasks.filter(({ name }) =>
    armsOf(run.manifest).some((arm) => rewardsOf(cell(name, arm)).length === 0),
  );
  const [first] = empty;
  if (first && run.status !== "finished") return `${unfinished(run)} Too few trials were scored to measure anything.`;
  if (first) {
    const arms = armsOf(run.manifest).filter((arm) => rewardsOf(cell(first.name, arm)).length === 0);
    const where = arms.length > 1 ? "" : arms[0] === "with" ? " with the skill" : " in the baseline";
    const others = empty.length > 1 ? `, and likewise in ${count(empty.length - 1, "other task")}` : "";
    return `Nothing was measured: every trial of "${first.name}"${where} ended in an error${others}.`;
  }
  const broken = brokenGrader(trials);
  if (!broken) return undefined;
  const cause = lacking(trials) ?? 'Make it print {"score": 0} when the work is missing or wrong.';
  return `Nothing was measured: the grader "${broken}" crashed in every trial. ${cause}`;
}

/** The name of a grader that crashed in every trial, if one did. */
export function brokenGrader(trials: readonly TrialSummary[]): string | undefined {
  const grades = trials.flatMap((trial) => trial.grades);
  return [...groupBy(grades, (grade) => grade.key).values()].find((all) => all.every((grade) => grade.crashed))?.[0]
    ?.name;
}

export function distinct(trials: readonly TrialSummary[], field: "missing" | "refused"): string[] {
  return [...new Set(trials.flatMap((trial) => trial[field]))].sort();
}

function lacking(trials: readonly TrialSummary[]): string | undefined {
  const missing = distinct(trials, "missing");
  return missing.length > 0 ? `The sandbox lacks ${missing.slice(0, 8).join(", ")}.` : undefined;
}

function whyUntested(trials: readonly TrialSummary[], skills: readonly NamedSkill[]): string[] {
  if (subjectsOf(skills).length === 0) return ["No task has a skill, so none was tested."];
  const withSkill = trials.filter(
    ({ task, arm, reward }) => arm === "with" && reward !== null && subjectsOf(skills, task).length > 0,
  );
  const isOwn = tasksWithSkills(skills) > 0;
  if (withSkill.every((trial) => trial.listed === "absent" && !trial.loaded?.length)) {
    const [what, it] = isOwn ? ["The tasks' skills were", "they were"] : ["The skill was", "it was"];
    return [`${what} never listed to the model, so ${it} not tested. This agent may look for skills elsewhere.`];
  }
  if (!withSkill.every((trial) => trial.loaded?.length === 0)) return [];
  const isBare = withSkill.every((trial) => trial.listed === "name-only");
  if (isOwn) {
    const why = isBare ? " It showed the model only their names." : "";
    return [`The agent never loaded any of the tasks' skills, so their instructions were not tested.${why}`];
  }
  const next = isBare ? "This agent showed the model only its name." : "Make its description match these tasks.";
  return [`The agent never loaded the skill, so its instructions were not tested. ${next}`];
}

/** `no-effect` advises deleting the skill, so each of these withholds it. They also explain an open result. */
function doubtsAbout(trials: readonly TrialSummary[], pairs: BoundedPair[], helped: string[], harmed: string[]) {
  const doubts: string[] = [];
  const refused = distinct(trials, "refused");
  const missing = lacking(trials.filter((trial) => trial.status !== "passed"));
  if (armMean(pairs, "with") < FLOOR && armMean(pairs, "baseline") < FLOOR) {
    doubts.push(`Both arms average under ${FLOOR}, which points to the tasks or the environment.`);
  }
  if (missing) doubts.push(missing);
  if (refused.length > 0) doubts.push(`The agent was refused ${refused.slice(0, 8).join(", ")}.`);
  if (helped.length > 0 && harmed.length > 0) {
    doubts.push(
      `Tasks move in opposite directions: it helps "${helped.join('", "')}" and harms "${harmed.join('", "')}".`,
    );
  }
  return doubts;
}

function howToSettle(pairs: readonly BoundedPair[]): string {
  const needed = isMeasured(pairs) ? trialsToSettle(pairs) : null;
  if (needed === null) return "The lift is so near a boundary that even 1,000 trials a task may not settle it.";
  const more = pairs.reduce((sum, pair) => sum + 2 * needed - pair.with.n - pair.baseline.n, 0);
  return `If the rewards stay like these, about ${count(more, "more trial")} would settle it (--trials ${needed}).`;
}
