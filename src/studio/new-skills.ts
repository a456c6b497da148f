// Adding a skill: typed, pasted whole, or from an archive.
import { lstatSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { PericiaError } from "../base/error.ts";
import { isTaken } from "../base/paths.ts";
import { editYaml } from "../config/edit.ts";
import { writeContent } from "../distribute/install/content.ts";
import { folderNameOf } from "../distribute/install/lock.ts";
import { unpack } from "../distribute/install/sources/unpack.ts";
import { newSkill } from "../scaffold/index.ts";
import { type ParsedSkill, parseSkill, withLf } from "../skill/parse.ts";
import { isSkillFile, SKILL_FILE } from "../skill/read.ts";
import { isWellFormedName, nameFrom } from "../skill/specification.ts";
import { surveySkills } from "../skill/survey.ts";
import { formatSkill } from "../skill/write.ts";
import { filesIn } from "./files.ts";
import { operation } from "./operation.ts";
import type { Project } from "./project.ts";

const fieldOf = ({ frontmatter }: ParsedSkill, key: string) =>
  typeof frontmatter?.[key] === "string" ? frontmatter[key].trim() : "";

/** A skill that is copied from a chat comes in a code fence. */
const unfenced = (content: string) =>
  withLf(content)
    .trim()
    .match(/^(`{3,})\w*\n(---\n[\s\S]*\n)\1$/)?.[2] ?? content;

/** A whole SKILL.md keeps its own text, comments and other fields. Any other content is the body. */
function skillText(content: string, fields: { name: string; description: string }): string {
  const parsed = parseSkill(content);
  if (!Object.keys(parsed.frontmatter ?? {}).some((key) => /^[a-z_-]+$/.test(key)))
    return formatSkill(fields, `\n${content.trimEnd()}\n`);
  const text = `${withLf(content).trim()}\n`;
  const changed = Object.entries(fields).filter(([key, value]) => fieldOf(parsed, key) !== value);
  if (changed.length === 0) return text;
  const [, yaml = "", body = ""] = text.match(/^---.*\n([\s\S]*?\n)---[^\S\n]*\n([\s\S]*)/) ?? [];
  if (parsed.flaws.some(({ kind }) => kind !== "frontmatter"))
    return formatSkill({ ...parsed.frontmatter, ...fields }, body);
  const edited = editYaml(yaml, (document) => {
    for (const [key, value] of changed) document.set(key, value);
  });
  return `---\n${edited}---\n${body}`;
}

export function newSkillOperations(project: Project) {
  /** Where most of the project's skills are. */
  function home(): string {
    const counts = new Map<string, number>();
    for (const { id, dir } of project.survey().skills) {
      if (id !== ".") counts.set(dirname(dir), (counts.get(dirname(dir)) ?? 0) + 1);
    }
    const folder = [...counts].sort((a, b) => b[1] - a[1])[0]?.[0] ?? join(project.root, "skills");
    if (!lstatSync(folder, { throwIfNoEntry: false }) || project.holds(folder)) return folder;
    throw new PericiaError("usage", `${project.idOf(folder)} leads out of the project.`, "Start the studio there.");
  }

  /** Every skill in an unpacked archive, with its suite. Nothing is written unless all of them can be. */
  function adopt(unpacked: string, label: string) {
    const found = surveySkills([unpacked], unpacked).flatMap(({ dir, file, outer }) =>
      file && !outer && isSkillFile(basename(file)) ? { dir, file } : [],
    );
    if (found.length === 0) throw new PericiaError("usage", `${label} holds no SKILL.md.`, "Choose a skill's zip.");
    const folder = home();
    const skills = found.map(({ dir, file }) => {
      const named = fieldOf(parseSkill(readFileSync(file, "utf8")), "name");
      const name = named || (dir === unpacked ? label.replace(/\..*/, "") : basename(dir));
      return { dest: join(folder, folderNameOf(name)), ...filesIn(dir) };
    });
    const clash = skills.find(({ dest }, i) => isTaken(dest) || skills.findIndex((one) => one.dest === dest) < i);
    if (clash) {
      const message = `There would be two skills in ${project.idOf(clash.dest)}, so nothing was imported.`;
      throw new PericiaError("usage", message, "Delete or rename one of them first.");
    }
    return skills.map(({ dest, files, leftOut }) => {
      writeContent(
        dest,
        files.map(({ path, source, executable }) => ({ path, executable, bytes: readFileSync(source) })),
      );
      return { id: project.idOf(dest), leftOut };
    });
  }

  return {
    /** Without content it is `pericia new`: an outline to fill in, and a suite. */
    addSkill: operation({ name: z.string(), description: z.string(), content: z.string() }, (input) => {
      const content = unfenced(input.content);
      const pasted = parseSkill(content);
      const name = nameFrom(input.name.trim() || fieldOf(pasted, "name"));
      const description = input.description.trim() || fieldOf(pasted, "description");
      if (!isWellFormedName(name) || [...name].length > 64)
        throw new PericiaError("usage", "A name has 1 to 64 letters, digits and hyphens.", 'Try one like "sort-mail".');
      if (description === "" || [...description].length > 1024)
        throw new PericiaError("usage", "A description has 1 to 1,024 characters.", "Say what it does, and when.");
      const dir = join(home(), name);
      if (isTaken(dir)) throw new PericiaError("usage", `${project.idOf(dir)} already exists.`, "Choose another name.");
      if (content.trim() === "") newSkill(dir, { cwd: project.root, description });
      else {
        const text = skillText(content, { name, description });
        mkdirSync(dir, { recursive: true });
        writeFileSync(join(dir, SKILL_FILE), text, { flag: "wx" });
      }
      return project.idOf(dir);
    }),

    /** `content` is a zip or a tar in base64, and `name` its file's. */
    importSkills: operation({ name: z.string(), content: z.base64() }, async ({ name, content }) => {
      const unpacked = realpathSync.native(mkdtempSync(join(tmpdir(), "pericia-import-")));
      try {
        await unpack(Buffer.from(content, "base64"), unpacked, name);
        return adopt(unpacked, name);
      } finally {
        rmSync(unpacked, { recursive: true, force: true });
      }
    }),
  };
}
