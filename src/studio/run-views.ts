// A stored run as the page shows it, in the studio and in the HTML report alike.
import { PericiaError } from "../base/error.ts";
import { causeOf } from "../report/causes.ts";
import { type RunReport, reportOf } from "../report/report.ts";
import { verdictLabel } from "../report/wording.ts";
import type { Run, RunHeader } from "../store/run.ts";
import type { Store } from "../store/store.ts";
import type { TrialRecord, TrialSummary } from "../trial/record.ts";
import { trialName } from "../trial/slot.ts";
import { type Agreement, agreementOf } from "./agreement.ts";
import type { FileView } from "./changed-files.ts";
import type { Project } from "./project.ts";

export type TrialCell = Pick<TrialSummary, "task" | "arm" | "index" | "status" | "reward" | "confirmation">;

export interface RunView extends Omit<RunReport, "trials"> {
  trials: TrialCell[];
  agreement: Agreement;
}

export interface RunRow extends Pick<RunReport, "id" | "status" | "startedAt" | "verdict" | "lift" | "agents"> {
  label: string;
  skills: { id: string; name: string; hash: string; task?: string }[];
  trials: number;
  /** The earlier version that it was measured against, if not against no skill. */
  against: string | null;
}

export interface TrialView extends Omit<TrialRecord, "changes" | "outside"> {
  files: FileView[];
  why: { cause: string; detail: string } | null;
}

export function withRun<T>(project: Project, id: string, read: (run: Run<"eval">, store: Store) => T): T {
  const found = project.reading((store) => {
    const header = store.headers({ kind: "eval", id }).find((one) => one.id === id);
    return header && { result: read(store.withTrials(header), store) };
  });
  if (found) return found.result;
  throw new PericiaError("usage", `There is no run "${id}".`, "Choose one from the list of runs.");
}

export function recordOf(run: Run, store: Store, name: string): TrialRecord {
  const slot = run.trials.find((trial) => trialName(trial) === name);
  const record = slot && store.trial(run.id, slot);
  if (record) return record;
  throw new PericiaError("usage", `There is no trial "${name}" in this run.`, "Choose one from the run's grid.");
}

export function runView(project: Project, run: Run, report: RunReport, store: Store): RunView {
  return reportView(project, report, agreementOf(run, store.handGrades(run.id)));
}

export function reportView(project: Project, { trials, ...report }: RunReport, agreement: Agreement): RunView {
  return {
    ...report,
    suite: { ...report.suite, file: project.idOf(report.suite.file) },
    skills: report.skills.map((skill) => ({ ...skill, dir: project.idOf(skill.dir) })),
    trials: trials.map(({ task, arm, index, status, reward, confirmation }) => {
      return { task, arm, index, status, reward, confirmation };
    }),
    agreement,
  };
}

export function runRow(project: Project, report: RunReport): RunRow {
  const { id, status, startedAt, verdict, lift, agents } = report;
  return {
    id,
    status,
    startedAt,
    verdict,
    lift,
    agents,
    label: verdictLabel(report),
    skills: report.skills
      .filter(({ role }) => role === "subject")
      .map(({ dir, name, hash, task }) => ({ id: project.idOf(dir), name, hash, task })),
    trials: report.trials.length,
    against: report.baseline?.version ?? null,
  };
}

/** Makes rows, and remembers those of finished runs, which change only if they are resumed. */
export function rowMaker(project: Project): (header: RunHeader<"eval">, store: Store) => RunRow {
  const finished = new Map<string, RunRow>();
  return (header, store) => {
    const key = `${header.id} ${header.endedAt}`;
    const row = finished.get(key) ?? runRow(project, reportOf(store.withTrials(header)));
    if (row.status === "finished") finished.set(key, row);
    return row;
  };
}

export function trialView(record: TrialRecord, files: FileView[]): TrialView {
  const { changes, outside, ...rest } = record;
  return { ...rest, files, why: record.status === "passed" ? null : causeOf(record) };
}
