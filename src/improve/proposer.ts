import { z } from "zod";
import { PericiaError } from "../base/error.ts";
import { oneLine } from "../base/text.ts";
import { jsonIn, mendedJsonIn } from "../graders/grader.ts";
import { callModel } from "../models/call.ts";
import type { Model } from "../models/open.ts";
import type { Redactor } from "../trial/redact.ts";
import type { Usage } from "../trial/trajectory.ts";
import { type BriefingSources, briefing } from "./briefing.ts";

const ATTEMPTS = 3;
const TIME = { budgetMs: 600_000, stallMs: 180_000 };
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
  let hint = "";
  for (let tries = 1, scale = 1; ; ) {
    const { system, prompt } = briefing(sources, most, scale);
    const messages = [{ role: "user", content: redactor.text(prompt + hint) } as const];
    const reply = await callModel(model, { system, messages, signal, ...TIME });
    if (reply.kind === "failed") {
      const next = "Pass --resume to go on, with another --proposer if need be.";
      throw new PericiaError("unavailable", `The proposer ${reply.message}`, next);
    }
    if (reply.kind === "context") {
      scale /= 2;
      if (scale < SMALLEST_SCALE) return `The skill and its trials do not fit in the context of ${model.id}.`;
      continue;
    }
    if (reply.kind === "reply" && reply.usage) spend(reply.usage);
    const json = jsonIn(reply.text);
    const mended = reply.kind === "reply" && !reply.cutShort ? mendedJsonIn(reply.text) : [];
    const parsed = schema.safeParse([json, ...mended].find((one) => schema.safeParse(one).success) ?? json);
    if (parsed.success) return parsed.data;
    if (tries++ === ATTEMPTS) {
      return `The proposer ${model.id} gave no usable answer in ${ATTEMPTS} tries. Its last was "${oneLine(reply.text, 80)}".`;
    }
    const fault = json === undefined ? "It was not one JSON object." : oneLine(z.prettifyError(parsed.error), 400);
    hint = `\n\nYour last reply could not be used. ${fault}`;
  }
}
