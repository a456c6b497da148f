// Whether a new or redescribed skill takes the requests of its neighbours. Each task is one neighbour's request. The arm
// `with` has the library as it is, and the baseline has it without those changes. All of it follows from the trials.
import { count, oneLine, someOf } from "../base/text.ts";
import { cellOf, total } from "../stats/lift.ts";
import { zScore } from "../stats/sequential.ts";
import type { Manifest, Run, RunHeader, TaskManifest } from "../store/run.ts";
import type { Slot } from "../trial/record.ts";
import type { EvalArm } from "../trial/slot.ts";
import { cellsOf, groupBy, type Outcome, openSlots } from "./cells.ts";

/** Five probes see a skill that takes half of a neighbour's requests 97 times in 100. The likeliest victims get more. */
export const SCREENING = { probes: 5, likeliest: 5, probesOfLikeliest: 10 };
/** The neighbours that are screened before any suspicion is followed up. */
const WAVE = 5;
const STEP = 4;
const MOST_FRESH = 40;
/** Each neighbour and each look is another chance of a false alarm, so these are strict. */
const Z_TAKEN = { early: 3, last: 2.5 };
/** The neighbour must also be loaded less than it was. */
const Z_LOST = 1.645;
/** A smaller rise in the share that is taken is no theft. */
const LEAST_RISE = 0.2;

type ContestedRequest = Pick<TaskManifest, "name" | "trials" | "query" | "contest">;
type NeighbourDesign = { tasks: readonly ContestedRequest[] };

/** A confirmed loss of requests. The counts are of fresh probes, of those requests that were first seen to be taken. */
interface Theft {
  thief: string;
  victim: string;
  request: string;
  before: { loaded: number; of: number };
  after: { loaded: number; of: number; taken: number };
}

export interface NeighbourState {
  thefts: Theft[];
  /** The neighbours of which errors left too little to tell. */
  unmeasured: string[];
  probed: number;
  needs: Slot[];
}

/** It ends with the first wave that holds a theft, since that settles the gate. */
export function neighbourState({ tasks }: NeighbourDesign, trials: readonly Outcome[]): NeighbourState {
  const first = cellsOf(trials.filter((trial) => !trial.confirmation));
  const fresh = cellsOf(trials.filter((trial) => trial.confirmation));
  const neighbours = [...groupBy(tasks, (task) => task.contest?.owner ?? "")];
  const state: NeighbourState = { thefts: [], unmeasured: [], probed: 0, needs: [] };
  while (state.probed < neighbours.length && state.thefts.length + state.needs.length === 0) {
    const wave = neighbours.slice(state.probed, state.probed + WAVE);
    state.probed += wave.length;
    for (const [victim, requests] of wave) {
      const seen = requests.map(({ name }) => first(name, "with"));
      const open = requests.flatMap(({ name, trials: n }, i) =>
        openSlots({ task: name, arm: "with" }, 0, n, seen[i] ?? []),
      );
      const suspected = requests.filter((request, i) => seen[i]?.some((trial) => takerOf(request, trial)));
      const found =
        open.length > 0 ? open : suspected.length > 0 ? confirm(victim, suspected, fresh) : verdictOn(seen.flat());
      if (Array.isArray(found)) state.needs.push(...found);
      else if (found === "unmeasured") state.unmeasured.push(victim);
      else if (found !== "cleared") state.thefts.push(found);
    }
  }
  return state;
}

function takerOf({ contest }: ContestedRequest, { reward, alsoLoaded }: Outcome): string | undefined {
  return reward === 0 ? alsoLoaded?.find((name) => contest?.suspects.includes(name)) : undefined;
}

function verdictOn(trials: readonly Outcome[]): "cleared" | "unmeasured" {
  return trials.filter((trial) => trial.reward !== null).length > trials.length / 2 ? "cleared" : "unmeasured";
}

/** Fresh probes of the suspected requests, in turn. The earlier library is probed only once today's looks bad. */
function confirm(
  victim: string,
  requests: readonly ContestedRequest[],
  cell: (task: string, arm: string) => Outcome[],
) {
  function probes(arm: EvalArm, n: number) {
    const planned = Array.from({ length: n }, (_, i) => {
      const request = requests[i % requests.length] as ContestedRequest;
      const index = request.trials + Math.floor(i / requests.length);
      const slot = { task: request.name, arm, index, confirmation: true };
      return { request, slot, trial: cell(request.name, arm).find((one) => one.index === index) };
    });
    const scored = planned.flatMap(({ request, trial }) =>
      trial && trial.reward !== null ? { request, loaded: trial.reward, taker: takerOf(request, trial) } : [],
    );
    return {
      needs: planned.flatMap(({ slot, trial }) => (trial ? [] : slot)),
      scored,
      loaded: cellOf(scored.map((one) => one.loaded)),
      taken: cellOf(scored.map((one) => Number(one.taker !== undefined))),
    };
  }

  for (let n = 2 * STEP; ; n += STEP) {
    const after = probes("with", n);
    if (after.needs.length > 0) return after.needs;
    if (after.scored.length <= n / 2) return "unmeasured";
    if (after.taken.sum <= after.taken.n / 8 - 1 || after.taken.sum === 0) return "cleared";
    if (after.taken.sum < LEAST_RISE * after.taken.n && n < MOST_FRESH) continue;
    const before = probes("baseline", n);
    if (before.needs.length > 0) return before.needs;
    if (before.scored.length <= n / 2) return "unmeasured";
    const rise = after.taken.sum / after.taken.n - before.taken.sum / before.taken.n;
    const z = n < MOST_FRESH ? Z_TAKEN.early : Z_TAKEN.last;
    const isTaken = rise >= LEAST_RISE && zScore([{ with: after.taken, baseline: before.taken }]) >= z;
    if (isTaken && zScore([{ with: before.loaded, baseline: after.loaded }]) >= Z_LOST) {
      const takes = groupBy(
        after.scored.filter(({ taker }) => taker),
        ({ request, taker }) => `${taker} ${request.name}`,
      );
      const [[commonest] = []] = [...takes.values()].sort((a, b) => b.length - a.length);
      return {
        thief: commonest?.taker ?? "",
        victim,
        request: commonest?.request.query?.query ?? "",
        before: { loaded: before.loaded.sum, of: before.loaded.n },
        after: { loaded: after.loaded.sum, of: after.loaded.n, taken: after.taken.sum },
      } satisfies Theft;
    }
    if (n === MOST_FRESH || (n >= 4 * STEP && rise < LEAST_RISE / 2)) return "cleared";
  }
}

/** What the gate found out about the neighbours of the skills that a change adds or describes anew. */
export interface NeighbourReport {
  /** Null where no probe could be planned. */
  run: RunHeader["id"] | null;
  /** `not-checked`: this agent's loads cannot be seen, which fails no gate. */
  result: "passed" | "failed" | "unmeasured" | "not-checked";
  suspects: string[];
  thefts: Theft[];
  probes: number;
  /** The result in plain sentences. */
  findings: string[];
}

export function neighbourReportOf({ id, manifest, trials, status, stopReason }: Run<"neighbours">): NeighbourReport {
  const { thefts, unmeasured, probed } = neighbourState(manifest, trials);
  const suspects = suspectsOf(manifest);
  const isWhole = status === "finished" && unmeasured.length === 0;
  const error = trials.find((trial) => trial.error)?.error?.message ?? "";
  const findings = [
    ...thefts.map(describeTheft),
    status !== "finished" && `The neighbours were not all probed. ${stopReason ?? "Add --resume to go on."}`,
    unmeasured.length > 0 &&
      `Errors kept probes from telling of ${someOf(unmeasured, 5)}. The first: ${oneLine(error)}`,
    isWhole &&
      thefts.length === 0 &&
      `No request of ${count(probed, "neighbour")} was found to go to ${someOf(suspects, 5)}, in ${count(trials.length, "probe")}.`,
    thefts.length === 0 &&
      manifest.unprobed > 0 &&
      `Not probed, for lack of a suite or as the least likely: ${count(manifest.unprobed, "skill")}.`,
  ].filter((text) => typeof text === "string");
  const result = thefts.length > 0 ? "failed" : isWhole ? "passed" : "unmeasured";
  return { run: id, result, suspects, thefts, probes: trials.length, findings };
}

function suspectsOf({ tasks }: Manifest<"neighbours">): string[] {
  return [...new Set(tasks.flatMap(({ contest }) => contest?.suspects ?? []))];
}

export function screeningProbes({ tasks }: NeighbourDesign): number {
  return total(tasks.map((task) => task.trials));
}

function describeTheft({ thief, victim, request, before, after }: Theft): string {
  const loads = `${victim} loaded in ${before.loaded} of ${count(before.of, "fresh probe")} before the change, and in ${after.loaded} of ${after.of} after it`;
  return `${thief} takes the requests of ${victim}, such as "${oneLine(request, 160)}": ${loads}. Narrow the description of ${thief}.`;
}
