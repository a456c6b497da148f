import type { ModelMessage } from "ai";
import { z } from "zod";
import { PericiaError } from "../base/error.ts";
import { abridge, oneLine } from "../base/text.ts";
import { jsonIn, mendedJsonIn } from "../graders/grader.ts";
import { callModel } from "../models/call.ts";
import { stallLimit } from "../models/failure.ts";
import type { Model } from "../models/open.ts";
import { wordsOf } from "../runtime/search/terms.ts";
import { withLf } from "../skill/parse.ts";
import type { Redactor } from "../trial/redact.ts";
import type { Usage } from "../trial/trajectory.ts";
import { type BriefingSources, briefing } from "./briefing.ts";

const ATTEMPTS = 3;
const TIME = { budgetMs: 600_000, stallMs: stallLimit(Infinity) };
const LONGEST_QUOTED = 8000;
const SMALLEST_SCALE = 1 / 8;

const line = z.string().transform((text) => oneLine(text, 600));
const edit = z.object({ file: z.string().min(1), find: z.string().default(""), replace: z.string() });
const replyOf = <Candidate extends z.ZodType>(candidate: Candidate) =>
  z.object({ causes: z.array(line).catch([]), candidates: z.array(candidate) });
const EDITS = replyOf(z.object({ reason: line, edits: z.array(edit) }));
const DESCRIPTIONS = replyOf(z.object({ reason: line, description: z.string().trim().min(1) }));

export type Proposal = z.output<typeof EDITS | typeof DESCRIPTIONS>;

export interface ProposerContext {
  model: Model;
  redactor: Redactor;
  spend(usage: Usage): void;
  signal: AbortSignal;
}

/** Asks until the reply is usable. If none is, it says why in a sentence; if the provider fails, it throws. */
export async function askProposer(
  sources: BriefingSources,
  most: number,
  asking: ProposerContext,
): Promise<Proposal | string> {
  const { model, redactor, spend, signal } = asking;
  const schema = sources.goal === "description" ? DESCRIPTIONS : EDITS;
  let scale = 1;
  let { system, prompt } = briefing(sources, most, scale);
  let repair: ModelMessage[] = [];
  for (let tries = 1; ; ) {
    const messages: ModelMessage[] = [{ role: "user", content: redactor.text(prompt) }, ...repair];
    const reply = await callModel(model, { system, messages, signal, ...TIME });
    if (reply.kind === "failed") {
      const next = "Pass --resume to go on, with another --proposer if need be.";
      throw new PericiaError("unavailable", `The proposer ${reply.message}`, next);
    }
    if (reply.kind === "context") {
      scale /= 2;
      if (scale < SMALLEST_SCALE) return `The skill and its trials do not fit in the context of ${model.id}.`;
      ({ system, prompt } = briefing(sources, most, scale));
      continue;
    }
    if (reply.kind === "reply" && reply.usage) spend(reply.usage);
    const json = jsonIn(reply.text);
    const mended = reply.kind === "reply" && !reply.cutShort ? mendedJsonIn(reply.text) : [];
    const parsed = schema.safeParse([json, ...mended].find((one) => schema.safeParse(one).success) ?? json);
    const fault = parsed.success
      ? misquoted(parsed.data, sources)
      : json === undefined
        ? "It was not one JSON object."
        : oneLine(z.prettifyError(parsed.error), 400);
    if (parsed.success && (!fault || tries === ATTEMPTS)) return parsed.data;
    if (tries++ === ATTEMPTS) {
      return `The proposer ${model.id} gave no usable answer in ${ATTEMPTS} tries. Its last was "${oneLine(reply.text, 80)}".`;
    }
    repair = [
      { role: "assistant", content: abridge(reply.text, LONGEST_QUOTED) || "(nothing)" },
      { role: "user", content: redactor.text(`Your last reply could not be used. ${fault}`) },
    ];
  }
}

/** If every candidate would replace text that its file lacks, the round would be lost. This says what to send instead. */
function misquoted({ candidates }: Proposal, { versions, base, scope }: BriefingSources): string | undefined {
  const faults = candidates.map((candidate) => {
    for (const { file, find } of "edits" in candidate ? candidate.edits.slice(0, 1) : []) {
      const text = versions.paths(base).includes(file) && !scope(file) ? versions.text(base, file) : undefined;
      if (text === undefined || text.includes(withLf(find))) continue;
      const words = new Set(wordsOf(find));
      const shared = (line: string) => new Set(wordsOf(line).filter((word) => words.has(word))).size;
      const nearest = text.split("\n").reduce((best, line) => (shared(line) > shared(best) ? line : best));
      return `${file} does not hold ${JSON.stringify(oneLine(find))}. Its nearest line is ${JSON.stringify(oneLine(nearest))}.`;
    }
    return undefined;
  });
  if (faults.length === 0 || !faults.every(Boolean)) return undefined;
  return `${faults.join(" ")} If a line is wrong, copy it exactly into "find". If the file's lines are right and one is missing, send "find": "". Reply again with the whole JSON object.`;
}
