// The runs that one command starts: one for each suite, agent and model.

import { join, resolve } from "node:path";
import type { CustomAgent } from "../agents/custom.ts";
import { realPathOf } from "../base/paths.ts";
import type { CustomGrader } from "../graders/custom.ts";
import { groupBy } from "../report/cells.ts";
import { type Skipped, skippedFor } from "../report/skipped.ts";
import { locateStore, prepareStore, type StoreLocation } from "../store/location.ts";
import type { Manifest, Run, RunHeader, RunKind } from "../store/run.ts";
import { newId, Store } from "../store/store.ts";
import type { Suite } from "../suite/suite.ts";
import { Budget, modelsOf } from "./budget.ts";
import type { Context } from "./context.ts";
import { customPartsOf } from "./custom-parts.ts";
import { estimateRuns } from "./estimate.ts";
import type { Experiment, Plan } from "./experiment.ts";
import { Forecast } from "./forecast.ts";
import type { PlanOptions } from "./plan/index.ts";
import type { Policy } from "./policies.ts";
import { ResourcePool } from "./resources.ts";
import { checkResumable, findUnfinished, type ResumeQuery, settingsFor } from "./resume.ts";
import { Runner, type Shared } from "./runner.ts";
import { WorkerPool } from "./schedule.ts";

/** An experiment, and the stored run that it continues, if it does. */
export interface PlannedRun<Kind extends RunKind, Planned = Experiment<Kind>> {
  experiment: Planned;
  resumes?: RunHeader<Kind>;
}

type SettingsOf<Kind extends RunKind> = Manifest<Kind>["settings"];

/** Plans a suite with some settings: afresh, or to continue `earlier`. */
export type Planner<Kind extends RunKind, Planned = Experiment<Kind>> = (
  suite: Suite,
  settings: SettingsOf<Kind>,
  earlier?: RunHeader<Kind>,
) => Promise<Planned>;

export interface BatchOptions {
  store?: string;
  /** More paths that trials must not see, such as where reports are written. */
  hide?: string[];
  /** Names, or agents of your own. */
  agents?: (string | CustomAgent)[];
  /** Graders of your own, which join the suite's. */
  graders?: CustomGrader[];
}

/** Opens what a command needs for the length of `work`. The store is not made until a run begins. */
export async function withBatch<T>(
  options: BatchOptions,
  context: Context,
  work: (batch: Batch) => Promise<T>,
): Promise<T> {
  const batch = new Batch(options, context);
  try {
    return await work(batch);
  } finally {
    await batch.close();
  }
}

export class Batch implements PlanOptions {
  readonly pool: ResourcePool;
  readonly location: StoreLocation;
  readonly hide: string[];
  /** The suites and task folders that could not be planned. */
  readonly skipped: Skipped[] = [];
  private opened: Store | undefined;

  constructor(options: BatchOptions, context: Context) {
    const { store, hide = [] } = options;
    const { cwd } = context;
    this.location = locateStore(store, cwd);
    const { dir, parts } = this.location;
    this.hide = [...parts, join(dir, ".gitignore"), ...hide].map((path) => realPathOf(resolve(cwd, path)));
    this.pool = new ResourcePool(context, customPartsOf(options));
  }

  /** Undefined where nothing was ever stored. */
  get store(): Store | undefined {
    this.opened ??= Store.existing(this.location);
    return this.opened;
  }

  /** Plans each suite with each of `variants`. A suite that cannot run is skipped, unless none can. */
  async planAfresh<Kind extends RunKind>(
    suites: readonly Suite[],
    variants: readonly SettingsOf<Kind>[],
    plan: Planner<Kind>,
  ) {
    const planned: PlannedRun<Kind>[] = [];
    const faults: unknown[] = [];
    for (const suite of suites) {
      try {
        const own: PlannedRun<Kind>[] = [];
        for (const settings of variants) own.push({ experiment: await plan(suite, settings) });
        planned.push(...own);
        const leftOut = new Map(
          own.flatMap(({ experiment }) => experiment.leftOut.map((one) => [one.dir, one.reason])),
        );
        for (const [dir, message] of leftOut) this.skipped.push({ dir, why: "cannot-run", message });
      } catch (error) {
        faults.push(error);
        this.skipped.push(skippedFor(suite.dir, error));
      }
    }
    if (planned.length === 0 && faults.length > 0) throw faults[0];
    return planned;
  }

  /** Plans the latest unfinished runs of these suites again, and refuses if anything about them has changed. */
  async planResumed<Kind extends RunKind, Planned extends Plan<Kind>>(
    suites: readonly Suite[],
    variants: readonly SettingsOf<Kind>[],
    plan: Planner<Kind, Planned>,
    query: Omit<ResumeQuery<Kind>, "suites">,
  ): Promise<Required<PlannedRun<Kind, Planned>>[]> {
    const { store } = this;
    const planned: Required<PlannedRun<Kind, Planned>>[] = [];
    for (const run of findUnfinished(store, { ...query, suites: suites.map(({ file }) => file) })) {
      const suite = suites.find(({ file }) => file === run.manifest.suite.file);
      if (suite) planned.push(await this.planAgain(run, variants, (settings) => plan(suite, settings, run)));
    }
    return planned;
  }

  /** Plans a stored run with its own settings, and refuses if anything about it has changed. */
  async planAgain<Kind extends RunKind, Planned extends Plan<Kind>>(
    run: RunHeader<Kind>,
    variants: readonly SettingsOf<Kind>[],
    plan: (settings: SettingsOf<Kind>) => Promise<Planned>,
  ): Promise<Required<PlannedRun<Kind, Planned>>> {
    const { store } = this;
    if (!store) throw new TypeError("A stored run has a store.");
    const queue = store.isNative(run.id) && store.queueOf(run.id);
    if (queue) await this.pool.rejoinQueue(queue);
    const experiment = await plan(settingsFor<SettingsOf<Kind>>(run, variants, store));
    checkResumable(run, experiment.manifest);
    const manifest = { ...run.manifest, settings: experiment.manifest.settings };
    return { experiment: { ...experiment, manifest }, resumes: { ...run, manifest } };
  }

  /** Makes the last checks, and opens the store for writing. `models` are any that are used beside the plans' own. */
  start(plans: readonly Plan[], models: readonly string[] = [], location = this.location): Shared {
    const { pool } = this;
    const budget = new Budget(plans[0]?.manifest.settings ?? {});
    for (const { manifest, prices } of plans) {
      budget.requirePrices([...manifest.tasks.flatMap(modelsOf), ...models], prices);
    }
    for (const text of new Set(plans.flatMap(({ manifest }) => manifest.notices))) pool.notice(text);
    pool.signal.throwIfAborted();
    prepareStore(location);
    this.opened ??= Store.create(location);
    return { pool, budget, store: this.opened };
  }

  /** Runs the experiments as one job, and gives the runs of its batch as far as they got. */
  async run<Kind extends RunKind>(
    planned: readonly PlannedRun<Kind>[],
    keep: "stored" | "temporary" = "stored",
  ): Promise<Run<Kind>[]> {
    if (planned.length === 0) return [];
    const location = keep === "stored" ? this.location : locateStore("store", this.pool.scratch);
    const plans = planned.map(({ experiment }) => experiment);
    const shared = this.start(plans, [], location);
    this.pool.context.onlyEstimate?.(estimateRuns(planned, shared));
    const { store } = shared;
    const id = newId();
    // All are stored first, so that those that never got their turn can be resumed too.
    const begun = planned.map(({ experiment, resumes }) => {
      const run = resumes ? store.reopen(resumes) : store.begin(id, experiment.manifest);
      return { runner: new Runner(experiment, run, shared), policy: experiment.policy };
    });
    const runners = begun.map(({ runner }) => runner);
    const parallel = Math.max(...plans.map((plan) => plan.parallel));
    this.pool.notify({ type: "batch", runs: runners.map(({ run }) => run), parallel });
    const forecast = new Forecast(runners, store, (text) => this.pool.notice(text));
    // An embedded model takes one trial at a time, which must not hold the others back.
    for (const [size, alike] of groupBy(begun, ({ runner }) => runner.plan.parallel)) {
      await runTogether(alike, new WorkerPool(size), forecast);
    }
    const headers = runners.slice(0, 1).flatMap(({ run }) => store.headers<Kind>({ batch: run.batch }).reverse());
    return headers.map((header) => store.withTrials(header));
  }

  /** The store goes last, since a queue tells of what was spent until it is closed. */
  async close(): Promise<void> {
    await this.pool.close().finally(() => this.opened?.close());
  }
}

/** A run begins once those before it leave a worker idle. So none waits, and a cap leaves most runs whole or untouched. */
async function runTogether(
  runs: readonly { runner: Runner; policy: Policy }[],
  workers: WorkerPool,
  forecast: Forecast,
) {
  const ends: Promise<unknown>[] = [];
  const failures: unknown[] = [];
  for (const { runner, policy } of runs) {
    await workers.whenIdle();
    if (failures.length > 0) break;
    await new Promise<void>((queued) => {
      const work = () => {
        queued();
        return runner.follow(policy, { workers, looksAhead: true, onTrial: () => forecast.update(runner) });
      };
      const ended = runner.conduct(work, () => forecast.announce());
      ends.push(ended.catch((error: unknown) => failures.push(error)).finally(queued));
    });
  }
  await Promise.all(ends);
  if (failures.length > 0) throw failures[0];
}
