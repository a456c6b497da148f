// Planning makes every check and copies every input, so that after it bad input cannot surface.

import { relative, resolve } from "node:path";
import { PericiaError } from "../../base/error.ts";
import { sha256 } from "../../base/hash.ts";
import { describeProblem, type Problem } from "../../base/problem.ts";
import { VERSION } from "../../base/version.ts";
import { readConfig } from "../../config/project.ts";
import { providerKeys } from "../../models/providers.ts";
import type { Skill } from "../../skill/read.ts";
import type { StoreLocation } from "../../store/location.ts";
import type { CommonManifest, CommonSettings } from "../../store/run.ts";
import type { Store } from "../../store/store.ts";
import type { Suite, SuiteTask } from "../../suite/suite.ts";
import { Budget, modelsOf } from "../budget.ts";
import type { Executor } from "../executor.ts";
import { type Arm, armManifests, type Plan, type Task } from "../experiment.ts";
import { LocalExecutor } from "../local.ts";
import { QueueExecutor } from "../queue/executor.ts";
import type { ResourcePool } from "../resources.ts";
import { hiddenPaths, resolveMounts } from "./isolation.ts";
import { grantHosts } from "./network.ts";
import { type PluginSnapshot, pluginSnapshotFor, snapshotPlugin, unusedParts } from "./plugin.ts";
import { rivalsIn } from "./rivals.ts";
import { serverVariables, withSurroundings } from "./servers.ts";
import { snapshotSkills } from "./skills.ts";
import { type Sorting, sortedStatements, withLoadChecks } from "./statements.ts";
import { planTask, type TrialSource } from "./task.ts";
import { planTasks } from "./tasks.ts";

const DEFAULT_PARALLEL = 4;
/** Workers have limits of their own. */
const QUEUED_PARALLEL = 256;

export interface PlanOptions {
  pool: ResourcePool;
  location: StoreLocation;
  store: Store | undefined;
  /** The store and other paths that are neither staged nor seen. */
  hide: string[];
}

/** What a command decides of its experiment. */
export interface ExperimentOutline<Settings extends CommonSettings> {
  settings: Settings;
  /** Makes the arms, given the suite's skills with their dependencies and rivals, and their plugin. */
  arms(staged: Pick<Arm, "skills" | "plugin">, snapshot: PluginSnapshot): Arm[];
  /** False where no arm is without the subject. */
  hasBaseline?: boolean;
  /** Real MCP servers run in place of their mocks. */
  recordsMocks?: boolean;
  /** For each task and arm. By default, the suite decides. */
  trials?: number;
  /** Skills to offer beside the subjects, or the folders that hold them. */
  rivals?: Skill[];
  rivalFolders?: string[];
  /** By default, each task gets the agent and model that were chosen for it. */
  source?: TrialSource;
  /** More paths to keep from trials. */
  hide?: string[];
  /** The run that this one continues. */
  resumes?: CommonManifest;
}

/** A plan whose manifest still lacks what is particular to its kind of run. */
export interface PartialPlan<Settings> extends Omit<Plan, "manifest"> {
  manifest: CommonManifest & { settings: Settings };
}

export async function planSuite<Settings extends CommonSettings>(
  written: Suite,
  outline: ExperimentOutline<Settings>,
  { pool, location, store, hide: ownPaths }: PlanOptions,
): Promise<PartialPlan<Settings>> {
  const { cwd, env } = pool.context;
  const { source = { kind: "agents" }, resumes, recordsMocks = false } = outline;
  const suite = { ...written, tasks: written.tasks.map((task) => withSurroundings(task, written, recordsMocks)) };
  const hide = [...ownPaths, ...(outline.hide ?? [])];
  const notices = new Set<string>();
  const notice = (text: string) => void notices.add(text);
  const noticeAt = (problem: Problem) => notice(describeProblem({ ...problem, file: relative(cwd, problem.file) }));
  suite.notices.forEach(noticeAt);

  const credentials = { shell: env, file: suite.dotenv };
  const withheld = { secret: [...suite.secret, ...hide], material: suite.material };
  const snapshot = { blobs: pool.blobs, keys: providerKeys(credentials), withheld, notice: noticeAt };
  const found = rivalsIn(outline.rivalFolders ?? [], suite.skills, cwd);
  found.notices.forEach(notice);
  const skills = snapshotSkills(suite.skills, snapshot, outline.rivals ?? found.rivals, suite.plugin);
  const hidden = hiddenPaths(
    suite,
    [...skills, ...(suite.plugin ? [suite.plugin] : [])].map(({ dir }) => dir),
    hide,
  );

  const isQueued = pool.queueAddress !== undefined && source.kind === "agents";
  if (isQueued && pool.custom.agents.length + pool.custom.graders.length > 0)
    throw new PericiaError(
      "usage",
      "Your own agent or grader is code, which is not sent to workers.",
      "Leave out the queue.",
    );
  const asked = outline.settings.mounts;
  const mounts = isQueued ? asked?.map((path) => resolve(cwd, path)) : asked && resolveMounts(asked, hidden, cwd);
  // It may be resumed from another folder.
  const rivals = outline.rivalFolders && { rivals: outline.rivalFolders.map((folder) => resolve(cwd, folder)) };
  const settings = { ...outline.settings, ...rivals, mounts };
  const executor: Executor = isQueued
    ? await QueueExecutor.open(pool, { credentials, settings, isResumed: resumes !== undefined })
    : new LocalExecutor(pool, { credentials, settings, store: source.kind === "scripts" ? undefined : location });
  const config = readConfig([suite.dir, cwd], cwd);
  const planning = {
    settings,
    config,
    credentials,
    executor,
    blobs: pool.blobs,
    source,
    custom: pool.custom,
    trials: outline.trials,
    resumes: resumes?.tasks,
    skillNames: skills.map((skill) => skill.name),
    subjects: suite.skills,
    hasBaseline: outline.hasBaseline ?? true,
    hidden,
    hostsOf: isQueued ? undefined : await grantHosts(suite, settings.allowHosts ?? [], pool.context, notice),
    hostFiles: new Map<string, string>(),
    serverVariables: (task: SuiteTask) => serverVariables(suite, task),
    recordsMocks,
    notice,
  };
  const builds = Math.min(settings.parallel ?? DEFAULT_PARALLEL, DEFAULT_PARALLEL);
  const { written: runnable, planned: asWritten, leftOut } = await planTasks(suite.tasks, planning, builds);
  suite.tasks = runnable;
  // A task's own skills are in its arms as its Dockerfile has them, so their flaws are not this run's business.
  const quiet = { ...snapshot, notice: () => undefined };
  const own = (suite.skills.length > 0 ? [] : runnable).flatMap(({ name: task, skills = [] }) =>
    snapshotSkills(skills, quiet).map((skill) => ({ ...skill, task })),
  );
  const forPlugin = pluginSnapshotFor(suite, asWritten, snapshot, recordsMocks);
  const arms = outline.arms(
    { skills: [...skills, ...own], plugin: suite.plugin && snapshotPlugin(suite.plugin, forPlugin) },
    forPlugin,
  );
  if (source.kind === "agents" && !asWritten.every((task) => task.loadsPlugins))
    for (const text of unusedParts(arms[0]?.plugin)) notice(text);
  if (executor instanceof QueueExecutor) for (const { spec } of asWritten) executor.checkSecrets(spec);

  const prices = config.prices ?? {};
  const spent: Plan["spent"] = [];
  const earlier = store?.headers({ suite: suite.file, limit: 20 }).filter(({ id }) => store.isNative(id)) ?? [];
  const ask: Sorting["ask"] = (judge, texts, { spec }) => {
    new Budget(settings).requirePrices(
      asWritten.flatMap(({ manifest }) => modelsOf(manifest)),
      prices,
    );
    const request = {
      requirements: spec.requirements,
      judge,
      statements: texts,
      skills: suite.skills.map(({ name }) => name),
    };
    return executor.sortStatements(request, (usage, model) => spent.push({ usage, model }));
  };
  const known = resumes ? (resumes.statements ?? []) : earlier.flatMap(({ manifest }) => manifest.statements ?? []);
  const statements = await sortedStatements(suite, asWritten, {
    known,
    ask: resumes || pool.context.onlyEstimate ? undefined : ask,
    notice,
  });
  const tasks: Task[] = [];
  for (const [i, unsorted] of suite.tasks.entries()) {
    const task = withLoadChecks(unsorted, statements);
    if (task === unsorted) tasks.push(...asWritten.slice(i, i + 1));
    else if (task.graders.some(({ weight }) => weight > 0)) tasks.push(await planTask(task, planning));
    else notice(`"${task.name}" is left out. It only asks whether the skill was loaded, which is never scored.`);
  }
  if (tasks.length === 0) throw nothingToScore();
  const manifests = tasks.map((task) => task.manifest);
  if (manifests.some((task) => task.sandbox.kind === "none"))
    notice("Trials ran with no sandbox: the agent could reach all that you can.");

  const hash = sha256(JSON.stringify(manifests.map((one) => [one.name, one.inputHash, one.gradingHash])));
  // An embedded model answers one call at a time, and waiting for it would count as an agent's time.
  const isEmbedded = manifests.some((task) => task.agent.model?.startsWith("local"));
  // Unsandboxed trials would share ports.
  const usual = isQueued ? QUEUED_PARALLEL : settings.sandbox === "none" ? 1 : DEFAULT_PARALLEL;
  return {
    manifest: {
      pericia: VERSION,
      suite: { file: suite.file, hash },
      tasks: manifests,
      arms: armManifests(arms),
      statements: statements.length > 0 ? statements : undefined,
      settings,
      notices: [...notices],
    },
    tasks,
    arms,
    executor,
    parallel: isEmbedded ? 1 : (settings.parallel ?? usual),
    prices,
    leftOut,
    spent,
  };
}

export function nothingToScore(): PericiaError {
  const next =
    'Add a task with something to check. Whether the skill loads is never scored: "pericia triggers" tests that.';
  return new PericiaError("usage", "The suite has no task that can be scored.", next);
}
