// Reading what the store holds, also while a run is going.
import { resolve } from "node:path";
import { PericiaError } from "../base/error.ts";
import { suggest } from "../base/suggest.ts";
import { type AtifTrajectory, toAtif } from "../report/atif.ts";
import { saveAtif } from "../report/atif-files.ts";
import { isOfLibrary, libraryOf } from "../report/library.ts";
import { neighbourReportOf } from "../report/neighbours.ts";
import { type Evaluation, type RunReport, reportOf } from "../report/report.ts";
import { asEvaluation, type TriggerReport, triggerReportOf } from "../report/triggers.ts";
import { locateStore } from "../store/location.ts";
import { ofKind, type RunHeader } from "../store/run.ts";
import { type Store, withStore } from "../store/store.ts";
import type { TrialRecord } from "../trial/record.ts";
import { trialName } from "../trial/slot.ts";

export interface StoreQuery {
  cwd: string;
  store?: string;
  /** A run's id, or its start or end. The default is the latest run, with those that were begun with it. */
  run?: string;
  /** Whether to take a named run with those that were begun with it. */
  batch?: boolean;
  /** The whole ids of the runs to take, in place of `run`. */
  ids?: readonly string[];
  /** Whether to read runs of `triggers`. By default, only when no evaluation fits the query. */
  triggers?: boolean;
}

type Reported = "eval" | "triggers";

/** Opens the store for the length of `use`, with the runs that a query means. */
export function withRuns<T>(query: StoreQuery, use: (runs: RunHeader<Reported>[], store: Store) => T): T {
  const { run: id } = query;
  const found = withStore(query, (store) => {
    if (query.ids) {
      const byId = (one: string) => (["eval", "triggers"] as const).flatMap((kind) => store.headers({ kind, id: one }));
      return { result: use(query.ids.flatMap(byId), store) };
    }
    const latest = (kind: Reported) => store.headers({ kind, id, limit: id === undefined ? 1 : undefined });
    const evaluations = query.triggers ? [] : latest("eval");
    const matches = evaluations.length > 0 ? evaluations : latest("triggers");
    const [match, other] = matches;
    if (other) {
      const next = `See them with "pericia report --list${evaluations.length > 0 ? "" : " --triggers"}".`;
      throw new PericiaError("usage", `"${id}" could mean ${matches.length} runs.`, next);
    }
    return match && { result: use(id === undefined || query.batch ? store.batch(match) : matches, store) };
  });
  if (found) return found.result;
  const what = query.triggers ? "trigger run" : "run";
  if (id !== undefined)
    throw new PericiaError("usage", `There is no ${what} "${id}".`, 'See them with "pericia report --list".');
  const next = `Run "pericia ${query.triggers ? "triggers" : "eval"}", or name the store with --store.`;
  throw new PericiaError("usage", `There is no ${what} in ${locateStore(query.store, query.cwd).dir}.`, next);
}

/** A run as every format shows it. In a run of `triggers`, each query is a task that passes when it goes right. */
export function readReport(header: RunHeader<Reported>, store: Store) {
  const { manifest } = header;
  if (manifest.kind === "eval") return reportOf(store.withTrials({ ...header, manifest }));
  return asEvaluation(store.withTrials({ ...header, manifest }));
}

export function readEvaluation(query: StoreQuery): Evaluation {
  const read = (runs: RunHeader<Reported>[], store: Store) =>
    evaluationOf(
      runs.map((run) => readReport(run, store)),
      query,
      store,
    );
  return readNeighbours(query) ?? withRuns(query, read);
}

/** What a gate found that only probed neighbours, if the query means such a one. */
export function readNeighbours(query: StoreQuery): Evaluation | undefined {
  return withStore(query, (store) => {
    const [latest] = query.triggers || query.ids ? [] : store.headers({ kind: "neighbours", id: query.run, limit: 1 });
    const [other] = store.headers({ kind: "eval", id: query.run, limit: 1 });
    const isMeant =
      latest &&
      (!other || (query.run === undefined && other.batch !== latest.batch && other.startedAt < latest.startedAt));
    return isMeant ? { runs: [], skipped: [], neighbours: checksOf(store.batch(latest), store) } : undefined;
  });
}

function checksOf(headers: readonly RunHeader[], store: Store) {
  return ofKind("neighbours", headers).map((run) => neighbourReportOf(store.withTrials(run)));
}

/** Stored runs, with the table and the check of neighbours that their command gave. */
export function evaluationOf(runs: RunReport[], query: StoreQuery, store: Store): Evaluation {
  const batch = query.run === undefined || query.batch ? runs[0]?.batch : undefined;
  const headers = batch === undefined ? [] : store.headers({ batch });
  const neighbours = checksOf(headers, store);
  const evaluation = { runs, skipped: [], ...(neighbours.length > 0 && { neighbours }) };
  return isOfLibrary(evaluation)
    ? { ...evaluation, library: libraryOf(evaluation, { ...query, headers }) }
    : evaluation;
}

/** The latest evaluations, newest first. */
export function listRuns(query: StoreQuery, limit = 30): Evaluation {
  return withRuns({ ...query, run: undefined }, (_, store) => ({
    runs: store.headers({ kind: "eval", limit }).map((run) => readReport(run, store)),
    skipped: [],
  }));
}

/** The latest trigger runs, newest first: all, or those whose id starts or ends with `run`. */
export function listTriggerRuns(query: StoreQuery, limit = 30): TriggerReport[] {
  const list = (store: Store) =>
    store
      .headers({ kind: "triggers", id: query.run, limit })
      .map((run) => triggerReportOf(store.withTrials(run), (slot) => store.trial(run.id, slot)));
  return withStore(query, list) ?? [];
}

/** One trial in full. `name` is `task/arm/index`. */
export function readTrial(query: StoreQuery, name: string): TrialRecord {
  return withRuns(query, (runs, store) => findTrial(runs, store, name).record);
}

/** Each trial of the runs in ATIF, or only the one named `task/arm/index`. */
export function readAtif(query: StoreQuery, trial?: string): AtifTrajectory[] {
  return mapAtif(query, trial, (trajectory) => trajectory);
}

/** Writes what `readAtif` gives, one file a trial and one folder a run, and gives the files' paths. */
export function writeAtif(query: StoreQuery, dir: string, trial?: string): string[] {
  return mapAtif(query, trial, (trajectory) => saveAtif(trajectory, resolve(query.cwd, dir)));
}

/** Reads one trial at a time, since a run's may not fit in memory together. */
export function mapAtif<T>(query: StoreQuery, trial: string | undefined, use: (one: AtifTrajectory) => T): T[] {
  const results = withRuns(query, (runs, store) => {
    const named = trial === undefined ? undefined : findTrial(runs, store, trial);
    return runs.flatMap((run) => {
      if (named) return run.id === named.run ? [use(toAtif(run, named.record))] : [];
      return store.withTrials(run).trials.flatMap((slot) => {
        const record = store.trial(run.id, slot);
        return record ? [use(toAtif(run, record))] : [];
      });
    });
  });
  if (results.length > 0) return results;
  throw new PericiaError("usage", "No trial of this run has finished.", 'See the runs with "pericia report --list".');
}

/** The trial of this name in any of `runs`, with the id of its run. */
export function findTrial(runs: readonly RunHeader[], store: Store, name: string, nameOf = trialName) {
  const all = runs.flatMap((run) => store.withTrials(run).trials.map((trial) => ({ run: run.id, trial })));
  const [match, other] = all.filter(({ trial }) => nameOf(trial).normalize() === name.normalize());
  if (other) throw new PericiaError("usage", `Several runs have a trial "${name}".`, `Name one, such as ${other.run}.`);
  const record = match && store.trial(match.run, match.trial);
  if (record) return { run: match.run, record };
  const names = all.map(({ trial }) => nameOf(trial));
  const next = names.length > 0 ? suggest(name, names) : "None has finished yet.";
  throw new PericiaError("usage", `There is no trial "${name}".`, next);
}
