// Finds the runs that a request to compare means.
import { PericiaError } from "../base/error.ts";
import { suggest } from "../base/suggest.ts";
import { count } from "../base/text.ts";
import { groupBy } from "../report/cells.ts";
import { compareEvaluations, type LibraryComparison, skillOf } from "../report/library-comparison.ts";
import type { RunReport } from "../report/report.ts";
import { describeAgent } from "../report/wording.ts";
import { isPartial, type RunHeader, type TaskManifest } from "../store/run.ts";
import { withStore } from "../store/store.ts";
import { namesResults, readResults } from "./results-file.ts";
import { readReport, withRuns } from "./stored.ts";

export interface CompareRequest {
  cwd: string;
  store?: string;
  /**
   * Runs' ids or results.json files: two, the earlier first, or one whose command ran two agents or models. The
   * default is the latest command, or with `agents` or `models`, each suite's latest finished run under each.
   */
  runs?: readonly string[];
  /** Takes each stored run with those that were begun with it. */
  batch?: boolean;
  /** Two of them, the earlier first. */
  agents?: readonly string[];
  models?: readonly string[];
  /** Keeps only the runs of this skill. */
  skill?: string;
}

type AgentFacts = TaskManifest["agent"];
type Sides<T> = [before: T, after: T];

const HOW =
  'Name two runs or results.json files, or two models with --model OLD,NEW. "pericia report --list" shows the runs.';

export function compare(request: CompareRequest): LibraryComparison {
  const [before, after] = sidesOf(request);
  const { skill } = request;
  if (skill === undefined) return compareEvaluations(before, after);
  const names = [...new Set([...before, ...after].map(skillOf))];
  const isWanted = (run: RunReport) => skillOf(run) === skill.normalize();
  if (names.includes(skill.normalize())) return compareEvaluations(before.filter(isWanted), after.filter(isWanted));
  throw new PericiaError("usage", `These runs did not measure "${skill}".`, suggest(skill, names));
}

function sidesOf(request: CompareRequest): Sides<RunReport[]> {
  const { runs: names = [], agents, models, batch } = request;
  if (names.length > 2) throw new PericiaError("usage", `${names.length} runs cannot be compared at once.`, HOW);
  for (const [flag, values] of Object.entries({ agent: agents, model: models })) {
    if (values && new Set(values).size !== 2)
      throw new PericiaError("usage", `--${flag} takes two different names.`, `Write it as --${flag} OLD,NEW.`);
  }
  const [first, second] = names;
  if (!agents && !models) {
    if (first !== undefined && second !== undefined) return [read(first, batch, request), read(second, batch, request)];
    return splitByAgent(read(first, true, request));
  }

  const named = names.map((name) => read(name, batch || names.length === 1, request));
  const side = (i: number) => {
    const [agent, model] = [agents?.[i], models?.[i]];
    const fits = (one: AgentFacts) => (agent ?? one.name) === one.name && (model === undefined || isModel(one, model));
    const runs = (named[i] ?? named[0])?.filter((run) => run.agents.every(fits)) ?? latestUnder(fits, request);
    if (runs.length > 0) return runs;
    const message = `There is no finished run of ${[agent, model].filter(Boolean).join(" on ")}.`;
    throw new PericiaError("usage", message, '"pericia report --list" shows the agent and model of each run.');
  };
  return [side(0), side(1)];
}

/** The provider may be left out. */
function isModel({ model }: AgentFacts, wanted: string): boolean {
  return model === wanted || Boolean(model?.endsWith(`/${wanted}`));
}

function read(run: string | undefined, batch: boolean | undefined, { cwd, store: dir }: CompareRequest): RunReport[] {
  const runs =
    run !== undefined && namesResults(run, cwd)
      ? readResults(run, { cwd }).runs
      : withRuns({ cwd, store: dir, run, batch }, (headers, store) => headers.map((one) => readReport(one, store)));
  if (runs.length === 0) throw new PericiaError("usage", `${run} holds no run: nothing was measured.`, HOW);
  if (runs.some(({ wrongQueries }) => wrongQueries))
    throw new PericiaError("usage", 'Runs of "pericia triggers" cannot be compared.', HOW);
  return runs;
}

function splitByAgent(runs: readonly RunReport[]): Sides<RunReport[]> {
  const groups = [...groupBy(runs, ({ agents }) => JSON.stringify(agents)).values()];
  const [before, after] = groups;
  if (before && after && groups.length === 2) return [before, after];
  const names = groups.map(([run]) => run?.agents.map(describeAgent).join(" and "));
  const message = `That command ran ${count(groups.length, "agent or model", "agents or models")}, not two: ${names.join("; ")}.`;
  throw new PericiaError("usage", message, HOW);
}

/** Each suite's latest finished run. One of the whole suite against no skill says most, so it goes before a newer one. */
function latestUnder(fits: (agent: AgentFacts) => boolean, request: CompareRequest): RunReport[] {
  const isWhole = ({ manifest }: RunHeader<"eval">) =>
    manifest.baseline?.version === null && !isPartial(manifest.settings);
  const found = withStore(request, (store) => {
    const all = store
      .headers({ kind: "eval" })
      .filter(({ status, manifest }) => status === "finished" && manifest.tasks.every(({ agent }) => fits(agent)));
    return [...groupBy(all, ({ manifest }) => manifest.suite.file).values()]
      .flatMap((runs) => runs.find(isWhole) ?? runs[0] ?? [])
      .map((header) => readReport(header, store));
  });
  return found ?? [];
}
