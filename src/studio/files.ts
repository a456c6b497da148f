// Reading and saving the files in a skill's folder.
import { readFileSync } from "node:fs";
import { basename, sep } from "node:path";
import { z } from "zod";
import { PericiaError } from "../base/error.ts";
import { sha256 } from "../base/hash.ts";
import { withLineEndsOf } from "../config/line-ends.ts";
import { isEnvFile, isPrivateFolder, type ListedFile, listFiles } from "../skill/files.ts";
import { withLf } from "../skill/parse.ts";
import { replaceFile } from "../skill/write.ts";
import { contentOf } from "./content.ts";
import { diffOf } from "./diff.ts";
import { lintDraft } from "./live-lint.ts";
import { operation } from "./operation.ts";
import type { Project } from "./project.ts";

const LARGEST = 2 * 1024 * 1024;
const BOM = "\uFEFF";
const place = { skill: z.string(), path: z.string() };

/** A skill's files with its suite's, but no secret and nothing that a link leads out to. */
function filesIn(dir: string): ListedFile[] {
  return listFiles(dir, dir, (path) => {
    const parts = path.slice(dir.length).split(sep);
    if (parts.some((part) => isEnvFile(part) || isPrivateFolder(part))) return "private";
    return parts.some((part) => /^(node_modules|__pycache__|\.venv|\.DS_Store)$/.test(part)) ? "generated" : undefined;
  }).files;
}

export function fileOperations(project: Project) {
  /** Only a listed file is ever opened, so no path from the page reaches the disk. */
  function open({ skill, path }: { skill: string; path: string }) {
    const file = filesIn(project.skill(skill).dir).find((one) => one.path === path);
    if (!file) throw new PericiaError("usage", `The skill has no file ${path}.`, "It may have been moved or deleted.");
    const bytes = file.bytes <= LARGEST ? readFileSync(file.source) : undefined;
    const { text: raw, image } = bytes ? contentOf(path, project.redactor.bytes(bytes)) : {};
    const locked = !bytes
      ? "It is over 2 MB, so it is not shown."
      : project.redactor.bytes(bytes) !== bytes
        ? "It holds a provider's key, which is hidden here. Take the key out in another editor."
        : raw === undefined && !image && "It is not UTF-8 text, so it cannot be edited here.";
    const text = raw === undefined ? null : withLf(raw.startsWith(BOM) ? raw.slice(1) : raw);
    return { source: file.source, raw, view: { text, image, locked: locked || null, version: sha256(bytes ?? "") } };
  }

  return {
    files: operation({ skill: z.string() }, ({ skill }) => {
      const { dir, file } = project.skill(skill);
      return { name: basename(dir), main: basename(file), files: filesIn(dir).map(({ path }) => path) };
    }),

    file: operation(place, (input) => open(input).view),

    /** Writes only over the `version` that the text was edited from. A byte-order mark and line ends stay. */
    saveFile: operation({ ...place, text: z.string(), version: z.string() }, (input) => {
      const { source, raw, view } = open(input);
      if (view.locked || raw === undefined)
        throw new PericiaError("usage", `${input.path} cannot be saved.`, view.locked ?? "It is an image.");
      if (view.version !== input.version) return { file: view, conflict: diffOf(view.text ?? "", input.text) };
      const mark = raw.startsWith(BOM) ? BOM : "";
      const text = mark + withLineEndsOf(raw.slice(mark.length), input.text);
      if (Buffer.byteLength(text) > LARGEST)
        throw new PericiaError("usage", "The text is over the limit of 2 MB.", "Split it into several files.");
      replaceFile(source, text);
      return { file: open(input).view, conflict: null };
    }),

    lint: operation({ skill: z.string(), text: z.string() }, ({ skill, text }) =>
      lintDraft(project.skill(skill), text, project.root),
    ),
  };
}
