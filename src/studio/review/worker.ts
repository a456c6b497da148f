// Reviews the project each time that it is asked. A first review of many skills takes seconds, so it has a thread.
import { resolve } from "node:path";
import { parentPort, workerData } from "node:worker_threads";
import { PericiaError } from "../../base/error.ts";
import { reviewLibrary } from "../../eval/review/index.ts";
import { LintCache } from "../../lint/index.ts";
import type { ReviewedSkill } from "../../report/actions.ts";
import { suiteFileIn } from "../../suite/discover.ts";
import { measuredIn } from "../history.ts";
import { type Failure, failureFrom } from "../operation.ts";
import { Project } from "../project.ts";
import { inScreenWords } from "../screen-words.ts";
import { type NextStep, stepOf } from "./steps.ts";

export interface ReviewRow extends ReviewedSkill {
  step: NextStep;
  /** What `step` opens: a file of the skill, or the run to resume. */
  opens?: string;
}

export type ReviewAnswer = { skills: ReviewRow[] } | { failure: Failure; isRefusal: boolean };

const project = new Project(workerData);
const lintCache = new LintCache();

function openedBy(step: NextStep): string | undefined {
  if (step.kind !== "resume" && step.kind !== "edit-suite") return undefined;
  const dir = resolve(project.root, step.skill);
  if (step.kind === "edit-suite") return suiteFileIn(dir)?.slice(dir.length + 1);
  return project.reading((store) => store.headers({ kind: "eval" }).find((run) => measuredIn(run, dir))?.id);
}

async function review(skipAudit: boolean): Promise<ReviewRow[]> {
  const shown = new Set(project.survey().skills.map(({ id }) => id));
  if (shown.size === 0) return [];
  const { root: cwd, env, location } = project;
  const { skills } = await reviewLibrary({}, { cwd, env, lintCache, skipAudit, defaultStore: location.dir });
  return skills
    .filter(({ dir }) => shown.has(dir))
    .map((skill) => {
      const step = stepOf(skill);
      return { ...skill, reason: inScreenWords(skill.reason), step, opens: openedBy(step) };
    });
}

parentPort?.on("message", async (skipAudit: boolean) => {
  const answer: ReviewAnswer = await review(skipAudit).then(
    (skills) => ({ skills }),
    (error: unknown) => ({ failure: failureFrom(error), isRefusal: error instanceof PericiaError }),
  );
  parentPort?.postMessage(answer);
});
