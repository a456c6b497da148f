import { relative } from "node:path";
import { count, escapeXml, oneLine } from "../base/text.ts";
import type { LibraryReview } from "./actions.ts";
import { breakdownTables } from "./breakdown-wording.ts";
import { visible } from "./layout.ts";
import { adviceOf, describeLibrary, libraryRows, STALE_NOTE } from "./library-wording.ts";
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

/** As many of `items` as `render` can fit in `room`. */
function fitting<T>(items: readonly T[], room: number, render: (kept: readonly T[]) => string): string[] {
  let kept = items;
  while (kept.length > 0 && bytes(render(kept)) > room) kept = kept.slice(0, Math.floor(kept.length * 0.8));
  const more = kept.length < items.length ? [`… and ${items.length - kept.length} more, which do not fit here.`] : [];
  return [...(kept.length > 0 ? [render(kept)] : []), ...more];
}

const bytes = (text: string) => Buffer.byteLength(text);
const lines = (all: readonly string[]) => list(all).join("");

/** A command stays whole, in a block that nothing in it can close. */
function command(text: string): string {
  return `\n\n      ${visible(text).replaceAll("\n", " ")}`;
}

/** What a reviewer needs first: whether the gate passed, and what the change did. */
function leadOf(evaluation: Evaluation): string[] {
  const { runs, neighbours = [] } = evaluation;
  const gate = gateResultOf(evaluation);
  const rank = (run: RunReport) =>
    run.gate?.result === "failed" ? 0 : run.verdict === "hurts" ? 1 : run.measured ? 3 : 2;
  const changes = runs
    .filter((run) => gate || run.baseline?.version)
    .sort((a, b) => rank(a) - rank(b))
    .map((run) => {
      const against = run.baseline?.version ? ` against ${oneLine(run.baseline.version, 20)}` : "";
      const lift = run.lift ? `, ${describeLift(run.lift)}` : "";
      const findings = run.gate?.findings.flatMap(({ result, message }) => (result === "cleared" ? [] : message)) ?? [];
      const edits = run.notes.filter((note) => /: Since \S+, /.test(note));
      return [`${titleOf(run)}: ${verdictLabel(run)}${against}${lift}.`, ...findings, ...edits].join(" ");
    });
  const of = (hasFailed: boolean) =>
    neighbours.flatMap(({ result, findings }) => ((result === "failed") === hasFailed ? findings : []));
  const all = [...of(true), ...changes, ...of(false)].map((line) => oneLine(line, 1500));
  return all.length > 0
    ? [`## ${gate ? `Gate ${gate}` : "What changed"}`, ...fitting(all, COMMENT_LIMIT / 4, lines)]
    : [];
}

function libraryBlocks(library: LibraryReview): string[] {
  const [header = [], ...rows] = libraryRows(library);
  const advice = adviceOf(library).map((one) => `- **${one.action}** ${plain(one.text)}${command(one.command)}`);
  return [
    plain(describeLibrary(library)),
    ...fitting(rows, COMMENT_LIMIT / 4, (kept) => table([header, ...kept])),
    ...(library.skills.some(({ stale }) => stale) ? [plain(STALE_NOTE)] : []),
    ...fitting(advice, COMMENT_LIMIT / 5, (kept) => kept.join("\n")),
  ];
}

/** For a pull-request comment or a job summary. It stays under GitHub's limit, and says what it left out. */
export function renderMarkdown(evaluation: Evaluation, cwd: string): string {
  const { runs, skipped, library } = evaluation;
  const unchanged = skipped.filter((skill) => skill.why === "unchanged").length;
  const others = skipped
    .filter((skill) => skill.why !== "unchanged" && !library)
    .map((skill) => `${relative(cwd, skill.dir) || "."}: ${describeSkipped(skill)}`);
  const [header = [], ...rows] = summaryRows(runs);
  const blocks = [
    ...leadOf(evaluation),
    ...(library ? libraryBlocks(library) : []),
    ...(rows.length > (library?.skills.length ?? 1)
      ? fitting(rows, COMMENT_LIMIT / 8, (kept) => table([header, ...kept]))
      : []),
    ...fitting(
      [...others, ...(unchanged > 0 ? [`${count(unchanged, "skill")} did not change.`] : [])],
      COMMENT_LIMIT / 8,
      lines,
    ),
    ...(library ? [plain(describeTotal(evaluation))] : []),
  ];
  let room = COMMENT_LIMIT - bytes(blocks.join("\n\n"));
  let left = 0;
  for (const run of runs) {
    const own = blocksOf(run);
    const brief = [...own.slice(0, 2), "The details do not fit here."];
    const forms = library ? [folded(escapeXml(visible(oneLine(titleOf(run)))), own)] : [own, brief];
    const text = forms.map((form) => form.join("\n\n")).find((form) => bytes(form) < room);
    if (text === undefined) left++;
    else blocks.push(text);
    room -= text === undefined ? 0 : bytes(text) + 2;
  }
  if (left > 0) blocks.push(`The details of ${count(left, "run")} do not fit here.`);
  return `${blocks.join("\n\n")}\n`;
}
