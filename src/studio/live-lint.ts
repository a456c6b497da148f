import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, relative } from "node:path";
import { checkSubject } from "../lint/check.ts";
import { LintPass } from "../lint/pass.ts";
import { RULES } from "../lint/rules/index.ts";
import { Subject } from "../lint/subject.ts";
import { HOSTS, hostsNamed } from "../skill/hosts.ts";
import type { ProjectSkill } from "./project.ts";
import { inScreenWords } from "./screen-words.ts";

/** With these off, what is left is what some host would refuse or change. */
const NOT_OBJECTIONS = Object.fromEntries(
  RULES.flatMap((rule) => ("outcome" in rule ? [] : [[rule.id, "off" as const]])),
);

/** What `pericia lint` would say if SKILL.md held `text`. Fixes come as edits, for the editor to make. */
export async function lintDraft({ dir, file }: ProjectSkill, text: string, cwd: string) {
  const { settingsOf, ignores, hasSkill } = new LintPass(cwd);
  const { targets, rules } = await settingsOf(dir);
  const scratch = mkdtempSync(join(tmpdir(), "pericia-draft-"));
  try {
    const draft = join(scratch, basename(file));
    writeFileSync(draft, text);
    const subject = new Subject(dir, { file: draft, ignores, hasSkill });
    // The command's one line about other hosts points to a flag for its details. Here they stand in its place.
    const objections = () =>
      checkSubject(subject, HOSTS, { ...rules, ...NOT_OBJECTIONS }).map((one) => ({
        ...one,
        severity: "info" as const,
      }));
    const found = checkSubject(subject, hostsNamed(targets), rules).flatMap((one) =>
      one.rule === "portability" ? objections() : one,
    );
    const findings = found.map(({ file, fix, ...finding }) => ({
      ...finding,
      message: inScreenWords(finding.message),
      path: file === draft ? subject.main : relative(dir, file),
      fix: fix && "line" in fix ? fix : null,
    }));
    const { name, description, body } = subject.inspected.skill;
    return { findings, name, description, body, tokens: subject.bodyTokens };
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
