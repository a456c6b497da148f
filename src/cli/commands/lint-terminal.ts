import { readFileSync, statSync } from "node:fs";
import { relative } from "node:path";
import stringWidth from "string-width";
import { masked } from "../../audit/secrets.ts";
import { count } from "../../base/text.ts";
import type { Finding, LintedSkill } from "../../lint/index.ts";
import { paint, terminalOf } from "../terminal.ts";

const COLOURS = { error: "red", warning: "yellow", info: "dim" } as const;
const LARGEST_FRAMED = 2 * 1024 * 1024;

export function renderLint(skills: readonly LintedSkill[], cwd: string): string {
  const lines = skills.flatMap(({ name, findings, tokens }) => {
    const inFiles = tokens?.resources ? `, up to ${count(tokens.resources, "more", "more")} in files` : "";
    const cost = tokens
      ? `about ${count(tokens.catalog, "token")} always, ${count(tokens.body, "more", "more")} when loaded${inFiles}`
      : "";
    return [`${paint(name, "bold")}  ${paint(cost, "dim")}`, ...findingLines(findings, cwd), ""];
  });
  const findings = skills.flatMap((skill) => skill.findings);
  const total = (severity: string) => findings.filter((finding) => finding.severity === severity).length;
  const fixed = skills.reduce((sum, skill) => sum + skill.fixed, 0);
  const fixable = findings.filter((finding) => finding.fixable).length;
  const summary = [
    `${count(skills.length, "skill")}: ${count(total("error"), "error")}, ${count(total("warning"), "warning")}, ${count(total("info"), "info", "info")}.`,
    fixed > 0 && `Fixed ${fixed}.`,
    fixable > 0 && `--fix would mend ${fixable}.`,
  ];
  return `${[...lines, summary.filter(Boolean).join(" ")].join("\n")}\n`;
}

/** A line for each finding, and under an error or a warning the text that it is about. */
export function findingLines(findings: readonly Finding[], cwd: string): string[] {
  const texts = new Map<string, string[]>();
  return findings.flatMap((finding) => {
    const { rule, severity, file, line, column, message } = finding;
    const place = [relative(cwd, file) || ".", line, column].filter(Boolean).join(":");
    const head = `  ${paint(place)} ${paint(severity, COLOURS[severity])} ${paint(message)} ${paint(`[${rule}]`, "dim")}`;
    if (severity === "info" || (line === 1 && !column)) return head;
    if (!texts.has(file)) texts.set(file, linesOf(file));
    return [head, ...frame(finding, texts.get(file)?.[line - 1] ?? "")];
  });
}

function linesOf(file: string): string[] {
  const size = statSync(file, { throwIfNoEntry: false })?.size;
  return size && size <= LARGEST_FRAMED ? new TextDecoder().decode(readFileSync(file)).split(/\r\n|\r|\n/) : [];
}

function frame({ line, column, text, severity }: Finding, written: string): string[] {
  if (written.trim() === "") return [];
  const source = masked(written);
  const room = Math.max(40, terminalOf(process.stdout).width - 12);
  const at = (column ?? 1) - 1;
  const start = at > room / 2 ? at - 20 : 0;
  const cut = (from: number, to: number) =>
    paint(source.slice(from, Math.min(to, start + room)).replace(/^\p{Cs}|\p{Cs}$/gu, ""));
  const lead = start > 0 ? "…" : "";
  const gutter = (label: string) => paint(`${label.padStart(7)} │`, "dim");
  const shown = `${gutter(String(line))} ${lead}${cut(start, source.length)}${source.length > start + room ? "…" : ""}`;
  if (!column) return [shown];
  const marks = "^".repeat(Math.max(1, stringWidth(cut(at, text ? at + text.length : source.length))));
  return [shown, `${gutter("")} ${" ".repeat(stringWidth(lead + cut(start, at)))}${paint(marks, COLOURS[severity])}`];
}
