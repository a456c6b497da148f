import type { Command } from "commander";
import { typedWord } from "../../base/text.ts";
import { compare } from "../../eval/compare.ts";
import type { RunComparison } from "../../report/comparison.ts";
import { renderComparison } from "../../report/comparison-terminal.ts";
import { EXIT } from "../exit.ts";
import { JSON_OUTPUT, STORE } from "../options.ts";
import { printJson, terminalOf } from "../terminal.ts";
import { listed } from "../values.ts";

interface CompareFlags {
  model?: string[];
  agent?: string[];
  batch?: true;
  skill?: string;
  store?: string;
  json?: true;
}

export function addCompare(program: Command): void {
  program
    .command("compare")
    .summary("compare two runs, or your skills under two models")
    .description(
      "Compares runs task by task, and says which skills are broken or no longer needed. It spends nothing. Exits 3 if nothing could be compared.",
    )
    .argument("[before]", "a run's id or a results.json (default: the latest command, if it ran two models)")
    .argument("[after]", "another")
    .option("--model <old,new>", "compare the latest runs under these two models", listed)
    .option("--agent <old,new>", "or under these two agents", listed)
    .option("--batch", "take each run with those that were begun with it")
    .option("--skill <name>", "of several skills, show this one task by task")
    .option(...JSON_OUTPUT)
    .option(...STORE)
    .action((before: string | undefined, after: string | undefined, flags: CompareFlags) => {
      const runs = [before, after].filter((name) => name !== undefined);
      process.exitCode = compareCommand(runs, flags);
    });
}

function compareCommand(runs: string[], { model, agent, json, ...same }: CompareFlags): number {
  const comparison = compare({ ...same, cwd: process.cwd(), runs, models: model, agents: agent });
  const { skills, unpaired } = comparison;
  const words = [
    ...runs,
    ...(model ? ["--model", model.join()] : []),
    ...(agent ? ["--agent", agent.join()] : []),
    ...(same.batch ? ["--batch"] : []),
    ...(same.store ? ["--store", same.store] : []),
  ];
  const typed = (word: string) => (/^--\w+$|^[\w./-]+,[\w./-]+$/.test(word) ? word : typedWord(word));
  const showPair = ({ skill }: RunComparison) =>
    ["pericia compare", ...[...words, "--skill", skill].map(typed)].join(" ");
  if (json) printJson(skills.length === 1 && unpaired.length === 0 ? skills[0] : comparison);
  else process.stdout.write(renderComparison(comparison, { ...terminalOf(process.stdout), showPair }));
  return skills.some(({ difference }) => difference) ? EXIT.fine : EXIT.unmeasured;
}
