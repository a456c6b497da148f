import { existsSync, mkdtempSync } from "node:fs";
import { join, relative } from "node:path";
import { lintSkills } from "../../lint/index.ts";
import { languageOf } from "../../skill/language.ts";
import { parseSkill } from "../../skill/parse.ts";
import { readSkill, SKILL_FILE } from "../../skill/read.ts";
import { isWellFormedName } from "../../skill/specification.ts";
import type { Author } from "./author.ts";
import { copySkill, type Files, writeFiles } from "./files.ts";
import { type Excerpt, quoted } from "./material.ts";

const FOLDERS = ["references/", "scripts/", "assets/"];
/** Lint only advises on these, since many skills have them. A new one need not. */
const ALSO_FAULTS = ["no-when-to-use", "unfinished", "unmentioned-file"];

const SYSTEM = `You write an Agent Skill: a folder whose SKILL.md an AI agent loads when a request calls for it.

SKILL.md starts with YAML frontmatter that has two keys.
- name: up to 64 lowercase letters, digits and single hyphens.
- description: up to 500 characters, in the third person. It is all that the agent sees before it decides to load the skill, so say what it does, when to use it, and when not to.

The body
- Holds only what a capable agent would not know or do by itself: the facts, conventions, formats and pitfalls in the user's material. Invent none, and leave no placeholders.
- Gives the procedure as numbered steps, with one short example, and says how to check the result.
- Stays under 200 lines. Long tables go under references/, templates under assets/, and anything that must be exact in a script under scripts/, which starts with a #! line. SKILL.md names each such file by its relative path, and says when to use it.

Draw general rules from the user's examples, and copy no personal data or secrets from them. Write in the language of the user's goal.`;

export interface Brief {
  goal: string;
  notes: Excerpt[];
  examples: Excerpt[];
  /** The folder that the skill's own goes in. */
  parent: string;
  /** Without it, the model chooses. */
  name?: string;
}

/** Has a skill drafted until lint has no error or warning, then writes it. */
export function draftSkill({ goal, notes, examples, parent, name: chosen }: Brief, author: Author) {
  const nameIn = (files: Files) => chosen ?? String(parseSkill(files.get(SKILL_FILE) ?? "").frontmatter?.name ?? "");
  const prompt = [
    `Write a skill${chosen ? ` named "${chosen}"` : ""} for this goal:\n${goal}`,
    notes.length > 0 && `The user's notes. ${quoted(notes)}`,
    examples.length > 0 && `Examples of the work. ${quoted(examples)}`,
  ]
    .filter(Boolean)
    .join("\n\n");
  const refusal = (path: string) =>
    path === SKILL_FILE || FOLDERS.some((folder) => path.startsWith(folder))
      ? undefined
      : `It must be ${SKILL_FILE}, or under ${FOLDERS.join(" or ")}.`;
  let checked = "";

  async function faultsOf(files: Files): Promise<string[]> {
    if (!files.has(SKILL_FILE)) return [`${SKILL_FILE} is missing.`];
    const name = nameIn(files);
    if (!isWellFormedName(name) || name.length > 64) return ["The frontmatter needs a well-formed name."];
    if (!chosen && existsSync(join(parent, name))) return [`The name "${name}" is taken. Choose another.`];
    const dir = join(mkdtempSync(join(author.pool.scratch, "draft-")), name);
    writeFiles(dir, files);
    const { skills } = await lintSkills([dir], { cwd: dir, fix: true });
    const { description, body, frontmatter } = readSkill(dir);
    const more = Object.keys(frontmatter).filter((key) => key !== "name" && key !== "description");
    // A short goal may show no sign of its language, and so pass for English.
    const isTranslated = languageOf(goal) !== "en" && languageOf(`${description} ${body}`) === "en";
    checked = dir;
    return [
      ...skills
        .flatMap((skill) => skill.findings)
        .filter(({ severity, rule }) => severity !== "info" || ALSO_FAULTS.includes(rule))
        .map(({ file, line, message }) => `${relative(dir, file)}:${line}: ${message}`),
      // Hooks and allowed tools take effect on the user's machine.
      ...(more.length > 0 ? [`Leave ${more.join(", ")} out of the frontmatter.`] : []),
      ...(isTranslated ? ["Write it in the language of the goal."] : []),
    ];
  }

  return author.draft(
    { subject: "the skill", system: SYSTEM, prompt, main: SKILL_FILE, refusal, faultsOf },
    (files) => {
      const dir = join(parent, nameIn(files));
      copySkill(checked, dir);
      return { dir, files: [...files.keys()].sort() };
    },
  );
}
