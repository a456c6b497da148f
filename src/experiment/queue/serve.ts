import { once } from "node:events";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "bullmq";
import { messageOf, PericiaError } from "../../base/error.ts";
import { providerKeys } from "../../models/providers.ts";
import type { TrialRecord } from "../../trial/record.ts";
import { createRedactor } from "../../trial/redact.ts";
import type { Context } from "../context.ts";
import type { TrialHooks } from "../executor.ts";
import { CHANNELS, connect, KEPT_MS, KEYS, type Lane, PREFIX } from "./connection.ts";
import type { JobHandler } from "./handler.ts";
import { type JobEvent, type JobResult, readJob } from "./protocol.ts";

const BEAT_MS = 1000;
const ALIVE_MS = 5000;
/** After Redis has lost its data, a coordinator needs a moment to put its jobs back. */
const MOST_MISSES = 5;
/** A dead worker's job is free once its lock has run out and at most two checks have seen that. */
const RECOVERY = { lockDuration: 6000, lockRenewTime: 2000, stalledInterval: 2000, maxStalledCount: 1000 };

class InputMissing extends Error {}

export interface WorkerOptions {
  queue: string;
  parallel: number;
  /** The most trials that may start in a minute, on all workers together. */
  rate?: number;
}

/** Takes jobs until the signal aborts. Those that are cut off go back to the queue. */
export async function serve(
  handler: JobHandler,
  options: WorkerOptions,
  context: Context & { signal: AbortSignal },
): Promise<void> {
  const { env, signal, onProgress } = context;
  const notice = (text: string) => onProgress?.({ type: "notice", text });
  const running = new Map<string, { stop: AbortController; misses: number; done: Promise<void> }>();
  const onMessage = (id: string) => running.get(id)?.stop.abort();
  const connection = await connect(options.queue, { env, notice, channel: CHANNELS.withdrawn, onMessage });
  const { redis, warn } = connection;
  const redactor = createRedactor(providerKeys(handler.credentials));

  /** Redis may be away, full or still loading. A trial that is stopped waits for it no longer. */
  async function retry<T>(command: () => Promise<T>, stopped: AbortSignal): Promise<T> {
    stopped.throwIfAborted();
    const over = new AbortController();
    const quit = once(stopped, "abort", { signal: over.signal }).then(() => Promise.reject(stopped.reason));
    try {
      return await Promise.race([command(), quit]);
    } catch (error) {
      stopped.throwIfAborted();
      warn(error);
    } finally {
      over.abort();
    }
    await sleep(BEAT_MS, undefined, { signal: stopped });
    return retry(command, stopped);
  }

  async function resultOf(id: string, text: string, stopped: AbortSignal): Promise<JobResult> {
    const publish = (event: JobEvent) => {
      const key = KEYS.events(id);
      const steps = [redis.rpush(key, JSON.stringify(event)), redis.pexpire(key, KEPT_MS)];
      Promise.all([...steps, redis.publish(CHANNELS.events, id)]).catch(warn);
    };
    const onUsage: TrialHooks["onUsage"] = (usage, model, by) => publish({ type: "usage", usage, model, by });
    const relay = (text: string) => publish({ type: "notice", text });
    const fetch = async (hash: string) => {
      const bytes = await retry(() => redis.getBuffer(KEYS.blob(hash)), signal);
      if (!bytes) throw new InputMissing();
      return bytes;
    };
    try {
      const job = readJob(text);
      publish({ type: "started" });
      const answer = await handler.handle(job, { fetch, onUsage, notice: relay, signal: stopped });
      if (job.type === "trial") onProgress?.({ type: "trial", run: job.run, trial: answer as TrialRecord });
      return { type: "answer", answer };
    } catch (error) {
      stopped.throwIfAborted();
      if (error instanceof InputMissing) return { type: "input-missing" };
      const { code, next } = error instanceof PericiaError ? error : { code: "unavailable" as const, next: "" };
      const why = redactor.text(messageOf(error));
      notice(`A job was turned down: ${why}`);
      return { type: "refusal", code, message: `A worker on ${hostname()} cannot do this. ${why}`, next };
    }
  }

  async function carryOut(id: string, stopped: AbortSignal): Promise<void> {
    const [text, earlier] = await retry(() => redis.mget(KEYS.job(id), KEYS.result(id)), stopped);
    if (!text || earlier) return;
    const result = JSON.stringify(await resultOf(id, text, stopped));
    await retry(() => redis.set(KEYS.result(id), result, "PX", KEPT_MS, "NX"), stopped);
    redis.publish(CHANNELS.events, id).catch(warn);
  }

  /** A job that ends with no result is queued again by its coordinator, if that still wants it. */
  function take(id: string): Promise<void> {
    const known = running.get(id);
    if (known || signal.aborted) return known?.done ?? Promise.resolve();
    const stop = new AbortController();
    const done = carryOut(id, stop.signal)
      .catch((error: unknown) => void (stop.signal.aborted || warn(error)))
      .finally(() => running.delete(id));
    running.set(id, { stop, misses: 0, done });
    return done;
  }

  async function beat(): Promise<void> {
    await redis.set(KEYS.alive, "1", "PX", ALIVE_MS);
    for (const [id, job] of [...running]) {
      job.misses = (await redis.exists(KEYS.job(id))) ? 0 : job.misses + 1;
      if (job.misses >= MOST_MISSES) job.stop.abort();
    }
  }

  const lane = (name: Lane, concurrency: number, rate?: number) =>
    new Worker(name, (job) => take(String(job.id).replace(/^job-/, "")), {
      connection: redis,
      prefix: PREFIX,
      concurrency,
      runRetryDelay: BEAT_MS,
      ...RECOVERY,
      ...(rate && { limiter: { max: rate, duration: 60_000 } }),
    }).on("error", warn);
  const workers = [lane("trials", options.parallel, options.rate), lane("checks", 4)];
  notice(`Taking trials from ${connection.address}, ${options.parallel} at a time.`);
  while (!signal.aborted) {
    await retry(beat, signal)
      .then(() => sleep(BEAT_MS, undefined, { signal }))
      .catch((error: unknown) => signal.aborted || Promise.reject(error));
  }

  const closed = Promise.allSettled(workers.map((worker) => worker.close(redis.status !== "ready")));
  for (const { stop } of running.values()) stop.abort();
  await Promise.all([...running.values()].map((job) => job.done));
  await connection.close(closed);
}
