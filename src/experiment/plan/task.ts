import { statSync } from "node:fs";
import { dirname, isAbsolute } from "node:path";
import { PericiaError } from "../../base/error.ts";
import { sha256 } from "../../base/hash.ts";
import { isFolder } from "../../base/paths.ts";
import type { AllowedHost } from "../../gateway/hosts.ts";
import { customSpec } from "../../graders/custom.ts";
import { providerKeys } from "../../models/providers.ts";
import type { Skill } from "../../skill/read.ts";
import type { TaskManifest } from "../../store/run.ts";
import { criteriaOf, isJudged } from "../../suite/grader-spec.ts";
import { isPlayed } from "../../suite/server-spec.ts";
import type { Placement, SuiteTask } from "../../suite/suite.ts";
import { FIXED_TRIALS } from "../../trial/slot.ts";
import { type Blobs, refuseKeys } from "../blobs.ts";
import type { CustomParts } from "../custom-parts.ts";
import type { Executor } from "../executor.ts";
import type { Task } from "../experiment.ts";
import { fingerprint } from "../fingerprint.ts";
import { hostsOfWorkers } from "../queue/executor.ts";
import { type AgentSpec, type Capabilities, DO_NOTHING, type Requirements, type TaskInput } from "../spec.ts";
import { type ChoiceContext, choiceOf, chooseAgent, chooseJudge, chooseUserModel } from "./choices.ts";
import { flaggedHosts } from "./network.ts";
import { requireVariables, type ServerGrants, serversOfTask } from "./servers.ts";
import { contextOf, outsideSkills, planSystem } from "./system.ts";
import { trialVariables } from "./variables.ts";

const DEFAULTS = { trials: FIXED_TRIALS, timeout: 300, maxSteps: 40 };

/** Who will do the trials. Only `agents` have to be installed. */
export type TrialSource =
  | { kind: "agents" }
  /** The suite's solutions, and a script that does nothing. */
  | { kind: "scripts" }
  /** Nobody: these tasks' stored trials are graded again. */
  | { kind: "stored"; tasks: TaskManifest[] };

export interface TaskPlanContext extends ChoiceContext {
  executor: Executor;
  blobs: Blobs;
  source: TrialSource;
  custom: CustomParts;
  trials: number | undefined;
  resumes: TaskManifest[] | undefined;
  skillNames: string[];
  subjects: readonly Skill[];
  hasBaseline: boolean;
  hidden: string[];
  /** Absent on a queue, where the workers decide. */
  hostsOf: ((task: SuiteTask) => AllowedHost[]) | undefined;
  /** Hashes of this machine's files, which most tasks share. */
  hostFiles: Map<string, string>;
  serverVariables(task: SuiteTask): string[];
  recordsMocks: boolean;
  notice(text: string): void;
}

export interface PlannedTask extends Task {
  grants: ServerGrants;
  /** Whether its agent runs a plugin's hooks and sub-agents. */
  loadsPlugins: boolean;
}

/** Settles everything about a task that its trials share, and has the executor check that it can run them. */
export async function planTask(task: SuiteTask, planning: TaskPlanContext): Promise<PlannedTask> {
  const { settings, credentials, executor, source, blobs, notice } = planning;
  const { name, expected, metadata, loadChecks } = task;
  const keys = providerKeys(credentials);
  const choiceContext = { ...planning, credentials: await executor.credentials() };
  const recorded = source.kind === "stored" ? source.tasks.find((one) => one.name === name) : undefined;
  const agent = source.kind === "agents" ? agentOf(task, choiceContext) : DO_NOTHING;
  const choice = agent.kind === "agent" ? agent : recorded && choiceOf(recorded);
  const ownGraders = planning.custom.graders.filter((grader) => grader.tasks?.includes(name) ?? true);
  const graders = [...task.graders, ...ownGraders.map(customSpec)].map((grader) =>
    isJudged(grader) ? { ...grader, judge: chooseJudge(grader.judge, choice, choiceContext) } : grader,
  );
  const isPlaying = source.kind === "agents" && task.user?.knows !== undefined;
  const needsModel = source.kind !== "stored" && (isPlaying || task.mocks?.some(isPlayed));
  const userModel = needsModel ? chooseUserModel(choice, choiceContext) : recorded?.userModel;
  const requirements: Requirements = {
    task: name,
    judges: [...new Set(graders.flatMap((grader) => ("judge" in grader ? (grader.judge ?? []) : [])))],
    userModel: needsModel ? userModel : undefined,
    hidden: planning.hidden,
    graderSetup: graders.flatMap((grader) => grader.setup ?? []),
    provider: settings.provider ?? task.settings.provider,
    docker: task.settings.docker,
    environment: task.settings.environment,
    system: task.system && planSystem({ ...task, graders }, task.system, { ...planning, keys }),
  };
  const more = { ...task.variables, ...(choice?.name === "acp" && task.settings.acp?.env) };
  const { variables } = trialVariables(credentials, more, executor.queue ? [] : (settings.passEnv ?? []), task);

  const snapshot = (files: Placement[]) => files.map((file) => blobs.add(file, keys));
  const workspace = snapshot(outsideSkills(task, requirements.system, withoutSkills(task, planning)));
  // A run keeps the rule for passing that it began with, which has no bearing on rewards.
  const passAt = task.settings.pass_at ?? planning.resumes?.find((one) => one.name === name)?.passAt ?? null;
  const grading = { graders, files: snapshot(task.graderFiles), expected, metadata, passAt };
  refuseKeys(
    JSON.stringify([task.prompt, task.setup, variables, grading, agent, requirements]),
    keys,
    `The task "${name}"`,
  );

  const solution = source.kind === "scripts" ? task.solution : undefined;
  const needs = [...(task.needs ?? []), ...(solution?.needs ?? [])];
  // Before an image is built for it.
  if (!executor.queue) requireVariables({ ...task, needs }, { variables });
  const graderHosts = flaggedHosts(settings.allowVerifierHosts ?? [], "--allow-verifier-host");
  const capabilities = await executor.check(requirements, agent);
  capabilities.notices.forEach(notice);
  const { kind } = capabilities.sandbox;
  // In a container, graders' steps are part of the image.
  const forGraders = kind === "docker" ? [] : [...new Set(requirements.graderSetup)];
  const hosts = planning.hostsOf?.(task) ?? hostsOfWorkers(task.network, capabilities, notice);
  const grants = {
    hosts,
    variables: { ...Object.fromEntries(capabilities.variables.map((one) => [one, ""])), ...variables },
  };
  requireVariables(task, grants);
  const servers = serversOfTask(task, grants, blobs, keys);
  const without = Object.entries(task.servers ?? {}).flatMap(([server, declared]) => (declared ? [] : server));
  const forServers = planning.serverVariables(task).filter((one) => Object.hasOwn(grants.variables, one));
  refuseKeys(JSON.stringify([task.followUps, task.user, servers]), keys, `The task "${name}"`);
  const input: TaskInput = {
    prompt: task.prompt,
    workspace,
    emptyFolders: task.emptyFolders,
    setup: [
      ...task.setup.map((command) => ({ command })),
      ...forGraders.map((command) => ({ command, optional: true })),
    ],
    hosts,
    variables,
    timeoutMs: (task.settings.timeout ?? DEFAULTS.timeout) * 1000,
    maxSteps: task.settings.max_steps ?? DEFAULTS.maxSteps,
    followUps: task.followUps,
    user: task.user,
    servers: servers.length > 0 ? servers : undefined,
    withoutServers: without.length > 0 ? without : undefined,
    serverVariables: forServers.length > 0 ? forServers : undefined,
    graderVariables: task.graderVariables,
    aliases: task.aliases,
    setupFiles: task.setupFiles && snapshot(task.setupFiles),
    keepsToolLists: planning.recordsMocks || undefined,
  };
  checkFit(task, input, agent, capabilities);

  const hash = (...facts: unknown[]) => sha256(JSON.stringify(facts));
  const { version, model, weights, skillsDir } = capabilities.agent;
  const mounts = executor.queue ? capabilities.mounts : (settings.mounts ?? []);
  const manifest: TaskManifest = {
    name,
    trials: planning.trials ?? task.settings.trials ?? DEFAULTS.trials,
    passAt,
    agent: recorded?.agent ?? {
      name: "name" in agent ? agent.name : "command",
      version,
      model,
      weights,
      command: choice?.command,
    },
    skillsDir: recorded?.skillsDir ?? skillsDir,
    sandbox: { kind, version: capabilities.machine.sandboxVersion },
    judges: requirements.judges,
    userModel,
    inputHash: hash(
      { ...input, setup: task.setup, userModel },
      mounts,
      kind === "docker" ? task.settings.docker : undefined,
      ...(requirements.system ? [contextOf(requirements.system), requirements.environment] : []),
    ),
    gradingHash: hash(grading),
    hostFilesHash: executor.queue ? undefined : hostFilesHash([choice?.command ?? "", ...task.setup], planning),
    loadChecks,
    metadata,
    rubric: { criteria: criteriaOf(graders), expected },
  };
  return {
    manifest,
    spec: { requirements, input, grading, graderHosts },
    agent,
    grants,
    loadsPlugins: capabilities.agent.loadsPlugins ?? false,
    solution: solution && { kind: "script", command: solution.command, files: snapshot(solution.files) },
    machine: executor.queue || ownGraders.some((grader) => !grader.version) ? null : capabilities.machine.stamp,
  };
}

function agentOf(task: SuiteTask, planning: TaskPlanContext): AgentSpec {
  const own = planning.custom.agents.find(({ name }) => name === planning.settings.agent);
  return own ? { kind: "custom", name: own.name } : { kind: "agent", ...chooseAgent(task.settings, planning) };
}

/** What is mounted, and with no sandbox the files that these commands name. */
function hostFilesHash(commands: string[], { settings, hidden, hostFiles }: TaskPlanContext): string {
  const words =
    settings.sandbox === "none"
      ? (commands.join(" ").match(/(?<=')\/[^']+|(?<=")\/[^"]+|(?<![\w.])\/[^\s"';|&<>)]+/g) ?? [])
      : [];
  const isFile = (path: string) =>
    path.length < 1000 && isFolder(dirname(path)) && statSync(path, { throwIfNoEntry: false })?.isFile();
  const paths = [...(settings.mounts ?? []), ...words.filter(isFile)];
  const key = JSON.stringify(paths);
  const hash = hostFiles.get(key) ?? fingerprint(paths, hidden);
  hostFiles.set(key, hash);
  return hash;
}

/** A fixture that is a whole project may have the skill installed in it, where the baseline would find it. */
function withoutSkills({ name, workspace }: SuiteTask, { skillNames, notice }: TaskPlanContext): Placement[] {
  return workspace.filter(({ path }) => {
    const [folder, skill] = path.match(/(?:^|.*\/)\.[^/]+\/skills?\/([^/]+)(?=\/)/) ?? [];
    if (!skill || !skillNames.includes(skill)) return true;
    notice(`The workspace of "${name}" holds a copy of the skill at ${folder}, which is left out.`);
    return false;
  });
}

function checkFit({ name, graders }: SuiteTask, input: TaskInput, agent: AgentSpec, capabilities: Capabilities): void {
  const isUnseen = agent.kind === "agent" && agent.name === "command" && capabilities.agent.providers.length === 0;
  if (isUnseen && !input.servers && graders.some((grader) => grader.type === "trajectory")) {
    const message = `"${name}" has a trajectory grader, and this command's tool calls cannot be seen.`;
    const next = "Give it a provider's key, so that they are read from its model requests, or choose another agent.";
    throw new PericiaError("usage", message, next);
  }
  const absolute = [...input.workspace.map((file) => file.path), ...input.emptyFolders].find(isAbsolute);
  if (absolute && !capabilities.sandbox.remapsPaths) {
    const next = "Use the os sandbox on Linux or --sandbox docker, or make the dest relative to the workspace.";
    throw new PericiaError("usage", `"${name}" puts a file at ${absolute}, which this sandbox cannot do.`, next);
  }
}
