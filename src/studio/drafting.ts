// `pericia init` from the page.
import { z } from "zod";
import { PericiaError } from "../base/error.ts";
import { count } from "../base/text.ts";
import type { Context } from "../experiment/context.ts";
import { type Drafted, initSuite } from "../improve/draft/index.ts";
import { dollars } from "../report/numbers.ts";
import { readDotenv } from "../suite/read.ts";
import type { Jobs } from "./jobs.ts";
import { operation } from "./operation.ts";
import type { Project } from "./project.ts";

const skill = z.string();
const shape = {
  skill,
  model: z.string().min(1).optional(),
  tasks: z.int().min(1).max(30).optional(),
  force: z.boolean().optional(),
};

const jobOf = (id: string) => `draft ${id}`;

function describe({ model, tasks, queries, ungranted, cost }: Drafted): string {
  if (!model) return "A template was written as eval.yaml, for you to fill in.";
  const drafted = `${count(tasks.length, "task")} and ${count(queries, "trigger query", "trigger queries")}`;
  const unchecked =
    ungranted.length > 0
      ? ` They were not validated, since their setup needs ${ungranted.join(", ")}, which this studio may not reach.`
      : "";
  return `${model} drafted ${drafted}${cost === null ? "" : `, for ${dollars(cost)}`}.${unchecked} Read each before you trust its score.`;
}

export function draftOperations(project: Project, jobs: Jobs) {
  /** How each skill's latest drafting ended, until the user has seen it. */
  const outcomes = new Map<string, string[]>();

  function workOf({ skill, ...request }: z.output<z.ZodObject<typeof shape>>) {
    const { dir } = project.skill(skill);
    project.hideKeysOf(readDotenv(dir));
    return (context: Context) => initSuite({ ...request, path: dir, sandbox: project.grants.sandbox }, context);
  }

  return {
    estimateDraft: operation(shape, (input, signal) => jobs.estimate(workOf(input), signal)),

    startDraft: operation(shape, (input) => {
      const [job, work] = [jobOf(input.skill), workOf(input)];
      if (jobs.live(job)) throw new PericiaError("usage", "Its suite is being drafted already.", "Wait for that.");
      outcomes.delete(job);
      jobs.startAs(job, async (context) => {
        const drafted = await work(context);
        // The last notice says where the suite that was replaced is kept.
        const kept = input.force ? (jobs.live(job)?.notices.slice(-1) ?? []) : [];
        outcomes.set(job, [describe(drafted), ...kept]);
      });
    }),

    draftState: operation({ skill }, ({ skill }) => {
      const id = jobOf(skill);
      return { id, live: jobs.live(id), failure: jobs.failures.get(id), outcome: outcomes.get(id) };
    }),

    dismissDraft: operation({ skill }, ({ skill }) => {
      outcomes.delete(jobOf(skill));
      jobs.failures.delete(jobOf(skill));
    }),
  };
}
