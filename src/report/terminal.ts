import { relative } from "node:path";
import { count, oneLine } from "../base/text.ts";
import type { Lift } from "../stats/lift.ts";
import { trialName } from "../trial/slot.ts";
import { breakdownTables } from "./breakdown-wording.ts";
import { Page, type Terminal } from "./layout.ts";
import { addLibrary } from "./library-terminal.ts";
import type { Evaluation, RunReport } from "./report.ts";
import { describeSkipped } from "./skipped.ts";
import {
  besideVerdict,
  costRows,
  describeArms,
  describeCause,
  describeFunnel,
  describeLift,
  describeOtherTasks,
  describeSpending,
  describeTotal,
  gateResultOf,
  healthLines,
  sharedNotes,
  summaryRows,
  taskRows,
  titleOf,
  verdictLabel,
} from "./wording.ts";

const MOST_CAUSES = 8;
const MOST_NOTES = 8;
const HALF_BAR = 30;
const COLOURS = { helps: "green", hurts: "red", "no-effect": "yellow", inconclusive: "yellow" } as const;
const GATE_COLOURS = { passed: "green", failed: "red", unmeasured: "yellow", "not-checked": "yellow" } as const;

export interface TerminalOptions extends Terminal {
  cwd: string;
  /** The command line that shows a trial of a run. */
  showTrial?(run: string, trial: string): string;
}

export function renderTerminal(evaluation: Evaluation, options: TerminalOptions): string {
  const { runs, skipped, library, neighbours = [] } = evaluation;
  const page = new Page(options);
  if (library) addLibrary(page, library);
  else for (const run of runs) addRun(page, run, options);
  if (runs.length > (library ? new Set(runs.map((run) => run.suite.file)).size : 1))
    addTable(page.heading("All runs"), summaryRows(runs));
  for (const { result, findings } of neighbours) {
    page.gap().text(`Neighbours: ${result.replace("-", " ")}`, { style: GATE_COLOURS[result] });
    for (const finding of findings) page.text(finding, { lead: "- " });
  }
  if (library) addTotals(page, evaluation);
  const unchanged = skipped.filter((skill) => skill.why === "unchanged").length;
  page.gap();
  for (const skill of library ? [] : skipped.filter(({ why }) => why !== "unchanged")) {
    page.text(`${relative(options.cwd, skill.dir) || "."}: ${describeSkipped(skill)}`);
  }
  if (unchanged > 0) page.text(`${count(unchanged, "skill")} did not change.`);
  return `${page.toString().trimEnd()}\n`;
}

function addTotals(page: Page, evaluation: Evaluation): void {
  const notes = sharedNotes(evaluation.runs);
  if (notes.length > 0) page.heading("Notes");
  for (const note of notes.slice(0, MOST_NOTES)) page.text(note, { lead: "- " });
  if (notes.length > MOST_NOTES) page.text(`… and ${count(notes.length - MOST_NOTES, "more note")}.`);
  const gate = gateResultOf(evaluation);
  if (gate) page.gap().text(`Gate: ${gate}`, { style: GATE_COLOURS[gate] });
  page.gap().text(`${describeTotal(evaluation)} "pericia report --list" gives each skill's run.`);
}

function addTable(page: Page, [header = [], ...rows]: string[][]): void {
  page.table([header.map((text) => ({ text, style: "dim" })), ...rows]);
}

function addRun(page: Page, run: RunReport, options: TerminalOptions): void {
  page.heading(titleOf(run));
  page.gap().text(verdictLabel(run).toUpperCase(), { style: run.verdict ? COLOURS[run.verdict] : "bold" });
  for (const sentence of [run.reason, ...besideVerdict(run)]) page.text(sentence);
  if (run.lift) {
    page.gap().text(`Lift ${describeLift(run.lift)}`);
    for (const line of bar(run.lift, Math.min(HALF_BAR, Math.floor((options.width - 6) / 2)))) page.command(line);
    for (const sentence of describeOtherTasks(run)) page.text(sentence);
  }
  if (run.gate) {
    page.gap().text(`Gate: ${run.gate.result}`, { style: GATE_COLOURS[run.gate.result] });
    for (const { result, message } of run.gate.findings) page.text(`${result}: ${message}`, { lead: "- " });
  }
  if (run.trials.some((trial) => trial.reward !== null)) {
    page.gap();
    if (run.baseline) page.text(describeArms(run), { style: "dim" });
    addTable(page, taskRows(run));
    const { tables, footnote } = breakdownTables(run);
    for (const { rows, rest } of tables) {
      addTable(page.gap(), rows);
      if (rest) page.text(rest, { style: "dim" });
    }
    if (footnote) page.gap().text(footnote, { style: "dim" });
    page.gap().text(describeFunnel(run));
    addTable(page.gap(), costRows(run));
  }

  if (run.causes.length > 0) page.heading("Why trials did not pass");
  for (const cause of run.causes.slice(0, MOST_CAUSES)) {
    page.text(describeCause(cause, run), { lead: "- ", style: cause.status === "error" ? "red" : undefined });
    page.text([cause.example, gist(cause.detail)].filter(Boolean).join(": "), { lead: "  ", style: "dim" });
  }
  if (run.causes.length > MOST_CAUSES) page.text(`… and ${count(run.causes.length - MOST_CAUSES, "more cause")}.`);
  const sections = { "Suite health": healthLines(run, 4), Notes: run.notes };
  for (const [heading, lines] of Object.entries(sections)) {
    if (lines.length > 0) page.heading(heading);
    for (const line of lines) page.text(line, { lead: "- " });
  }

  page.gap().text(describeSpending(run));
  const [first] = run.trials;
  const example = run.causes[0]?.example ?? (first && trialName(first));
  if (example && options.showTrial) page.text("To read a trial:").command(options.showTrial(run.id, example));
}

/** A stack trace says most at its end, and other texts at their start. */
function gist(detail: string): string {
  const error = detail.split("\n").findLast((line) => /^\s*[\w.]*(Error|Exception)\b.*: /.test(line));
  return oneLine(error ?? detail, 300);
}

/** The scale from -1 to +1, with the interval as a heavy line and the estimate as a dot. */
function bar({ estimate, low, high }: Lift, half: number): string[] {
  const at = (value: number) => Math.round((value + 1) * half);
  const marks = Array.from({ length: 2 * half + 1 }, (_, i) => {
    const inside = i >= at(low) && i <= at(high);
    if (i === at(estimate)) return "●";
    if (i === half) return inside ? "┿" : "┼";
    return inside ? "━" : "┈";
  });
  return [marks.join(""), `${"-1 worse".padEnd(half)}0${"better +1".padStart(half)}`];
}
