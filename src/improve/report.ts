import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { groupBy } from "../report/cells.ts";
import { describeAgent } from "../report/wording.ts";
import { parseSkill, withLf } from "../skill/parse.ts";
import { estimateTokens } from "../skill/tokens.ts";
import { armMean, type Cell, type Lift, mean } from "../stats/lift.ts";
import type { Goal, RunHeader } from "../store/run.ts";
import type { Candidate, SearchState } from "../store/search.ts";
import type { Store } from "../store/store.ts";
import type { TrialSummary } from "../trial/record.ts";
import { type Conclusion, conclude } from "./conclude.ts";
import { type Confirmation, confirmationOf } from "./confirm.ts";
import { lineage, ORIGINAL, type SearchProgress, searched, searchTrialName } from "./progress.ts";
import { cutId, holds, searchLift, sectionsOf } from "./shrink.ts";

/** A version and its score in the search. The best of these is flattered by having been picked. */
export interface Screened {
  id: string;
  parent: string | null;
  reason: string;
  rejected: string | null;
  trials: number;
  reward: number | null;
  diff: string;
}

export interface SectionWorth {
  title: string;
  /** Estimated. */
  tokens: number;
  /** The reward that is lost without it, in the search. */
  worth: Lift | null;
  /** `unseen`: the score held without it, so either it is useless or no task tests it. */
  status: "needed" | "unseen" | "unclear";
  /** The proposed skill lacks it, and that is confirmed. */
  isCut: boolean;
}

/** What an improvement shows. It is also what `--json` prints. */
export interface Improvement
  extends Pick<RunHeader, "id" | "status" | "startedAt" | "endedAt">,
    Pick<SearchState, "appliedAt" | "proposer">,
    Conclusion {
  goal: Goal;
  /** The proposer included. `cost` is null once a reply had no known price. */
  spent: { tokens: number; cost: number | null };
  skill: { name: string; dir: string };
  suite: string;
  agents: string[];
  /** The winner's lift over the original, from the trials that confirm and no others. */
  lift: Lift | null;
  winner: string | null;
  /** From the original to the winner, whether or not that was confirmed. */
  diff: string;
  edits: Pick<Candidate, "id" | "reason">[];
  causes: string[];
  confirmation: {
    isHeldOut: boolean;
    /** How many earlier improvements confirmed on any of these tasks. */
    earlierUses: number;
    original: number;
    winner: number;
    tasks: { name: string; trials: number; original: number | null; winner: number | null }[];
  } | null;
  versions: Screened[];
  /** When shrinking: each section, the margin, and the instructions' estimated tokens before and after. */
  shrinking: { sections: SectionWorth[]; margin: number; before: number; after: number } | null;
  maxTrials: number;
  trials: (Pick<TrialSummary, "task" | "index" | "reward" | "error"> & {
    name: string;
    stage: "search" | "confirm";
    version: string;
    loaded?: boolean;
  })[];
  notices: string[];
}

export function mostTrials({ split }: SearchState): number {
  return split.searchTrials + 2 * split.confirmTrials * split.confirm.length;
}

export function improvementOf(header: RunHeader<"improve">, store: Store): Improvement {
  const run = store.withTrials(header);
  const state = store.search(run.id);
  const { id, status, startedAt, endedAt, manifest, trials } = run;
  const { appliedAt, proposer, skill } = state;
  const { goal } = manifest;
  const progress = { state, trials };
  const edits = state.winner ? lineage(state, state.winner) : [];
  const winner = edits.at(-1);
  const test = winner && confirmationOf(progress, goal, winner.id);
  const conclusion = conclude(run, state, test);
  const filesOf = (version: string) => state.candidates.find((one) => one.id === version)?.files ?? {};
  const diffOf = (from: string, to: string) =>
    diff({ ...skill.originals, ...filesOf(from) }, filesOf(to), skill.originals);
  return {
    id,
    goal,
    status,
    ...conclusion,
    lift: test?.lift ?? null,
    winner: winner?.id ?? null,
    diff: winner ? diffOf(ORIGINAL, winner.id) : "",
    edits: edits.map(({ id, reason }) => ({ id, reason })),
    causes: [...new Set(state.rounds.flatMap((round) => round.causes))],
    confirmation: test?.lift ? confirmationIn(state, test) : null,
    versions: [
      { id: ORIGINAL, parent: null, reason: "", rejected: null, ...scoreOf(progress, ORIGINAL), diff: "" },
      ...state.candidates.map(({ id, parent, reason, rejected = null }) => {
        return { id, parent, reason, rejected, ...scoreOf(progress, id), diff: diffOf(parent, id) };
      }),
    ],
    shrinking: goal === "shrink" ? shrinkingOf(state, progress, winner, conclusion.outcome === "shrunk") : null,
    skill: { name: skill.name, dir: skill.dir },
    suite: manifest.suite.file,
    agents: [...new Set(manifest.tasks.map((task) => describeAgent(task.agent)))],
    proposer,
    startedAt,
    endedAt,
    appliedAt,
    spent: store.spending(id),
    maxTrials: mostTrials(state),
    notices: manifest.notices,
    trials: trials.map((trial) => ({
      name: searchTrialName(trial),
      stage: trial.confirmation ? "confirm" : "search",
      version: trial.arm,
      task: trial.task,
      index: trial.index,
      reward: trial.reward,
      error: trial.error,
      loaded: trial.loaded?.includes(skill.name),
    })),
  };
}

function diff(before: Candidate["files"], changed: Candidate["files"], originals: Candidate["files"]): string {
  const after = { ...originals, ...changed };
  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
  return Object.entries(after)
    .filter(([path, text]) => text !== before[path])
    .map(([path, text]) => {
      const from = Object.hasOwn(before, path) ? `a/${path}` : "/dev/null";
      return createTwoFilesPatch(from, `b/${path}`, before[path] ?? "", text, undefined, undefined, options);
    })
    .join("");
}

function scoreOf(progress: SearchProgress, version: string): Pick<Screened, "trials" | "reward"> {
  const trials = searched(progress, version);
  const scored = trials.filter((one) => one.reward !== null);
  const byTask = [...groupBy(scored, (one) => one.task).values()].map((all) => mean(all.map((one) => one.reward ?? 0)));
  return { trials: trials.length, reward: byTask.length > 0 ? mean(byTask) : null };
}

function confirmationIn({ split, earlierUses }: SearchState, { pairs, aimed, trials }: Confirmation) {
  const meanOf = (cell: Cell | undefined) => (cell?.n ? cell.sum / cell.n : null);
  return {
    isHeldOut: split.isHeldOut,
    earlierUses,
    original: armMean(aimed, "baseline"),
    winner: armMean(aimed, "with"),
    tasks: split.confirm.map((name, i) => {
      return { name, trials, original: meanOf(pairs[i]?.baseline), winner: meanOf(pairs[i]?.with) };
    }),
  };
}

function shrinkingOf(
  { skill, split }: SearchState,
  progress: SearchProgress,
  winner: Candidate | undefined,
  isProven: boolean,
) {
  const original = skill.originals[skill.main] ?? "";
  const tokens = (text = original) => estimateTokens(Buffer.from(parseSkill(text).body));
  const sections = sectionsOf(withLf(original)).map(({ title, tokens }, i): SectionWorth => {
    const lift = searchLift(progress, cutId(i));
    const worth = lift && { estimate: 0 - lift.estimate, low: -lift.high, high: -lift.low };
    const isTested = winner?.cuts?.includes(i) ?? false;
    const isUnseen = isTested ? isProven : holds(progress, cutId(i));
    const status = worth && worth.low > 0 ? "needed" : isUnseen ? "unseen" : "unclear";
    return { title, tokens, worth, status, isCut: isTested && isProven };
  });
  return {
    sections,
    margin: split.margin,
    before: tokens(),
    after: tokens(isProven ? winner?.files[skill.main] : original),
  };
}
