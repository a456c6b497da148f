import { expect, test } from "vitest";
import { inScreenWords } from "../../../src/studio/screen-words.ts";

test.each([
  ["Pass --trials 3 or more.", "Set Trials to 3 or more."],
  [
    "Pass --resume to go on, with another --proposer if need be.",
    "Press Resume to go on, with another Proposer if need be.",
  ],
  ["Leave out --resume to start a new run.", "Start a new run."],
  ["Choose with --model openai/<model>, or set it.", "Set Model to openai/<model>, or set it."],
  ["Name one with --model, and run it again.", "Name one under Model, and run it again."],
  ["--allow-host opens a host.", '--allow-host opens a host. --allow-host is given to "pericia studio" as it starts.'],
  ["Add --resume to go on.", "Press Resume to go on."],
  ['Move it under "metadata", or let "pericia pack --target" adapt a copy.', 'Move it under "metadata".'],
  ["--resume would go on with it.", "--resume would go on with it. --resume is only on the command line."],
  ["Start vLLM with --max-model-len.", "Start vLLM with --max-model-len."],
])("%s", (text, shown) => expect(inScreenWords(text)).toBe(shown));
