import { relative } from "node:path";
import { type Command, Option } from "commander";
import { PericiaError } from "../../base/error.ts";
import { count, typedWord } from "../../base/text.ts";
import { listConversations } from "../../capture/list.ts";
import { type CapturePlan, type CaptureRequest, planCapture } from "../../capture/plan.ts";
import { previewCapture } from "../../capture/preview.ts";
import { summaryOf, writeCapture } from "../../capture/write.ts";
import type { Context } from "../../experiment/context.ts";
import { Page } from "../../report/layout.ts";
import type { SandboxKind } from "../../sandbox/sandbox.ts";
import { interruptibly } from "../interrupt.ts";
import { JSON_OUTPUT, sandboxOption } from "../options.ts";
import { ProgressDisplay } from "../progress.ts";
import { confirm, isInteractive, printJson, terminalOf } from "../terminal.ts";
import { repeated, wholeUpTo } from "../values.ts";
import { renderConversations, renderPlan } from "./capture-terminal.ts";

interface CaptureFlags
  extends Partial<Pick<CaptureRequest, "into" | "turn" | "lastTurn" | "prompt" | "name" | "expect">> {
  shouldTrigger?: true;
  shouldNotTrigger?: true;
  model?: string;
  sandbox?: SandboxKind;
  yes?: true;
  json?: true;
}

const TRIALS_TO_SHOW = 3;

export function addCapture(program: Command): void {
  program
    .command("capture")
    .summary("turn a conversation that went wrong into a test")
    .description(
      "Adds a conversation with Claude Code, Codex, Gemini CLI or OpenCode to a skill's suite: the request, its files, " +
        "your answers and your corrections. With no log, it lists this project's conversations, likely failures first.",
    )
    .argument("[log]", "a log's path, or an id from the list")
    .option("--into <skill>", "the skill's folder or name (default: this folder)")
    .option("--turn <n>", "which of your messages is the request (default: the one that went wrong)", wholeUpTo(1e9))
    .option("--last-turn <n>", "the last of them that belongs to the task", wholeUpTo(1e9))
    .option("--prompt <text>", "the request in your own words, in place of that message")
    .option("--name <name>", "the task's name (default: from the request)")
    .option("--expect <statement>", "what a right result is, in place of your corrections", repeated)
    .option("--should-trigger", "add the request as a query that should load the skill")
    .addOption(new Option("--should-not-trigger", "add it only as a query that should not").conflicts("shouldTrigger"))
    .option("-y, --yes", "write without asking")
    .option(...JSON_OUTPUT)
    .optionsGroup("With a model, which is sent the conversation:")
    .option("--model <model>", "also turn the corrections into exact checks")
    .addOption(sandboxOption("their scripts"))
    .action(async (log: string | undefined, flags: CaptureFlags) => {
      const display = new ProgressDisplay(process.stderr);
      await interruptibly((signal) => {
        const context: Context = {
          cwd: process.cwd(),
          env: { ...process.env },
          signal,
          onProgress: (progress) => display.show(progress),
          confirm: (question) => confirm(question, signal),
        };
        return log === undefined ? listCommand(flags, context) : captureCommand(log, flags, context);
      }).finally(() => display.close());
    });
}

async function listCommand(flags: CaptureFlags, context: Context): Promise<void> {
  const list = await listConversations(flags, context);
  if (flags.json) printJson(list);
  else process.stdout.write(renderConversations(list, flags.into, terminalOf(process.stdout)));
}

async function captureCommand(log: string, flags: CaptureFlags, context: Context): Promise<void> {
  const { into = ".", turn, lastTurn, prompt, name, expect, model, sandbox, yes, json } = flags;
  const shouldTrigger = flags.shouldNotTrigger ? false : flags.shouldTrigger;
  const request = { log, into, turn, lastTurn, prompt, name, expect, shouldTrigger };
  const plan =
    model === undefined
      ? await planCapture(request, context)
      : await (await import("../../improve/draft/sharpen.ts")).sharpenCapture({ ...request, model, sandbox }, context);
  context.signal?.throwIfAborted();
  const shown = json ? process.stderr : process.stdout;
  if (!json || (!yes && isInteractive())) shown.write(renderPlan(plan, context.cwd, terminalOf(shown)));
  if (!yes && !(await context.confirm?.(`Write ${count(plan.files.length, "file")}?`))) {
    if (json) printJson({ ...summaryOf(plan), written: false, preview: previewCapture(plan) });
    if (isInteractive()) return void process.stderr.write("Nothing was written.\n");
    throw new PericiaError(
      "usage",
      "Nothing was written, since there is no terminal to ask at.",
      "Pass --yes to write this.",
    );
  }
  const captured = writeCapture(plan);
  if (json) return printJson({ ...captured, written: true });
  await goOn(plan, flags, context);
}

/** Says what comes next, and offers the first step. */
async function goOn({ task, trigger, suite, skill }: CapturePlan, { yes, sandbox }: CaptureFlags, context: Context) {
  const dir = typedWord(relative(context.cwd, skill.dir) || ".");
  const page = new Page(terminalOf(process.stdout));
  const added = [task && `the task "${task.name}"`, trigger && "a trigger query"].filter(Boolean).join(" and ");
  page.text(`Added ${added} to ${relative(context.cwd, suite)}.`);
  if (task) {
    page.text("See that it fails today, then have the skill mended:");
    page.command(`pericia eval ${dir} --eval ${task.name} --no-baseline --trials ${TRIALS_TO_SHOW}`);
    page.command(`pericia improve ${dir}`);
  }
  if (trigger) {
    page.text("See when the skill loads, then have its description mended:");
    page.command(`pericia triggers ${dir}`).command(`pericia improve ${dir} --description`);
  }
  process.stdout.write(`\n${page}`);
  const question = `Run the task now? That is ${TRIALS_TO_SHOW} trials, with the agent and the judge that "pericia eval" uses.`;
  if (!task || yes || !(await context.confirm?.(question))) return;
  const [{ evaluate }, { printEvaluation }] = await Promise.all([
    import("../../eval/evaluate.ts"),
    import("./results.ts"),
  ]);
  const request = { path: suite, names: [task.name], baseline: false as const, trials: TRIALS_TO_SHOW, sandbox };
  printEvaluation(await evaluate(request, context), "terminal", undefined);
}
