import { VERSION } from "../base/version.ts";
import { evaluationOf, readReport, type StoreQuery, withRuns } from "../eval/stored.ts";
import type { Evaluation, RunReport } from "../report/report.ts";
import { titleOf } from "../report/wording.ts";
import { trialName } from "../trial/slot.ts";
import type { Agreement } from "./agreement.ts";
import { fileView, withoutContent } from "./changed-files.ts";
import { pageOf } from "./page.ts";
import { Project } from "./project.ts";
import { type RunRow, type RunView, reportView, runRow, runView, type TrialView, trialView } from "./run-views.ts";
import { viewerOf } from "./viewers.ts";

/** Characters of trials in full that one file holds. */
const ROOM = 50_000_000;

export interface ReportData extends Pick<Evaluation, "library" | "neighbours"> {
  version: string;
  runs: { row: RunRow; view: RunView; trials: Record<string, TrialView> }[];
}

/**
 * A stored run, with those that were begun with it, as one file that needs no server and no network. `evaluation` is what
 * their command gave, which knows more of the skills than the store does.
 */
export function renderHtml(query: StoreQuery, evaluation?: Evaluation): string {
  const project = new Project({ ...query, env: {} });
  const reports: RunReport[] = [];
  const runs = withRuns(query, (headers, store) =>
    headers.map((header) => {
      const [run, report] = [store.withTrials(header), readReport(header, store)];
      reports.push(report);
      const trials: Record<string, TrialView> = {};
      let room = ROOM / headers.length;
      // Those that did not pass come first, since they are what a reader opens.
      for (const slot of run.trials.toSorted((a, b) => Number(a.status === "passed") - Number(b.status === "passed"))) {
        const record = store.trial(run.id, slot);
        const files = record?.changes.map(fileView) ?? [];
        // Files never crowd out trials: they get no more than half of the room.
        const fits = room - JSON.stringify(files).length > ROOM / headers.length / 2;
        const view = record && trialView(record, fits ? files : files.map(withoutContent));
        const size = view ? JSON.stringify(view).length : 0;
        if (!view || size > room) continue;
        trials[trialName(slot)] = view;
        room -= size;
      }
      return { row: runRow(project, report), view: runView(project, run, report, store), trials };
    }),
  );
  const whole = evaluation ?? withRuns(query, (_, store) => evaluationOf(reports, query, store));
  return reportPage(whole, runs);
}

/** The same from a results.json, which holds no trial in full. */
export function renderResultsHtml(evaluation: Evaluation, { cwd }: { cwd: string }): string {
  const project = new Project({ cwd, env: {} });
  const ungraded: Agreement = { of: "graders", gradable: 0, graded: 0, agreed: null, kappa: null, disputed: [] };
  const runs = evaluation.runs.map((report) => {
    return { row: runRow(project, report), view: reportView(project, report, ungraded), trials: {} };
  });
  return reportPage(evaluation, runs);
}

function reportPage({ runs: reports, library, neighbours }: Evaluation, runs: ReportData["runs"]): string {
  const title = reports[0] && reports.length === 1 ? titleOf(reports[0]) : "Pericia report";
  const files = runs.flatMap(({ trials }) => Object.values(trials).flatMap((trial) => trial.files));
  const viewers = new Set(files.flatMap(({ path }) => viewerOf(path) ?? []));
  return pageOf("report", title, { version: VERSION, runs, library, neighbours } satisfies ReportData, [...viewers])
    .html;
}
