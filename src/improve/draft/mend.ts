// Slips in a drafted suite that take no judgement to put right, and so are not worth a model's reply.
import { basename } from "node:path";
import { isMap, isSeq, parseDocument, type YAMLMap } from "yaml";
import { editYaml, valueIn } from "../../config/edit.ts";
import { isMapping } from "../../config/source.ts";
import { KEYS } from "../../suite/schema.ts";
import type { Files } from "./files.ts";
import { isPlaceholder } from "./queries.ts";
import { SUITE_FILE } from "./rehearsal.ts";

/** The draft's eval.yaml without them. If it holds out no task, its last `heldOut` are. Queries that the user may have written stay. */
export function mendedSuite(files: Files, heldOut: number, mayBeEdited: boolean): string {
  // Closed as frontmatter is, it would be two documents.
  const text = (files.get(SUITE_FILE) ?? "").replace(/\n---\s*$/, "\n");
  const written = valueIn(parseDocument(text));
  if (!isMapping(written)) return text;
  return editYaml(text, (document) => {
    for (const key of Object.keys(written)) if (!KEYS.suite.includes(key)) document.delete(key);
    const [tasks, triggers] = [document.get("tasks"), document.get("triggers")];
    if (isSeq(tasks)) mendTasks(tasks.items.filter(isMap), files, heldOut);
    if (isSeq(triggers) && !mayBeEdited) triggers.items = usableQueries(triggers.items.filter(isMap));
  });
}

/** A solution comes with its whole folder, so that of a task that was taken back would otherwise be written too. */
export function withoutSpareSolutions(files: Files): Files {
  const isNamed = (path: string) => {
    const stem = basename(path).replace(/(\.wrong)?\.\w+$/, "");
    return [...files].some(([other, text]) => other !== path && text.includes(stem));
  };
  return new Map([...files].filter(([path]) => !/^solutions\/[^/]+\.(sh|py|m?js)$/.test(path) || isNamed(path)));
}

function mendTasks(tasks: readonly YAMLMap[], files: Files, heldOut: number): void {
  for (const [i, task] of tasks.entries()) {
    const name = task.get("name");
    if (task.has("instruction") || typeof name !== "string" || !/\s.*[.?!]$/.test(name)) continue;
    task.set("instruction", name);
    task.set("name", `task-${i + 1}`);
  }
  const names = tasks.map((task) => task.get("name"));
  const isUnmarked = tasks.length > heldOut && tasks.every((task) => !task.get("holdout"));
  for (const [i, task] of tasks.entries()) {
    const name = names[i];
    const script = [...files.keys()].find((path) => path.replace(/\.\w+$/, "") === `solutions/${name}`);
    if (script && !task.has("solution")) task.set("solution", script);
    if (typeof name === "string" && names.indexOf(name) < i) task.set("name", `${name}-${i + 1}`);
    if (isUnmarked && i >= tasks.length - heldOut) task.set("holdout", true);
  }
}

/** A query says nothing if it is of neither kind or of both, or was copied from the example. */
function usableQueries(triggers: readonly YAMLMap[]): YAMLMap[] {
  const kindOf = (one: YAMLMap) => one.get("should_trigger");
  return triggers.filter((one) => {
    const query = one.get("query");
    const isOfBoth = triggers.some((other) => other.get("query") === query && kindOf(other) !== kindOf(one));
    return typeof kindOf(one) === "boolean" && !isOfBoth && !isPlaceholder(String(query));
  });
}
