// Two sets of runs, skill by skill.
import { basename, dirname } from "node:path";
import { PericiaError } from "../base/error.ts";
import { groupBy } from "./cells.ts";
import { compareRuns, type RunComparison } from "./comparison.ts";
import { COMPARISON_FINDINGS } from "./comparison-finding.ts";
import type { RunReport } from "./report.ts";
import { subjectNames } from "./subjects.ts";
import { describeAgent } from "./wording.ts";

export interface LibraryComparison {
  /** Those that call for attention first. */
  skills: RunComparison[];
  /** The runs that the other side has no match for. `agent` is given where that side has the skill in other runs. */
  unpaired: { skill: string; run: string; side: "before" | "after"; agent?: string }[];
}

export const skillOf = ({ skills, plugin }: RunReport) => subjectNames(skills, plugin).normalize();

/** What may tell two runs of one skill apart. Whole paths come last, since they differ between machines. */
const MARKS: ((run: RunReport) => unknown)[] = [
  () => null,
  ({ agents }) => agents.map(({ name }) => name),
  ({ agents }) => agents.map(({ name, model, command }) => [name, model, command]),
  ({ suite }) => basename(suite.file),
  ({ suite }) => [basename(dirname(dirname(suite.file))), basename(dirname(suite.file)), basename(suite.file)],
  ({ suite }) => suite.file,
  ({ suite, agents }) => [suite.file, agents.map(({ name, model, command }) => [name, model, command])],
];

/** Runs are paired by their skill. One run on each side is a pair whatever they measured. */
export function compareEvaluations(before: readonly RunReport[], after: readonly RunReport[]): LibraryComparison {
  const [only, other] = [before[0], after[0]];
  if (only && other && before.length + after.length === 2) return { skills: [compareRuns(only, other)], unpaired: [] };

  const result: LibraryComparison = { skills: [], unpaired: [] };
  const sides = [before, after].map((runs) => groupBy(runs, skillOf));
  for (const skill of new Set([...after, ...before].map(skillOf))) {
    const [earlier = [], later = []] = sides.map((side) => side.get(skill) ?? []);
    const keyed = MARKS.map((mark) =>
      [earlier, later].map((runs) => new Map(runs.map((run) => [JSON.stringify(mark(run)), run]))),
    );
    const [was, is] = keyed.find(([a, b]) => a?.size === earlier.length && b?.size === later.length) ?? [];
    if (!was || !is)
      throw new PericiaError("usage", `One side has several like runs of ${skill}.`, "Name the two runs to compare.");
    const isShared = earlier.length > 0 && later.length > 0;
    const leave = (run: RunReport, side: "before" | "after") =>
      result.unpaired.push({
        skill,
        run: run.id,
        side,
        ...(isShared && { agent: run.agents.map(describeAgent).join(", ") }),
      });
    for (const [key, run] of is) {
      const match = was.get(key);
      if (match) result.skills.push(compareRuns(match, run));
      else leave(run, "after");
    }
    for (const [key, run] of was) if (!is.has(key)) leave(run, "before");
  }
  const unclear = result.skills.length === 0 && result.unpaired.find(({ agent }) => agent);
  if (unclear) {
    const message = `One side has several runs of ${unclear.skill}, so it is not clear which to compare.`;
    throw new PericiaError("usage", message, "Choose with --model OLD,NEW or --agent OLD,NEW, or name two runs.");
  }
  const rank = ({ finding }: RunComparison) => COMPARISON_FINDINGS.indexOf(finding);
  result.skills.sort((a, b) => rank(a) - rank(b) || (a.difference?.estimate ?? 0) - (b.difference?.estimate ?? 0));
  return result;
}
