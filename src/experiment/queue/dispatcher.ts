import { randomUUID } from "node:crypto";
import { Queue } from "bullmq";
import pLimit from "p-limit";
import { PericiaError } from "../../base/error.ts";
import { sha256 } from "../../base/hash.ts";
import type { Blobs } from "../blobs.ts";
import { isSettled } from "../circuit-breaker.ts";
import type { Context } from "../context.ts";
import type { TrialHooks } from "../executor.ts";
import { CHANNELS, type Connection, connect, KEPT_MS, KEYS, type Lane, PREFIX } from "./connection.ts";
import type { Job, JobAnswer } from "./protocol.ts";
import {
  ANSWERS,
  inputsOf,
  type JobResult,
  jobEventSchema,
  jobResultSchema,
  readAnswer,
  writeJob,
} from "./protocol.ts";

const ROUND_MS = 2000;
/** How long a job outlives its coordinator, unless a resumed run could collect it. */
const LEASE_MS = 15_000;
const MOST_STARTS = 10;

interface OpenJob {
  id: string;
  lane: Lane;
  text: string;
  inputs: string[];
  lifeMs: number;
  starts: number;
  /** Set for a trial. */
  hooks: TrialHooks | undefined;
  resolve(answer: unknown): void;
  reject(error: unknown): void;
}

/** A trial's id follows from its run and content, so that a resumed run finds what the workers finished. */
function idOf(text: string, run: string = randomUUID()): string {
  return sha256(`${run} ${text}`).slice(0, 32);
}

/**
 * The coordinator's end of a queue. It keeps every open job in memory and compares Redis with that round after
 * round, so whatever Redis or a worker loses is simply put back.
 */
export class Dispatcher {
  /** Without the password. */
  readonly address: string;
  private readonly jobs = new Map<string, OpenJob>();
  private readonly uploads = new Map<string, Promise<unknown>>();
  /** Jobs are queued in the order sent. Else a baseline, with less to upload, would run before the other arm. */
  private readonly inOrder = { trials: pLimit(1), checks: pLimit(1) };
  private readonly relayed = new Set<string>();
  private readonly connection: Connection;
  private readonly lanes: Record<Lane, Queue>;
  private readonly blobs: Blobs;
  private readonly notice: (text: string) => void;
  private timer: NodeJS.Timeout | undefined;
  private hasNoWorker = false;

  static async open(url: string, { env, onProgress }: Context, blobs: Blobs): Promise<Dispatcher> {
    const notice = (text: string) => onProgress?.({ type: "notice", text });
    let dispatcher: Dispatcher | undefined;
    const connection = await connect(url, {
      env,
      notice,
      channel: CHANNELS.events,
      onMessage: (id) => dispatcher?.onMessage(id),
    });
    dispatcher = new Dispatcher(connection, blobs, notice);
    return dispatcher;
  }

  private constructor(connection: Connection, blobs: Blobs, notice: Dispatcher["notice"]) {
    this.address = connection.address;
    this.connection = connection;
    this.blobs = blobs;
    this.notice = notice;
    const defaultJobOptions = { removeOnComplete: true, removeOnFail: true };
    const options = {
      connection: connection.redis,
      prefix: PREFIX,
      streams: { events: { maxLen: 100 } },
      defaultJobOptions,
    };
    const lane = (name: Lane) => new Queue(name, options).on("error", connection.warn);
    this.lanes = { trials: lane("trials"), checks: lane("checks") };
    connection.redis.on("ready", () => this.uploads.clear());
    this.scheduleRound();
  }

  /** Has a worker carry out a job. It throws a worker's refusal, or the signal's reason. */
  async send<J extends Job>(job: J, signal: AbortSignal, hooks?: TrialHooks): Promise<JobAnswer<J["type"]>> {
    signal.throwIfAborted();
    const text = writeJob(job);
    const id = idOf(text, hooks?.run);
    // Only a living coordinator can keep a cap.
    const lifeMs = hooks && !hooks.isCapped ? KEPT_MS : LEASE_MS;
    const { redis, warn } = this.connection;
    const lane = job.type === "trial" ? "trials" : "checks";
    const inputs = [...new Set(inputsOf(job).map((file) => file.hash))];
    const abort = () => this.withdraw(id, signal.reason);
    signal.addEventListener("abort", abort);
    const answer = await new Promise((resolve, reject) => {
      const open: OpenJob = { id, lane, text, inputs, lifeMs, starts: 0, hooks, resolve, reject };
      this.jobs.set(id, open);
      this.begin(open).catch(warn);
    }).finally(() => signal.removeEventListener("abort", abort));
    if (job.type !== "trial") {
      redis.set(KEYS.answer(sha256(text)), JSON.stringify(answer), "PX", KEPT_MS).catch(warn);
      this.forget(id);
    }
    return readAnswer(job, answer);
  }

  /** A trial's result stays in Redis until this says that it is stored. */
  acknowledge(job: Job, run: string): void {
    this.forget(idOf(writeJob(job), run));
  }

  /** What a worker last answered to this very check, if none is alive to ask. */
  async recall<J extends Job>(job: J): Promise<JobAnswer<J["type"]> | undefined> {
    const [alive, answer] = await this.connection.redis.mget(KEYS.alive, KEYS.answer(sha256(writeJob(job))));
    return alive || !answer ? undefined : readAnswer(job, JSON.parse(answer));
  }

  async close(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const id of this.jobs.keys()) this.withdraw(id, new Error("The queue was closed."));
    await this.connection.close(new Promise(setImmediate));
    await Promise.allSettled(Object.values(this.lanes).map((lane) => lane.close()));
  }

  /** An earlier coordinator may have left a result. One that only tells of a fault of that time is dropped. */
  private async begin(job: OpenJob): Promise<void> {
    const { redis } = this.connection;
    const left = job.hooks && (await redis.get(KEYS.result(job.id)));
    if (left) {
      const result = jobResultSchema.safeParse(JSON.parse(left)).data;
      const record = result?.type === "answer" ? ANSWERS.trial.safeParse(result.answer).data : undefined;
      if (record && isSettled(record)) return this.collect(job);
      await redis.del(KEYS.result(job.id));
    }
    await this.post(job);
  }

  private async post(job: OpenJob): Promise<void> {
    await this.inOrder[job.lane](async () => {
      for (const hash of job.inputs) await this.upload(hash);
    });
    if (!this.jobs.has(job.id)) return;
    await Promise.all([this.connection.redis.set(KEYS.job(job.id), job.text, "PX", job.lifeMs), this.enqueue(job)]);
  }

  /** Does nothing while the job is waiting or running. */
  private enqueue({ id, lane }: OpenJob): Promise<unknown> {
    return this.lanes[lane].add(lane, {}, { jobId: `job-${id}` });
  }

  private upload(hash: string): Promise<unknown> {
    const { redis } = this.connection;
    const key = KEYS.blob(hash);
    const put = async () => (await redis.pexpire(key, KEPT_MS)) || redis.set(key, this.blobs.read(hash), "PX", KEPT_MS);
    const upload = this.uploads.get(hash) ?? put();
    this.uploads.set(hash, upload);
    upload.catch(() => this.uploads.delete(hash));
    return upload;
  }

  private onMessage(id: string): void {
    const job = this.jobs.get(id);
    if (job) this.collect(job).catch(this.connection.warn);
  }

  private async collect(job: OpenJob): Promise<void> {
    const { redis } = this.connection;
    const [events, result] = await Promise.all([
      redis.lpop(KEYS.events(job.id), 10_000),
      redis.get(KEYS.result(job.id)),
    ]);
    // A worker may have added both between the two commands.
    const late = result && (await redis.lpop(KEYS.events(job.id), 10_000));
    const isOpen = () => this.jobs.get(job.id) === job;
    // First, so that a trial which is over is kept even if its last reply crossed a cap.
    if (result && isOpen()) this.settle(job, jobResultSchema.parse(JSON.parse(result)));
    for (const one of [...(events ?? []), ...(late || [])]) {
      const event = jobEventSchema.parse(JSON.parse(one));
      if (event.type === "usage") job.hooks?.onUsage(event.usage, event.model, event.by);
      else if (event.type === "notice") this.relay(event.text);
      else if (job.starts++ === 0 && isOpen()) job.hooks?.onStart();
    }
    try {
      job.hooks?.checkOpen();
    } catch (error) {
      for (const other of this.jobs.values()) if (other.starts === 0) this.withdraw(other.id, error);
    }
    if (job.starts <= MOST_STARTS || !isOpen()) return;
    const message = `A job was begun ${MOST_STARTS} times, and each time its worker was lost.`;
    this.withdraw(
      job.id,
      new PericiaError("unavailable", message, "See why the workers end, such as a lack of memory."),
    );
  }

  /** Each worker runs a task's setup steps, and says the same of them. */
  private relay(text: string): void {
    if (!this.relayed.has(text)) this.notice(text);
    this.relayed.add(text);
  }

  private settle(job: OpenJob, result: JobResult): void {
    if (result.type === "input-missing") {
      this.uploads.clear();
      this.forget(job.id);
      return;
    }
    this.jobs.delete(job.id);
    if (result.type === "answer") job.resolve(result.answer);
    else {
      this.forget(job.id);
      job.reject(new PericiaError(result.code, result.message, result.next));
    }
  }

  private forget(id: string): void {
    this.connection.redis.del(KEYS.job(id), KEYS.result(id)).catch(this.connection.warn);
  }

  /** Stops a job wherever it is. A result that it has already left stays, for a resumed run. */
  private withdraw(id: string, reason: unknown): void {
    const job = this.jobs.get(id);
    if (!job) return;
    this.jobs.delete(id);
    const { redis, warn } = this.connection;
    const steps = [redis.del(KEYS.job(id), KEYS.events(id)), redis.publish(CHANNELS.withdrawn, id)];
    Promise.all([...steps, this.lanes[job.lane].remove(`job-${id}`)]).catch(warn);
    job.reject(reason);
  }

  private scheduleRound(): void {
    const again = () => this.timer && this.scheduleRound();
    this.timer = setTimeout(() => void this.round().catch(this.connection.warn).then(again), ROUND_MS);
  }

  private async round(): Promise<void> {
    const { redis, address } = this.connection;
    const mend = async (job: OpenJob) => {
      await this.collect(job);
      if (!this.jobs.has(job.id)) return;
      await ((await redis.pexpire(KEYS.job(job.id), job.lifeMs)) ? this.enqueue(job) : this.post(job));
    };
    await Promise.all([...this.jobs.values()].map((job) => mend(job).catch(this.connection.warn)));
    const hasNoWorker = !(await redis.exists(KEYS.alive));
    if (hasNoWorker === this.hasNoWorker || this.jobs.size === 0) return;
    this.hasNoWorker = hasNoWorker;
    const start = `Start one with: pericia worker --queue ${address}`;
    this.notice(hasNoWorker ? `No worker is alive, so this waits. ${start}` : "A worker has joined.");
  }
}
