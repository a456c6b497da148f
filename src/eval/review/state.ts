// What can be known of each skill of a folder without a run.
import { resolve } from "node:path";
import { auditSkills } from "../../audit/index.ts";
import { realPathOf } from "../../base/paths.ts";
import { type LintCache, lintSkills } from "../../lint/index.ts";
import { LintPass } from "../../lint/pass.ts";
import type { SkillState } from "../../report/advice.ts";
import type { Evaluation } from "../../report/report.ts";
import { similarPairs } from "../../runtime/search/overlap.ts";
import { readSkill, type Skill } from "../../skill/read.ts";

/** With one of these, no host lists the skill. */
const FATAL = ["unreadable", "bad-frontmatter", "missing-field", "misplaced-skill-file"];

export interface SurveyedSkill {
  name: string;
  /** With links resolved. */
  dir: string;
  /** Absent where it cannot be read. */
  skill?: Skill;
  state: SkillState;
  broken?: string;
}

/** Every skill that `lint` would check there, with its findings and its overlap. */
export async function surveyLibrary(folder: string, cwd: string, cache?: LintCache): Promise<SurveyedSkill[]> {
  const pass = new LintPass(cwd);
  const { skills: linted } = await lintSkills([folder], { cwd, pass, cache });
  const all = linted.map(({ dir, name, findings, tokens }): SurveyedSkill => {
    const having = (severity: string) => findings.filter((finding) => finding.severity === severity).length;
    const fatal = findings.find(({ rule, severity }) => severity === "error" && FATAL.includes(rule));
    const lint = { errors: having("error"), warnings: having("warning") };
    const real = realPathOf(resolve(cwd, dir));
    return {
      name,
      dir: real,
      skill: tokens && fatal?.rule !== "misplaced-skill-file" ? pass.snapshot.run(() => readSkill(real)) : undefined,
      state: { tokens: tokens?.catalog ?? null, uses: null, overlap: null, lint, audit: null },
      broken: fatal && `It does not load. ${fatal.message}`,
    };
  });
  const readable = all.flatMap((one) => (one.skill ? { ...one.skill, state: one.state } : []));
  for (const { pair, similarity } of similarPairs(readable)) {
    const [a, b] = pair;
    if (a.name === b.name) continue;
    a.state.overlap ??= { name: b.name, similarity };
    b.state.overlap ??= { name: a.name, similarity };
  }
  return all;
}

export async function auditStateOf(dir: string): Promise<SkillState["audit"]> {
  const findings = (await auditSkills([dir], { cwd: dir })).skills.flatMap((skill) =>
    skill.isPlugin ? [] : skill.findings,
  );
  const having = (risk: string) => findings.filter(({ severity }) => severity === risk).length;
  return { high: having("high"), medium: having("medium"), low: having("low") };
}

/** The state of each skill that an evaluation of `folder` ran or should have, by its folder. */
export async function statesOf({ runs, skipped }: Evaluation, folder: string, cwd: string) {
  const dirs = new Set([
    ...runs.map((run) => run.skills[0]?.dir),
    ...skipped.flatMap(({ dir, why }) => (why === "unchanged" ? [] : realPathOf(dir))),
  ]);
  const states = new Map<string, SurveyedSkill>();
  // The runs are paid for, so nothing here may keep them from being reported.
  for (const one of await surveyLibrary(folder, cwd).catch(() => [])) {
    if (dirs.has(one.dir)) states.set(one.dir, { ...one, state: { ...one.state, audit: await auditStateOf(one.dir) } });
  }
  return states;
}
