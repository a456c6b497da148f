// The report of a folder of skills: a row for each, with what to do about it.
import { basename, relative } from "node:path";
import { gitRoot } from "../base/paths.ts";
import { typedWord } from "../base/text.ts";
import { type LibraryReview, reviewOf, type SkillEvidence, type SkillState, UNKNOWN_STATE } from "./actions.ts";
import { groupBy } from "./cells.ts";
import { measurementOf } from "./measurement.ts";
import type { Evaluation } from "./report.ts";
import { describeSkipped } from "./skipped.ts";
import { subjectNames } from "./subjects.ts";

/** Whether an evaluation is of so many skills that a table tells it better than each run's report. */
export function isOfLibrary({ runs }: Pick<Evaluation, "runs">): boolean {
  return new Set(runs.map((run) => run.suite.file)).size > 1 && runs.every((run) => !run.wrongQueries);
}

interface LibraryOptions {
  cwd: string;
  /** The folder that holds the skills, where it is known. */
  folder?: string;
  /** By each skill's folder. */
  states?: ReadonlyMap<string, { name: string; state: SkillState }>;
}

/** A row for each suite that ran, and for each skill that should have. */
export function libraryOf(
  { runs, skipped, neighbours = [] }: Evaluation,
  { cwd, folder, states }: LibraryOptions,
): LibraryReview {
  const near = (dir: string) => relative(cwd, dir) || ".";
  const probed = (name: string) =>
    neighbours
      .flatMap(({ thefts }) => thefts)
      .flatMap(({ victim, thief, after }) =>
        victim === name ? { taker: thief, times: after.taken, of: after.of } : [],
      );
  const measured = [...groupBy(runs, (run) => run.suite.file).values()].flatMap((own): SkillEvidence[] => {
    const [first] = own;
    if (!first) return [];
    const name = subjectNames(first.skills, first.plugin);
    const dir = (first.plugin?.role === "subject" ? first.plugin.dir : first.skills[0]?.dir) ?? first.suite.file;
    const measurements = own.map((run) =>
      measurementOf(
        run,
        run.trials.filter((trial) => !trial.confirmation),
      ),
    );
    return [
      {
        name,
        dir: near(dir),
        isInGit: gitRoot(dir) !== undefined,
        state: states?.get(dir)?.state ?? UNKNOWN_STATE,
        measurements,
        probed: probed(name),
      },
    ];
  });
  const rest = skipped
    .filter(({ why }) => why !== "unchanged")
    .map((one): SkillEvidence => {
      const { name = basename(one.dir), state = UNKNOWN_STATE } = states?.get(one.dir) ?? {};
      const dir = near(one.dir);
      const isLacking = one.why === "no-suite" && one.message === undefined;
      const reason = isLacking ? NO_SUITE : describeSkipped(one).replace(/^./, (letter) => letter.toUpperCase());
      const unmeasured = { reason, command: `pericia ${isLacking ? "init" : "eval"} ${typedWord(dir)}` };
      return { name, dir, state, measurements: [], probed: probed(name), unmeasured };
    });
  return reviewOf([...measured, ...rest], rivalsFlag(folder && near(folder), measured.length + rest.length));
}

export const NO_SUITE = "It has no suite.";
/** Staging more than this in every trial is slow, and no host would list them all. */
const MOST_RIVALS = 100;

export function rivalsFlag(folder: string | undefined, skills: number): string {
  return folder && skills > 1 && skills <= MOST_RIVALS ? ` --rivals ${typedWord(folder)}` : "";
}
