import type { Command } from "commander";
import { reviewLibrary } from "../../eval/review/index.ts";
import { renderReview } from "../../report/library-terminal.ts";
import { JSON_OUTPUT, STORE } from "../options.ts";
import { printJson, terminalOf } from "../terminal.ts";

interface ReviewFlags {
  store?: string;
  usage: boolean;
  json?: true;
}

export function addReview(program: Command): void {
  program
    .command("review")
    .summary("say which skills to keep, fix, retire or measure")
    .description("Says what to do with each skill of a folder, worst first, from the stored runs. It spends nothing.")
    .argument("[dir]", "a folder of skills (default: this one)")
    .option("--no-usage", "do not count each skill's uses in the hosts' local histories")
    .option(...JSON_OUTPUT)
    .option(...STORE)
    .action(async (path: string | undefined, { store, usage, json }: ReviewFlags) => {
      const review = await reviewLibrary({ path, store, usage }, { cwd: process.cwd(), env: { ...process.env } });
      if (json) printJson(review);
      else process.stdout.write(renderReview(review, terminalOf(process.stdout)));
    });
}
