// Which of a skill's own scripts failed when the agent ran them, read from its commands and what they printed.
import { literalPattern } from "../../base/patterns.ts";
import type { ToolEvent, Trajectory } from "../../trial/trajectory.ts";
import type { StagedSkill } from "../spec.ts";

export const SCRIPT = /\.(py|sh|bash|[cm]?[jt]s|rb|pl|php|r|ps1)$/i;
/** What may stand before a script in a command that runs it. */
const LAUNCHER =
  /^(?:\w+=.*|-.*|\d+s?|(?:.*\/)?(?:python[\d.]*|node|deno|bun|npx|tsx|(?:ba|z)?sh|ruby|perl|php|Rscript|pwsh|uv|poetry|run|env|time|timeout|exec|source|\.|if|then|do|!))$/;
/** Not every agent marks a command as failed, but those that do not give its exit code in the output. */
const BAD_EXIT = /\b(?:exit[ _]?(?:code|status)|exited with code|return_?code)\W{1,4}[1-9]/i;
const NEVER_STARTED = /can't open file|^\S*sh: (?:line \d+: )?\S+: No such file/m;

/** Paths within the skill. A script that only complained, and then succeeded, was used wrongly or found a fault. */
export function crashedScripts(
  trajectory: Trajectory,
  skills: readonly (Pick<StagedSkill, "name" | "inPlugin"> & { files: { path: string; mode: number }[] })[],
  skillsDir: string,
): string[] {
  const scripts = skills.flatMap(({ name, files, inPlugin }) =>
    files
      .filter(({ path, mode }) => SCRIPT.test(path) || mode & 0o100)
      .map(({ path }) => ({ path, folder: inPlugin ? `/${name}` : `${skillsDir}/${name}` })),
  );
  const crashed = scripts.filter(({ path, folder }) => {
    let hasFailed = false;
    let hasEntered = false;
    for (const event of trajectory) {
      if (event.type === "reasoning" || event.type === "user" || (event.type === "tool" && event.loaded)) continue;
      const said = event.type === "tool" ? event.output : event.text;
      if (event.type !== "tool") {
        if (showsCrash(said, `${folder}/${path}`)) return true;
        continue;
      }
      const { command, cwd } = commandOf(event);
      hasEntered ||=
        cwd.includes(folder) || command.split(/[;&\n]/).some((step) => /\bcd |=/.test(step) && step.includes(folder));
      const isIt = (word: string) =>
        word.endsWith(`${folder}/${path}`) ||
        (hasEntered && `/${path}`.endsWith(`/${word.replace(/^(\.|\$\S+?)\//, "")}`));
      const steps = command.split(/&&|\|\||[;|\n]/).filter((step) => step.trim());
      const at = steps.findLastIndex((step) => isIt(programOf(step)));
      if (at < 0 || NEVER_STARTED.test(said)) continue;
      if (showsCrash(said, path.replace(/.*\//, ""))) return true;
      // A command's exit code is that of its last step.
      if (at === steps.length - 1) hasFailed = event.failed || BAD_EXIT.test(said);
    }
    return hasFailed;
  });
  return [...new Set(crashed.map(({ path }) => path))];
}

function commandOf({ input }: ToolEvent): { command: string; cwd: string } {
  const { command, cmd, workdir, cwd, dir_path } = Object(input);
  const written = [typeof input === "string" ? input : (command ?? cmd ?? "")].flat().join(" ");
  return { command: written.replaceAll("\\\n", " "), cwd: String(workdir ?? cwd ?? dir_path ?? "") };
}

function programOf(step: string): string {
  const words = step
    .replace(/["'()]/g, "")
    .trim()
    .split(/\s+/);
  return words.find((word) => !LAUNCHER.test(word)) ?? "";
}

/** Whether Python, a shell, Node, Ruby or Perl reports an error at a line of the file. */
function showsCrash(output: string, file: string): boolean {
  if (!output.includes(file)) return false;
  const name = literalPattern(file);
  const reports = [
    `${name}", line \\d+`,
    `${name}: (?:line )?\\d+: `,
    `${name}:\\d+(?:$|:in )`,
    `^\\s+at .*${name}(?::\\d+|\\)?$)`,
    `(?:imported from |^- )\\S*${name}$`,
    `${name} line \\d+\\.`,
    `${name}: (?:Permission denied|cannot execute|.*bad interpreter)`,
  ];
  return new RegExp(reports.join("|"), "m").test(output);
}
