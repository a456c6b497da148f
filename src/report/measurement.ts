// What a run, or several that are pooled, says of a skill's place in a library.
import { mean, total } from "../stats/lift.ts";
import { isMeasured } from "../stats/sequential.ts";
import { trialsToSettle } from "../stats/verdict.ts";
import type { TrialSummary } from "../trial/record.ts";
import type { Assessment } from "./assess.ts";
import { cellsOf, pairsOf } from "./cells.ts";
import type { RunSetup } from "./commands.ts";
import { percent } from "./numbers.ts";
import type { RunReport } from "./report.ts";
import { type RoutingFault, routingFault, substitutesOf } from "./routing.ts";
import { describeCost, trialCostOf } from "./trial-cost.ts";
import { describeAgent } from "./wording.ts";

/** A saving counts from this share of the baseline's cost, at this many standard errors. */
const SAVING = { share: 0.2, z: 2.5, leastMs: 250 };
const USUAL_PARALLEL = 4;

export interface SkillMeasurement extends Omit<Assessment, "otherTasks"> {
  /** The latest run that it rests on, and how many there are. */
  run: string;
  runs: number;
  agent: string;
  /** The earlier version that it was measured against, if not against no skill. */
  against: string | null;
  setup: RunSetup;
  /** What has changed since, if anything has. */
  stale?: string;
  /** Why the gate failed, if it did. */
  failure: string | null;
  routing: RoutingFault | null;
  /** The rivals that may have done its work in the baseline. Null where that cannot be seen. */
  substitutes: string[] | null;
  /** What it clearly saves, such as "35% fewer tokens". */
  saving: string | null;
  /** The trials a task and arm that would settle an open verdict, and what they would cost. */
  toSettle: { trials: number; cost: string } | null;
  /** What a run like it costs. */
  cost: string;
}

type AssessedRun = Assessment &
  Pick<RunReport, "id" | "agents"> &
  Partial<Pick<RunReport, "gate">> & {
    skills: readonly { name: string; role: string }[];
    baseline: { version: string | null } | null;
  };

/** `trials` are those that count towards the lift. */
export function measurementOf(
  run: AssessedRun,
  trials: readonly TrialSummary[],
  setup: RunSetup,
  runs = 1,
): SkillMeasurement {
  const { verdict, reason, lift, measured, harmed, ceiling } = run;
  const rivals = run.skills.flatMap(({ name, role }) => (role === "rival" ? name : []));
  const scored = trials.filter((trial) => trial.reward !== null);
  const tasks = [...new Set(trials.map((trial) => trial.task))].map((name) => ({ name, trials: 0 }));
  const pairs = pairsOf(tasks, scored);
  const needed = verdict === "inconclusive" && isMeasured(pairs) ? trialsToSettle(pairs) : null;
  const costOf = (n: number) => (scored.length > 0 ? describeCost([[n, trialCostOf(scored)]], USUAL_PARALLEL) : "");
  return {
    ...{ verdict, reason, lift, measured, harmed, ceiling, runs },
    run: run.id,
    agent: run.agents.map(describeAgent).join(", "),
    against: run.baseline?.version ?? null,
    setup,
    failure: run.gate?.findings.find(({ result }) => result === "failed")?.message ?? null,
    routing: routingFault(scored, rivals),
    substitutes: substitutesOf(scored, rivals),
    saving: isMeasured(pairs)
      ? savingOf(
          tasks.map(({ name }) => name),
          scored,
        )
      : null,
    toSettle: needed ? { trials: needed, cost: costOf(2 * needed * tasks.length) } : null,
    cost: costOf(Math.round(trials.length / Math.max(1, runs))),
  };
}

function savingOf(tasks: readonly string[], trials: readonly TrialSummary[]): string | null {
  const cell = cellsOf(trials);
  function saved(of: (trial: TrialSummary) => number, least: number): number {
    const [withSkill = [], baseline = []] = ["with", "baseline"].map((arm) =>
      tasks.map((task) => cell(task, arm).map(of)),
    );
    const cells = [...withSkill, ...baseline];
    const squares = total(cells.flatMap((values) => values.map((value) => (value - mean(values)) ** 2)));
    const variance = squares / total(cells.map((values) => values.length - 1));
    const se = Math.sqrt(variance * total(cells.map((values) => 1 / values.length))) / tasks.length;
    const usual = mean(baseline.map(mean));
    const gain = usual - mean(withSkill.map(mean));
    return gain > Math.max(least, SAVING.share * usual, SAVING.z * se) ? gain / usual : 0;
  }
  const tokens = saved(({ usage }) => (usage ? usage.input + usage.output : Number.NaN), 0);
  const time = saved(({ agentMs }) => agentMs, SAVING.leastMs);
  return (
    [tokens > 0 && `${percent(tokens)} fewer tokens`, time > 0 && `${percent(time)} less time`]
      .filter(Boolean)
      .join(" and ") || null
  );
}
