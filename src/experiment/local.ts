import type { Agent } from "../agents/agent.ts";
import { commandAgent } from "../agents/command.ts";
import { customAgent } from "../agents/custom.ts";
import { PericiaError } from "../base/error.ts";
import { sha256 } from "../base/hash.ts";
import { sortStatements } from "../graders/statements.ts";
import type { Model } from "../models/open.ts";
import { type Credentials, URL_VARIABLES } from "../models/providers.ts";
import type { SandboxKind } from "../sandbox/sandbox.ts";
import type { StoreLocation } from "../store/location.ts";
import type { CommonSettings } from "../store/run.ts";
import type { TrialRecord } from "../trial/record.ts";
import { createRedactor } from "../trial/redact.ts";
import type { Usage } from "../trial/trajectory.ts";
import type { Executor, TrialHooks } from "./executor.ts";
import { fingerprint } from "./fingerprint.ts";
import { chooseSandbox, containerFor, machineStamp } from "./plan/isolation.ts";
import { trialVariables } from "./plan/variables.ts";
import type { ResourcePool } from "./resources.ts";
import { runSetup, type SetupResult } from "./setup.ts";
import { SharedSetups } from "./shared-setups.ts";
import {
  type AgentSpec,
  type Capabilities,
  DO_NOTHING,
  type Requirements,
  type SortRequest,
  type TaskSpec,
  type TrialSpec,
} from "./spec.ts";
import type { TrialContext } from "./trial/context.ts";
import { runTrial } from "./trial/index.ts";

export interface LocalOptions {
  credentials: Credentials;
  /** What the user granted, with mounts as absolute paths. */
  settings: CommonSettings;
  /** Where the results of setup steps are kept between runs, if they are. */
  store?: StoreLocation;
  /** How long a result that no trial uses is kept. By default, as long as the pool. */
  idleSetupMs?: number;
}

/** Runs trials on this machine. A worker has one too. */
export class LocalExecutor implements Executor {
  readonly queue = null;
  private readonly pool: ResourcePool;
  private readonly options: LocalOptions;
  private readonly setups: SharedSetups;

  constructor(pool: ResourcePool, options: LocalOptions) {
    this.pool = pool;
    this.options = options;
    this.setups = new SharedSetups(options.idleSetupMs);
    pool.onClose(() => this.setups.clear());
  }

  credentials(): Promise<Credentials> {
    return Promise.resolve(this.options.credentials);
  }

  async check(requirements: Requirements, spec: AgentSpec): Promise<Capabilities> {
    const { settings, credentials } = this.options;
    const notices: string[] = [];
    const { agent, sandbox, container } = await this.open(requirements, spec, (text) => void notices.push(text));
    const { version, model, modelVersion: weights, skillsDir, loadsPlugins, providers } = agent;
    const servers = URL_VARIABLES.map((name) => credentials.shell[name] || credentials.file[name]);
    const stamp = sha256(JSON.stringify([machineStamp(sandbox, this.pool.context.env), container, servers]));
    const sorted = (list: string[] = []) => [...new Set(list)].sort();
    return {
      agent: { version, model, weights, skillsDir, loadsPlugins, providers },
      sandbox: { kind: sandbox.kind, remapsPaths: sandbox.remapsPaths },
      mounts: sorted(settings.mounts),
      hosts: sorted(settings.allowHosts),
      verifierHosts: sorted(settings.allowVerifierHosts),
      variables: sorted(settings.passEnv),
      machine: { sandboxVersion: sandbox.version, stamp },
      notices,
    };
  }

  async sortStatements({ requirements, judge: id, statements, skills }: SortRequest, onUsage: TrialHooks["onUsage"]) {
    const { credentials, settings } = this.options;
    const judge = (await this.open(requirements, DO_NOTHING)).judges.get(id);
    if (!judge) throw new PericiaError("usage", `${id} is not this task's judge.`, "Name it among the task's judges.");
    const redactor = createRedactor(trialVariables(credentials, {}, settings.passEnv ?? []).secrets);
    const context = { judge, onUsage: (usage: Usage) => onUsage(usage, judge.id, "judge"), signal: this.pool.signal };
    return sortStatements(statements.map(redactor.text), skills, context);
  }

  prepare(task: TaskSpec, agent: AgentSpec, hooks: TrialHooks): Promise<string | undefined> {
    return this.withContext(task, agent, hooks, async ({ setup }) => setup?.hash);
  }

  run(spec: TrialSpec, hooks: TrialHooks): Promise<TrialRecord> {
    return this.pool.throttle.run(() => {
      hooks.checkOpen();
      hooks.onStart();
      return this.withContext(spec.task, spec.agent, hooks, (context) => runTrial(spec, context));
    });
  }

  /** A model that judges or proposes. One that is a client runs in a sandbox of this kind. */
  openModel(id: string, kind: SandboxKind, hidden: string[]): Promise<Model> {
    const { credentials, settings } = this.options;
    const inContainer = kind === "docker";
    return this.pool.model(id, credentials, {
      inContainer,
      sandbox: ({ mounts, programs }) => {
        const container = inContainer ? { programs, network: settings.allowBuildNetwork ?? false } : undefined;
        return this.pool.sandbox(kind, { mounts, hidden, container });
      },
    });
  }

  private async withContext<T>(
    task: TaskSpec,
    spec: AgentSpec,
    hooks: TrialHooks,
    work: (context: TrialContext) => Promise<T>,
  ): Promise<T> {
    const { pool } = this;
    const { credentials, settings, store } = this.options;
    const { input, grading, requirements } = task;
    const { agent, sandbox, sandboxWith, judges, container } = await this.open(requirements, spec);
    const texts = { prompt: input.prompt, graders: grading.graders };
    const { secrets } = trialVariables(credentials, input.variables, settings.passEnv ?? [], texts);
    const context: TrialContext = {
      scratch: pool.scratch,
      blobs: pool.blobs,
      sandbox,
      sandboxWith,
      agent,
      judges,
      userModel: judges.get(requirements.userModel ?? ""),
      customGraders: pool.custom.graders,
      credentials,
      redactor: createRedactor(secrets),
      onUsage: hooks.onUsage,
      onRateLimit: () => pool.throttle.lower(),
      onWait: (wait) => pool.notify({ type: "wait", ...wait }),
      signal: hooks.signal,
    };
    if (input.setup.length === 0) return work(context);

    const setUp = (signal: AbortSignal): Promise<SetupResult> => {
      const readable = fingerprint(settings.mounts ?? [], requirements.hidden);
      const machine = JSON.stringify([machineStamp(sandbox, pool.context.env), container, readable]);
      const options = { store, machine, fresh: settings.fresh ?? false, notice: hooks.notice };
      return runSetup(input, { ...context, signal }, options);
    };
    const { workspace, emptyFolders, setup, setupFiles, hosts, variables } = input;
    // A worker outlives its runs, and each of them sets up afresh.
    const key = [
      this.options.idleSetupMs && hooks.run,
      container,
      workspace,
      emptyFolders,
      setup,
      setupFiles,
      hosts,
      variables,
    ];
    return this.setups.using(key, hooks.signal, setUp, (result) => work({ ...context, setup: result }));
  }

  /** The pool opens each part once, so this is cheap after the first time. */
  private async open(requirements: Requirements, spec: AgentSpec, notice?: (text: string) => void) {
    const { pool } = this;
    const { settings } = this.options;
    const { hidden } = requirements;
    const kind = await chooseSandbox(requirements, settings, () => pool.hasEngine(), notice);
    const opening = [requirements.judges, requirements.userModel ?? []]
      .flat()
      .map(async (id) => [id, await this.openModel(id, kind, hidden)] as const);
    const judges = new Map(await Promise.all(opening));
    const agent = await this.agentFor(spec, kind === "docker");
    const container = kind === "docker" ? containerFor(requirements, agent.programs, settings) : undefined;
    const mounts = [...(settings.mounts ?? []), ...agent.mounts];
    const sandboxWith = (more: string[]) => pool.sandbox(kind, { mounts: [...mounts, ...more], hidden, container });
    const { task, system } = requirements;
    const own = system && container && { ...container, own: { task, system } };
    const sandbox = await (own ? pool.sandbox(kind, { mounts, hidden, container: own }) : sandboxWith([]));
    return { agent, judges, container, sandboxWith, sandbox };
  }

  private async agentFor(spec: AgentSpec, inContainer: boolean): Promise<Agent> {
    const script = (command: string) => commandAgent({ command, model: null, providers: [] });
    switch (spec.kind) {
      case "agent":
        return this.pool.agent(spec, this.options.credentials, inContainer);
      case "script":
        return script(spec.command);
      case "replay":
        return { ...script("false"), skillsDir: spec.skillsDir };
      case "custom": {
        const own = this.pool.custom.agents.find(({ name }) => name === spec.name);
        if (own) return customAgent(own);
        throw new PericiaError(
          "usage",
          `The agent "${spec.name}" was not passed to this process.`,
          "Pass it in agents.",
        );
      }
    }
  }
}
