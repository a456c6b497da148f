// A review's advice is a command line. The page offers the same thing to press, so the two cannot disagree.
import { parseArgs } from "node:util";
import type { ReviewedSkill } from "../../report/actions.ts";

/** What a start form is opened with. */
export interface RunPreset {
  agent?: string;
  model?: string;
  trials?: string;
  goal?: "description";
  rivals: boolean;
}

/** Each `skill` is a folder, relative to the project. */
export type NextStep =
  | { kind: "edit" | "edit-suite" | "draft" | "resume"; skill: string }
  | { kind: "read"; run: string }
  | { kind: "delete"; skills: string[] }
  /** `target` is a skill's folder, or the file of a suite that measures several. */
  | { kind: "evaluate" | "improve"; target: string; preset: RunPreset };

const [text, flag] = [{ type: "string" }, { type: "boolean" }] as const;
const OPTIONS = {
  ...{ agent: text, model: text, command: text, trials: text, rivals: text },
  ...{ description: flag, resume: flag, list: flag },
} as const;

/** Undoes `typedWord`. */
function wordsOf(command: string): string[] {
  const words = command.match(/(?:'[^']*'|\\.|[^\s'\\])+/gs) ?? [];
  return words.map((word) => word.replace(/'([^']*)'|\\(.)/gs, "$1$2"));
}

export function stepOf({ command, dir, run }: Pick<ReviewedSkill, "command" | "dir" | "run">): NextStep {
  const [program, verb, ...words] = wordsOf(command).map((word) => word.replace(/^\.\/(?=.)/, ""));
  if (program === "rm") return { kind: "delete", skills: words.map((path) => (path.startsWith("../") ? "." : path)) };
  const [target = dir, ...args] = words;
  const { values } = parseArgs({ args, options: OPTIONS });
  if (verb === "report" && run) return { kind: "read", run };
  if (verb === "init") return { kind: "draft", skill: dir };
  if (values.resume) return { kind: "resume", skill: dir };
  if (values.list) return { kind: "edit-suite", skill: dir };
  if (verb !== "eval" && verb !== "improve") return { kind: "edit", skill: dir };
  const { agent, model, trials, rivals, description } = values;
  const preset: RunPreset = { agent, model, trials, rivals: rivals !== undefined };
  if (description) preset.goal = "description";
  return { kind: verb === "eval" ? "evaluate" : "improve", target, preset };
}
