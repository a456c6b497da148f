import { relative } from "node:path";
import type { Command } from "commander";
import { readEvaluation } from "../../eval/stored.ts";
import type { TriggerRequest } from "../../eval/triggers.ts";
import { type TriggerResults, testTriggers } from "../../eval/triggers.ts";
import { describeSkipped } from "../../report/skipped.ts";
import { renderTriggers } from "../../report/triggers-terminal.ts";
import { EXIT } from "../exit.ts";
import { interruptibly } from "../interrupt.ts";
import { JSON_OUTPUT, QUEUE, STORE, withSandbox } from "../options.ts";
import { ProgressDisplay } from "../progress.ts";
import { printJson, terminalOf } from "../terminal.ts";
import { amount, listed, repeated, share, wholeUpTo } from "../values.ts";
import { checkOutputs, outputPaths, writeOutputs } from "./results.ts";

type TriggersFlags = Omit<TriggerRequest, "path" | "agents" | "models" | "mounts" | "passEnv" | "allowHosts"> &
  Partial<Record<"agent" | "model" | "mount" | "env" | "allowHost", string[]>> & {
    json?: true;
    queue?: string;
    output?: string;
  };

export function addTriggers(program: Command): void {
  const command = program
    .command("triggers")
    .summary("test whether a skill loads when it should, and only then")
    .description("Puts each of a suite's trigger queries to an agent, and counts how often the skill loads.")
    .argument("[dir]", "a skill with its suite, a trigger set, or a folder of many skills (default: this one)")
    .optionsGroup("Who is asked:")
    .option("--agent <names>", "builtin (default), claude, gemini, codex, opencode, acp or command", listed)
    .option("--model <models>", 'provider/model, or "local" for the embedded one; several with commas', listed)
    .option("--command <line>", "a shell command as the agent; it gets the query on stdin")
    .option("--acp-command <line>", "the command line of an ACP agent")
    .optionsGroup("What runs:")
    .option("--rivals <dir>", "offer these skills too, and show which took each query", repeated)
    .option("--description <text>", "try this description instead of the skill's own")
    .option(
      "--trials <n>",
      "a fixed number of probes for each query (default: 2, and a third if they differ)",
      wholeUpTo(1000),
    )
    .option("--max-calls <n>", "tool calls without a load that make a miss (default: 8)", wholeUpTo(1000))
    .option("--parallel <n>", "probes at a time (default: 4, or 256 on a queue)", wholeUpTo(256))
    .option(...QUEUE)
    .option("--resume", "finish this suite's latest unfinished trigger run")
    .option("--max-cost <dollars>", "stop at this cost; the run can be resumed", amount)
    .option("--max-tokens <n>", "stop at this many tokens; the run can be resumed", wholeUpTo(1e15))
    .optionsGroup("Gate:")
    .option("--ci", "exit 1 if a query goes wrong, once further probes confirm it")
    .option("--threshold <share>", "how many of a query's probes must go right (default: over half)", share);
  withSandbox(command, "probes")
    .optionsGroup("Results:")
    .option(...JSON_OUTPUT)
    .option("--output <dir>", "also write JSON, JUnit, Markdown, HTML and benchmark.json files here")
    .option(...STORE)
    .action(async (dir: string | undefined, flags: TriggersFlags) => {
      process.exitCode = await triggersCommand(dir, flags);
    });
}

function triggersCommand(path: string | undefined, flags: TriggersFlags): Promise<number> {
  const { agent, model, mount, env, allowHost, json, queue, output, ...same } = flags;
  const request = {
    ...same,
    path,
    agents: agent,
    models: model,
    mounts: mount,
    passEnv: env,
    allowHosts: allowHost,
    hide: output === undefined ? [] : outputPaths(output),
  };
  const display = new ProgressDisplay(process.stderr);
  return interruptibly(async (signal) => {
    const cwd = process.cwd();
    if (output !== undefined) checkOutputs(output);
    const results = await testTriggers(request, {
      cwd,
      env: { ...process.env },
      queue,
      signal,
      onProgress: (progress) => display.show(progress),
    });
    const { runs, skipped } = results;
    for (const suite of skipped) display.print(`${relative(cwd, suite.dir)}: ${describeSkipped(suite)}`);
    const document = runs.length === 1 && skipped.length === 0 ? runs[0] : results;
    if (output !== undefined) {
      const stored = runs.flatMap(({ id }) => readEvaluation({ cwd, store: flags.store, run: id }).runs);
      await writeOutputs({ runs: stored, skipped }, { output, store: flags.store }, document);
    }
    if (json) printJson(document);
    else for (const run of runs) process.stdout.write(`\n${renderTriggers(run, terminalOf(process.stdout))}`);
    if (signal.aborted) display.print("The finished probes are saved. Add --resume to run the rest.");
    return signal.aborted ? EXIT.interrupted : exitCodeOf(results);
  }).finally(() => display.close());
}

function exitCodeOf({ runs, skipped }: TriggerResults): number {
  if (runs.some((run) => run.gate === "failed")) return EXIT.findings;
  const isWhole = skipped.length === 0 && runs.every((run) => run.measured && run.gate !== "unmeasured");
  return isWhole ? EXIT.fine : EXIT.unmeasured;
}
