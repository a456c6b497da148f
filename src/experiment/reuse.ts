// The one rule for reuse. A task's first baseline trials always run afresh, and stored ones stand in for the rest only
// while the fresh ones bear them out.
import { sha256 } from "../base/hash.ts";
import { cellsOf, type Outcome, rewardsOf } from "../report/cells.ts";
import { total } from "../stats/lift.ts";
import { decideReuse } from "../stats/reuse.ts";
import type { Design, Run } from "../store/run.ts";
import type { Store } from "../store/store.ts";
import type { Slot, TrialRecord, TrialSummary } from "../trial/record.ts";
import type { Plan } from "./experiment.ts";

/** How long a stored trial may stand in for a fresh one. */
export const REUSABLE_MS = 7 * 24 * 3600_000;

type Reusable = Outcome & Partial<Pick<TrialSummary, "modelVersion" | "reusedFrom">>;

interface Candidates<T> {
  stored: readonly T[];
  /** How many of them are taken. */
  used: number;
  /** The slots from this index on may be filled. */
  from: number;
  until: number;
}

/** Other runs' trials that may stand in for a run's baseline. */
export class BaselineCache<T extends Reusable> {
  private readonly byTask = new Map<string, Candidates<T>>();

  /** `storedFor` gives a task's candidates in an order that does not depend on their rewards. */
  constructor({ tasks, stopping }: Pick<Design, "tasks" | "stopping">, storedFor: (task: string) => readonly T[]) {
    for (const { name, trials } of tasks) {
      const [from, until] = stopping ? [1, stopping.firstConfirmation] : [Math.ceil(trials / 3), trials];
      const stored = from < until ? storedFor(name).slice(0, until) : [];
      // A fixed run's fresh trials all go first, since each is one more check.
      const first = stopping ? from : Math.max(from, until - stored.length);
      if (stored.length > 0) this.byTask.set(name, { stored, used: 0, from: first, until });
    }
  }

  /** How many trials it expects to save in so many rounds. */
  saves(rounds = Infinity): number {
    const tasks = [...this.byTask.values()];
    return total(
      tasks.map(
        ({ stored, used, from, until }) =>
          used + Math.max(0, Math.min(stored.length - used, Math.min(rounds, until) - from)),
      ),
    );
  }

  covers({ task, arm, index, confirmation }: Slot): boolean {
    const candidates = arm === "baseline" && !confirmation && this.byTask.get(task);
    if (!candidates) return false;
    const { stored, used, from } = candidates;
    return index >= from && index < from + stored.length - used;
  }

  /** Decides on covered slots, given the run's trials so far. Those that it does not fill are the run's own again. */
  fill(slots: readonly Slot[], trials: readonly Reusable[]): { filled: [Slot, T][]; dropped: string[] } {
    const cell = cellsOf(trials.filter((trial) => !trial.confirmation && !trial.reusedFrom));
    const tasks = [...this.byTask];
    const decisions = decideReuse(
      tasks.map(([name, { stored }]) => ({
        with: rewardsOf(cell(name, "with")),
        fresh: rewardsOf(cell(name, "baseline")),
        stored: rewardsOf(stored),
      })),
    );
    const wanted = cellsOf(slots.map((slot) => ({ ...slot, reward: null })));
    const result = { filled: [] as [Slot, T][], dropped: [] as string[] };
    for (const [i, [name, candidates]] of tasks.entries()) {
      const scored = [...cell(name, "baseline"), ...candidates.stored].filter((trial) => trial.reward !== null);
      if (decisions[i] === "drop" || new Set(scored.map((trial) => trial.modelVersion)).size > 1) {
        this.byTask.delete(name);
        result.dropped.push(name);
        continue;
      }
      for (const { reward, ...slot } of wanted(name, "baseline").sort((a, b) => a.index - b.index)) {
        candidates.from = slot.index + 1;
        const source = candidates.stored[candidates.used];
        if (decisions[i] === "check" || !source) break;
        candidates.used++;
        result.filled.push([slot, source]);
      }
    }
    return result;
  }
}

/** The stored trials that a run may reuse for a task, each with the run that holds it. */
export function storedBaseline(plan: Plan, run: Run, store: Store, task: string): (TrialSummary & { run: string })[] {
  const key = plan.manifest.settings.fresh ? null : reuseKey(plan, { task, arm: "baseline" });
  // A resumed run that has begun to reuse a task's trials finishes it itself, or it might take one twice.
  if (!key || run.trials.some((trial) => trial.task === task && trial.reusedFrom)) return [];
  const stored = store.reusable(key, new Date(Date.now() - REUSABLE_MS), run.id);
  // What was missing may have been installed since. Dropping only those trials would keep the luckier ones.
  return stored.some((trial) => trial.status !== "passed" && trial.missing.length > 0) ? [] : stored;
}

/** A trial of the run `source` in a slot of another, which does not pay for its judge again. */
export function reusedIn(slot: Slot, record: TrialRecord, source: string): TrialRecord {
  return { ...record, confirmation: undefined, ...slot, reusedFrom: source, judgeUsage: null, judgeCost: null };
}

/**
 * The same for trials that should be draws from one distribution, whichever arm they were in: today's skill is tomorrow's
 * earlier version. Null on workers, or for an agent without a version.
 */
export function reuseKey({ manifest, arms, tasks }: Plan, slot: Pick<Slot, "task" | "arm">): string | null {
  const task = tasks.find((one) => one.manifest.name === slot.task);
  const arm = arms.find(({ name }) => name === slot.arm);
  if (manifest.kind !== "eval" || manifest.regradeOf || !task || !arm) return null;
  const { name, agent, inputHash, gradingHash, hostFilesHash } = task.manifest;
  if (task.machine === null || agent.version === null) return null;
  const staged = [...arm.skills.filter((skill) => (skill.task ?? name) === name), ...(arm.plugin ? [arm.plugin] : [])];
  const skills = staged.map((one) => JSON.stringify([one.name, one.role, one.hash]));
  return sha256(JSON.stringify([name, agent, inputHash, gradingHash, hostFilesHash, task.machine, skills]));
}
