import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { PericiaError } from "../base/error.ts";
import { projectAround, realPathOf } from "../base/paths.ts";
import { someOf } from "../base/text.ts";
import type { Context } from "../experiment/context.ts";
import { isFault, type Skipped } from "../report/skipped.ts";
import { findSkillFile } from "../skill/read.ts";
import type { LibraryChange } from "../store/run.ts";
import { casesFolderIn, holdsTaskFolders, homeOf, suiteFileIn } from "../suite/discover.ts";
import { DEFINITIONS, taskFolders } from "../suite/harbor/discover.ts";
import type { Suite } from "../suite/suite.ts";
import { BranchChange } from "./change.ts";
import { type EvalRequest, hasGate } from "./request.ts";
import { folderAt, type SuiteSearch, suiteAt, suitesBelow } from "./suites.ts";

export interface FoundSuites {
  /** The folder that was asked for, or that of the file. */
  dir: string;
  suites: Suite[];
  skipped: Skipped[];
  /** Under a gate, the skills that the change adds or describes anew. */
  change?: LibraryChange;
}

const STARTER = `  tasks:
    - name: first-task
      instruction: Ask for something that needs the skill.
      graders:
        - type: output
          contains: what a right answer holds`;

/** The suites that a request means, read and checked. Against a git ref, they are judged by what has changed. */
export function findSuites(request: EvalRequest, context: Context): FoundSuites {
  const { path = ".", changedSince } = request;
  const { dir, isFile, search } = searchAt(path, context.cwd);
  const home = isFile ? (search.suites[0]?.dir ?? dir) : dir;
  const change = BranchChange.of(request, home, context);
  try {
    const judged = change?.judge(search, changedSince !== undefined) ?? {
      suites: search.suites,
      skipped: [...search.skipped, ...search.uncovered.map(({ dir }): Skipped => ({ dir, why: "no-suite" }))],
    };
    // A folder's own suite, when it is the only one, is not one of many. So the skills around it were not left out.
    const isAlone = search.suites.length === 1 && judged.suites[0]?.dir === dir;
    const skipped = isAlone ? judged.skipped.filter(isFault) : judged.skipped;
    const found = {
      suites: judged.suites,
      skipped,
      dir: home,
      change: hasGate(request) ? change?.ofLibrary() : undefined,
    };
    if (found.suites.length > 0 || found.change || found.skipped.some(isFault)) return found;
    if (found.skipped.length === 0 || (findSkillFile(dir) && search.suites.length === 0)) throw noSuite(dir);
    if (changedSince !== undefined) return found;
    const message = `No skill in ${path} has a suite, so there is nothing to measure.`;
    throw new PericiaError("usage", message, "Write an eval.yaml beside a SKILL.md.");
  } finally {
    change?.close();
  }
}

/** The one suite that `path` means, for a command that takes no more. */
export function findSuite(path: string, cwd: string): Suite {
  const own = folderAt(path, cwd) && suiteFileIn(realPathOf(resolve(cwd, path)));
  if (own) return suiteAt(own, cwd);
  const { dir, search } = searchAt(path, cwd);
  const [suite, other] = search.suites;
  if (!suite) throw noSuite(dir);
  if (!other) return suite;
  const files = search.suites.map(({ file }) => relative(cwd, file));
  throw new PericiaError("usage", `${path} has several suites: ${someOf(files, 8)}.`, "Name one of them.");
}

function searchAt(path: string, cwd: string): { dir: string; isFile: boolean; search: SuiteSearch } {
  const full = resolve(cwd, path);
  if (!existsSync(full)) {
    const next = 'Name a folder that holds SKILL.md and eval.yaml. To run one task, use "pericia eval --eval <name>".';
    throw new PericiaError("usage", `${path} does not exist.`, next);
  }
  const folder = folderAt(path, cwd);
  const ofFile = (file: string, dir: string) => ({
    dir,
    isFile: true,
    search: { suites: [suiteAt(file, cwd)], skipped: [], uncovered: [] },
  });
  // A stored run names its suite, which for a plugin's cases is their folder.
  if (folder && casesFolderIn(homeOf(folder)) === folder) return ofFile(folder, homeOf(folder));
  const dir = folder ?? realpathSync.native(dirname(full));
  const isOfTask = folder || [...DEFINITIONS, "instruction.md"].includes(basename(full));
  if (isOfTask && holdsTaskFolders(dir)) return ofFile(dir, dir);
  if (!folder && !/\.md$/i.test(full)) return ofFile(join(dir, basename(full)), dir);
  const search = suitesBelow(dir, cwd, projectAround(dir, cwd));
  for (const parent of new Set(taskFolders(dir).map((task) => dirname(task)))) {
    search.skipped.push({
      dir: parent,
      why: "no-suite",
      message: "it holds Harbor tasks, which run when they are named",
    });
  }
  const [only, other] = search.unread;
  // With nothing else to measure, the cause is the whole answer.
  if (only && !other && search.suites.length === 0 && (suiteFileIn(dir) || casesFolderIn(dir) || findSkillFile(dir)))
    throw only.error;
  return { dir, isFile: false, search };
}

function noSuite(dir: string): PericiaError {
  const next = `Draft one with "pericia init", or write one beside SKILL.md. This is enough to start:\n\n${STARTER}`;
  return new PericiaError("usage", `There is no eval.yaml in ${dir}.`, next);
}
