import { dirname } from "node:path";
import { type Command, Option } from "commander";
import { PericiaError } from "../../base/error.ts";
import { count } from "../../base/text.ts";
import { namesResults, readResults } from "../../eval/results-file.ts";
import type { StoreQuery } from "../../eval/stored.ts";
import {
  listRuns,
  listTriggerRuns,
  mapAtif,
  readEvaluation,
  readNeighbours,
  readTrial,
  withRuns,
  writeAtif,
} from "../../eval/stored.ts";
import { Page } from "../../report/layout.ts";
import type { Evaluation } from "../../report/report.ts";
import { renderTrial } from "../../report/trial.ts";
import { renderTriggers, triggerSummary, triggerTitle } from "../../report/triggers-terminal.ts";
import { describeLift, titleOf, verdictLabel } from "../../report/wording.ts";
import { JSON_OUTPUT, STORE } from "../options.ts";
import { printJson, terminalOf } from "../terminal.ts";
import { printEvaluation, REPORT_FORMATS, type ReportFormat } from "./results.ts";

interface ReportFlags {
  store?: string;
  json?: true;
  format?: ReportFormat | "html" | "atif";
  output?: string;
  trial?: string;
  list?: true;
  triggers?: true;
}

export function addReport(program: Command): void {
  program
    .command("report")
    .alias("preview")
    .summary("show a stored run")
    .description("Shows a stored run, also while it is going, or the runs in a results.json.")
    .argument("[run]", "a run's id, or its start or end, or a results.json (default: the latest)")
    .addOption(new Option("--trial <task/arm/index>", "show one trial in full").conflicts("list"))
    .addOption(new Option("--list", "list the latest runs").conflicts("format"))
    .addOption(new Option("--triggers", 'show runs of "pericia triggers" instead'))
    .addOption(
      new Option(
        "--format <format>",
        "html is one file; benchmark is skill-creator's; atif is Harbor's trajectories",
      ).choices([...REPORT_FORMATS, "html", "atif"]),
    )
    .addOption(new Option(...JSON_OUTPUT).conflicts("format"))
    .option(...STORE)
    // Other formats ignore it: skillgrade's preview reads from --output, and here the store is read instead.
    .option("--output <dir>", "with --format atif, write one file a trial here")
    .action(async (run: string | undefined, flags: ReportFlags) => {
      await reportCommand(run, flags);
    });
}

async function reportCommand(run: string | undefined, flags: ReportFlags): Promise<void> {
  const { store, json, format, trial, list } = flags;
  if (run !== undefined && namesResults(run, process.cwd())) return reportFile(run, flags);
  const query = { cwd: process.cwd(), store, run, triggers: flags.triggers };
  const terminal = terminalOf(process.stdout);
  if (format === "atif") return reportAtif(query, flags);
  if (trial !== undefined && format !== undefined) {
    const message = `--trial cannot be used with --format ${format}.`;
    throw new PericiaError("usage", message, "Leave --format out, or use --json or --format atif.");
  }
  const probed = trial === undefined && !list ? readNeighbours(query) : undefined;
  if (probed) return printWithoutTrials(probed, json ? "json" : (format ?? "terminal"));
  const isPlain = trial === undefined && (format === undefined || format === "json" || format === "terminal");
  if (isPlain && (flags.triggers || withRuns(query, ([first]) => first?.manifest.kind === "triggers")))
    reportTriggers(query, flags);
  else if (trial !== undefined) {
    const record = readTrial(query, trial);
    if (json) printJson(record);
    else process.stdout.write(renderTrial(record, terminal));
  } else if (list) printRuns(listRuns(query), flags);
  else if (format === "html") process.stdout.write((await import("../../studio/html-report.ts")).renderHtml(query));
  else printEvaluation(readEvaluation(query), json ? "json" : (format ?? "terminal"), store);
}

async function reportFile(file: string, flags: ReportFlags): Promise<void> {
  const { json, format = json ? "json" : "terminal", trial, list, triggers } = flags;
  if (format === "atif" || trial !== undefined || triggers) {
    const message = "A results.json holds an evaluation's scores, and no trial in full.";
    throw new PericiaError("usage", message, "Open the report.html beside it, or name a stored run.");
  }
  const evaluation = readResults(file, { cwd: process.cwd() });
  if (list) printRuns(evaluation, flags);
  else await printWithoutTrials(evaluation, format);
}

async function printWithoutTrials(evaluation: Evaluation, format: ReportFormat | "html"): Promise<void> {
  if (format !== "html") return printEvaluation(evaluation, format, null);
  const { renderResultsHtml } = await import("../../studio/html-report.ts");
  process.stdout.write(renderResultsHtml(evaluation, { cwd: process.cwd() }));
}

function printRuns({ runs }: Evaluation, { json }: ReportFlags): void {
  const page = new Page(terminalOf(process.stdout));
  for (const one of runs) {
    const state = one.status === "finished" ? verdictLabel(one) : one.status;
    page.text(`${titleOf(one)}: ${state}${one.lift ? `, ${describeLift(one.lift)}` : ""}`, { lead: `${one.id}  ` });
  }
  if (json) printJson({ runs: runs.map(({ trials, ...rest }) => rest) });
  else process.stdout.write(page.toString());
}

function reportAtif(query: StoreQuery, { trial, output }: ReportFlags): void {
  if (output !== undefined) {
    const files = writeAtif(query, output, trial);
    const page = new Page(terminalOf(process.stdout));
    page.text(`Wrote ${count(files.length, "trajectory", "trajectories")} to:`);
    for (const path of new Set(trial === undefined ? files.map(dirname) : files)) page.command(path);
    process.stdout.write(page.toString());
  } else if (trial !== undefined) mapAtif(query, trial, printJson);
  else mapAtif(query, undefined, (trajectory) => process.stdout.write(`${JSON.stringify(trajectory)}\n`));
}

function reportTriggers(query: StoreQuery, { json, format = json ? "json" : "terminal", list }: ReportFlags): void {
  const runs = listTriggerRuns(query);
  const [latest] = runs;
  if (!latest) {
    const message = `There is no trigger run${query.run === undefined ? "" : ` "${query.run}"`}.`;
    throw new PericiaError("usage", message, 'Run "pericia triggers", or name the store with --store.');
  }
  if (!list && query.run !== undefined && runs.length > 1) {
    const next = 'See them with "pericia report --triggers --list".';
    throw new PericiaError("usage", `"${query.run}" could mean several runs.`, next);
  }
  const page = new Page(terminalOf(process.stdout));
  for (const run of runs) page.text(`${triggerTitle(run)}: ${triggerSummary(run)}`, { lead: `${run.id}  ` });
  if (format === "json") printJson(list ? { runs: runs.map(({ probes, ...rest }) => rest) } : latest);
  else process.stdout.write(list ? page.toString() : renderTriggers(latest, page.terminal));
}
