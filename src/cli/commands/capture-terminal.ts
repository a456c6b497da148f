import { relative } from "node:path";
import { count, oneLine, typedWord } from "../../base/text.ts";
import type { FailureSign, listConversations } from "../../capture/list.ts";
import type { CapturePlan } from "../../capture/plan.ts";
import { previewCapture } from "../../capture/preview.ts";
import { READ_IT } from "../../capture/scrub.ts";
import { Page, type Terminal } from "../../report/layout.ts";

const LINES_OF_A_FILE = 12;

const SIGN_WORDS: Record<FailureSign["kind"], (sign: FailureSign) => string> = {
  corrected: ({ skill, detail }) => `${skill} was loaded, then you said: ${detail}`,
  crashed: ({ skill, detail }) => `${detail} of ${skill} crashed.`,
  "not-loaded": ({ skill, detail }) => `${skill} seems to fit, and was not loaded.${detail && ` You said: ${detail}`}`,
};

export function renderConversations(
  { conversations, problems }: Awaited<ReturnType<typeof listConversations>>,
  into: string | undefined,
  terminal: Terminal,
): string {
  const page = new Page(terminal);
  for (const { id, client, changedAt, request, signs } of conversations) {
    page.heading(`${id}  ${client}  ${changedAt.slice(0, 16).replace("T", " ")} UTC`).text(request, { lead: "  " });
    for (const sign of signs) page.text(SIGN_WORDS[sign.kind](sign), { lead: "  ! ", style: "yellow" });
  }
  for (const { file, message } of problems) page.gap().text(`${file}: ${message}`, { style: "dim" });
  const [first] = conversations;
  if (!first) {
    page.text("Claude Code, Codex, Gemini CLI and OpenCode have logged no conversation in this project.");
    return page.text('Run this where you worked, or name a log: "pericia capture LOG --into SKILL".').toString();
  }
  const skill = into ?? first.signs[0]?.skill ?? "SKILL";
  page.gap().text("To make a test of one:");
  return page.command(`pericia capture ${typedWord(first.id)} --into ${typedWord(skill)}`).toString();
}

export function renderPlan(plan: CapturePlan, cwd: string, terminal: Terminal): string {
  const page = new Page(terminal).heading("Your messages");
  for (const { number, kind, text } of plan.messages.filter((one) => one.kind !== "assent"))
    page.text(text, { lead: `  ${number}. ${kind}: ` });
  for (const { path, isNew, bytes, text } of previewCapture(plan)) {
    page.heading(`${relative(cwd, path)} (${isNew ? `new, ${count(bytes, "byte")}` : "added lines"})`);
    const lines = text?.trimEnd().split(/\r?\n/) ?? ["(not text)"];
    const isData = /\/(files|fixtures|mocks)\//.test(relative(plan.skill.dir, path).replace(/^/, "/"));
    const shown = isData ? lines.slice(0, LINES_OF_A_FILE) : lines;
    for (const line of shown) page.command(isData && line.length > 200 ? oneLine(line) : line);
    if (shown.length < lines.length)
      page.text(`  and ${count(lines.length - shown.length, "more line")}`, { style: "dim" });
  }
  page.gap();
  for (const notice of plan.notices) page.text(notice, { style: "yellow" });
  return page.text(READ_IT).toString();
}
