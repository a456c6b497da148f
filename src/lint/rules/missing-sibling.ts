import { dirname } from "node:path";
import type { Rule } from "../rule.ts";

export const missingSibling: Rule = {
  id: "missing-sibling",
  severity: "warning",
  summary: "A skill named in `metadata.requires` is not beside this one.",
  why: "Required skills are looked for in the same parent folder when this one is evaluated. Without them, the steps that hand work over fail.",
  bad: { extra: "metadata:\n  requires: filter-spam" },
  good: {
    extra: "metadata:\n  requires: filter-spam",
    files: {
      "../filter-spam/SKILL.md":
        "---\nname: filter-spam\ndescription: Drops junk mail. Use when an inbox holds spam.\n---",
    },
  },
  check: (subject) =>
    subject.inspected.skill.requires
      .filter((name) => !subject.options.hasSkill(dirname(subject.dir), name))
      .map((name) => ({
        ...subject.at("metadata"),
        message: `It requires the skill "${name}", which is not beside it. Add that skill, or correct the name.`,
      })),
};
