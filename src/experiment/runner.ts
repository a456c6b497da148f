// The one loop: the policy names trials, the executor runs them, the store keeps them.
import { PericiaError } from "../base/error.ts";
import { someOf } from "../base/text.ts";
import type { Run, RunKind } from "../store/run.ts";
import type { Store } from "../store/store.ts";
import type { Slot, TrialRecord, TrialSummary } from "../trial/record.ts";
import { slotKey } from "../trial/slot.ts";
import type { Usage } from "../trial/trajectory.ts";
import type { Budget } from "./budget.ts";
import { CircuitBreaker, isSettled } from "./circuit-breaker.ts";
import type { TrialHooks } from "./executor.ts";
import { type Plan, specOf } from "./experiment.ts";
import type { Policy } from "./policies.ts";
import { obstacleToRegrading, replayOf } from "./regrade.ts";
import type { ResourcePool } from "./resources.ts";
import { BaselineCache, reusedIn, reuseKey, storedBaseline } from "./reuse.ts";
import { follow, type Schedule, WorkerPool } from "./schedule.ts";

/** What the runs of one command share. */
export interface Shared {
  pool: ResourcePool;
  store: Store;
  budget: Budget;
}

interface FollowOptions extends Partial<Pick<Schedule, "workers" | "looksAhead">> {
  onTrial?(): void;
}

/** Carries one run forward. Each trial is stored as it ends, so a killed run goes on from what is stored. */
export class Runner<Kind extends RunKind = RunKind> {
  readonly plan: Plan<Kind>;
  readonly run: Run<Kind>;
  readonly shared: Shared;
  /** The trials that stand. One that a provider or a sandbox lost is not among them when a run is resumed. */
  readonly trials: TrialSummary[];
  readonly cache: BaselineCache<TrialSummary & { run: string }>;
  private readonly breaker: CircuitBreaker;
  /** The trials that need only be graded again. */
  private readonly misjudged: Set<string>;
  private readonly setupHashes = new Map<string, string | undefined>();

  constructor(plan: Plan<Kind>, run: Run<Kind>, shared: Shared) {
    this.plan = plan;
    this.run = run;
    this.shared = shared;
    this.trials = run.trials.filter(isSettled);
    this.misjudged = new Set(run.trials.filter((trial) => trial.error?.source === "judge").map(slotKey));
    this.breaker = new CircuitBreaker(shared.budget, shared.pool.signal);
    this.cache = new BaselineCache(plan.manifest, (task) => storedBaseline(plan, run, shared.store, task));
  }

  /** Aborts on Ctrl-C, at a cap, and on a fault that no further trial could get past. */
  get signal(): AbortSignal {
    return this.breaker.signal;
  }

  /** Sets the tasks up, lets `work` follow its policies, and stores how the run ended. */
  async conduct(work: () => Promise<void>, onBegun?: () => void): Promise<void> {
    const { plan, run } = this;
    const { pool, store } = this.shared;
    try {
      for (const { usage, model } of plan.spent) this.spend(usage, model, "judge");
      this.checkOpen();
      if (plan.executor.queue) store.saveQueue(run.id, plan.executor.queue);
      pool.notify({ type: "run", run, parallel: plan.parallel });
      onBegun?.();
      for (const { manifest, spec, agent } of plan.tasks) {
        this.setupHashes.set(manifest.name, await plan.executor.prepare(spec, agent, this.hooks()));
      }
      await work();
      store.end(run.id, "finished");
    } catch (thrown) {
      const error: unknown = this.signal.reason ?? thrown;
      if (pool.signal.aborted) store.end(run.id, "interrupted");
      else if (error instanceof PericiaError) store.end(run.id, "stopped", `${error.message}\n${error.next}`.trim());
      else throw error;
    } finally {
      pool.notify({ type: "ended", run: run.id });
    }
  }

  /** Runs trials until the policy asks for no more. It throws when the run must stop. */
  async follow(policy: Policy, options: FollowOptions = {}): Promise<void> {
    const { workers = new WorkerPool(this.plan.parallel), looksAhead, onTrial } = options;
    const { trials, cache, run } = this;
    await follow(policy, {
      trials,
      workers,
      looksAhead,
      run: (slot) => this.runSlot(slot).then(onTrial),
      cache: { covers: (slot) => cache.covers(slot), fill: (slots) => this.reuse(slots) },
      onPlanned: (total) => this.shared.pool.notify({ type: "planned", run: run.id, done: trials.length, total }),
    });
    this.signal.throwIfAborted();
  }

  /** Throws if nothing more may be spent. */
  checkOpen(): void {
    this.breaker.check();
  }

  /** Counts a model's reply against the caps, and adds it to what the run has spent. */
  spend(usage: Usage, model: string, by: "agent" | "judge" | "user" | "proposer"): void {
    const cost = this.breaker.spend(usage, model, by === "agent", this.plan.prices);
    try {
      this.shared.store.addSpending(this.run.id, usage.input + usage.output, cost);
    } catch (error) {
      this.breaker.trip(error);
    }
  }

  private async runSlot(slot: Slot): Promise<void> {
    const { executor } = this.plan;
    const { pool, store, budget } = this.shared;
    try {
      this.checkOpen();
      const spec = specOf(this.plan, slot);
      const stored = this.misjudged.has(slotKey(slot)) ? store.trial(this.run.id, slot) : undefined;
      const task = this.plan.tasks.find(({ manifest }) => manifest.name === slot.task);
      if (stored && task && !obstacleToRegrading(stored, task, pool.blobs, this.setupHashes.get(slot.task))) {
        spec.agent = replayOf(stored, task);
      }
      const record = await executor.run(spec, this.hooks(slot));
      this.save({ ...record, ...slot }, slot.confirmation || record.reward === null ? null : reuseKey(this.plan, slot));
      executor.acknowledge?.(spec);
      this.breaker.record(record);
    } catch (error) {
      // At a cap, what is running may finish. After any other failure, it would be spent in vain.
      if (!budget.exhausted) this.breaker.trip(error);
      throw error;
    }
  }

  private reuse(slots: readonly Slot[]): void {
    const { pool, store } = this.shared;
    this.signal.throwIfAborted();
    const { filled, dropped } = this.cache.fill(slots, this.trials);
    for (const task of dropped) store.retire(reuseKey(this.plan, { task, arm: "baseline" }) ?? "", this.run.id);
    const names = someOf(
      dropped.map((name) => `"${name}"`),
      5,
    );
    if (names)
      pool.notice(
        `Fresh baseline trials did not bear out the stored ones of ${names}, so no more of those are reused.`,
      );
    for (const [slot, source] of filled) {
      const record = store.trial(source.run, source);
      if (record) this.save(reusedIn(slot, record, source.run));
    }
  }

  private save(record: TrialRecord, key: string | null = null): void {
    const trial = this.shared.store.saveTrial(this.run.id, record, key);
    this.trials.push(trial);
    this.shared.pool.notify({ type: "trial", run: this.run.id, trial });
  }

  private hooks(slot?: Slot): TrialHooks {
    return {
      run: this.run.id,
      signal: this.signal,
      checkOpen: () => this.checkOpen(),
      isCapped: this.shared.budget.isCapped,
      onStart: () => slot && this.shared.pool.notify({ type: "started", run: this.run.id, slot }),
      notice: (text) => this.shared.pool.notice(text),
      onUsage: (usage, model, by) => this.spend(usage, model, by),
    };
  }
}
