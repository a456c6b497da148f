import { isUtf8 } from "node:buffer";
import { basename, join, resolve } from "node:path";
import { disk } from "../base/disk.ts";
import { PericiaError } from "../base/error.ts";
import type { Problem } from "../base/problem.ts";
import { oneLine } from "../base/text.ts";
import { type Flaw, type ParsedSkill, parseSkill } from "./parse.ts";
import { specificationFlaws } from "./specification.ts";

export const SKILL_FILE = "SKILL.md";
const SKILL_FILE_LIMIT = 2 * 1024 * 1024;

export interface Skill {
  dir: string;
  /** The path of its SKILL.md, in the letter case that it has on disk. */
  file: string;
  /** The frontmatter's name, or the folder's where that is missing or cannot name a folder. */
  name: string;
  /** The frontmatter's description, or else the first line of the body. */
  description: string;
  body: string;
  frontmatter: Record<string, unknown>;
  /** The sibling skills named in `metadata.requires`. */
  requires: string[];
  problems: Problem[];
}

/** In any letter case. */
export function isSkillFile(name: string): boolean {
  return name.toLowerCase() === SKILL_FILE.toLowerCase();
}

/** The SKILL.md in `dir`, in any letter case. */
export function findSkillFile(dir: string): string | undefined {
  const names = disk.names(dir).filter(isSkillFile);
  return names
    .sort()
    .map((name) => join(dir, name))
    .find((file) => disk.stat(file)?.isFile());
}

/** Reads a skill however flawed it is. Throws only when SKILL.md is absent or past the size limit. */
export function readSkill(dir: string): Skill {
  return inspectSkill(dir).skill;
}

/** A skill with what it was read from, for tools that point into its SKILL.md or edit it. */
export interface Inspected {
  skill: Skill;
  source: string;
  parsed: ParsedSkill;
  flaws: Flaw[];
}

export function inspectSkill(dir: string, file = findSkillFile(dir)): Inspected {
  if (!file) throw new PericiaError("usage", `${dir} has no ${SKILL_FILE}.`, "Name the folder that holds the skill.");
  if ((disk.stat(file)?.size ?? 0) > SKILL_FILE_LIMIT) {
    throw new PericiaError(
      "usage",
      `${file} is over the limit of 2 MB.`,
      "Move the detail into files under references/.",
    );
  }
  const bytes = disk.read(file);
  const source = bytes.toString();
  const parsed = parseSkill(source);
  const folder = basename(resolve(dir));
  const flaws = [...parsed.flaws, ...specificationFlaws(parsed, folder)];
  if (!isUtf8(bytes))
    flaws.unshift({
      kind: "encoding",
      line: 1,
      message: "The file is not UTF-8, so some of it reads wrongly. Save it as UTF-8.",
    });
  if (basename(file) !== SKILL_FILE)
    flaws.push({ kind: "file-name", message: `Hosts look for ${SKILL_FILE} in exactly that letter case. Rename it.` });

  const frontmatter = parsed.frontmatter ?? {};
  const name = textOf(frontmatter.name);
  const skill = {
    dir,
    file,
    name: /^[\p{L}\p{N}][\p{L}\p{M}\p{N} ._:-]{0,63}$/u.test(name) ? name : folder,
    description: textOf(frontmatter.description) || oneLine(parsed.body.match(/[^\s#].*/)?.[0] ?? ""),
    body: parsed.body,
    frontmatter,
    requires: requiredSkills(frontmatter.metadata),
    problems: flaws.map(({ kind, key, ...flaw }) => ({ file, ...flaw })),
  };
  return { skill, source, parsed, flaws };
}

function textOf(value: unknown): string {
  return typeof value === "string" || typeof value === "number" ? String(value).trim() : "";
}

/** The specification wants metadata values to be text, but people write lists too, and sentences about programs. */
function requiredSkills(metadata: unknown): string[] {
  if (typeof metadata !== "object" || metadata === null || !("requires" in metadata)) return [];
  const words = [metadata.requires].flat().flatMap((value) =>
    textOf(value)
      .split(/[\s,]+/)
      .filter(Boolean),
  );
  const isName = (word: string) =>
    /^\p{L}[\p{L}\p{M}\p{N}_:-]*$/u.test(word) &&
    !/^(and|or|with|the|an?|to|for|in|on|y|installed|access)$/i.test(word);
  const isSentence = words.length > 1 && words.some((word) => /^\p{Lu}[^-]*$/u.test(word));
  return words.every(isName) && !isSentence ? words : [];
}
