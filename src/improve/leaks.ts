// An edit that holds an answer would pass the suite and teach nothing. This catches answers that are copied out;
// one that is paraphrased is left to the held-out tasks.
import { readFileSync, statSync } from "node:fs";
import { inTime, PatternError } from "../base/patterns.ts";
import { groupBy } from "../report/cells.ts";
import { queryName } from "../store/run.ts";
import type { Placement, Suite, SuiteTask } from "../suite/suite.ts";

const LARGEST_READ = 256 * 1024;
/** A shorter request may be no more than the name of the job. */
const REQUEST_WORDS = 6;
const GIVES_RESULT = [
  /\b(answer|result|output|total|sum|respuesta|resultado|suma)\b( \S+){0,4} (is|was|should|must|es|era|debe\S*)( be| ser)?:? /,
  /\b(expected|should(n't)? have (said|answered|got|given|printed)|se esperaba)\b/,
  /\b(should (be|say)|comes to|deber[ií]a (ser|dar)) \W?\d[\d.,]*(?![\d.,]*\s?%)/,
];

export interface Answer {
  /** The task or query that it belongs to. */
  owner: string;
  text: string;
  isPattern?: boolean;
}

const fold = (text: string) => text.normalize().toLowerCase().replace(/\s+/g, " ").trim();
const isLong = (request: string) => fold(request).split(" ").length >= REQUEST_WORDS;
const unpunctuated = (request: string) => request.replace(/[\s.?!]{1,9}$/, "");

/** What most tasks ask for alike, such as a heading, is a rule of the skill's and no answer. Nor is a fact in `notes`. */
export function answersOfTasks(tasks: readonly SuiteTask[], notes: readonly string[] = []): Answer[] {
  const parts = groupBy(tasks.flatMap(partsOf), ({ text }) => fold(text));
  const isRule = (group: Answer[]) => new Set(group.map(({ owner }) => owner)).size > Math.max(1, tasks.length / 2);
  const wholes = tasks.flatMap(({ name: owner, expected, graders }) => {
    const exact = graders.flatMap((grader) => ("text" in grader ? (grader.text.equals ?? []) : []));
    const texts = [...exact, ...(typeof expected === "object" ? [] : leaves(expected))].filter(isTelling);
    return texts.map((text) => ({ owner, text }));
  });
  const requests = tasks.flatMap(({ name: owner, prompt }) =>
    isLong(prompt) ? { owner, text: unpunctuated(prompt) } : [],
  );
  const answers = [...wholes, ...[...parts.values()].filter((group) => !isRule(group)).flat()];
  return [...requests, ...answers.filter((answer) => !notes.some((note) => statesAsFact(note, answer)))];
}

/** "Our year starts in April" is knowledge. "The answer is April" and "it should be 4,210" are a task's result. */
function statesAsFact(note: string, answer: Answer): boolean {
  const holdsIt = (text: string) => holds({ raw: text.normalize(), folded: fold(text) }, answer);
  const sentences = note.split(/(?<=[.!?;])\s+|\n/);
  const holding = sentences.some(holdsIt) ? sentences.filter(holdsIt) : [note].filter(holdsIt);
  return holding.some((sentence) => !GIVES_RESULT.some((pattern) => pattern.test(fold(sentence))));
}

export function answersOfQueries(queries: Suite["triggers"]): Answer[] {
  return queries.flatMap((one) => (isLong(one.query) ? { owner: queryName(one), text: unpunctuated(one.query) } : []));
}

function partsOf({ name: owner, prompt, expected, graders, graderFiles, solution, user }: SuiteTask): Answer[] {
  const checks = graders.flatMap((grader) => ("text" in grader ? grader.text : []));
  const prose = graders.flatMap((grader) => [
    "run" in grader ? grader.run : "",
    "rubric" in grader ? grader.rubric : "",
    ...("assertions" in grader ? grader.assertions : []),
  ]);
  const sources = [...prose, solution?.command ?? "", ...[...graderFiles, ...(solution?.files ?? [])].map(textOf)];
  const told = [...(user?.replies.map(({ say }) => say) ?? []), user?.knows ?? ""].flatMap((text) =>
    text.split(/[.!?](?:\s|$)/),
  );
  const texts = [
    ...checks.flatMap((check) => check.contains),
    ...leaves(expected),
    ...told,
    ...sources.flatMap(literalsIn),
  ];
  const patterns = graders.flatMap((grader) =>
    grader.type === "pattern" && grader.exactly !== 0 ? grader.pattern : [],
  );
  const asked = fold(prompt);
  return [
    ...texts.filter((text) => isTelling(text) && !asked.includes(fold(text))).map((text) => ({ owner, text })),
    ...[...checks.flatMap((check) => check.matches), ...patterns].map((text) => ({ owner, text, isPattern: true })),
  ];
}

function textOf({ content, source }: Placement): string {
  return content ?? (statSync(source).size <= LARGEST_READ ? readFileSync(source, "utf8") : "");
}

/** The codes, figures and quoted phrases in a script or a rubric. */
function literalsIn(source: string): string[] {
  const words = source.match(/[\p{L}\p{N}]+(?:[-.,:][\p{L}\p{N}]+){0,9}/gu) ?? [];
  const codes = words.filter(
    (word) => word.length >= 4 && /\d\D*\d/.test(word) && !/^(sha|base|utf|u?int|float)/i.test(word),
  );
  const quoted = [...source.matchAll(/"([^"\n]{1,200})"|'([^'\n]{1,200})'/g)].map(
    (match) => match[1] ?? match[2] ?? "",
  );
  return [...codes, ...quoted.filter((text) => fold(text).split(" ").length >= 3)];
}

function leaves(value: unknown): string[] {
  if (typeof value === "string" || typeof value === "number") return [String(value)];
  return typeof value === "object" && value ? Object.values(value).flatMap(leaves) : [];
}

/** "no" and "3" turn up in any text. */
function isTelling(text: string): boolean {
  return fold(text).length >= 4 || /\d\d/.test(text);
}

/** The first answer that `after` holds and `before` did not. */
export function leakIn(answers: readonly Answer[], before: string, after: string): Answer | undefined {
  const [was, is] = [before, after].map((raw) => ({ raw: raw.normalize(), folded: fold(raw) }));
  return answers.find((answer) => is && was && holds(is, answer) && !holds(was, answer));
}

function holds({ raw, folded }: { raw: string; folded: string }, { text, isPattern }: Answer): boolean {
  if (isPattern) {
    try {
      return isTelling(inTime(text, () => new RegExp(text.normalize(), "mi").exec(raw)?.[0] ?? ""));
    } catch (error) {
      // It fails as a grader too, and is reported there.
      if (error instanceof PatternError) return false;
      throw error;
    }
  }
  const part = fold(text);
  const isOneWord = (pair: string) => /^[\p{sc=Latin}\p{N}]{2}$/u.test(pair);
  const splitsWord = (at: number) => at > 0 && isOneWord(folded.slice(at - 1, at + 1));
  for (let at = folded.indexOf(part); at >= 0; at = folded.indexOf(part, at + 1)) {
    if (!splitsWord(at) && !splitsWord(at + part.length)) return true;
  }
  return false;
}
