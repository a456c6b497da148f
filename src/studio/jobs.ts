import type { Context, Progress } from "../experiment/context.ts";
import { trialName } from "../trial/slot.ts";
import { type Failure, failureFrom } from "./operation.ts";
import type { Project } from "./project.ts";
import { inScreenWords } from "./screen-words.ts";
import { downloading, type Waiting } from "./waiting.ts";

/** What is known of a command only to the process that runs it. */
export interface LiveJob {
  notices: string[];
  /** The trials under way. */
  active: Waiting[];
  /** What holds the work up right now. */
  waits: string[];
  done: number;
  total: number | null;
}

/** One of the library's commands, with its request. */
export type Work = (context: Context) => Promise<unknown>;

interface StudioJob extends Omit<LiveJob, "waits"> {
  /** Its run's id, once it has one, or the name that it was started under. */
  id?: string;
  /** The latest of each model, and until when it holds. */
  waits: Map<string, { cause: string; until: number }>;
  stop: AbortController;
  ended?: Promise<void>;
}

/** A download tells of its progress more often than this. */
const DOWNLOAD_MS = 3000;

/** The commands that this studio has started. They go on when the page is closed. */
export class Jobs {
  private readonly project: Project;
  private readonly jobs = new Set<StudioJob>();
  /** Why a job broke off, where the store could not be told. */
  readonly failures = new Map<string, Failure>();

  constructor(project: Project) {
    this.project = project;
  }

  /** Gives the run's id once it has begun, or undefined if there was nothing to run. Until then `signal` calls it off. */
  start(work: Work, signal: AbortSignal): Promise<string | undefined> {
    return new Promise((begun, refused) => {
      const job = this.launch(work, { onRun: begun, onFailure: refused });
      signal.addEventListener("abort", () => job.id ?? job.stop.abort());
      void job.ended?.then(() => begun(undefined));
    });
  }

  /** For a command that makes no run. */
  startAs(id: string, work: Work): void {
    this.failures.delete(id);
    this.launch(work, {}).id = id;
  }

  /** Makes every check, and says what the command would spend and what it would warn of. */
  async estimate(work: Work, signal: AbortSignal): Promise<{ estimate: string; notices: string[] }> {
    let estimate = "There is nothing to run.";
    const enough = new Error("It was only to be estimated.");
    const onlyEstimate = (text: string): never => {
      estimate = inScreenWords(text);
      throw enough;
    };
    let failure: unknown;
    const job = this.launch((context) => work({ ...context, onlyEstimate }), {
      onFailure(error) {
        if (error !== enough) failure = error;
      },
    });
    signal.addEventListener("abort", () => job.stop.abort());
    await job.ended;
    if (failure) throw failure;
    return { estimate, notices: job.notices };
  }

  /** Without an id, it is one that is still getting ready. */
  live(id?: string): LiveJob | null {
    const job = this.of(id);
    if (!job) return null;
    const { notices, active, done, total } = job;
    const waits = [...job.waits.values()].flatMap(({ cause, until }) => (until > Date.now() ? cause : []));
    return { notices, active, waits, done, total };
  }

  async stop(id: string): Promise<void> {
    const job = this.of(id);
    job?.stop.abort();
    await job?.ended;
  }

  async close(): Promise<void> {
    for (const job of this.jobs) job.stop.abort();
    await Promise.all([...this.jobs].map((job) => job.ended));
  }

  private launch(work: Work, hooks: { onRun?(id: string): void; onFailure?(error: unknown): void }): StudioJob {
    const job: StudioJob = {
      notices: [],
      active: [],
      waits: new Map(),
      done: 0,
      total: null,
      stop: new AbortController(),
    };
    const onProgress = (progress: Progress) => {
      follow(job, progress);
      if (progress.type !== "run" || !hooks.onRun) return;
      job.id = progress.run.id;
      this.failures.delete(job.id);
      hooks.onRun(job.id);
    };
    const { root: cwd, env } = this.project;
    this.jobs.add(job);
    job.ended = work({ cwd, env, signal: job.stop.signal, onProgress })
      .then(() => undefined)
      .catch((error: unknown) => {
        if (job.id && !job.stop.signal.aborted) this.failures.set(job.id, failureFrom(error));
        hooks.onFailure?.(error);
      })
      .finally(() => this.jobs.delete(job));
    return job;
  }

  private of(id: string | undefined): StudioJob | undefined {
    return [...this.jobs].find((job) => job.id === id);
  }
}

function follow(job: StudioJob, progress: Progress): void {
  const hold = (cause: string, ms: number) =>
    job.waits.set(cause.split(" ")[0] ?? "", { cause, until: Date.now() + ms });
  if (progress.type === "notice") job.notices = [...new Set([...job.notices, inScreenWords(progress.text)])];
  else if (progress.type === "wait") hold(progress.cause, progress.ms);
  else if (progress.type === "download") hold(downloading(progress).cause, DOWNLOAD_MS);
  else if (progress.type === "planned") Object.assign(job, { done: progress.done, total: progress.total });
  else if (progress.type === "started") job.active.push({ cause: trialName(progress.slot), since: Date.now() });
  else if (progress.type === "trial") {
    job.active = job.active.filter(({ cause }) => cause !== trialName(progress.trial));
    job.done++;
  }
}
