import { basename, resolve } from "node:path";
import { messageOf, PericiaError } from "../base/error.ts";
import { isWithin } from "../base/paths.ts";
import type { FileList } from "../skill/files.ts";
import { hostsNamed } from "../skill/hosts.ts";
import { noSkillsError, type SkillFolder, surveySkills } from "../skill/survey.ts";
import { catalogTokensOf, estimateTokens } from "../skill/tokens.ts";
import type { LintCache } from "./cache.ts";
import { checkSubject } from "./check.ts";
import { applyFixes, canFix } from "./fix.ts";
import { LintPass } from "./pass.ts";
import type { Finding } from "./rule.ts";
import type { Settings } from "./settings.ts";
import { type SkillSurroundings, Subject } from "./subject.ts";

export { PericiaError } from "../base/error.ts";
export { LintCache } from "./cache.ts";
export type { Finding, Severity } from "./rule.ts";

export interface LintOptions {
  cwd: string;
  /** Ids of hosts, or "all". They take the place of those in `pericia.yaml`. */
  targets?: readonly string[];
  fix?: boolean;
  /** For a caller that checks many skills one by one, or has just read their folders. Not with `fix`. */
  pass?: LintPass;
  /** For a caller that checks the same skills again and again. An unchanged skill's result is the same object. */
  cache?: LintCache;
}

export interface LintedSkill {
  dir: string;
  name: string;
  findings: Finding[];
  /**
   * Estimated cost of each level of disclosure: the name and description in every conversation, the body once the
   * skill is loaded, and its other text files if all are read. Null for a skill that could not be read.
   */
  tokens: { catalog: number; body: number; resources: number } | null;
  /** How many fixes were written. */
  fixed: number;
}

/** Edits that overlap wait for the next round, and one fix can uncover another. */
const MOST_ROUNDS = 100;

/** Checks every skill at or below `paths`. It runs nothing, and writes only with `fix`. */
export async function lintSkills(paths: readonly string[], options: LintOptions): Promise<{ skills: LintedSkill[] }> {
  const { cwd, targets = [], fix, cache, pass = new LintPass(cwd) } = options;
  const { snapshot, settingsOf, ignores, hasSkill } = pass;
  hostsNamed(targets);
  const named = new Set(paths.map((path) => resolve(cwd, path)));
  const candidates = snapshot.run(() => surveySkills(paths, cwd));
  if (candidates.length === 0) throw noSkillsError(paths);

  // Every setting is read first, so that a bad one stops the run before any file is changed.
  const all = await Promise.all(
    snapshot.run(() => candidates.map(async (candidate) => ({ candidate, ...(await settingsOf(candidate.dir)) }))),
  );
  const jobs = all.flatMap(({ candidate, ignored, ...own }): LintJob[] => {
    const isIgnored = !named.has(candidate.dir) && ignored.some((folder) => isWithin(folder, candidate.dir));
    return isIgnored ? [] : [{ candidate, rules: own.rules, targets: targets.length > 0 ? targets : own.targets }];
  });
  const lintAll = () => jobs.map((job) => lintOne(job, { ignores, hasSkill, fix }));
  // A fix changes the disk, so nothing that was read before it can be kept.
  return { skills: fix ? lintAll() : snapshot.run(() => cache?.map(jobs, lintOne, pass) ?? lintAll()) };
}

/**
 * What `targets` would make of a skill that ships as `list`, in a folder of its own name. A setting can excuse a
 * missing file, but nothing that a host would refuse.
 */
export async function lintBundle(
  skill: { dir: string; file: string },
  list: FileList,
  { cwd, targets, pass = new LintPass(cwd) }: Omit<LintOptions, "fix" | "cache">,
): Promise<{ findings: Finding[]; targets: readonly string[] }> {
  const { snapshot, settingsOf, ignores, hasSkill } = pass;
  const own = await settingsOf(skill.dir);
  const rules = { "missing-file": own.rules["missing-file"], "name-mismatch": "off", "unseen-skill": "off" } as const;
  const job = { candidate: skill, targets: targets?.length ? targets : own.targets, rules };
  return { findings: snapshot.run(() => lintOne(job, { ignores, hasSkill, list })).findings, targets: job.targets };
}

interface LintJob extends Omit<Settings, "ignored"> {
  candidate: SkillFolder;
}

function lintOne(
  { candidate, targets, rules }: LintJob,
  { fix, ...shared }: { fix?: boolean; list?: FileList } & SkillSurroundings,
): LintedSkill {
  const { dir, outer } = candidate;
  let file = candidate.file ?? dir;
  let fixed = 0;
  try {
    if (!candidate.file) throw new Error(candidate.failure);
    for (let round = 1; ; round++) {
      const subject = new Subject(dir, { ...shared, file, isNested: outer !== undefined });
      const checked = checkSubject(subject, hostsNamed(targets), rules);
      const offered = checked.flatMap((finding) => finding.fix ?? []);
      const fixes = offered.length > 0 && canFix(subject) ? offered : [];
      const done = fix && round < MOST_ROUNDS ? applyFixes(subject, fixes) : { applied: 0, file };
      fixed += done.applied;
      file = done.file;
      if (done.applied > 0) continue;
      const findings = checked.map(({ fix, ...finding }) => ({
        ...finding,
        fixable: Boolean(fix) && fixes.length > 0,
      }));
      return { dir, name: subject.inspected.skill.name, findings, tokens: tokensOf(subject), fixed };
    }
  } catch (error) {
    const message =
      error instanceof PericiaError ? `${error.message} ${error.next}` : `It cannot be read: ${messageOf(error)}.`;
    const finding = {
      rule: "unreadable",
      severity: "error",
      file,
      line: 1,
      message,
      fixable: false,
    } as const;
    return { dir, name: basename(dir), findings: [finding], tokens: null, fixed };
  }
}

function tokensOf(subject: Subject): LintedSkill["tokens"] {
  let resources = 0;
  for (const path of subject.files.keys()) {
    const bytes = path === subject.main ? undefined : subject.bytes(path);
    if (bytes) resources += estimateTokens(bytes);
  }
  return { catalog: catalogTokensOf(subject.inspected.skill), body: subject.bodyTokens, resources };
}
