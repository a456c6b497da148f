import { relative } from "node:path";
import { count, oneLine } from "../base/text.ts";
import { breakdownTables } from "./breakdown-wording.ts";
import { visible } from "./layout.ts";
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
  healthLines,
  summaryRows,
  taskRows,
  titleOf,
  verdictLabel,
} from "./wording.ts";

/** GitHub refuses a comment of more than 65,536 characters. */
const COMMENT_LIMIT = 60_000;

/**
 * Text that stays text on GitHub: no markup, HTML, maths or table break. A word that GitHub would turn into
 * a mention, a reference or a link goes in a code span, since escapes do not stop that.
 */
function plain(text: string): string {
  const escaped = (part: string) =>
    part
      .replace(/[\\`*_[\]|~$#]/g, "\\$&")
      .replaceAll("&", "&amp;")
      .replaceAll("<", "&lt;")
      .replaceAll(">", "&gt;");
  const words = visible(text)
    .replace(/\s+/g, " ")
    .split(/(@[a-z][\w/-]*|#\d+|(?:https?:\/\/|www\.)[\w./:%?=+-]*)/i);
  return words
    .map((part, i) => (i % 2 ? `\`${part}\`` : escaped(part)))
    .join("")
    .replaceAll("``", "` `")
    .replace(/^([-+=]|\d+(?=[.)] ))(?!\d)/, (start) => (/\d/.test(start) ? `${start}\\` : `\\${start}`));
}

function table([header = [], ...rows]: string[][]): string {
  const line = (cells: string[]) => `| ${cells.join(" | ")} |`;
  const rule = header.map((_, i) => (i === 0 ? ":--" : "--:"));
  return [line(header.map(plain)), line(rule), ...rows.map((row) => line(row.map(plain)))].join("\n");
}

function list(lines: readonly string[]): string[] {
  return lines.length > 0 ? [lines.map((line) => `- ${plain(line)}`).join("\n")] : [];
}

/** What follows a note's first line is to be copied, so it keeps its layout. */
function notes(all: readonly string[]): string[] {
  const items = all.map((note) => {
    const [first = "", ...rest] = note.split(/\r\n?|\n/);
    const code = rest.length > 0 ? ["", ...rest.map((line) => `      ${visible(line)}`)] : [];
    return [`- ${plain(first)}`, ...code].join("\n");
  });
  return items.length > 0 ? [items.join("\n")] : [];
}

function folded(summary: string, blocks: readonly string[]): string[] {
  return blocks.length > 0 ? [`<details><summary>${summary}</summary>`, ...blocks, "</details>"] : [];
}

function breakdowns(run: RunReport): string[] {
  const { tables, footnote } = breakdownTables(run);
  return [...tables.flatMap(({ rows, rest }) => [table(rows), plain(rest)]), plain(footnote)].filter(Boolean);
}

function blocksOf(run: RunReport): string[] {
  const causes = run.causes
    .slice(0, 12)
    .map(
      (cause) =>
        `${describeCause(cause, run)}. ${[cause.example, oneLine(cause.detail, 300)].filter(Boolean).join(": ")}`,
    );
  const isScored = run.trials.some((trial) => trial.reward !== null);
  return [
    `### ${plain(titleOf(run))}: ${verdictLabel(run)}`,
    plain([run.reason, ...besideVerdict(run)].join(" ")),
    ...(run.lift ? [`**Lift** ${describeLift(run.lift)}`] : []),
    ...describeOtherTasks(run).map(plain),
    ...(run.gate ? [`**Gate** ${run.gate.result}`] : []),
    ...list(run.gate?.findings.map(({ result, message }) => `${result}: ${message}`) ?? []),
    ...(isScored && run.baseline ? [plain(`${describeArms(run)}:`)] : []),
    ...(isScored ? [table(taskRows(run)), ...breakdowns(run), plain(describeFunnel(run))] : []),
    ...notes(run.notes),
    ...folded("Why trials did not pass", list(causes)),
    ...folded("Suite health", list(healthLines(run, 10))),
    ...folded("Cost", [table(costRows(run)), plain(`${describeSpending(run)} Run ${run.id}.`)]),
  ];
}

/** For a pull-request comment or a job summary. */
export function renderMarkdown({ runs, skipped }: Evaluation, cwd: string): string {
  const unchanged = skipped.filter((skill) => skill.why === "unchanged").length;
  const others = skipped
    .filter((skill) => skill.why !== "unchanged")
    .map((skill) => `${relative(cwd, skill.dir) || "."}: ${describeSkipped(skill)}`);
  const overview = [
    ...(runs.length > 1 ? [table(summaryRows(runs))] : []),
    ...list([...others, ...(unchanged > 0 ? [`${count(unchanged, "skill")} did not change.`] : [])]),
  ];
  let room = COMMENT_LIMIT - overview.join("").length;
  const details = runs.map((run) => {
    const blocks = blocksOf(run);
    const whole = blocks.join("\n\n");
    const text = whole.length <= room ? whole : [...blocks.slice(0, 2), "The details do not fit here."].join("\n\n");
    room -= text.length;
    return text;
  });
  return `${[...overview, ...details].join("\n\n")}\n`;
}
