import { messageOf, PericiaError } from "../base/error.ts";
import { isWithin } from "../base/paths.ts";
import { suggest } from "../base/suggest.ts";
import { nothingToScore } from "../experiment/plan/index.ts";
import type { Skipped } from "../report/skipped.ts";
import type { Selection } from "../store/run.ts";
import type { Suite, SuiteTask } from "../suite/suite.ts";

/** Each suite with only the tasks and graders that were asked for. A name or key that none has is an error. */
export function selectTasks(suites: readonly Suite[], selection: Selection): Suite[] {
  if (suites.length === 0) return [];
  const all = suites.flatMap((suite) => suite.tasks);
  const taskNames = all.map((task) => task.name.normalize());
  const known = (what: string, word: string, choices: string[]) => {
    if (choices.includes(word)) return word;
    const next = choices.length > 0 ? suggest(word, [...new Set(choices)]) : "No task has any.";
    throw new PericiaError("usage", `There is no ${what} "${word}".`, next);
  };
  // A task's own name may hold a comma.
  const names = selection.names
    ?.map((list) => list.normalize())
    .flatMap((list) => (taskNames.includes(list) ? list : list.split(",")))
    .map((name) => known("task", name.trim(), taskNames));
  const keys = all.flatMap((task) => Object.keys(task.metadata ?? {}));
  const matcher = (filter: string) => {
    const [, key, list] = filter.match(/^([^=]+)=(.+)$/s) ?? [];
    if (!key || !list) throw new PericiaError("usage", `"${filter}" is not a filter.`, "Write it as key=value,value.");
    const field = known("metadata key", key.trim(), keys);
    const values = list.split(",").map((value) => value.trim().normalize());
    return ({ metadata }: SuiteTask) =>
      [metadata?.[field] ?? []].flat().some((value) => values.includes(String(value).normalize()));
  };
  const [keep, drop] = [(selection.filters ?? []).map(matcher), (selection.notFilters ?? []).map(matcher)];
  const pattern = compile(selection.pattern ?? "");
  const types = all.flatMap((task) => task.graders.map((grader) => grader.type));
  const type = selection.graderType && known("grader of type", selection.graderType, types);

  const isWanted = (task: SuiteTask) =>
    (names?.includes(task.name.normalize()) ?? true) &&
    pattern.test(task.name.normalize()) &&
    keep.every((matches) => matches(task)) &&
    !drop.some((matches) => matches(task));
  return suites.map((suite) => {
    const tasks = suite.tasks
      .filter(isWanted)
      .map((task) => ({ ...task, graders: task.graders.filter((grader) => !type || grader.type === type) }));
    const isScored = (task: SuiteTask) => !type || task.graders.some((grader) => grader.weight > 0);
    const notices = tasks
      .filter((task) => !isScored(task))
      .map(({ name }) => ({ file: suite.file, message: `"${name}" has no ${type} grader, so it is left out.` }));
    const unwanted = suite.tasks.flatMap((task) => (task.dir && !isWanted(task) ? task.dir : []));
    const kept = suite.notices.filter(({ file }) => !unwanted.some((dir) => isWithin(dir, file)));
    return { ...suite, tasks: tasks.filter(isScored), notices: [...kept, ...notices] };
  });
}

function compile(pattern: string): RegExp {
  try {
    return new RegExp(pattern.normalize());
  } catch (error) {
    throw new PericiaError("usage", `${messageOf(error)}.`, "Give --filter-pattern a JavaScript regular expression.");
  }
}

/** The chosen suites that have a task. One that had none to choose from joins `skipped`. */
export function withTasks(chosen: Suite[], all: readonly Suite[], skipped: Skipped[]): Suite[] {
  const empty = all.filter((suite) => suite.tasks.length === 0);
  const message = 'it has only trigger queries, which "pericia triggers" runs';
  skipped.push(...empty.map(({ dir }): Skipped => ({ dir, why: "no-suite", message })));
  const left = chosen.filter((suite) => suite.tasks.length > 0);
  if (left.length > 0 || all.length === 0) return left;
  if (empty.length === all.length) throw nothingToScore();
  throw new PericiaError("usage", "No task matches the selection.", "See the tasks with --list.");
}

/** A gate cannot vouch for a task that could not be run. */
export function unmeasuredTasks(suites: readonly Suite[], { names, filters, pattern }: Selection): Skipped[] {
  if (names || filters || pattern) return [];
  return suites.flatMap(({ leftOut }) =>
    leftOut.map(({ file, message }): Skipped => ({ dir: file, why: "invalid", message })),
  );
}
