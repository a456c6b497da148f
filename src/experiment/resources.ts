import { setMaxListeners } from "node:events";
import type { Agent } from "../agents/agent.ts";
import type { AgentModelOptions } from "../agents/as-model.ts";
import { type AgentChoice, openAgent } from "../agents/open.ts";
import { messageOf } from "../base/error.ts";
import { withPeers } from "../base/peers.ts";
import { count } from "../base/text.ts";
import { upstreamOf } from "../gateway/upstream.ts";
import type { Model, ModelOptions } from "../models/open.ts";
import type { Credentials } from "../models/providers.ts";
import { openSandbox } from "../sandbox/open.ts";
import type { Sandbox, SandboxKind, SandboxOptions } from "../sandbox/sandbox.ts";
import { createScratch } from "../sandbox/scratch.ts";
import { Blobs } from "./blobs.ts";
import type { Context, Progress } from "./context.ts";
import { type CustomParts, NO_CUSTOM_PARTS } from "./custom-parts.ts";
import type { Dispatcher } from "./queue/dispatcher.ts";
import { Throttle } from "./throttle.ts";

/** What the runs of one command share. Each agent, model and sandbox is opened once, and all are closed together. */
export class ResourcePool {
  readonly context: Context;
  readonly custom: CustomParts;
  readonly signal: AbortSignal;
  readonly blobs: Blobs;
  readonly throttle = new Throttle((parallel) =>
    this.notice(`The provider's rate limit was met, so ${count(parallel, "trial")} will run at a time for now.`),
  );
  /** The address of the queue on which trials run, if they do. */
  queueAddress: string | undefined;
  private readonly folder = createScratch();
  private readonly opened = new Map<string, Promise<unknown>>();
  private readonly closers: (() => Promise<void> | undefined)[] = [];

  constructor(context: Context, custom = NO_CUSTOM_PARTS) {
    this.context = context;
    this.custom = custom;
    this.signal = context.signal ?? new AbortController().signal;
    setMaxListeners(0, this.signal);
    this.queueAddress = context.queue;
    this.blobs = new Blobs(this.scratch);
  }

  get scratch(): string {
    return this.folder.dir;
  }

  notify(progress: Progress): void {
    this.context.onProgress?.(progress);
  }

  notice(text: string): void {
    this.notify({ type: "notice", text });
  }

  onClose(close: () => Promise<void> | undefined): void {
    this.closers.push(close);
  }

  agent({ name, model, command }: AgentChoice, credentials: Credentials, inContainer: boolean): Promise<Agent> {
    const choice = { name, model, command };
    return this.once(["agent", choice, credentials.file, inContainer], async () => {
      const agent = await openAgent(choice, { ...this.modelOptions(credentials), inContainer });
      this.closers.push(() => agent.close());
      // A bad proxy address would otherwise surface in the first trial.
      for (const provider of agent.providers) await upstreamOf(provider, credentials);
      return agent;
    });
  }

  /** A model that judges, proposes or drafts. `place` is where it runs if it is a client. */
  model(
    id: string,
    credentials: Credentials,
    place: Pick<AgentModelOptions, "sandbox" | "inContainer">,
  ): Promise<Model> {
    return this.once(["judge", id, credentials.file, place.inContainer], async () => {
      const options = { ...this.modelOptions(credentials), ...place, scratch: this.scratch };
      const model = id.startsWith("agent/")
        ? await (await import("../agents/as-model.ts")).openAgentModel(id, options)
        : await (await import("../models/open.ts")).openModel(id, options);
      this.closers.push(() => model.close?.());
      return model;
    });
  }

  sandbox(kind: SandboxKind, options: Omit<SandboxOptions, "env" | "scratch">): Promise<Sandbox> {
    return this.once([kind, options], () =>
      openSandbox(kind, {
        ...options,
        ...this.sandboxParts,
        scratch: this.scratch,
        inputs: this.blobs.dir,
        signal: this.signal,
        notify: (text) => this.notice(text),
      }),
    );
  }

  hasEngine(): Promise<boolean> {
    return this.once(["engine"], async () => {
      const { engineFor } = await import("../sandbox/docker/index.ts");
      const { engine, faults } = await engineFor(this.sandboxParts);
      for (const reason of faults) this.notice(reason);
      return engine !== undefined;
    });
  }

  /** The way to the workers of the queue. */
  dispatcher(): Promise<Dispatcher> {
    return this.once(["queue"], async () => {
      const { Dispatcher } = await withPeers(import("./queue/dispatcher.ts"), "A queue", "bullmq@6 ioredis@6");
      const dispatcher = await Dispatcher.open(this.queueAddress ?? "", this.context, this.blobs);
      this.closers.push(() => dispatcher.close());
      return dispatcher;
    });
  }

  /** Goes back to the queue of a run that was killed, whose workers may have finished trials that nobody collected. */
  async rejoinQueue(address: string): Promise<void> {
    if (this.queueAddress !== undefined) return;
    this.queueAddress = address;
    try {
      await this.dispatcher();
      this.notice(`This run was on the queue at ${address} when it was killed, so it goes on there.`);
    } catch (error) {
      // With no server there, nothing is left to collect.
      if (!/ECONNREFUSED|ENOTFOUND/.test(messageOf(error))) throw error;
      this.queueAddress = undefined;
      this.notice(`The queue at ${address} has gone, so the trials that it had run here.`);
    }
  }

  /** The result of the first `open` under this key. A failure is not remembered, since a worker outlives it. */
  once<T>(key: unknown[], open: () => Promise<T>): Promise<T> {
    const id = JSON.stringify(key);
    const opening = (this.opened.get(id) as Promise<T> | undefined) ?? open();
    if (!this.opened.has(id)) opening.catch(() => this.opened.delete(id));
    this.opened.set(id, opening);
    return opening;
  }

  async close(): Promise<void> {
    await Promise.all(this.closers.map((close) => close())).finally(() => this.folder.remove());
  }

  private get sandboxParts(): Pick<SandboxOptions, "env" | "once"> {
    return { env: this.context.env, once: (key, open) => this.once(["sandbox", ...key], open) };
  }

  private modelOptions(credentials: Credentials): ModelOptions {
    const { signal, context } = this;
    return {
      credentials,
      cwd: context.cwd,
      signal,
      onRateLimit: () => this.throttle.lower(),
      onWait: (wait) => this.notify({ type: "wait", ...wait }),
      onProgress: (download) => this.notify({ type: "download", ...download }),
    };
  }
}
