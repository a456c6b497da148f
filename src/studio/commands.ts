// Starting, stopping and resuming evaluations, trigger runs and improvements.
import { z } from "zod";
import { AGENT_NAMES } from "../agents/open.ts";
import { PericiaError } from "../base/error.ts";
import { hasResult as evalHasResult, evaluate } from "../eval/evaluate.ts";
import { testTriggers, hasResult as triggersHaveResult } from "../eval/triggers.ts";
import { isSpoilt } from "../experiment/resume.ts";
import { improve } from "../improve/improve.ts";
import { improvementOf } from "../improve/report.ts";
import { discoverWithNested } from "../skill/discover.ts";
import type { RunHeader } from "../store/run.ts";
import type { Store } from "../store/store.ts";
import type { Jobs, Work } from "./jobs.ts";
import { operation } from "./operation.ts";
import type { Project } from "./project.ts";

const id = z.string();
const model = z.string().min(1).optional();
const maxCost = z.number().positive().optional();

const runShape = {
  kind: z.enum(["eval", "triggers", "improve"]).default("eval"),
  suite: id,
  agent: z.enum(AGENT_NAMES).optional(),
  model,
  judge: model,
  maxCost,
  trials: z.int().min(1).max(1000).optional(),
  sequential: z.boolean().optional(),
  /** Whether the project's other skills are offered too. */
  rivals: z.boolean().optional(),
  goal: z.enum(["reward", "description", "shrink"]).optional(),
  /** Which of the suite's skills to improve. */
  skill: z.string().optional(),
  proposer: model,
  maxTrials: z.int().min(1).max(20_000).optional(),
};

export function commandOperations(project: Project, jobs: Jobs) {
  const common = { ...project.grants, store: project.location.dir };

  /** The project's folder where that stands for just its skills, since a run records these and a review prints them. */
  function rivalFolders(): string[] {
    const dirs = new Set(project.survey().skills.map(({ dir }) => dir));
    const found = discoverWithNested([project.root]).skills;
    return found.length === dirs.size && found.every(({ dir }) => dirs.has(dir)) ? [project.root] : [...dirs];
  }

  function runOf(input: z.output<z.ZodObject<typeof runShape>>): Work {
    const { kind, agent, model, judge, maxCost, trials, sequential, goal, skill, proposer, maxTrials } = input;
    const suite = project.suites().suites.find(({ file }) => project.idOf(file) === input.suite);
    if (!suite) throw new PericiaError("usage", `There is no valid suite ${input.suite}.`, "Choose one from the list.");
    project.hideKeysOf(suite.dotenv);
    const shared = { ...common, path: suite.file, maxCost, rivals: input.rivals ? rivalFolders() : undefined };
    const paired = { ...shared, trials, agents: agent && [agent], models: model ? [model] : undefined };
    if (kind === "eval") return (context) => evaluate({ ...paired, judge, sequential }, context);
    if (kind === "triggers") return (context) => testTriggers(paired, context);
    return (context) => improve({ ...shared, agent, model, judge, goal, skill, proposer, maxTrials }, context);
  }

  async function start(work: Work, signal: AbortSignal): Promise<string> {
    const run = await jobs.start(work, signal);
    if (run) return run;
    throw new PericiaError("usage", "There is nothing to run.", "Add a task first.");
  }

  /** Also one that finished, if errors left it without a result. */
  function canResume(header: RunHeader, store: Store): boolean {
    const { status, manifest } = header;
    if (status === "running" || !project.holds(manifest.suite.file)) return false;
    if (status !== "finished") return true;
    if (manifest.kind === "eval") return isSpoilt(store.withTrials({ ...header, manifest }), evalHasResult);
    if (manifest.kind === "triggers") return isSpoilt(store.withTrials({ ...header, manifest }), triggersHaveResult);
    if (manifest.kind !== "improve") return false;
    return isSpoilt(store.withTrials({ ...header, manifest }), (run) => improvementOf(run, store).outcome !== null);
  }

  const stored = (id: string) =>
    project.reading((store) => {
      const header = store.headers({ id }).find((one) => one.id === id);
      return header && { ...header, canResume: canResume(header, store) };
    });

  return {
    estimateRun: operation(runShape, (input, signal) => jobs.estimate(runOf(input), signal)),

    startRun: operation(runShape, (input, signal) => start(runOf(input), signal)),

    /** What holds up a command that has not begun. */
    preparing: operation({}, () => jobs.live()?.waits ?? []),

    /** `live` is null unless this studio is running it. */
    runState: operation({ id }, ({ id }) => {
      const { status, manifest, canResume = false } = stored(id) ?? {};
      const hasProposer = manifest?.kind === "improve" && manifest.goal !== "shrink";
      return { status, canResume, hasProposer, live: jobs.live(id), failure: jobs.failures.get(id) };
    }),

    stopRun: operation({ id }, ({ id }) => jobs.stop(id)),

    resumeRun: operation({ id, maxCost, proposer: model }, ({ id, ...changed }, signal) => {
      const run = stored(id);
      if (!run?.canResume) throw new PericiaError("usage", "This run has nothing left to do.", "Start a new run.");
      const { kind, suite } = run.manifest;
      const command = kind === "improve" ? improve : kind === "triggers" ? testTriggers : evaluate;
      return start((context) => command({ ...common, ...changed, path: suite.file, resume: id }, context), signal);
    }),
  };
}
