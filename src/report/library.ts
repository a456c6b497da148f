// The report of a folder of skills: a row for each, with what to do about it.
import { basename } from "node:path";
import { ofKind, type RunHeader } from "../store/run.ts";
import { type LibraryReview, reviewOf } from "./actions.ts";
import type { SkillEvidence, SkillState } from "./advice.ts";
import { groupBy } from "./cells.ts";
import { type LibraryPlace, setupOf } from "./commands.ts";
import { measurementOf } from "./measurement.ts";
import type { Evaluation } from "./report.ts";
import { describeSkipped } from "./skipped.ts";
import { subjectNames } from "./subjects.ts";

const UNKNOWN: SkillState = { tokens: null, uses: null, overlap: null, lint: null, audit: null };

/** Whether an evaluation is of so many skills that a table tells it better than each run's report. */
export function isOfLibrary({ runs }: Pick<Evaluation, "runs">): boolean {
  return new Set(runs.map((run) => run.suite.file)).size > 1 && runs.every((run) => !run.wrongQueries);
}

interface LibraryOptions extends LibraryPlace {
  /** Those of the evaluation's runs. */
  headers: readonly RunHeader[];
  /** By each skill's folder. */
  states?: ReadonlyMap<string, { name: string; state: SkillState; broken?: string }>;
  /** The files of the suites that have trigger queries of both kinds. */
  withQueries?: readonly string[];
}

/** A row for each suite that ran, and for each skill that should have. */
export function libraryOf({ runs, skipped, neighbours = [] }: Evaluation, options: LibraryOptions): LibraryReview {
  const { headers, states, withQueries = [] } = options;
  const setups = new Map(ofKind("eval", headers).map(({ id, manifest }) => [id, setupOf(manifest)]));
  const thefts = groupBy(
    neighbours.flatMap((check) => check.thefts),
    (theft) => theft.victim,
  );
  const evidence = (name: string, dir: string) => ({
    name,
    dir,
    state: states?.get(dir)?.state ?? UNKNOWN,
    broken: states?.get(dir)?.broken,
    probed: thefts.get(name)?.map(({ thief, after }) => ({ taker: thief, times: after.taken, of: after.of })),
  });
  const measured = [...groupBy(runs, (run) => run.suite.file)].flatMap(([file, own]): SkillEvidence[] =>
    own.slice(0, 1).map(({ skills, plugin, tasks }) => ({
      ...evidence(subjectNames(skills, plugin), (plugin?.role === "subject" ? plugin.dir : skills[0]?.dir) ?? file),
      suite: { tasks: tasks.length, hasQueries: withQueries.includes(file) },
      measurements: own.map((run) => {
        const counted = run.trials.filter((trial) => !trial.confirmation);
        return measurementOf(run, counted, setups.get(run.id) ?? { flags: [], rivals: [] });
      }),
    })),
  );
  const rest = skipped
    .filter(({ why }) => why !== "unchanged")
    .map((one): SkillEvidence => {
      const isLacking = one.why === "no-suite" && one.message === undefined;
      const fault = isLacking ? undefined : describeSkipped(one).replace(/^./, (letter) => letter.toUpperCase());
      return {
        ...evidence(states?.get(one.dir)?.name ?? basename(one.dir), one.dir),
        measurements: [],
        suite: { tasks: 0, fault },
      };
    });
  return reviewOf([...measured, ...rest], options);
}
