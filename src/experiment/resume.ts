// The one rule for resuming: a run goes on only if it would be planned today just as it was planned then.
import { isDeepStrictEqual } from "node:util";
import { PericiaError } from "../base/error.ts";
import { someOf } from "../base/text.ts";
import type { ArmManifest, CommonSettings, Manifest, Run, RunHeader, RunKind, TaskManifest } from "../store/run.ts";
import type { Store } from "../store/store.ts";
import { isSettled } from "./circuit-breaker.ts";

export interface ResumeQuery<Kind extends RunKind> {
  kind: Kind;
  /** The suites' files. */
  suites: readonly string[];
  /** Whether a finished run gave a result. One that errors left without it can be resumed. */
  hasResult(run: Run<Kind>): boolean;
  accepts?(run: RunHeader<Kind>): boolean;
  /** Finding none is no error. */
  isOptional?: boolean;
  /** A run's whole id means that run alone. */
  resume?: boolean | string;
}

/** Whether errors left a finished run without a result, which running those trials again may give it. */
export function isSpoilt<Kind extends RunKind>(run: Run<Kind>, hasResult: ResumeQuery<Kind>["hasResult"]): boolean {
  return !run.trials.every(isSettled) && !hasResult(run);
}

/** The latest unfinished run of these suites, and those that were begun with it and are unfinished too. */
export function findUnfinished<Kind extends RunKind>(store: Store | undefined, query: ResumeQuery<Kind>) {
  const { kind, suites, hasResult, resume } = query;
  const id = typeof resume === "string" ? resume : undefined;
  const accepts = (run: RunHeader<Kind>) => (id ?? run.id) === run.id && (query.accepts?.(run) ?? true);
  const histories = suites.map((suite) => store?.headers({ kind, suite, id, limit: 1000 }).filter(accepts) ?? []);
  const newest = new Set(histories.flatMap((runs) => runs[0]?.batch ?? []));
  const isUnfinished = (header: RunHeader<Kind>) => {
    if (header.status !== "finished") return true;
    const run = newest.has(header.batch) ? store?.withTrials(header) : undefined;
    return run !== undefined && isSpoilt(run, hasResult);
  };
  const [latest] = histories
    .flatMap((runs) => runs.find(isUnfinished) ?? [])
    .sort((a, b) => b.startedAt.localeCompare(a.startedAt));
  if (latest && id !== undefined) return [latest];
  if (store && latest)
    return store.batch(latest).filter((run) => suites.includes(run.manifest.suite.file) && isUnfinished(run));
  if (query.isOptional) return [];
  const next = "Leave out --resume to start one, or name its store with --store.";
  throw new PericiaError("usage", "This suite has no unfinished run in the store.", next);
}

/**
 * A stored run's settings, overruled by those given now. Of several agents and models, its own pair counts. What a copied
 * store says that the user allowed does not count: they have to say it again.
 */
export function settingsFor<Settings extends CommonSettings>(
  run: { id: string; manifest: { settings: Settings } },
  given: readonly Settings[],
  store: Store,
): Settings {
  const stored = run.manifest.settings;
  const own = given.find(
    ({ agent, model }) => (!agent || agent === stored.agent) && (!model || model === stored.model),
  );
  const isGrant = ([key, value]: [string, unknown]) =>
    [
      "mounts",
      "passEnv",
      "allowHosts",
      "allowVerifierHosts",
      "allowBuildNetwork",
      "skillDir",
      "rivals",
      "recordMocks",
    ].includes(key) ||
    (key === "sandbox" && value === "none") ||
    (key === "baseline" && value !== false);
  const isNative = store.isNative(run.id);
  const kept = Object.entries(stored).filter((entry) => isNative || !isGrant(entry));
  const overrules = Object.entries(own ?? given[0] ?? {}).filter(([, value]) => value !== undefined);
  return Object.fromEntries([...kept, ...overrules]) as Settings;
}

/** Refuses to resume a run whose trials or grades would now differ from those that it has. */
export function checkResumable(run: RunHeader, now: Manifest): void {
  const drift = driftInTrials(run.manifest, now) ?? driftInGrading(run.manifest, now);
  if (drift) refuseResuming(run, drift);
}

export function refuseResuming({ id }: RunHeader, why: string): never {
  throw new PericiaError("usage", `Run ${id} cannot be resumed: ${why}.`, "Leave out --resume to start a new run.");
}

const differ = <T>(a: T, b: T, of: (one: T) => unknown) => JSON.stringify(of(a)) !== JSON.stringify(of(b));

const ASPECTS: Record<string, (task: TaskManifest) => unknown> = {
  "the agent": ({ agent }) => [agent.name, agent.command, agent.version],
  "the model": ({ agent }) => [agent.model, agent.weights],
  "the sandbox": ({ sandbox }) => sandbox.kind,
  "the number of trials": ({ trials }) => trials,
  "the prompt, files, limits, variables or hosts": ({ inputHash }) => inputHash,
};

/** The first thing that would make trials under `now` differ from those under `then`, if anything would. */
export function driftInTrials(then: Manifest, now: Manifest): string | undefined {
  const versions = (arm: ArmManifest | undefined) => arm?.skills.map(({ name, hash }) => [name, hash]);
  if (differ(then, now, ({ arms }) => versions(arms[0]))) return skillDrift(then.arms[0], now.arms[0]);
  if (differ(then, now, ({ arms }) => versions(arms[1]))) return "the baseline has changed";
  if (differ(then, now, ({ arms }) => [arms[0]?.plugin?.hash, arms[1]?.plugin?.hash])) return "the plugin has changed";
  if (differ(then, now, ({ tasks }) => tasks.map((task) => task.name))) return "the list of tasks has changed";
  if (differ(then, now, (manifest) => manifest.kind === "eval" && manifest.stopping !== undefined))
    return "the stopping rule has changed";
  for (const [i, before] of then.tasks.entries()) {
    const after = now.tasks[i] ?? before;
    const aspect = Object.entries(ASPECTS).find(([, of]) => differ(before, after, of))?.[0];
    if (aspect) return `${aspect} of "${before.name}" changed`;
    if (before.hostFilesHash && before.hostFilesHash !== after.hostFilesHash)
      return "a file that is mounted, or that a command names, has changed";
  }
  return undefined;
}

function skillDrift(then: ArmManifest | undefined, now: ArmManifest | undefined): string {
  const [before, after] = [then, now].map(
    (arm) => new Map(arm?.skills.toReversed().flatMap(({ files }) => Object.entries(files))),
  );
  const paths = new Set([...(before?.keys() ?? []), ...(after?.keys() ?? [])]);
  const changed = [...paths].filter((path) => before?.get(path) !== after?.get(path));
  return `the skill has changed${changed.length > 0 ? ` (${someOf(changed, 5)})` : ""}`;
}

function driftInGrading(then: Manifest, now: Manifest): string | undefined {
  const task = then.tasks.find(({ gradingHash }, i) => gradingHash !== now.tasks[i]?.gradingHash);
  if (task) return `the grading of "${task.name}" changed`;
  const gateOf = (manifest: Manifest) => {
    if (manifest.kind === "triggers") return [manifest.ci, manifest.threshold];
    return (
      manifest.kind === "eval" &&
      manifest.gate && [manifest.gate.threshold, manifest.gate.minLift, manifest.gate.maxDrop]
    );
  };
  return isDeepStrictEqual(gateOf(then), gateOf(now)) ? undefined : "the gate has changed";
}
