import { accessSync, constants, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { messageOf, PericiaError } from "../../base/error.ts";
import { typedWord } from "../../base/text.ts";
import { toBenchmark } from "../../report/benchmark.ts";
import { renderJunit } from "../../report/junit.ts";
import { renderMarkdown } from "../../report/markdown.ts";
import { OUTPUT_FILES } from "../../report/outputs.ts";
import { type Evaluation, toJson } from "../../report/report.ts";
import { renderTerminal } from "../../report/terminal.ts";
import { jsonText, terminalOf } from "../terminal.ts";

export const REPORT_FORMATS = ["terminal", "json", "junit", "markdown", "benchmark"] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];

/** `store` is null for runs that are in none. */
function render(evaluation: Evaluation, format: ReportFormat, store?: string | null): string {
  const where = store ? ` --store ${typedWord(store)}` : "";
  const showTrial = (run: string, trial: string) =>
    `pericia report ${run.slice(-6)}${where} --trial ${typedWord(trial)}`;
  const cwd = process.cwd();
  switch (format) {
    case "terminal":
      return renderTerminal(evaluation, { ...terminalOf(process.stdout), cwd, ...(store !== null && { showTrial }) });
    case "json":
      return jsonText(toJson(evaluation));
    case "junit":
      return renderJunit(evaluation);
    case "markdown":
      return renderMarkdown(evaluation, cwd);
    case "benchmark": {
      const all = evaluation.runs.map(toBenchmark);
      return jsonText(all.length === 1 ? all[0] : { runs: all });
    }
  }
}

export function printEvaluation(evaluation: Evaluation, format: ReportFormat, store?: string | null): void {
  process.stdout.write(render(evaluation, format, store));
}

export function outputPaths(dir: string): string[] {
  return Object.values(OUTPUT_FILES).map((name) => join(dir, name));
}

/** Called before a run, so that a wrong folder costs nothing. */
export function checkOutputs(dir: string): void {
  const existing = (path: string): string => (existsSync(path) ? path : existing(dirname(path)));
  try {
    accessSync(`${existing(resolve(dir))}/.`, constants.W_OK);
  } catch (cause) {
    const message = `Reports cannot be written to ${dir}: ${messageOf(cause)}.`;
    throw new PericiaError("usage", message, "Give --output a folder that you can write to.", { cause });
  }
}

export async function writeOutputs(
  evaluation: Evaluation,
  { output: dir, store }: { output: string; store?: string },
  json: unknown = toJson(evaluation),
): Promise<void> {
  mkdirSync(dir, { recursive: true });
  for (const format of ["json", "junit", "markdown", "benchmark"] as const) {
    writeFileSync(join(dir, OUTPUT_FILES[format]), format === "json" ? jsonText(json) : render(evaluation, format));
  }
  const { renderHtml, renderResultsHtml } = await import("../../studio/html-report.ts");
  const query = { cwd: process.cwd(), store, ids: evaluation.runs.map(({ id }) => id) };
  const html = query.ids.length > 0 ? renderHtml(query, evaluation) : renderResultsHtml(evaluation, query);
  writeFileSync(join(dir, OUTPUT_FILES.html), html);
}
