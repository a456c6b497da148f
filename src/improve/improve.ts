import { isDeepStrictEqual } from "node:util";
import type { CustomAgent } from "../agents/custom.ts";
import { count, someOf } from "../base/text.ts";
import { findSuite } from "../eval/find.ts";
import { type Batch, type BatchOptions, withBatch } from "../experiment/batch.ts";
import type { Context } from "../experiment/context.ts";
import { estimateSearch } from "../experiment/estimate.ts";
import { refuseResuming } from "../experiment/resume.ts";
import { Runner } from "../experiment/runner.ts";
import { describeAgent } from "../report/wording.ts";
import type { ImproveSettings, RunHeader } from "../store/run.ts";
import type { SearchState } from "../store/search.ts";
import { newId } from "../store/store.ts";
import type { Suite } from "../suite/suite.ts";
import { searchAndConfirm } from "./confirm.ts";
import { LiveSearch } from "./context.ts";
import { planImprovement } from "./plan.ts";
import { type Improvement, improvementOf, mostTrials } from "./report.ts";
import { search } from "./search.ts";
import { shrink } from "./shrink.ts";
import { aimedAt } from "./split.ts";
import { storedStart } from "./stored-start.ts";

/** What to improve, and how. Relative paths start from the context's `cwd`. */
export interface ImproveRequest extends Omit<ImproveSettings, "agent">, Pick<BatchOptions, "store" | "graders"> {
  /** A name, or an agent of your own. */
  agent?: string | CustomAgent;
  /** A suite or its folder. The default is the current folder. */
  path?: string;
  /** Go on with this suite's latest unfinished improvement, or with the one of this id. */
  resume?: boolean | string;
}

/**
 * Searches for a better version of a skill, and tests the one that it finds on fresh trials. The skill's own files
 * are never written: see `applyImprovement`. Bad input throws a `usage` error before anything is spent. One that is
 * interrupted or stopped is returned as far as it got.
 */
export async function improve(request: ImproveRequest, context: Context): Promise<Improvement> {
  const { path = ".", resume, store, agent, graders, ...rest } = request;
  const settings = { ...rest, agent: typeof agent === "object" ? agent.name : agent };
  const suite = findSuite(path, context.cwd);
  return withBatch({ store, graders, agents: agent ? [agent] : [] }, context, async (batch) => {
    const earlier = resume ? await planResumed(suite, settings, batch, resume) : undefined;
    const plan = earlier?.plan ?? (await planImprovement(suite, settings, batch));
    const state = earlier?.state ?? plan.state;
    const { goal } = plan.manifest;

    const shared = batch.start([plan], state.proposer ? [state.proposer] : []);
    const { store } = shared;
    context.onlyEstimate?.(estimateSearch(plan, mostTrials(state), store));
    const others = store.headers({ kind: "improve", suite: suite.file }).filter(({ id }) => id !== earlier?.run.id);
    state.earlierUses = others.filter(({ id }) => store.isNative(id) && sharesTest(store.search(id), state)).length;
    const run = earlier ? store.reopen(earlier.run) : store.begin(newId(), plan.manifest, state);
    const reused = earlier || goal === "shrink" ? [] : storedStart(plan, store);
    run.trials.push(...reused.map((record) => store.saveTrial(run.id, record)));
    const runner = new Runner(plan, run, shared);
    const live = new LiveSearch(plan, state, runner);
    const choose = () => (goal === "shrink" ? shrink(live, plan.versions, plan.guards) : search(live));
    await runner.conduct(() => {
      live.save();
      live.notice(opening(run, state, Boolean(earlier), plan.notes.length));
      if (reused.length > 0)
        live.notice(
          `Starting from ${count(reused.length, "stored trial")} of run ${someOf([...new Set(reused.map((one) => one.reusedFrom ?? ""))], 3)}.`,
        );
      return searchAndConfirm(live, goal, choose);
    });
    return improvementOf(store.batch(run)[0] ?? run, store);
  });
}

/** What a copied store says was proposed or proven is hearsay, so only this store's own improvements go on. */
async function planResumed(suite: Suite, given: ImproveSettings, batch: Batch, resume: true | string) {
  const { store } = batch;
  const [found] = await batch.planResumed(
    [suite],
    [given],
    (_, settings, run) => planImprovement(suite, settings, batch, run),
    {
      kind: "improve",
      resume,
      accepts: ({ id, manifest }) => (given.goal ?? manifest.goal) === manifest.goal && Boolean(store?.isNative(id)),
      hasResult: (run) => !store || improvementOf(run, store).outcome !== null,
    },
  );
  if (!found || !store) return undefined;
  const { experiment: plan, resumes: run } = found;
  const [then, now] = [store.search(run.id), plan.state];
  if (then.skill.dir !== now.skill.dir) refuseResuming(run, "it was of another skill");
  if (!isDeepStrictEqual(then.split, aimedAt(now.split, then.split.targets)))
    refuseResuming(run, "the held-out tasks, the margin or the number of trials or rounds has changed");
  return { plan, run, state: { ...then, proposer: now.proposer } };
}

function sharesTest(other: SearchState, { split }: SearchState): boolean {
  return Boolean(other.winner) && other.split.confirm.some((name) => split.confirm.includes(name));
}

function opening(
  { id, manifest }: RunHeader<"improve">,
  state: SearchState,
  isResumed: boolean,
  notes: number,
): string {
  const { skill, proposer, split } = state;
  const { goal } = manifest;
  const all = (pick: (task: (typeof manifest.tasks)[number]) => string) =>
    [...new Set(manifest.tasks.map(pick))].join(", ");
  const items =
    goal === "description" ? count(split.search.length, "query", "queries") : count(split.search.length, "task");
  const use = split.isHeldOut ? `to search on and ${split.confirm.length} held out` : "with none held out";
  return [
    `${isResumed ? "Resuming" : goal === "shrink" ? "Shrinking" : "Improving"} ${skill.name} (${id})`,
    `Agent: ${all((task) => describeAgent(task.agent))}.${proposer ? ` Proposer: ${proposer}.` : ""} Sandbox: ${all((task) => task.sandbox.kind)}.`,
    `${items} ${use}, in at most ${count(mostTrials(state), "trial")}.${notes > 0 ? ` Reading ${count(notes, "note")}.` : ""}`,
  ].join("\n");
}
