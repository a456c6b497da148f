import { dirname, join } from "node:path";
import { disk } from "../../base/disk.ts";
import { gitRoot } from "../../base/paths.ts";
import { wording } from "../../skill/language.ts";
import type { Reference } from "../references.ts";
import type { Fix, Rule } from "../rule.ts";
import type { Subject } from "../subject.ts";

export const missingFile: Rule = {
  id: "missing-file",
  severity: "error",
  summary: "The skill refers to a file that it does not have.",
  why:
    "The agent wastes a step, then guesses at what the file would have said. Links count, and so do paths in code under " +
    "`scripts/`, `references/` and `assets/` that the agent is told to read or run. It is a warning in a file other than " +
    "SKILL.md, and where the path could be one of the user's project.",
  fixes: "Corrects letter case and backslashes in SKILL.md.",
  bad: { body: "Follow [the rules](references/Rules.md).", files: { "references/rules.md": "Newest first." } },
  good: { body: "Follow [the rules](references/rules.md#order).", files: { "references/rules.md": "Newest first." } },
  *check(subject) {
    // A path that is once an example, an output or optional is so everywhere.
    const proseOf = ({ line, column }: Reference) =>
      subject
        .line(line)
        .slice(Math.max(0, column - 200), column + 200)
        .replace(/`[^`]*`|\]\([^)]*\)/g, "");
    const mentions = subject.references.filter(({ kind }) => kind === "mention");
    const illustrated = new Set(
      mentions.filter((mention) => ILLUSTRATES.test(proseOf(mention))).map(({ target }) => target),
    );
    const seen = new Set<string>();
    for (const reference of subject.references) {
      const { file, line, column, text, target, meant } = reference;
      const key = `${file}\0${target}`;
      if (reference.fate !== "missing" || (seen.has(key) && !meant)) continue;
      const severity = severityOf(subject, reference, illustrated);
      if (!severity) continue;
      seen.add(key);
      const next = meant ? `The file is ${meant}.` : "Add it, or correct the path.";
      yield {
        file,
        line,
        column,
        text,
        severity,
        message: `${target} is not in the skill. ${next}`,
        fix: correct(subject, reference),
      };
    }
  },
};

const INSTRUCTS = wording(
  "see|read|run|load|use|follow|consult|refer to|open|execute",
  "lee|leer|ejecuta|ejecutar|consulta|ver|usa|sigue|abre|revisa",
);
const ILLUSTRATES = wording(
  "e\\.g|examples?|such as|like|creates?|write|save|generates?|add|exists?|optional|your|project|repo|repository",
  "ejemplos?|crea|escribe|guarda|genera|existe|tu|proyecto|repositorio",
);

const PLACEHOLDER = /\/(file(name)?|name|foo|bar|example|topic|x+|(my|your)[-_]\w+)\.\w+$/i;
const LISTED = /^[-*|] \**`$/;
const RUNNER = /^\s*(\$ )?((python3?|bash|sh|node|uv run|ruby) +)?$/;
const JUST_BEFORE = new RegExp(
  `${INSTRUCTS.source}( (the|this|el|la|script|file|template|plantilla|archivo))*[:* ]*\`[^\`]*$`,
  "i",
);

function severityOf(subject: Subject, reference: Reference, illustrated: Set<string>): "error" | "warning" | undefined {
  const { kind, file, text, target, meant } = reference;
  if (kind === "link") return file === subject.main ? "error" : "warning";
  if (meant || /SKILL_DIR|baseDir/.test(text)) return "error";
  if (illustrated.has(target) || PLACEHOLDER.test(target) || !isInstruction(subject, reference)) return undefined;
  if (disk.exists(join(gitRoot(subject.dir) ?? subject.dir, target))) return undefined;
  if (target.startsWith("reference") || disk.exists(join(subject.dir, dirname(target)))) return "error";
  return target.split("/").length === 2 ? "warning" : undefined;
}

function isInstruction(subject: Subject, { kind, line, column, target }: Reference): boolean {
  const before = subject.line(line).slice(Math.max(0, column - 200), column - 1);
  if (kind === "command") return RUNNER.test(before);
  return target.startsWith("reference") ? INSTRUCTS.test(before) || LISTED.test(before) : JUST_BEFORE.test(before);
}

function correct(subject: Subject, { file, line, column, text, target, meant }: Reference): Fix | undefined {
  if (!meant || file !== subject.main || !text.includes(target)) return undefined;
  const written = subject.line(line);
  const corrected = written.slice(0, column - 1) + written.slice(column - 1).replace(target, () => meant);
  return { line, count: 1, lines: [corrected] };
}
