// Which files a tool call reads and writes, as far as its arguments show.
import { posix } from "node:path";
import { asObject, asText, stringsIn } from "../gateway/json.ts";
import { isCut } from "../trial/cuts.ts";
import { isSameTool, type ToolEvent } from "../trial/trajectory.ts";

export interface FileUse {
  path: string;
  /** `named` is a word of a command that may or may not be a file. */
  how: "read" | "named" | "written";
  /** The whole file, where the call showed it. */
  text?: string;
}

const LONGEST_COMMAND = 4000;
const WORD = /"([^"\n]+)"|'([^'\n]+)'|((?:\\ |[^\s"'`;|&<>(),=])+)/g;
const TARGET = /(?:>>?|\btee(?: -a)?|\s(?:-o|--out(?:put)?)[ =])\s*("[^"\n]+"|'[^'\n]+'|[^\s"'`;|&<>()]+)/g;
/** Commands that edit, and those that make or remove, the file that they name last. */
const EDITS_LAST = /^\s*(sed -i|perl -\w*i)\b/;
const CHANGES_LAST = /^\s*(cp|mv|rm|touch)\b/;
const GOES_TO = /^\s*cd +(\S.*?)\s*$/;
const PRINTS_WHOLE =
  /^\s*(?:cat|(?:sed -n ["']?1,|head -n? ?)(\d+)p?["']?) +("[^"]+"|'[^']+'|[^\s"'*;|&<>$-][^\s*;|&<>$]*)\s*$/;
const TRUNCATED = /\btruncated\b|<persisted-output>|\bfrom_line\b/i;

export function usesOf(event: ToolEvent): FileUse[] {
  const { name, input, output, failed } = event;
  const { file_path, filePath, absolute_path, path: bare, command, workdir, dir_path, ...rest } = asObject(input);
  const path = asText(file_path ?? filePath ?? absolute_path ?? bare);
  if (isSameTool(name, "bash")) {
    const from = asText(workdir ?? dir_path);
    const uses = commandUses(asText(command), event).map((use) => ({ ...use, path: within(from, use.path) }));
    // Only the shell knew where these lead.
    return uses.filter((use) => !/[$`]|^~[^/]/.test(use.path));
  }
  if (failed) return [];
  if (isSameTool(name, "read")) {
    // Only Pericia's own tool shows a file as it is. Clients' logs have the text apart.
    const isWhole = name === "read_file" && bare && Object.keys(rest).length === 0 && isUncut(output);
    return [{ path, how: "read", text: isWhole ? output : undefined }];
  }
  if (!isSameTool(name, "write") && !isSameTool(name, "edit") && !/^(Multi|Notebook)Edit$/.test(name)) return [];
  if (path) return changeOf(path, !isSameTool(name, "write"));
  const patched = stringsIn(input).flatMap((text) => [...text.matchAll(/^\*\*\* (\w+) File: (.+)$/gm)]);
  return patched.flatMap(([, verb, one = ""]) => changeOf(one, verb !== "Add"));
}

/** Only a file that was there can be edited. */
function changeOf(path: string, isEdit: boolean): FileUse[] {
  const written: FileUse = { path, how: "written" };
  return isEdit ? [{ path, how: "read" }, written] : [written];
}

/** The words of a command or a request that could be paths. */
export function pathsIn(text: string): string[] {
  return [...text.slice(0, LONGEST_COMMAND).matchAll(WORD)].flatMap(([, double, single, bare]) => {
    const quoted = double ?? single;
    const word = (quoted ?? bare ?? "").replaceAll("\\ ", " ").replace(/^@|[.:?!]+$/g, "");
    const own = /^[^-$*\n][^$*\n]{0,300}\.\w{1,10}$/.test(word) && !word.includes("://") ? [word] : [];
    return quoted ? [...own, ...pathsIn(quoted)] : own;
  });
}

function commandUses(command: string, { output, failed }: ToolEvent): FileUse[] {
  const unquoted = (word: string) => word.replace(/^["']|["']$/g, "");
  const [, lines = Infinity, printed] = command.match(PRINTS_WHOLE) ?? [];
  if (printed && !failed) {
    const isWhole = isUncut(output) && output.split("\n").length <= Number(lines);
    // Some clients trim the last line break.
    return [{ path: unquoted(printed), how: "read", text: isWhole ? output.replace(/(?<=[^\n])$/, "\n") : undefined }];
  }
  let folder = "";
  return command
    .slice(0, LONGEST_COMMAND)
    .split(/&&|\|\||;|\n/)
    .flatMap((step): FileUse[] => {
      const [, next] = step.match(GOES_TO) ?? [];
      if (next) folder = within(folder, unquoted(next));
      const named = next ? [] : pathsIn(step);
      const targets = [...step.matchAll(TARGET)].map(([, target = ""]) => unquoted(target));
      const written = [...targets, ...(CHANGES_LAST.test(step) ? named.slice(-1) : [])];
      const edited = EDITS_LAST.test(step) ? named.at(-1) : undefined;
      return named.flatMap((word) => {
        const path = within(folder, word);
        return word === edited || written.includes(word) ? changeOf(path, word === edited) : { path, how: "named" };
      });
    });
}

function isUncut(output: string): boolean {
  return !isCut(output) && !TRUNCATED.test(output);
}

function within(folder: string, path: string): string {
  return /^([/~]|[A-Za-z]:[\\/])/.test(path) ? path : posix.join(folder, path);
}
