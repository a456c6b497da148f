// Every suite that a folder's skills have, wherever in their project it lies.
import { realpathSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { isWithin, realPathOf } from "../base/paths.ts";
import { oneLine } from "../base/text.ts";
import { type Skipped, skippedFor } from "../report/skipped.ts";
import { discoverWithNested } from "../skill/discover.ts";
import type { Skill } from "../skill/read.ts";
import { discoverSuiteFiles, homeOf, ownSuiteFiles, suiteFileIn, TASK_FILES } from "../suite/discover.ts";
import { readTaskFolders } from "../suite/harbor/read.ts";
import { readSuite } from "../suite/read.ts";
import type { KnownSkills } from "../suite/reader.ts";
import type { Suite } from "../suite/suite.ts";

/** What a folder holds to be measured. */
export interface SuiteSearch {
  suites: Suite[];
  /** What could not be read. */
  skipped: Skipped[];
  /** The skills that no suite covers. */
  uncovered: Skill[];
}

interface Unread {
  file: string;
  error: unknown;
}

/** The suites in `dir`, and those elsewhere in `project` for the skills that have none. A bad one hides no other. */
export function suitesBelow(dir: string, cwd: string, project = dir): SuiteSearch & { unread: Unread[] } {
  const { skills, problems } = discoverWithNested([dir]);
  const dirs = skills.map((skill) => realpathSync.native(skill.dir));
  const linked = dirs.filter((one) => !isWithin(dir, one));
  const known: KnownSkills = new Map();
  const { suites, unread } = readEach(
    [...ownSuiteFiles(dir), ...[dir, ...linked].flatMap(discoverSuiteFiles)],
    cwd,
    known,
  );
  const isCovered = (skill: string) =>
    suites.some((suite) => suite.skills.some((one) => one.dir === skill)) ||
    unread.some(({ file }) => homeOf(file) === skill);

  const hasTasks = (skill: string) =>
    suites.some((suite) => suite.tasks.length > 0 && suite.skills.some((one) => one.dir === skill));
  const wanting = dirs.filter((skill) => !hasTasks(skill) && !unread.some(({ file }) => homeOf(file) === skill));
  if (project !== dir && wanting.length > 0) {
    const isOthers = (file: string) =>
      isWithin(dir, file) || statSync(resolve(homeOf(file), "SKILL.md"), { throwIfNoEntry: false });
    const apart = readEach(
      discoverSuiteFiles(project).filter((file) => !isOthers(file)),
      cwd,
      known,
    );
    suites.push(...apart.suites.filter((suite) => suite.skills.every((skill) => wanting.includes(skill.dir))));
    unread.push(
      ...apart.unread.filter(({ file }) => wanting.some((skill) => basename(skill) === basename(homeOf(file)))),
    );
  }
  const skipped: Skipped[] = [
    ...problems.map(({ file, message }): Skipped => ({ dir: file, why: "invalid", message })),
    ...unread.map(({ file, error }) => skippedFor(homeOf(file), error)),
  ];
  return {
    suites: withTriggerSets(suites),
    skipped,
    unread,
    uncovered: skills.filter(({ dir }) => !isCovered(realPathOf(dir))),
  };
}

/** One file's suite. If it stands for its folder, the trigger sets there join it. */
export function suiteAt(file: string, cwd: string): Suite {
  // Harbor's reader is passed in, so that a program which only loads skills does not import it.
  if (homeOf(file) === file) return readSuite(file, cwd, new Map(), readTaskFolders);
  const suite = readSuite(file, cwd);
  const isOwn = suiteFileIn(suite.dir) === file;
  return (isOwn && suitesBelow(suite.dir, cwd).suites.find((one) => one.file === file)) || suite;
}

/** Whether a description could be improved on these suites' trigger queries, which takes some of both kinds. */
export function hasQueries(suites: readonly Suite[]): boolean {
  return new Set(suites.flatMap(({ triggers }) => triggers.map((trigger) => trigger.shouldTrigger))).size === 2;
}

/** The folder that `path` names, with links resolved, if it is one. */
export function folderAt(path: string, cwd: string): string | undefined {
  const full = resolve(cwd, path);
  return statSync(full, { throwIfNoEntry: false })?.isDirectory() ? realpathSync.native(full) : undefined;
}

export function readEach(
  files: readonly string[],
  cwd: string,
  known: KnownSkills,
): { suites: Suite[]; unread: Unread[] } {
  const suites: Suite[] = [];
  const unread: Unread[] = [];
  for (const file of new Set(files)) {
    // A folder's eval.yaml and its evals/evals.json are most often the same tasks, written for two tools.
    const [first, ...twins] = ownSuiteFiles(homeOf(file)).filter((one) =>
      TASK_FILES.some((name) => one.endsWith(`/${name}`)),
    );
    if (twins.includes(file)) continue;
    try {
      const suite = readSuite(file, cwd, known);
      const message = `This file is not run, since ${basename(file)} is. Name it to run it.`;
      if (file === first) suite.notices.push(...twins.map((twin) => ({ file: twin, message })));
      suites.push(suite);
    } catch (error) {
      unread.push({ file, error });
    }
  }
  // What one suite imports, or gives to its agent, is no suite of its own.
  const used = suites.flatMap((suite) =>
    suite.inputs.filter((path) => path !== suite.file).map((path) => ({ path, by: suite.file })),
  );
  const isUsed = ({ file }: { file: string }) =>
    used.some(({ path, by }) => isWithin(path, file) && !isWithin(path, by));
  return { suites: suites.filter((suite) => !isUsed(suite)), unread: unread.filter((one) => !isUsed(one)) };
}

/** Each set of trigger queries joins the first suite for the same skills. */
function withTriggerSets(all: readonly Suite[]): Suite[] {
  const skillsOf = (suite: Suite) => suite.skills.map(({ dir }) => dir).join();
  const kept = all.filter((suite) => suite.tasks.length > 0);
  for (const set of all.filter((suite) => suite.tasks.length === 0)) {
    const suite = kept.find((one) => skillsOf(one) === skillsOf(set));
    if (!suite) {
      kept.push(set);
      continue;
    }
    const labels = new Map(suite.triggers.map(({ query, shouldTrigger }) => [query, shouldTrigger]));
    for (const trigger of set.triggers) {
      const message = `"${oneLine(trigger.query, 60)}" has the other label in ${basename(suite.file)}, which counts.`;
      if (!labels.has(trigger.query)) suite.triggers.push(trigger);
      else if (labels.get(trigger.query) !== trigger.shouldTrigger) suite.notices.push({ file: set.file, message });
    }
    suite.secret = [...new Set([...suite.secret, ...set.secret])];
    suite.inputs.push(...set.inputs);
    suite.notices.push(...set.notices);
  }
  return kept;
}
