import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, relative } from "node:path";
import { checkSubject } from "../lint/check.ts";
import { LintPass } from "../lint/pass.ts";
import { Subject } from "../lint/subject.ts";
import { hostsNamed } from "../skill/hosts.ts";
import type { ProjectSkill } from "./project.ts";

/** What `pericia lint` would say if SKILL.md held `text`. Fixes come as edits, for the editor to make. */
export async function lintDraft({ dir, file }: ProjectSkill, text: string, cwd: string) {
  const { settingsOf, ignores, hasSkill } = new LintPass(cwd);
  const { targets, rules } = await settingsOf(dir);
  const scratch = mkdtempSync(join(tmpdir(), "pericia-draft-"));
  try {
    const draft = join(scratch, basename(file));
    writeFileSync(draft, text);
    const subject = new Subject(dir, { file: draft, ignores, hasSkill });
    const findings = checkSubject(subject, hostsNamed(targets), rules).map(({ file, fix, ...finding }) => ({
      ...finding,
      path: file === draft ? subject.main : relative(dir, file),
      fix: fix && "line" in fix ? fix : null,
    }));
    const { name, description, body } = subject.inspected.skill;
    return { findings, name, description, body, tokens: subject.bodyTokens };
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
