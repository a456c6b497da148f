import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Environment } from "../../base/environment.ts";
import { PericiaError } from "../../base/error.ts";
import { isWithin, projectAround, realPathOf } from "../../base/paths.ts";
import { oneLine } from "../../base/text.ts";
import { fingerprint } from "../../experiment/fingerprint.ts";
import type { LintCache } from "../../lint/index.ts";
import { byClaimToStay, type LibraryReview, reviewOf } from "../../report/actions.ts";
import type { SkillEvidence, SkillState } from "../../report/advice.ts";
import { groupBy } from "../../report/cells.ts";
import { GitIgnores } from "../../skill/ignored.ts";
import { findSkillFile, readSkill, type Skill } from "../../skill/read.ts";
import { total } from "../../stats/lift.ts";
import { locateStore } from "../../store/location.ts";
import { Store } from "../../store/store.ts";
import { discoverSuiteFiles, homeOf, suiteFileIn } from "../../suite/discover.ts";
import type { Suite } from "../../suite/suite.ts";
import { hasQueries, readEach } from "../suites.ts";
import { ReviewCache } from "./cache.ts";
import { type HistoryContext, historyOf, runsBySkill, type SkillHistory } from "./history.ts";
import { auditStateOf, type SurveyedSkill, surveyLibrary } from "./state.ts";

export interface ReviewRequest {
  /** A folder of skills. The default is the current one. */
  path?: string;
  store?: string;
  /** Whether to count each skill's uses in the hosts' own histories, as `diagnose` does. */
  usage?: boolean;
}

interface ReviewContext {
  cwd: string;
  env: Environment;
  /** For a caller that reviews the same skills again and again. */
  lintCache?: LintCache;
  /** The store of a request that names none. It need not exist yet. */
  defaultStore?: string;
  /** Leaves out the audits that are not cached, which take most of a first review's time and change no advice. */
  skipAudit?: boolean;
}

/** What is slow to find out about a skill. */
interface SkillRecord extends SkillHistory, Pick<SkillEvidence, "suite">, Pick<SkillState, "audit"> {}

/** Says what to do with each skill of a folder, from the stored runs. It spends nothing, and runs nothing. */
export async function reviewLibrary(
  request: ReviewRequest,
  { cwd, env, lintCache, defaultStore, skipAudit }: ReviewContext,
): Promise<LibraryReview> {
  const surveyed = await surveyLibrary(request.path ?? ".", cwd, lintCache);
  const folder = realPathOf(resolve(cwd, request.path ?? "."));
  const location = locateStore(request.store ?? defaultStore, cwd);
  const store = Store.existing(location);
  if (!store && request.store !== undefined)
    throw new PericiaError("usage", `There is no run in ${location.dir}.`, "Check the path, or leave --store out.");
  const records = await recordsOf(surveyed, { folder, cwd, env, skipAudit }, store).finally(() => store?.close());

  const usage = request.usage
    ? (await (await import("../../doctor/index.ts")).diagnose({ cwd, env, usage: true })).usage
    : undefined;
  const uses = new Map(usage?.skills.map(({ name, uses: times }) => [name, times]));
  for (const { name, state } of surveyed) state.uses = uses.get(name) ?? null;
  const originals = originalsOf(surveyed);
  const evidence = surveyed.map((one): SkillEvidence => {
    const { name, dir, state, broken } = one;
    const { audit, ...record } = records.get(one) ?? { audit: null, measurements: [], suite: { tasks: 0 } };
    return { ...record, name, dir, state: { ...state, audit }, broken, copyOf: originals.get(one) };
  });
  return reviewOf(evidence, { cwd, folder, store: request.store });
}

async function recordsOf(
  surveyed: readonly SurveyedSkill[],
  { folder, cwd, env, skipAudit }: ReviewContext & { folder: string },
  store: Store | undefined,
): Promise<Map<SurveyedSkill, SkillRecord>> {
  const cache = new ReviewCache<SkillRecord>(folder, env);
  const runs = runsBySkill(store?.headers() ?? []);
  const byName = new Map(surveyed.map(({ name, skill }) => [name, skill]));
  const ignores = new GitIgnores();
  const apart = suitesApart(projectAround(folder, cwd), cwd);
  const records = new Map<SurveyedSkill, SkillRecord>();
  for (const one of surveyed) {
    const { skill, dir, name } = one;
    if (!skill) continue;
    const own = runs.get(name) ?? [];
    const hasOwnSuite = suiteFileIn(dir) !== undefined;
    const key = [own.map(({ id, status, endedAt }) => [id, status, endedAt]), hasOwnSuite || apart.stamp()];
    const record = await cache.get(dir, key, async () => {
      const found = readEach(discoverSuiteFiles(dir), cwd, new Map());
      const suites = [...found.suites, ...(hasOwnSuite ? [] : apart.suites())].filter((suite) =>
        suite.skills.some((other) => other.dir === dir),
      );
      const watched = [dir, ...suites.flatMap((suite) => suite.inputs.filter((path) => !isWithin(dir, path)))];
      const today: HistoryContext["today"] = (other, was) => {
        const now = byName.get(other) ?? (existsSync(was) && findSkillFile(was) ? readSkill(was) : undefined);
        watched.push(now?.dir ?? was);
        return now;
      };
      const history = store ? historyOf(skill, suites, own, { store, today, ignores }) : { measurements: [] };
      const error = found.unread[0]?.error;
      const fault =
        suites.length === 0 && error instanceof Error
          ? `Its suite cannot be read: ${oneLine(error.message)}`
          : undefined;
      const suite = { tasks: total(suites.map(({ tasks }) => tasks.length)), hasQueries: hasQueries(suites), fault };
      return { value: { ...history, audit: skipAudit ? null : await auditStateOf(dir), suite }, watched };
    });
    records.set(one, record);
  }
  if (!skipAudit) cache.save();
  return records;
}

/** The project's suites that lie in no skill's folder. They are looked for only if a skill has none of its own. */
function suitesApart(project: string, cwd: string) {
  let files: string[] | undefined;
  let stamp: string | undefined;
  let suites: Suite[] | undefined;
  const find = () => {
    files ??= discoverSuiteFiles(project).filter((file) => !findSkillFile(homeOf(file)));
    return files;
  };
  return {
    stamp() {
      stamp ??= JSON.stringify([find().length, fingerprint(find())]);
      return stamp;
    },
    suites() {
      suites ??= readEach(find(), cwd, new Map()).suites;
      return suites;
    },
  };
}

/** For each skill that has another's instructions and much the same description, the name of the one that should stay. */
function originalsOf(surveyed: readonly SurveyedSkill[]): Map<SurveyedSkill, string> {
  const bodyOf = (skill: Skill | undefined) => skill?.body.replace(/\s+/g, " ").trim();
  const alike = surveyed.filter(({ skill, state }) => state.overlap && bodyOf(skill));
  return new Map(
    [...groupBy(alike, ({ skill }) => bodyOf(skill)).values()].flatMap((same) => {
      const [first, ...copies] = same.sort(byClaimToStay);
      return copies.flatMap((copy) =>
        first && copy.state.overlap?.name === first.name ? [[copy, first.name] as const] : [],
      );
    }),
  );
}
