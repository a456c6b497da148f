import { type Command, Option } from "commander";
import { shellWord } from "../../base/text.ts";
import type { ImproveRequest } from "../../improve/improve.ts";
import { improve } from "../../improve/improve.ts";
import { listNotes, writeNote } from "../../improve/notes.ts";
import type { Improvement } from "../../improve/report.ts";
import { applyImprovement, listImprovements, readImprovement, readImprovementTrial } from "../../improve/stored.ts";
import { isConfirmed, outcomeLabel, renderDetail, renderImprovement } from "../../improve/terminal.ts";
import { Page } from "../../report/layout.ts";
import type { ImproveSettings } from "../../store/run.ts";
import { EXIT } from "../exit.ts";
import { interruptibly } from "../interrupt.ts";
import { JSON_OUTPUT, QUEUE, STORE, USER_MODEL, withSandbox } from "../options.ts";
import { ProgressDisplay } from "../progress.ts";
import { confirm, printJson, terminalOf } from "../terminal.ts";
import { amount, repeated, share, wholeUpTo } from "../values.ts";

type ImproveListFlag = "mount" | "env" | "allowHost";
type ImproveSwitch = "description" | "shrink" | "apply" | "resume" | "list" | "json";

type ImproveFlags = Omit<ImproveSettings, "goal" | "mounts" | "passEnv" | "allowHosts"> &
  Partial<
    Record<ImproveListFlag, string[]> &
      Record<"show" | "trial" | "store" | "queue", string> &
      Record<ImproveSwitch, true>
  >;

interface NoteFlags {
  run?: string;
  store?: string;
  json?: true;
}

export function addImprove(program: Command): void {
  const command = program
    .command("improve")
    .summary("edit a skill, with proof that the edit helps")
    .description(
      "Has a model propose edits from the skill's failures, screens them, and tests the best one against the original on fresh trials. The skill changes only with --apply.",
    )
    .argument("[dir]", "a skill with its suite (default: this one)")

    .optionsGroup("What to improve:")
    .addOption(new Option("--description", "when it loads, on the suite's trigger queries").conflicts("shrink"))
    .option("--rivals <dir>", "other skills to offer beside it, for --description", repeated)
    .option("--shrink", "its length, by removing sections")
    .option("--margin <reward>", "the loss that --shrink must rule out (default: 0.1)", share)
    .option("--skill <name>", "which skill to edit, where the suite tests several")
    .option("--no-holdout", "search and confirm on all tasks, which proves less")
    .option("--apply", "write the change to the skill, if it is confirmed")

    .optionsGroup("Who does the work:")
    .option("--proposer <model>", "the model that proposes edits (default: the judge)")
    .option("--agent <name>", "builtin (default), claude, gemini, codex, opencode, acp or command")
    .option("--model <model>", 'provider/model, or "local" for the embedded one')
    .option("--judge <model>", "the model that grades rubrics and assertions")
    .option(...USER_MODEL)
    .option("--command <line>", "a shell command as the agent; it gets the prompt on stdin")
    .option("--acp-command <line>", "the command line of an ACP agent")

    .optionsGroup("Spending:")
    .option("--max-trials <n>", "for searching and confirming together (default: 400)", wholeUpTo(20_000))
    .option("--rounds <n>", "how often to ask for edits (default: 3)", wholeUpTo(50))
    .option("--max-cost <dollars>", "stop at this cost; it can be resumed", amount)
    .option("--max-tokens <n>", "stop at this many tokens; it can be resumed", wholeUpTo(1e15))
    .option("--parallel <n>", "trials at a time (default: 4, or 256 on a queue)", wholeUpTo(256))
    .option(...QUEUE);
  withSandbox(command, "trials");
  const starting = [...command.options.map((one) => one.attributeName()).filter((name) => name !== "apply"), "resume"];
  command
    .optionsGroup("Stored improvements:")
    .option("--resume", "finish this suite's latest unfinished one")
    .addOption(new Option("--show <id>", 'show one, or the "latest"; add --apply to apply it').conflicts(starting))
    .addOption(new Option("--trial <name>", "show one of its trials in full").conflicts([...starting, "apply"]))
    .addOption(new Option("--list", "list the latest").conflicts([...starting, "apply", "show", "trial"]))
    .option(...JSON_OUTPUT)
    .option(...STORE)
    .action(async (dir: string | undefined, flags: ImproveFlags) => {
      process.exitCode = await improveCommand(dir, flags);
    });
}

export function addNote(program: Command): void {
  program
    .command("note")
    .summary("say what went wrong in a trial, for improve to read")
    .description("Sets your note on a trial of a run. With no text, it lists notes.")
    .argument("[trial]", "task/arm/index, as a report names it")
    .argument("[text]", "the note; an empty one removes it")
    .option("--run <id>", "a run's id, or its start or end (default: the latest)")
    .option(...JSON_OUTPUT)
    .option(...STORE)
    .action(async (trial: string | undefined, text: string | undefined, flags: NoteFlags) => {
      noteCommand(trial, text, flags);
    });
}

async function improveCommand(dir: string | undefined, flags: ImproveFlags): Promise<number> {
  const { show, trial, list, store, json, apply } = flags;
  const query = { cwd: process.cwd(), store, path: dir, id: show === "latest" ? undefined : show };
  if (list) printList(listImprovements(query), flags);
  else if (trial !== undefined) {
    const detail = readImprovementTrial(query, trial);
    if (json) printJson(detail);
    else process.stdout.write(renderDetail(detail, terminalOf(process.stdout)));
  } else if (show !== undefined) print(apply ? applyImprovement(query) : readImprovement(query), flags);
  else return start(requestOf(dir, flags), flags);
  return EXIT.fine;
}

function requestOf(path: string | undefined, flags: ImproveFlags): ImproveRequest {
  const { description, shrink, holdout, mount, env, allowHost, apply, show, trial, list, json, queue, ...same } = flags;
  return {
    ...same,
    path,
    goal: description ? "description" : shrink && "shrink",
    // Commander's default of true must not overrule what a resumed improvement was begun with.
    holdout: holdout ? undefined : false,
    mounts: mount,
    passEnv: env,
    allowHosts: allowHost,
  };
}

function start(request: ImproveRequest, flags: ImproveFlags): Promise<number> {
  const display = new ProgressDisplay(process.stderr);
  const cwd = process.cwd();
  return interruptibly(async (signal) => {
    let improvement = await improve(request, {
      cwd,
      env: { ...process.env },
      queue: flags.queue,
      signal,
      onProgress: (progress) => display.show(progress),
      confirm: (question) => confirm(question, signal),
    });
    display.print("");
    try {
      if (flags.apply && isConfirmed(improvement) && !signal.aborted) {
        improvement = applyImprovement({ cwd, store: flags.store, id: improvement.id });
      }
    } finally {
      print(improvement, flags);
    }
    if (signal.aborted) return EXIT.interrupted;
    return improvement.outcome === null ? EXIT.unmeasured : EXIT.fine;
  }).finally(() => display.close());
}

function print(improvement: Improvement, { json, store }: ImproveFlags): void {
  if (json) {
    printJson(improvement);
    return;
  }
  const terminal = terminalOf(process.stdout);
  const { id, skill, appliedAt } = improvement;
  process.stdout.write(renderImprovement(improvement, terminal));
  if (!isConfirmed(improvement)) return;
  const command = `pericia improve --show ${id} --apply${store === undefined ? "" : ` --store ${shellWord(store)}`}`;
  const page = new Page(terminal);
  if (appliedAt) page.text(`It was applied to ${skill.dir}.`);
  else page.text("The skill is unchanged. To apply this:").command(command);
  process.stdout.write(`\n${page}`);
}

function printList(improvements: Improvement[], { json }: ImproveFlags): void {
  const page = new Page(terminalOf(process.stdout));
  for (const one of improvements) {
    const what = `${one.skill.name}${one.goal === "reward" ? "" : ` --${one.goal}`}`;
    page.text(`${what}: ${outcomeLabel(one).toLowerCase()}${one.appliedAt ? ", applied" : ""}`, {
      lead: `${one.id}  `,
    });
  }
  if (improvements.length === 0) page.text("There are no improvements in the store.");
  if (json) printJson({ improvements: improvements.map(({ trials, versions, ...rest }) => rest) });
  else process.stdout.write(page.toString());
}

function noteCommand(trial: string | undefined, text: string | undefined, { json, ...flags }: NoteFlags): void {
  const query = { cwd: process.cwd(), ...flags };
  const page = new Page(terminalOf(process.stdout));
  if (trial !== undefined && text !== undefined) {
    const note = writeNote(query, trial, text);
    if (json) printJson(note);
    const where = `${note.trial} of run ${note.run}`;
    page.text(
      note.text
        ? `Noted on ${where}. "pericia improve" reads it, unless that task is held out.`
        : `There is now no note on ${where}.`,
    );
  } else {
    const notes = listNotes(query).filter((note) => (trial ?? note.trial).normalize() === note.trial.normalize());
    if (json) printJson({ notes });
    for (const { trial, run, text, replaced } of notes)
      page.heading(`${trial} of run ${run}${replaced ? ", before it was run again" : ""}`).text(text, { lead: "  " });
    if (notes.length === 0) page.text('There are no notes. Leave one with: pericia note <task/arm/index> "<text>"');
  }
  if (!json) process.stdout.write(page.toString());
}
