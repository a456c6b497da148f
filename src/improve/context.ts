import { isDeepStrictEqual } from "node:util";
import { PericiaError } from "../base/error.ts";
import { whyUnseen } from "../experiment/plan/probes.ts";
import type { Policy } from "../experiment/policies.ts";
import type { Runner } from "../experiment/runner.ts";
import type { Candidate, SearchState } from "../store/search.ts";
import type { TrialSummary } from "../trial/record.ts";
import type { Usage } from "../trial/trajectory.ts";
import type { BriefingSources } from "./briefing.ts";
import { NO_CHANGE } from "./conclude.ts";
import { applyEdits, redescribe } from "./edits.ts";
import type { ImprovementPlan } from "./plan.ts";
import { ORIGINAL, type SearchContext } from "./progress.ts";
import { askProposer, type Proposal } from "./proposer.ts";
import { detailOf } from "./stored.ts";
import type { VersionFiles } from "./versions.ts";

/** A search with a real agent, a real proposer and the store. It throws an `unavailable` error when it must stop. */
export class LiveSearch implements SearchContext {
  readonly state: SearchState;
  private readonly planned: ImprovementPlan;
  private readonly runner: Runner<"improve">;

  constructor(planned: ImprovementPlan, state: SearchState, runner: Runner<"improve">) {
    this.state = state;
    this.planned = planned;
    this.runner = runner;
  }

  get trials(): readonly TrialSummary[] {
    return this.runner.trials;
  }

  get corrected(): string[] {
    return this.planned.corrections.map(({ task }) => task);
  }

  get isHalfSpent(): boolean {
    return this.runner.shared.budget.isHalfSpent;
  }

  /** Each candidate that may be tried becomes an arm: the original's skills, with the candidate in its place. */
  follow(policy: Policy): Promise<void> {
    const { arms, versions } = this.planned;
    for (const { id, files, rejected } of this.state.candidates) {
      if (rejected || arms.some(({ name }) => name === id)) continue;
      const version = versions.stage(files);
      arms.push({
        ...arms[0],
        name: id,
        skills: (arms[0]?.skills ?? []).map((skill) => (skill.name === version.name ? version : skill)),
      });
    }
    return this.runner.follow(policy);
  }

  async propose(most: number): Promise<{ causes: string[]; candidates: Candidate[] }> {
    const { state, planned, runner } = this;
    const { proposer: model, redactor, versions, scope, manifest, notes } = planned;
    if (!model) throw new TypeError("Shrinking has no proposer.");
    const sources: BriefingSources = {
      goal: manifest.goal,
      progress: this,
      versions,
      notes,
      base: this.filesOf(state.best),
      scope,
      detailOf(slot) {
        const record = runner.shared.store.trial(runner.run.id, slot);
        return record && detailOf(runner.run, record);
      },
    };
    runner.checkOpen();
    const spend = (usage: Usage) => runner.spend(usage, model.id, "proposer");
    const proposal = await askProposer(sources, most, { model, redactor, signal: runner.signal, spend });
    if (typeof proposal === "string") {
      if (state.rounds.length === 0)
        throw new PericiaError("unavailable", proposal, "Pass --resume with another --proposer.");
      this.notice(proposal);
      return { causes: [], candidates: [] };
    }
    const candidates: Candidate[] = [];
    for (const offer of proposal.candidates.slice(0, most)) {
      candidates.push(await this.vet(offer, [...state.candidates, ...candidates]));
    }
    return { causes: proposal.causes.slice(0, 10), candidates };
  }

  save(): void {
    this.runner.shared.store.saveSearch(this.runner.run.id, this.state);
  }

  notice(text: string): void {
    this.runner.shared.pool.notice(text);
  }

  private async vet(offer: Proposal["candidates"][number], earlier: Candidate[]): Promise<Candidate> {
    const { manifest, versions, guards } = this.planned;
    const { best, skill } = this.state;
    const base = this.filesOf(best);
    const made = { id: `c${earlier.length + 1}`, parent: best, reason: offer.reason };
    const files =
      "edits" in offer ? applyEdits(versions, base, offer.edits) : redescribe(versions, base, offer.description);
    if (typeof files === "string") return { ...made, files: base, rejected: files };
    if (isDeepStrictEqual(files, base) || isDeepStrictEqual(files, {})) return { ...made, files, rejected: NO_CHANGE };
    for (const path of Object.keys(files)) {
      const original = versions.raw({}, path);
      if (original !== undefined) skill.originals[path] = original;
    }
    const twin = earlier.find((one) => isDeepStrictEqual(one.files, files));
    if (twin) return { ...made, files, rejected: `It is the same as ${twin.id}.` };
    const rejected =
      (await guards.objectionTo(files)) ??
      (manifest.goal === "description" ? whyUnseen(this.planned, versions.stage(files)) : undefined);
    return { ...made, files, rejected };
  }

  private filesOf(version: string): VersionFiles {
    return version === ORIGINAL ? {} : (this.state.candidates.find(({ id }) => id === version)?.files ?? {});
  }
}
