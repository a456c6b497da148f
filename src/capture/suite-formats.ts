// How a task and a trigger query are written in each format of suite.
import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { applyEdits, modify } from "jsonc-parser";
import { parse, stringify } from "yaml";
import { PericiaError } from "../base/error.ts";
import { isFolder, isTaken } from "../base/paths.ts";
import { appendToYaml } from "../config/edit.ts";
import { isMapping, readText } from "../config/source.ts";
import { formatSkill } from "../skill/write.ts";
import type { Query } from "../store/run.ts";
import { homeOf } from "../suite/discover.ts";
import { caseListsIn, listLabel, promptKeyOf } from "../suite/evals-json/dialects.ts";
import { evalsJson } from "../suite/evals-json/read.ts";
import { formatOf } from "../suite/formats.ts";
import { waza } from "../suite/waza/read.ts";
import type { Fixture } from "./fixtures.ts";

export interface CapturedTask {
  name: string;
  request: string;
  followUps: string[];
  /** What the simulated user knows. */
  knows?: string;
  assertions: string[];
  fixtures: Fixture[];
}

/** Graders that check the corrections exactly, and a solution that passes them, with their paths from the suite's folder. */
export interface ScriptCheck {
  /** As an eval.yaml writes them. */
  graders: unknown[];
  solution: string;
  files: Record<string, string>;
}

export interface Additions {
  task?: CapturedTask;
  /** `name` is for the formats in which a query is a case of its own. */
  trigger?: Query & { name: string };
  check?: ScriptCheck;
}

/** Each file's new content, by its absolute path. */
type NewFiles = [path: string, content: string | Buffer][];
type SuiteWriter = (file: string, additions: Additions, parsed: unknown) => NewFiles;

export function filesAdding(file: string, additions: Additions): NewFiles {
  const parsed = parsedOf(file);
  const write = writerOf(file, parsed);
  if (additions.check && write !== toEvalYaml) refuseScripts(file);
  return write(file, additions, parsed);
}

/** Throws unless the suite is, or will be, an eval.yaml of Pericia's. */
export function refuseScripts(file: string): void {
  if (writerOf(file, parsedOf(file)) === toEvalYaml) return;
  const message = `Drafted scripts go only into an eval.yaml, and this skill's suite is ${file}.`;
  throw new PericiaError("usage", message, 'Write them by hand, or use "pericia capture" without --model.');
}

function writerOf(file: string, parsed: unknown): SuiteWriter {
  if (isFolder(file)) return toPluginCases;
  const format = formatOf(parsed, file);
  return format === waza ? toWaza : format === evalsJson ? toEvalsJson : toEvalYaml;
}

function parsedOf(file: string): unknown {
  if (!isTaken(file) || isFolder(file)) return {};
  return /\.json$/i.test(file) ? JSON.parse(readText(file)) : parse(readText(file), { merge: true, logLevel: "error" });
}

const placed = (folder: string, { fixtures = [] }: Partial<CapturedTask> = {}): NewFiles =>
  fixtures.map(({ path, content }) => [join(folder, path), content]);
const some = <T>(list: T[]) => (list.length > 0 ? list : undefined);
const spoken = ({ followUps, knows }: CapturedTask) => ({
  follow_ups: some(followUps),
  user: knows ? { knows } : undefined,
});
const rawText = (file: string) => (isTaken(file) ? readFileSync(file, "utf8") : "");

const toEvalYaml: SuiteWriter = (file, { task, trigger, check }) => {
  const folder = `evals/files/${task?.name}`;
  const entry = task && {
    name: task.name,
    instruction: task.request,
    workspace: some(task.fixtures.map(({ path }) => ({ src: `${folder}/${path}`, dest: path }))),
    ...spoken(task),
    solution: check?.solution,
    graders: [...(check?.graders ?? []), { type: "assertions", assertions: task.assertions }],
  };
  const query = trigger && { query: trigger.query, should_trigger: trigger.shouldTrigger };
  const withTask = appendToYaml(rawText(file), "tasks", entry ? [entry] : []);
  return [
    ...placed(join(dirname(file), folder), task),
    ...Object.entries(check?.files ?? {}).map(([path, text]): NewFiles[number] => [join(dirname(file), path), text]),
    [file, appendToYaml(withTask, "triggers", query ? [query] : [])],
  ];
};

const toEvalsJson: SuiteWriter = (file, { task, trigger }, parsed) => {
  const key = isMapping(parsed)
    ? (caseListsIn(parsed).find((one) => listLabel(one) === undefined) ?? "evals")
    : undefined;
  const cases: Record<string, unknown>[] = [key ? (Object(parsed)[key] ?? []) : parsed].flat().filter(isMapping);
  const prompt = promptKeyOf(cases[0]) ?? "prompt";
  const ids = cases.flatMap(({ id }) => (typeof id === "number" ? id : []));
  const id = (nth: number) => (ids.length > 0 ? Math.max(...ids) + nth : undefined);
  const checks = cases.some((one) => "expectations" in one) ? "expectations" : "assertions";
  const folder = join(dirname(file), "files", task?.name ?? "");
  // The format puts a file where the prompt says that it is, so one that the prompt does not name is written with its path.
  const entryOf = ({ path, content }: Fixture) => {
    const text = content.toString();
    const isInline = !task?.request.includes(path) && text.length <= 20_000 && Buffer.from(text).equals(content);
    return isInline ? { path, content: text } : relative(homeOf(file), join(folder, path));
  };
  const files = task?.fixtures.map(entryOf) ?? [];
  const entries = [
    task && {
      id: id(1),
      name: task.name,
      [prompt]: task.request,
      files: some(files),
      ...spoken(task),
      [checks]: task.assertions,
    },
    trigger && {
      id: id(task ? 2 : 1),
      name: trigger.name,
      [prompt]: trigger.query,
      should_trigger: trigger.shouldTrigger,
    },
  ].filter((entry) => entry !== undefined);
  const text = /\.json$/i.test(file)
    ? appendToJson(rawText(file), key, entries)
    : appendToYaml(rawText(file), key, entries);
  return [...placed(folder, task).filter((_, i) => typeof files[i] === "string"), [file, text]];
};

function appendToJson(before: string, key: string | undefined, entries: object[]): string {
  const [mark = ""] = before.match(/^\uFEFF/) ?? [];
  const [, indent = "  "] = before.match(/^([ \t]+)\S/m) ?? [];
  const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length, keepLines: false };
  const add = (text: string, entry: object) =>
    applyEdits(text, modify(text, [...(key ? [key] : []), -1], entry, { formattingOptions }));
  return mark + entries.reduce(add, before.slice(mark.length));
}

const toWaza: SuiteWriter = (file, { task, trigger }, parsed) => {
  const folder = `fixtures/${task?.name}`;
  const cases = [
    task && {
      id: task.name,
      name: task.name,
      inputs: {
        prompt: task.request,
        context: task.fixtures.length > 0 ? { fixture: folder } : undefined,
        follow_up_prompts: some(task.followUps),
        responder: task.knows && { instructions: task.knows },
      },
      graders: task.assertions.map((prompt, i) => ({
        type: "prompt",
        name: `correction-${i + 1}`,
        config: { prompt },
      })),
    },
    trigger && {
      id: trigger.name,
      name: trigger.name,
      inputs: { prompt: trigger.query },
      expected: { should_trigger: trigger.shouldTrigger },
    },
  ].filter((one) => one !== undefined);
  const patterns: unknown[] = [Object(parsed).tasks].flat();
  const pattern = patterns.find((one): one is string => typeof one === "string" && /^[\w./-]*\*\.ya?ml$/.test(one));
  const pathOf = ({ id }: { id: string }) => (pattern ?? "tasks/*.yaml").replace("*", id);
  return [
    ...placed(join(dirname(file), folder), task),
    ...cases.map((one): NewFiles[number] => [join(dirname(file), pathOf(one)), stringify(one, { lineWidth: 0 })]),
    ...(pattern ? [] : ([[file, appendToYaml(rawText(file), "tasks", cases.map(pathOf))]] satisfies NewFiles)),
  ];
};

const toPluginCases: SuiteWriter = (folder, { task, trigger }) => {
  const files: NewFiles = [];
  const add = (name: string, path: string, fields: Record<string, unknown>, body: string) =>
    files.push([join(folder, name, path), formatSkill(fields, `\n${body}\n`)]);
  if (task) {
    const { name, fixtures } = task;
    const script = fixtures.length > 0 ? "scaffold.sh" : undefined;
    add(name, "prompt.md", { name, scaffold_script: script, ...spoken(task) }, task.request);
    for (const [i, text] of task.assertions.entries())
      add(name, `graders/correction-${i + 1}.md`, { type: "llm", focus: "trace" }, text);
    files.push(...placed(join(folder, name, "files"), task));
    if (script) files.push([join(folder, name, script), '#!/usr/bin/env bash\ncp -R "$(dirname "$0")/files/." .\n']);
  }
  if (trigger) {
    add(trigger.name, "prompt.md", { name: trigger.name }, trigger.query);
    const limits = trigger.shouldTrigger ? {} : { min: 0, max: 0 };
    add(trigger.name, "graders/skill.md", { type: "tool_used", tool: "Skill", ...limits }, "");
  }
  return files;
};
