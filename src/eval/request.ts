import type { BatchOptions } from "../experiment/batch.ts";
import { pairings } from "../experiment/plan/choices.ts";
import type { CommonSettings, EvalSettings } from "../store/run.ts";

/** What every command that runs a folder's suites is asked. Relative paths start from the context's `cwd`. */
export interface SuiteRequest extends BatchOptions {
  /** A suite, its folder, or a folder of many skills. The default is the current folder. */
  path?: string;
  /** Each agent runs with each model that it can use, and every pair is a run of its own. */
  models?: string[];
  /** Go on with the latest unfinished run, or with the one of this id. */
  resume?: boolean | string;
}

/** What to evaluate, and how. */
export interface EvalRequest extends SuiteRequest, Omit<EvalSettings, "agent" | "model"> {
  /** Only the suites whose skill, tasks or files differ from this git ref. */
  changedSince?: string;
  /** Grade the latest finished run's trials again, without running the agent. */
  regrade?: boolean;
}

/** A request's settings, once for each agent and model that it pairs. */
export function variantsOf<Settings extends Omit<CommonSettings, "agent" | "model">>(request: SuiteRequest & Settings) {
  const { path, agents = [], models, graders, resume, store, hide, ...settings } = request;
  const named = agents.filter((agent) => typeof agent === "string");
  // An agent of your own chooses its own model.
  const own = agents.flatMap((agent) => (typeof agent === "string" ? [] : { agent: agent.name }));
  const pairs = named.length === 0 && own.length > 0 ? own : [...pairings(named, models), ...own];
  return pairs.map((pair) => ({ ...settings, ...pair }));
}

export function hasGate({ ci, minLift, maxDrop }: Pick<EvalSettings, "ci" | "minLift" | "maxDrop">): boolean {
  return Boolean(ci) || minLift !== undefined || maxDrop !== undefined;
}
