import type { Flaw, ParsedSkill } from "./parse.ts";

export const SPECIFIED_KEYS = ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];

/** The specification's limits, in code points. */
const LENGTH_LIMITS = { name: 64, description: 1024, compatibility: 500 };

/** Where a skill's frontmatter breaks the Agent Skills specification. */
export function specificationFlaws({ frontmatter, lines }: ParsedSkill, folderName: string): Flaw[] {
  if (!frontmatter) return [];
  const flaws: Flaw[] = [];
  const report = (kind: Flaw["kind"], key: string, message: string) =>
    flaws.push({ kind, key, line: lines.get(key) ?? 1, message });

  for (const [key, limit] of Object.entries(LENGTH_LIMITS)) {
    const value = frontmatter[key] ?? "";
    if (typeof value !== "string") report("type", key, `"${key}" must be text. Put it in quotes.`);
    else if (value.trim() === "" && key !== "compatibility")
      report("missing", key, `"${key}" is missing. Most hosts skip a skill without one.`);
    else if (value.length > limit && [...value].length > limit)
      report("length", key, `"${key}" has ${[...value].length} characters; the limit is ${limit}.`);
  }

  if (typeof frontmatter.name !== "string" || frontmatter.name.trim() === "") return flaws;
  const name = frontmatter.name.trim().normalize("NFKC");
  if (!isWellFormedName(name)) {
    report(
      "name",
      "name",
      `The name "${name}" may hold only lowercase letters, digits and single hyphens between them.`,
    );
  } else if (name !== folderName.normalize("NFKC")) {
    report("folder", "name", `The name "${name}" differs from its folder, "${folderName}". Rename one of them.`);
  }
  return flaws;
}

/** Many scripts, such as Devanagari and Thai, write their vowels as marks on a letter. */
const WORD = /[\p{L}\p{N}](?:[\p{L}\p{N}]|(?!\p{Script=Inherited})\p{M})*/gu;

export function isWellFormedName(name: string): boolean {
  return name === name.toLowerCase() && name.split("-").every((word) => word.match(WORD)?.[0] === word);
}

/** The well-formed name nearest to `text`: "PDF_Tools" gives "pdf-tools". It may be empty. */
export function nameFrom(text: string): string {
  const words = text.normalize("NFKC").toLowerCase().match(WORD) ?? [];
  return words.join("-");
}
