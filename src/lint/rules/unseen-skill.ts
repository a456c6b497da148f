import { dirname } from "node:path";
import { disk } from "../../base/disk.ts";

import type { HostRule } from "../rule.ts";

export const unseenSkill: HostRule = {
  id: "unseen-skill",
  severity: "error",
  summary: "The host does not find a skill that is laid out this way.",
  why: "Claude Code and Gemini CLI look one folder deep in their skills folder. Codex skips a SKILL.md that is a symbolic link. None of them says so.",
  host: "claude-code",
  outcome: "Refused",
  bad: { path: ".claude/skills/office/sort-mail/SKILL.md" },
  good: { path: ".claude/skills/sort-mail/SKILL.md" },
  appliesTo: (host) => Boolean(host.flatFolders || host.skipsLinkedSkillFile),
  *checkFor({ dir, options }, host) {
    if (host.skipsLinkedSkillFile && disk.lstat(options.file)?.isSymbolicLink()) {
      yield { message: "a SKILL.md that is a symbolic link is skipped. Link the whole folder instead." };
    }
    const name = host.flatFolders?.find((folder) => dirname(dirname(dir)).endsWith(`/${folder}`));
    if (name && !options.isNested) {
      yield { message: `a skill's folder must lie directly in ${name}. Move it up.` };
    }
  },
};
