// What a command will spend, before it does.
import { count } from "../base/text.ts";
import { pairsOf } from "../report/cells.ts";
import { screeningProbes } from "../report/neighbours.ts";
import { CEILING_TRIALS } from "../report/stage.ts";
import { describeCost, type TrialCost, trialCostOf } from "../report/trial-cost.ts";
import { liftOf, total } from "../stats/lift.ts";
import { isMeasured, perfectPairs, zScore } from "../stats/sequential.ts";
import { scaledTo } from "../stats/verdict.ts";
import type { CommonManifest, Design, Manifest, RunKind } from "../store/run.ts";
import type { Store } from "../store/store.ts";
import type { TrialSummary } from "../trial/record.ts";
import { FIXED_TRIALS } from "../trial/slot.ts";
import type { Plan } from "./experiment.ts";
import type { Runner } from "./runner.ts";

const RUNS_CONSULTED = 5;
/** A first round of many tasks has shown their cost long before it ends. */
const ENOUGH_TRIALS = 20;
/** Of queries that go right nine times in ten, about this share needs a third probe. */
const SPLIT_QUERIES = 0.2;
const SCENARIOS = ["least", "likely", "most"] as const;
type Scenario = (typeof SCENARIOS)[number];

/** A warning when even a perfect skill could get no verdict from so few trials. */
export function tooSmall({ tasks, baseline, stopping }: Design): string | undefined {
  const settles = (counts: number[]) => liftOf(perfectPairs(counts)).low > 0;
  if (!baseline || stopping || settles(tasks.map((task) => task.trials))) return undefined;
  const enough = [2, 3, 4].find((n) => settles(tasks.map(() => n))) ?? FIXED_TRIALS;
  return `This run is too small to reach any verdict, even if the skill fixes every trial. Pass --trials ${enough} or more.`;
}

/** One estimate for all the runs of a command: from earlier runs like them, or else from their own first round. */
export class Forecast {
  private readonly runs: { runner: Runner; earlier: TrialSummary[]; done: number }[];
  private readonly notice: (text: string) => void;
  private isAnnounced = false;
  private isOwed = false;

  constructor(runners: readonly Runner[], store: Store, notice: Forecast["notice"]) {
    this.notice = notice;
    this.runs = runners
      .filter(({ plan: { manifest } }) =>
        manifest.kind === "eval" ? !manifest.regradeOf : manifest.kind !== "validate",
      )
      .map((runner) => ({ runner, earlier: earlierTrials(runner.plan.manifest, store), done: runner.trials.length }));
  }

  /** Call it before a run's first trial. It speaks once. */
  announce(): void {
    if (this.isAnnounced) return;
    this.isAnnounced = true;
    const known = this.runs.flatMap(({ earlier }) => earlier);
    if (known.length > 0) {
      this.estimate(count(known.length, "earlier trial"), known);
      return;
    }
    const ranges = this.runs.map(({ runner, done }) => trialsToRun(runner, done, []));
    const [least = 0, likely, most = 0] = SCENARIOS.map((name) => total(ranges.map((range) => range[name])));
    this.isOwed = most > 0;
    if (least < most)
      this.notice(
        `It takes from ${least} to ${count(most, "trial")}, and likely ${likely}. The first round will show their cost.`,
      );
  }

  /** Call it after each trial. */
  update({ plan, trials }: Runner): void {
    const scored = this.isOwed ? trials.filter((trial) => trial.reward !== null) : [];
    if (scored.length < Math.min(ENOUGH_TRIALS, plan.tasks.length * plan.arms.length)) return;
    this.isOwed = false;
    this.estimate(`the first ${count(scored.length, "trial")}`, scored);
  }

  /** `known` stands for the suites that have no trials of their own. */
  private estimate(basis: string, known: readonly TrialSummary[]): void {
    const usual = trialCostOf(known);
    const parts = this.runs.map(({ runner, earlier, done }) => ({
      range: trialsToRun(runner, done, earlier.length > 0 ? earlier : runner.trials),
      each: earlier.length > 0 ? trialCostOf(earlier) : usual,
    }));
    if (parts.every(({ range }) => range.most === 0)) return;
    const parallel = knownParallel(this.runs.map(({ runner }) => runner.plan));
    const [least, likely, most] = SCENARIOS.map((name) =>
      describeCost(
        parts.map(({ range, each }): [number, TrialCost] => [range[name], each]),
        parallel,
      ),
    );
    const isGated = this.runs.some(({ runner: { plan } }) => hasGate(plan.manifest));
    const lines =
      least === most ? [` about ${likely}.`] : [`\n  least:  ${least}`, `\n  likely: ${likely}`, `\n  most:   ${most}`];
    this.notice(
      `Estimate from ${basis}:${lines.join("")}${isGated ? "\nA suspicion that the gate confirms costs more." : ""}`,
    );
  }
}

/** Undefined on a queue, where it depends on how many workers there are. */
export function knownParallel(plans: readonly Plan[]): number | undefined {
  return plans.some(({ executor }) => executor.queue) ? undefined : Math.min(...plans.map(({ parallel }) => parallel));
}

function hasGate(manifest: Manifest): boolean {
  return manifest.kind === "triggers" ? manifest.ci : manifest.kind !== "eval" || manifest.gate !== null;
}

/** The scored trials of this suite's latest runs with the same agent and model. */
export function earlierTrials(manifest: CommonManifest & { kind: RunKind }, store: Store): TrialSummary[] {
  const who = ({ tasks }: CommonManifest) =>
    JSON.stringify(tasks.slice(0, 1).map(({ agent }) => [agent.name, agent.model, agent.command]));
  return store
    .headers({ kind: manifest.kind, suite: manifest.suite.file, limit: 50 })
    .filter((header) => who(header.manifest) === who(manifest))
    .slice(0, RUNS_CONSULTED)
    .flatMap((header) => store.withTrials(header).trials)
    .filter((trial) => trial.reward !== null && manifest.arms.some(({ name }) => name === trial.arm));
}

/** The trials beyond those that were `done` when the command began. The most assumes that none can be reused. */
function trialsToRun({ plan, cache }: Runner, done: number, seen: readonly TrialSummary[]): Record<Scenario, number> {
  const { manifest } = plan;
  const cells = manifest.tasks.length * manifest.arms.length;
  const cap = total(manifest.tasks.map((task) => task.trials)) * manifest.arms.length;
  const left = (trials: number) => Math.max(0, Math.round(trials) - done);
  if (manifest.kind === "neighbours") {
    const screening = left(screeningProbes(manifest));
    return { least: screening, likely: screening, most: screening };
  }
  if (manifest.kind === "triggers" && manifest.leastTrials) {
    const least = manifest.leastTrials * cells;
    return { least: left(least), likely: left(least + SPLIT_QUERIES * (cap - least)), most: left(cap) };
  }
  const looks = (manifest.kind === "eval" && manifest.stopping?.looks) || [];
  const [first] = looks;
  if (!first) return { least: left(cap - cache.saves()), likely: left(cap - cache.saves()), most: left(cap) };
  // It is likely to stop where rewards like those seen would give a verdict. With no verdict, runs end about halfway.
  const pairs = pairsOf(manifest.tasks, seen);
  const clear = isMeasured(pairs) && looks.find(({ trials, z }) => Math.abs(zScore(scaledTo(trials, pairs))) >= z);
  const likely = clear || (looks[Math.floor((looks.length - 1) / 2)] ?? first);
  const after = (rounds: number) => left(rounds * cells - cache.saves(rounds));
  return {
    least: after(first.trials),
    likely: after(likely.trials),
    most: left(cap / 2 + Math.max(cap / 2, CEILING_TRIALS)),
  };
}
