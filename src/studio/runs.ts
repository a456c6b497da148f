import { z } from "zod";
import { AGENT_NAMES } from "../agents/open.ts";
import { PericiaError } from "../base/error.ts";
import { listTriggerRuns } from "../eval/stored.ts";
import { reportOf } from "../report/report.ts";
import { triggerReportOf } from "../report/triggers.ts";
import type { Store } from "../store/store.ts";
import { fileView } from "./changed-files.ts";
import { operation } from "./operation.ts";
import type { Project } from "./project.ts";
import { type RunView, recordOf, rowMaker, runView, trialView, withRun } from "./run-views.ts";
import { inScreenWords } from "./screen-words.ts";

const LISTED = 200;
const id = z.string();

export function runOperations(project: Project) {
  const rowOf = rowMaker(project);

  return {
    runs: operation(
      {},
      () =>
        project.reading((store) => store.headers({ kind: "eval", limit: LISTED }).map((one) => rowOf(one, store))) ??
        [],
    ),

    run: operation({ id }, ({ id }) =>
      withRun(project, id, (run, store): RunView => {
        const view = runView(project, run, reportOf(run), store);
        return { ...view, reason: inScreenWords(view.reason), notes: view.notes.map(inScreenWords) };
      }),
    ),

    trial: operation({ run: id, name: z.string() }, ({ run: id, name }) =>
      withRun(project, id, (run, store) => {
        const record = recordOf(run, store, name);
        return trialView(record, record.changes.map(fileView));
      }),
    ),

    suites: operation({}, () => {
      const { suites, skipped } = project.suites();
      return {
        suites: suites.map(({ file, skills, tasks, triggers }) => ({
          id: project.idOf(file),
          skills: skills.map(({ name, dir }) => ({ name, id: project.idOf(dir) })),
          tasks: tasks.length,
          queries: triggers.length,
        })),
        faults: skipped.flatMap(({ dir, message }) =>
          message ? { id: project.idOf(dir), message: inScreenWords(message) } : [],
        ),
        skillCount: project.survey().skills.length,
        agents: AGENT_NAMES.filter((name) => name !== "command" && name !== "acp"),
      };
    }),

    /** Why the skill's suite, as it is saved, cannot be run. `stamp` only makes the page ask again. */
    suiteFault: operation({ skill: id, stamp: z.string() }, ({ skill }) => {
      const { dir } = project.skill(skill);
      const fault = project.suites(dir).skipped.find((one) => one.dir === dir && one.why === "invalid");
      return fault?.message ? inScreenWords(fault.message) : null;
    }),

    triggerRuns: operation({}, () => {
      const list = (store: Store) =>
        store.headers({ kind: "triggers", limit: LISTED }).map((run) => triggerReportOf(store.withTrials(run)));
      return (project.reading(list) ?? []).map(({ probes, ...run }) => run);
    }),

    triggerRun: operation({ id }, ({ id }) => {
      const run = listTriggerRuns({ ...project.query, run: id }).find((one) => one.id === id);
      if (run) return { ...run, stopReason: inScreenWords(run.stopReason ?? ""), notes: run.notes.map(inScreenWords) };
      throw new PericiaError("usage", `There is no trigger run "${id}".`, "Choose one from the list.");
    }),
  };
}
