// Reads a results.json. It may come from anywhere, so all that is known of it is checked. Unknown fields are kept.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { messageOf, PericiaError } from "../base/error.ts";
import { isFolder } from "../base/paths.ts";
import { oneLine } from "../base/text.ts";
import { isMapping, readText } from "../config/source.ts";
import { asObject } from "../gateway/json.ts";
import { pairsOf } from "../report/cells.ts";
import { ceilingOf } from "../report/follow-up.ts";
import { OUTPUT_FILES, RESULTS_VERSION } from "../report/outputs.ts";
import type { Evaluation, RunReport } from "../report/report.ts";
import { evaluationSchema, runReportSchema } from "../report/results-schema.ts";
import { Z_FIXED } from "../stats/lift.ts";
import { otherTasksOf } from "../stats/other-tasks.ts";
import { isMeasured, looksUpTo } from "../stats/sequential.ts";

const LARGEST_MB = 256;
const DEEPEST = 100;
const WHERE_FROM = 'Name a file that "pericia eval" wrote with --output or --json.';

/** Whether a word of the command line names a file, or a folder that `--output` wrote, and not a stored run. */
export function namesResults(word: string, cwd: string): boolean {
  return /[./\\]/.test(word) || (!/^[\da-f-]+$/.test(word) && existsSync(resolve(cwd, word)));
}

/** `path` is a results.json, or the folder that holds one. */
export function readResults(path: string, { cwd }: { cwd: string }): Evaluation {
  const name = isFolder(resolve(cwd, path)) ? join(path, OUTPUT_FILES.json) : path;
  const file = resolve(cwd, name);
  if (!existsSync(file)) throw new PericiaError("usage", `There is no file ${name}.`, WHERE_FROM);
  let document: unknown;
  try {
    document = JSON.parse(readText(file, { mb: LARGEST_MB, next: "Evaluate fewer skills in one command." }));
  } catch (cause) {
    if (cause instanceof PericiaError) throw cause;
    const message = `${name} cannot be read as JSON: ${oneLine(messageOf(cause))}.`;
    throw new PericiaError("usage", message, WHERE_FROM, { cause });
  }
  return parseResults(document, name);
}

/** Checks a document that has been parsed as JSON. `name` is what an error calls it. */
export function parseResults(document: unknown, name = "The document"): Evaluation {
  const refuse = (why: string, next = WHERE_FROM) => new PericiaError("usage", `${name} ${why}`, next);
  const { schemaVersion: version, ...content } = asObject(document);
  if (typeof version === "number" && version > RESULTS_VERSION)
    throw refuse(`was written by a newer Pericia, in format ${version}.`, "Upgrade Pericia.");
  if (version !== undefined && version !== RESULTS_VERSION)
    throw refuse("has a schemaVersion that Pericia never wrote.");
  const isMany = "runs" in content && "skipped" in content;
  const { neighbours, ...alone } = content;
  const { runs, ...rest } = isMany ? content : { runs: [alone], skipped: [], neighbours };
  const first = Array.isArray(runs) ? asObject(runs[0]) : {};
  if ("queries" in first) throw refuse('holds the results of "pericia triggers".', "Open the report.html beside it.");
  if (!isMany && !("verdict" in first && "trials" in first))
    throw refuse("does not hold the results of an evaluation.");
  if (isDeeperThan(DEEPEST, content)) throw refuse(`is nested more than ${DEEPEST} deep.`);

  const isUnversioned = version === undefined && Array.isArray(runs);
  const evaluation = { runs: isUnversioned ? runs.map(withLaterFields) : runs, ...rest };
  const [issue] = evaluationSchema.safeParse(evaluation).error?.issues ?? [];
  if (issue) {
    const place = z.core.toDotPath(issue.path.slice(isMany || issue.path[0] !== "runs" ? 0 : 2));
    throw refuse(`is damaged at ${oneLine(place)}: ${oneLine(issue.message)}.`, "Get it again from where it was made.");
  }
  // The schema's own output would lack the fields that it does not know.
  const checked = evaluation as Evaluation;
  return isUnversioned ? { ...checked, runs: checked.runs.map(withLaterStatistics) } : checked;
}

function isDeeperThan(depth: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((part) => isDeeperThan(depth - 1, part));
}

/** Version 0.1.0 wrote no `schemaVersion`, and knew no roles. */
function withLaterFields(run: unknown): unknown {
  if (!isMapping(run)) return run;
  const withRoles = (skills: unknown) =>
    Array.isArray(skills) ? skills.map((skill) => ({ role: "subject", ...asObject(skill) })) : skills;
  const { skills, baseline } = run;
  const sequential = runReportSchema.shape.sequential.safeParse(run.sequential).data;
  const looks = sequential ? looksUpTo(sequential.cap) : [];
  const look = looks.find(({ trials }) => trials === sequential?.trials) ?? looks[0];
  const added = { z: look?.z ?? Z_FIXED, otherTasks: null, ceiling: null, breakdowns: [], takenBy: [] };
  return {
    ...added,
    ...run,
    skills: withRoles(skills),
    baseline: isMapping(baseline) ? { ...baseline, skills: withRoles(baseline.skills) } : baseline,
  };
}

function withLaterStatistics(run: RunReport): RunReport {
  const tasks = run.tasks.map(({ name }) => ({ name, trials: 0 }));
  const pairs = pairsOf(
    tasks,
    run.trials.filter((trial) => !trial.confirmation),
  );
  if (!run.lift || !isMeasured(pairs)) return run;
  return {
    ...run,
    otherTasks: run.otherTasks ?? otherTasksOf(pairs, run.lift),
    ceiling: run.ceiling ?? ceilingOf({ ...run, tasks }, run.trials),
  };
}
