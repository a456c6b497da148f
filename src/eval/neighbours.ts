// Plans the gate's check that a change takes no request from the other skills of its folder.
import { dirname } from "node:path";
import { PericiaError } from "../base/error.ts";
import { realPathOf } from "../base/paths.ts";
import type { Batch, PlannedRun } from "../experiment/batch.ts";
import type { Arm, Experiment, Task } from "../experiment/experiment.ts";
import { planSuite } from "../experiment/plan/index.ts";
import { probeTask, whyBlind, withDescription } from "../experiment/plan/probes.ts";
import type { Snapshot } from "../experiment/plan/skills.ts";
import { refuseResuming } from "../experiment/resume.ts";
import { firstOfEach } from "../report/cells.ts";
import { type NeighbourReport, neighbourReportOf, neighbourState } from "../report/neighbours.ts";
import { invocation } from "../runtime/skill.ts";
import { discoverWithNested, skillsDirectlyIn } from "../skill/discover.ts";
import { findSkillFile, isSkillFile, type Skill } from "../skill/read.ts";
import type { EvalSettings, LibraryChange, RunHeader } from "../store/run.ts";
import { type Contest, contestsOf, likeliestFirst } from "./contests.ts";
import { suitesBelow } from "./suites.ts";

/** An agent that has made this many tool calls without a load is not going to choose a skill. */
const MAX_CALLS = 4;

/** The skills that an agent would be offered together: those below a folder, or a skill and those beside it. */
export function libraryAt(dir: string, root: string): { folder: string; skills: Skill[] } {
  const hasSiblings = findSkillFile(dir) !== undefined && dir !== root;
  const found = hasSiblings ? skillsDirectlyIn(dirname(dir)) : discoverWithNested([dir]).skills;
  const offered = found.filter(({ frontmatter }) => invocation(frontmatter).modelInvocable);
  return { folder: hasSiblings ? dirname(dir) : dir, skills: firstOfEach(offered, (skill) => skill.name) };
}

export interface PlannedProbes {
  planned: PlannedRun<"neighbours">[];
  unplanned: NeighbourReport[];
}

/** One check for each agent and model. */
export async function checkNeighbours(change: LibraryChange, variants: readonly EvalSettings[], batch: Batch) {
  const probes: PlannedProbes = { planned: [], unplanned: [] };
  for (const settings of variants) {
    const found = await planNeighbours(change, settings, batch);
    if (found && "policy" in found) probes.planned.push({ experiment: found });
    else if (found) probes.unplanned.push(found);
  }
  return probes;
}

/** The checks of a folder's latest change that gave no answer. */
export function unfinishedProbes(dir: string, { store }: Batch): RunHeader<"neighbours">[] {
  const all = store?.headers({ kind: "neighbours", suite: dir, limit: 100 }) ?? [];
  return all.filter(
    (run) => run.batch === all[0]?.batch && store && neighbourReportOf(store.withTrials(run)).result === "unmeasured",
  );
}

export async function resumeNeighbours(
  runs: readonly RunHeader<"neighbours">[],
  variants: readonly EvalSettings[],
  batch: Batch,
) {
  const probes: PlannedProbes = { planned: [], unplanned: [] };
  for (const run of runs) {
    const plan = async (settings: EvalSettings) => {
      const found = await planNeighbours(run.manifest.change, settings, batch, run);
      return found && "policy" in found
        ? found
        : refuseResuming(run, found?.findings.join(" ") ?? "the neighbours have changed");
    };
    probes.planned.push(await batch.planAgain(run, variants, plan));
  }
  return probes;
}

/** Gives a report in place of an experiment where no probe can run, and nothing where no neighbour has a request. */
async function planNeighbours(
  change: LibraryChange,
  settings: EvalSettings,
  batch: Batch,
  resumes?: RunHeader<"neighbours">,
): Promise<Experiment<"neighbours"> | NeighbourReport | undefined> {
  const { dir, root, before } = change;
  const { folder, skills: offered } = libraryAt(dir, root);
  const library = offered.map((skill) => ({ ...skill, dir: realPathOf(skill.dir), problems: [] }));
  const earlier = new Map(before.map(({ name, description }) => [name, description]));
  const suspects = library.filter(({ name }) => earlier.has(name));
  const { suites } = suitesBelow(folder, batch.pool.context.cwd, root);
  const contests = likeliestFirst(contestsOf(suites, library, suspects, earlier), suspects);
  const own = suites.find(({ skills }) => skills.some(({ name }) => earlier.has(name))) ?? contests[0]?.suite;
  if (!own || contests.length === 0) return undefined;

  const unplanned = (result: NeighbourReport["result"], { message, next }: PericiaError): NeighbourReport => {
    const findings = [`The neighbours could not be probed. ${message} ${next}`];
    return { run: null, result, suspects: suspects.map(({ name }) => name), thefts: [], probes: 0, findings };
  };
  const arms = ({ skills }: Pick<Arm, "skills">, snapshot: Snapshot): Arm[] => {
    // A probe ends at the load, so it needs no other file.
    const now = skills.map((skill) => ({
      ...skill,
      files: skill.files.filter(({ path }) => isSkillFile(path)),
      emptyFolders: [],
    }));
    const then = now.flatMap((skill) => {
      const description = earlier.get(skill.name);
      return description === undefined
        ? skill
        : description === null
          ? []
          : withDescription(skill, description, snapshot);
    });
    return [
      { name: "with", skills: now },
      { name: "baseline", skills: then },
    ];
  };
  const tasks = contests.map(({ name, query, suite }) => {
    const { agent, model, command, acp } = suite.defaults;
    return probeTask(name, query, { agent, model, command, acp }, MAX_CALLS);
  });
  const suite = { ...own, file: dir, plugin: undefined, skills: suspects, tasks, surroundings: {}, notices: [] };
  const rivals = library.filter((skill) => !suspects.includes(skill));
  try {
    const plan = await planSuite(suite, { settings, arms, rivals, resumes: resumes?.manifest }, batch);
    const blind = await whyBlind(plan);
    if (blind) return unplanned("not-checked", blind);
    const probes = plan.tasks.map((task, i): Task => {
      const { query, owners, suspects: endsOn, trials } = contests[i] as Contest;
      const contest = { owner: owners.join(" + "), suspects: endsOn };
      return {
        ...task,
        manifest: { ...task.manifest, trials, query: { query, shouldTrigger: true }, contest },
        spec: { ...task.spec, probe: { shouldLoad: true, maxCalls: MAX_CALLS, skills: owners, endsOn } },
      };
    });
    const probed = new Set(contests.flatMap(({ owners }) => owners));
    const manifest = {
      ...plan.manifest,
      kind: "neighbours" as const,
      tasks: probes.map((task) => task.manifest),
      change,
      unprobed: rivals.filter(({ name }) => !probed.has(name)).length,
    };
    return { ...plan, tasks: probes, manifest, policy: (trials) => neighbourState(manifest, trials).needs };
  } catch (error) {
    if (error instanceof PericiaError && error.code === "usage") return unplanned("unmeasured", error);
    throw error;
  }
}
