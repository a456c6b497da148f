import { relative } from "node:path";
import { type Command, Option } from "commander";
import { evaluate } from "../../eval/evaluate.ts";
import { listTasks, type TaskList } from "../../eval/list.ts";
import type { EvalRequest } from "../../eval/request.ts";
import { validate } from "../../eval/validate.ts";
import type { Context } from "../../experiment/context.ts";
import { visible } from "../../report/layout.ts";
import type { Evaluation } from "../../report/report.ts";
import { describeSkipped, isFault } from "../../report/skipped.ts";
import { renderValidation } from "../../report/validation.ts";
import type { EvalSettings } from "../../store/run.ts";
import { EXIT } from "../exit.ts";
import { interruptibly } from "../interrupt.ts";
import { JSON_OUTPUT, QUEUE, STORE, USER_MODEL, VERIFIER_HOST, withSandbox } from "../options.ts";
import { ProgressDisplay } from "../progress.ts";
import { confirm, printJson, terminalOf } from "../terminal.ts";
import { amount, listed, repeated, share, wholeUpTo } from "../values.ts";
import { checkOutputs, outputPaths, printEvaluation, writeOutputs } from "./results.ts";

/** skillgrade's names for trial counts. */
const PRESETS = { smoke: 5, reliable: 15, regression: 30 } as const;

type Renamed =
  | "agent"
  | "model"
  | "names"
  | "filters"
  | "notFilters"
  | "pattern"
  | "graderType"
  | "mounts"
  | "passEnv"
  | "allowHosts"
  | "allowVerifierHosts"
  | "skillDir";
type EvalListFlag =
  "agent" | "model" | "eval" | "task" | "filter" | "notFilter" | "mount" | "env" | "allowHost" | "allowVerifierHost";
type EvalTextFlag =
  "filterPattern" | "grader" | "changedSince" | "store" | "output" | "opencodeModel" | "queue" | "skill";
type EvalSwitch = keyof typeof PRESETS | "list" | "validate" | "resume" | "regrade" | "json" | "preview";

type EvalFlags = Omit<EvalSettings, Renamed> &
  Partial<Record<EvalListFlag, string[]> & Record<EvalTextFlag, string> & Record<EvalSwitch, true>>;

export function addEval(program: Command): void {
  const command = program
    .command("eval")
    .summary("measure whether a skill helps")
    .description("Runs each task of a suite with the skill and without it, and gives a verdict.")
    .argument("[dir]", "a skill with its suite, a Harbor task, or a folder of many (default: this one)");

  command
    .optionsGroup("Who does the work:")
    .option(
      "--agent <names>",
      "builtin (default), claude, gemini, codex, opencode, acp or command; several with commas",
      listed,
    )
    .option("--model <models>", 'provider/model, or "local" for the embedded one; several with commas', listed)
    .option("--judge <model>", "the model that grades rubrics and assertions")
    .option(...USER_MODEL)
    .option("--command <line>", "a shell command as the agent; it gets the prompt on stdin")
    .option("--acp-command <line>", "the command line of an ACP agent")
    .addOption(new Option("--opencode-model <model>").hideHelp());

  command
    .optionsGroup("What runs:")
    .option(
      "--trials <n>",
      "a fixed number for each task and arm (default: stop when it is clear, by 7)",
      wholeUpTo(100_000),
    );
  for (const [name, trials] of Object.entries(PRESETS)) {
    command.addOption(
      new Option(`--${name}`, `${trials} trials`)
        .implies({ trials })
        .conflicts(Object.keys(PRESETS).filter((other) => other !== name)),
    );
  }
  command
    .option("--skill <dir>", "the skill to measure on Harbor tasks, in place of their own")
    .option("--rivals <dir>", "offer these skills too, in both arms, and show which took its tasks", repeated)
    .option("--baseline <version>", "compare with a folder or git ref instead of with no skill")
    .option("--no-baseline", "run only with the skill, for no verdict")
    .option("--eval <names>", "only these tasks, with commas between", repeated)
    .addOption(new Option("--task <names>").argParser(repeated).hideHelp())
    .option("--filter <key=values>", "only tasks whose metadata matches", repeated)
    .option("--not-filter <key=values>", "leave out tasks whose metadata matches", repeated)
    .option("--filter-pattern <regex>", "only tasks whose name matches")
    .option("--grader <type>", "only graders of this type")
    .addOption(
      new Option(
        "--record-mocks",
        "use the real MCP servers, for one trial by default, and save their replies as mocks",
      ).conflicts(["validate", "regrade"]),
    )
    .option("--changed-since <ref>", "only skills that changed since this git ref")
    .option("--parallel <n>", "trials at a time (default: 4, or 256 on a queue)", wholeUpTo(256))
    .addOption(new Option(...QUEUE).conflicts(["validate", "regrade"]));

  command
    .optionsGroup("Instead of a new run:")
    .option("--list", "print the selected tasks")
    .addOption(
      new Option("--validate", "check that each solution passes and that doing nothing fails").conflicts([
        "resume",
        "regrade",
      ]),
    )
    .option("--resume", "finish this suite's latest unfinished run")
    .option("--regrade", "apply changed graders to the latest run's trials");

  command
    .optionsGroup("Spending:")
    .option("--sequential", "for small effects: go on for up to 30 trials, or --trials, until it is clear")
    .option("--fresh", "reuse no earlier trial or setup")
    .option("--max-cost <dollars>", "stop at this cost; the run can be resumed", amount)
    .option("--max-tokens <n>", "stop at this many tokens; the run can be resumed", wholeUpTo(1e15));

  command
    .optionsGroup("Gate:")
    .option("--ci", "exit 1 if a task is below the threshold, or the skill hurts or takes a neighbour's requests")
    .option("--threshold <reward>", "the mean reward that --ci demands of each task (default: 0.8)", share)
    .option("--min-lift <lift>", "also demand a proven gain of this much", share)
    .option("--max-drop <lift>", "also demand proof that no more than this was lost", share);

  withSandbox(command, "trials")
    .option(...VERIFIER_HOST)
    .addOption(
      new Option("--provider <name>", "as the suite's provider key; local means os").choices(["local", "docker"]),
    );

  command
    .optionsGroup("Results:")
    .option(...JSON_OUTPUT)
    .option("--output <dir>", "also write JSON, JUnit, Markdown, HTML and benchmark.json files here")
    .option(...STORE)
    .addOption(new Option("--preview").hideHelp())
    .action(async (dir: string | undefined, flags: EvalFlags) => {
      process.exitCode = await evalCommand(dir, flags);
    });
}

function evalCommand(dir: string | undefined, flags: EvalFlags): Promise<number> {
  const request = requestOf(dir, flags);
  const display = new ProgressDisplay(process.stderr);
  return interruptibly(async (signal) => {
    const cwd = process.cwd();
    const context: Context = {
      cwd,
      env: { ...process.env },
      queue: flags.queue,
      signal,
      onProgress: (progress) => display.show(progress),
      confirm: (question) => confirm(question, signal),
    };
    for (const text of idleFlags(flags)) display.print(text);
    if (flags.list) return printList(listTasks(request, context), flags, display);
    if (flags.validate) {
      const validation = await validate(request, context);
      if (flags.json) printJson(validation);
      else process.stdout.write(renderValidation(validation, terminalOf(process.stdout), cwd));
      return { valid: EXIT.fine, invalid: EXIT.findings, error: EXIT.unmeasured }[validation.result];
    }
    if (flags.output !== undefined) checkOutputs(flags.output);
    const evaluation = await evaluate(request, context);
    printEvaluation(evaluation, flags.json ? "json" : "terminal", flags.store);
    if (flags.output !== undefined) await writeOutputs(evaluation, { output: flags.output, store: flags.store });
    if (!signal.aborted) return exitCodeOf(evaluation);
    display.print("The finished trials are saved. Add --resume to run the rest.");
    return EXIT.interrupted;
  }).finally(() => display.close());
}

function requestOf(path: string | undefined, flags: EvalFlags): EvalRequest {
  const {
    agent,
    model,
    opencodeModel,
    eval: evals,
    task,
    filter,
    notFilter,
    filterPattern,
    grader,
    skill,
    allowVerifierHost,
    ...others
  } = flags;
  const { mount, env, allowHost, smoke, reliable, regression, list, validate, json, preview, output, queue, ...same } =
    others;
  return {
    ...same,
    path,
    agents: agent,
    models: opencodeModel === undefined ? model : [opencodeModel],
    names: evals || task ? [evals ?? [], task ?? []].flat() : undefined,
    filters: filter,
    notFilters: notFilter,
    pattern: filterPattern,
    graderType: grader,
    mounts: mount,
    passEnv: env,
    allowHosts: allowHost,
    allowVerifierHosts: allowVerifierHost,
    skillDir: skill,
    hide: output === undefined ? [] : outputPaths(output),
  };
}

/** Flags that the others leave with nothing to do. Scripts written for skillgrade pass them, so they are no error. */
function idleFlags(flags: EvalFlags): string[] {
  const { threshold, ci, minLift, maxDrop, resume, output, validate, list, command, agent } = flags;
  const hasGate = ci || resume || (minLift ?? maxDrop) !== undefined;
  const runsCommand = agent?.some((name) => name === "command" || name === "acp") ?? true;
  return [
    threshold !== undefined && !hasGate && "--threshold has no effect without --ci.",
    output !== undefined && (validate || list) && `--output has no effect with --${list ? "list" : "validate"}.`,
    command !== undefined && !runsCommand && `--command has no effect with --agent ${agent}.`,
  ].filter((text) => typeof text === "string");
}

function exitCodeOf({ runs, skipped, neighbours = [] }: Evaluation): number {
  if ([...runs.map((run) => run.gate), ...neighbours].some((one) => one?.result === "failed")) return EXIT.findings;
  if (runs.length === 0 && skipped.some((skill) => skill.why === "invalid")) return EXIT.usage;
  if (skipped.some(isFault) || neighbours.some(({ result }) => result === "unmeasured")) return EXIT.unmeasured;
  return runs.every((run) => run.measured && run.gate?.result !== "unmeasured") ? EXIT.fine : EXIT.unmeasured;
}

function printList(list: TaskList, { json }: EvalFlags, display: ProgressDisplay): number {
  const near = (path: string) => relative(process.cwd(), path) || ".";
  const isMany = list.skipped.length > 0 || list.tasks.some((task) => task.suite !== list.tasks[0]?.suite);
  if (json) printJson(list);
  for (const { suite, name, graders, metadata, obstacle } of json ? [] : list.tasks) {
    const tags = Object.entries(metadata ?? {}).map(
      ([key, value]) => `${key}=${typeof value === "string" ? value : JSON.stringify(value)}`,
    );
    const what = obstacle ? `(cannot run: ${obstacle})` : `(${[...new Set(graders)].join(", ")})`;
    const line = [...(isMany ? [near(suite)] : []), name, what, ...tags].join("  ");
    process.stdout.write(`${visible(line).replaceAll("\n", " ")}\n`);
  }
  for (const skill of list.skipped) display.print(`${near(skill.dir)}: ${describeSkipped(skill)}`);
  if (list.triggers.length > 0) display.print(`Trigger queries, which are not scored: ${list.triggers.length}.`);
  return list.skipped.some(isFault) ? EXIT.usage : EXIT.fine;
}
