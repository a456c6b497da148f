import { join, relative } from "node:path";
import { type Command, Option } from "commander";
import { count, typedWord } from "../../base/text.ts";
import type { Context } from "../../experiment/context.ts";
import { type Drafted, holdsSkills, type InitRequest, initSuite, initSuites } from "../../improve/draft/init.ts";
import { newSkillFrom } from "../../improve/draft/new-skill.ts";
import { Page } from "../../report/layout.ts";
import { dollars } from "../../report/numbers.ts";
import { newSkill } from "../../scaffold/index.ts";
import { EXIT } from "../exit.ts";
import { interruptibly } from "../interrupt.ts";
import { JSON_OUTPUT, sandboxOption } from "../options.ts";
import { ProgressDisplay } from "../progress.ts";
import { confirm, isInteractive, printJson, terminalOf } from "../terminal.ts";
import { listed, repeated, wholeUpTo } from "../values.ts";

interface NewFlags extends Pick<InitFlags, "model" | "tasks" | "sandbox" | "notes" | "allowHost"> {
  from?: string;
  example?: string[];
  description?: string;
  with?: string[];
  router?: string[];
  json?: true;
}

const NEED_FROM = ["notes", "example", "model", "tasks", "sandbox"] as const;

export function addNew(program: Command): void {
  const command: Command = program
    .command("new")
    .summary("start a skill, with a suite")
    .description("Writes a SKILL.md to fill in and a starter suite, or has a model draft both. It never overwrites.")
    .argument("[name]", "the skill's name, or a path that ends in it; --from can choose one")
    .option("--description <text>", "what it does and when to use it")
    .option("--with <folders>", "add any of scripts, references and assets", listed)
    .option("--router <skills>", "make a skill that hands work to these skills beside it", listed)
    .option(...JSON_OUTPUT)
    .optionsGroup("Drafting with a model:")
    .addOption(
      new Option("--from <goal>", "what the skill should do, or the log of a conversation that did it well").conflicts([
        "description",
        "with",
        "router",
      ]),
    )
    .option("--example <path>", "a file, folder or log that shows the work done well", repeated);
  addDraftOptions(command).action(async (name: string | undefined, flags: NewFlags) => {
    if (flags.from !== undefined) return newFromCommand(name, flags.from, flags);
    const stray = NEED_FROM.find((flag) => flags[flag] !== undefined);
    if (stray) command.error(`error: --${stray} is for drafting. Say what to draft with --from "<goal>".`);
    if (name === undefined) command.error('error: Give the skill a name, or a goal with --from "<goal>".');
    newCommand(name, flags);
  });
}

type InitFlags = Omit<InitRequest, "path" | "allowHosts"> & { allowHost?: string[]; json?: true };

/** What `init` and `new --from` both take. */
function addDraftOptions(command: Command): Command {
  return command
    .option("--model <model>", "who drafts: provider/model, or a client such as agent/claude")
    .option("--notes <path>", "a file or folder of what only you know", repeated)
    .option("--tasks <n>", "how many tasks to draft (default: 8)", wholeUpTo(30))
    .addOption(sandboxOption("drafted scripts"))
    .option("--allow-host <host>", "let the draft's setup reach this host", listed);
}

export function addInit(program: Command): void {
  const command = program
    .command("init")
    .summary("draft a suite for a skill")
    .description(
      "Has a model draft tasks, graders, solutions and trigger queries, and writes them once they validate. " +
        "Without a model it writes a template.",
    )
    .argument("[dir]", "a skill's folder, or a folder of skills (default: this one)");
  addDraftOptions(command)
    .addOption(
      new Option("--template", "write the template, and ask no model").conflicts([
        "model",
        "tasks",
        "notes",
        "add",
        "about",
        "resume",
      ]),
    )
    .addOption(new Option("--add", "add a task to the suite that it has, or as many as --tasks").conflicts("force"))
    .addOption(new Option("--about <topic>", "what the added tasks should test; implies --add").conflicts("force"))
    .option("--resume", "finish the draft that was interrupted or still had faults")
    .option("--force", "replace eval.yaml; no other file is ever replaced")
    .option(...JSON_OUTPUT)
    .action(async (dir: string | undefined, flags: InitFlags) => {
      await initCommand(dir, flags);
    });
}

function newCommand(path: string, flags: NewFlags): void {
  const cwd = process.cwd();
  const made = newSkill(path, { cwd, description: flags.description, folders: flags.with, routes: flags.router });
  if (flags.json) {
    printJson(made);
    return;
  }
  const dir = relative(cwd, made.dir) || ".";
  const word = typedWord(dir);
  const page = new Page(terminalOf(process.stdout)).heading(`Started ${made.name}`);
  for (const file of made.files) page.command(join(dir, file));
  page.gap().text("Replace each TODO, then check the skill and its suite, and measure whether it helps:");
  page.command(`pericia lint ${word}`).command(`pericia eval ${word} --validate`).command(`pericia eval ${word}`);
  process.stdout.write(page.toString());
}

async function initCommand(path: string | undefined, { json, allowHost, ...flags }: InitFlags): Promise<void> {
  const request = { ...flags, path, allowHosts: allowHost };
  if (!holdsSkills(path ?? ".", process.cwd())) {
    const drafted = await drafting((context) => initSuite(request, context));
    return json ? printJson(drafted) : printSuite(drafted, request);
  }
  const result = await drafting((context) => initSuites(request, context));
  if (result.failed.length > 0) process.exitCode = EXIT.unmeasured;
  if (json) return printJson(result);
  for (const drafted of result.skills) printSuite(drafted, request, "\n");
  const page = new Page(terminalOf(process.stdout));
  for (const { dir, message } of result.failed)
    page.text(`${relative(process.cwd(), dir)}: ${message}`, { style: "red" });
  const { skills, failed, skipped } = result;
  page.text(
    `Of ${count(skills.length + failed.length + skipped.length, "skill")}: ${skills.length} written, ${failed.length} failed, ${skipped.length} left as they were.`,
  );
  process.stdout.write(page.toString());
}

function printSuite(drafted: Drafted, request: InitRequest, after = ""): void {
  const what = !drafted.model
    ? "a template"
    : drafted.queries > 0
      ? "a suite"
      : count(drafted.tasks.length, "more task");
  const [page, dir] = listing(drafted, `Wrote ${what} for ${drafted.name}`);
  if (drafted.model) {
    page
      .text("Read the tasks, then measure the skill:")
      .command(`pericia eval ${dir}`)
      .command(`pericia triggers ${dir}`);
  } else {
    page.text("Replace each TODO and add a solution, then check the suite:").command(`pericia eval ${dir} --validate`);
    if (!request.template) {
      page.gap().text("To have it drafted instead, set a provider's key or pass --model, and run:");
      page.command(`pericia init ${dir} --force`);
    }
  }
  process.stdout.write(page + after);
}

async function newFromCommand(path: string | undefined, goal: string, flags: NewFlags): Promise<void> {
  const { notes, example: examples, model, tasks, sandbox, allowHost: allowHosts, json } = flags;
  const request = { goal, path, notes, examples, model, tasks, sandbox, allowHosts };
  const drafted = await drafting((context) => newSkillFrom(request, context));
  if (json) return printJson(drafted);
  const [page, dir] = listing(drafted, `Wrote ${drafted.name} and its suite`);
  if (!drafted.model) page.text("It is an outline, since a log goes only to a model that you name with --model.");
  page.text(
    `${drafted.model ? "Check the skill against what you know" : "Replace each TODO"}, then measure whether it helps:`,
  );
  for (const command of ["audit", "eval", "triggers"]) page.command(`pericia ${command} ${dir}`);
  process.stdout.write(page.toString());
}

function drafting<T>(work: (context: Context) => Promise<T>): Promise<T> {
  const display = new ProgressDisplay(process.stderr);
  const canAsk = isInteractive();
  return interruptibly((signal) =>
    work({
      cwd: process.cwd(),
      env: { ...process.env },
      signal,
      onProgress: (progress) => display.show(progress),
      confirm: canAsk ? (question) => confirm(question, signal) : undefined,
    }),
  ).finally(() => display.close());
}

/** A page that says what was written, and the skill's folder as a shell word. */
function listing(
  { dir, files, model, tasks, queries, ungranted, usage, cost }: Drafted,
  title: string,
): [Page, string] {
  const near = relative(process.cwd(), dir) || ".";
  const page = new Page(terminalOf(process.stdout)).heading(title);
  for (const file of files) page.command(join(near, file));
  if (model) {
    const heldOut = tasks.filter((task) => task.holdout).length;
    const spent = [
      model,
      usage && count(usage.input + usage.output, "token"),
      cost !== null && `about ${dollars(cost)}`,
    ];
    page.gap();
    if (queries > 0) page.text(`${count(tasks.length, "task")}, ${heldOut} held out, and ${queries} trigger queries.`);
    if (ungranted.length === 0)
      page.text("Each solution passes, and doing nothing or giving a wrong answer fails. No agent has tried them yet.");
    else
      page
        .text("It was not validated, since its setup needs hosts that were not granted. To do that:", {
          style: "yellow",
        })
        .command(`pericia eval ${typedWord(near)} --validate --allow-host ${ungranted.join(",")}`);
    page.text(`Drafted by ${spent.filter(Boolean).join(", ")}.`, { style: "dim" });
  }
  return [page.gap(), typedWord(near)];
}
