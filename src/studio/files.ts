// Reading and saving the files in a skill's folder.
import { readFileSync, statSync } from "node:fs";
import { basename, join, sep } from "node:path";
import { z } from "zod";
import { PericiaError } from "../base/error.ts";
import { sha256 } from "../base/hash.ts";
import { isFolder } from "../base/paths.ts";
import { withLineEndsOf } from "../config/line-ends.ts";
import { type FileList, isEnvFile, isPrivateFolder, type LeftOut, listFiles } from "../skill/files.ts";
import { withLf } from "../skill/parse.ts";
import { findSkillFile } from "../skill/read.ts";
import { replaceFile } from "../skill/write.ts";
import { textOf } from "./content.ts";
import { diffOf } from "./diff.ts";
import { lintDraft } from "./live-lint.ts";
import { operation } from "./operation.ts";
import type { Project } from "./project.ts";

const LARGEST = 2 * 1024 * 1024;
const BOM = "\uFEFF";
const place = { skill: z.string(), path: z.string() };

/** Why the studio never lists or writes this path in a skill's folder, if it does not. */
export function whyHidden(path: string): LeftOut | undefined {
  const parts = path.split(sep);
  if (parts.some((part) => isEnvFile(part) || isPrivateFolder(part))) return "private";
  return parts.some((part) => /^(node_modules|__pycache__|\.venv|\.DS_Store)$/.test(part)) ? "generated" : undefined;
}

/** A skill's files with its suite's, but no secret and nothing that a link leads out to. */
export function filesIn(dir: string): FileList {
  return listFiles(dir, dir, (path) => whyHidden(path.slice(dir.length)));
}

export function fileOperations(project: Project) {
  /** Only a listed file is ever opened, so no path from the page reaches the disk. */
  function open({ skill, path }: { skill: string; path: string }) {
    const file = filesIn(project.skill(skill).dir).files.find((one) => one.path === path);
    if (!file) throw new PericiaError("usage", `The skill has no file ${path}.`, "It may have been moved or deleted.");
    const bytes = file.bytes <= LARGEST ? readFileSync(file.source) : undefined;
    const shown = bytes && project.redactor.bytes(bytes);
    const raw = shown && textOf(shown);
    const locked = !bytes
      ? "It is over 2 MB, so it is not shown."
      : shown !== bytes
        ? "It holds a provider's key, which is hidden here. Take the key out in another editor."
        : raw === undefined && "It is not UTF-8 text, so it cannot be edited here.";
    const text = raw === undefined ? null : withLf(raw.startsWith(BOM) ? raw.slice(1) : raw);
    const content = raw === undefined ? shown?.toString("base64") : undefined;
    return { source: file.source, raw, view: { text, content, locked: locked || null, version: sha256(bytes ?? "") } };
  }

  return {
    files: operation({ skill: z.string() }, ({ skill }) => {
      const { dir, file } = project.skill(skill);
      const { files, emptyFolders } = filesIn(dir);
      const times = files.map(({ path, source }) => [path, statSync(source, { throwIfNoEntry: false })?.ctimeMs]);
      return {
        name: basename(dir),
        main: basename(file),
        files: files.map(({ path }) => path),
        emptyFolders,
        /** It changes whenever any of the files does. */
        stamp: sha256(JSON.stringify(times)),
      };
    }),

    /** Which of these files are still there. */
    present: operation({ places: z.array(z.object(place)) }, ({ places }) =>
      places.filter(({ skill, path }) => {
        const dir = join(project.root, skill);
        return project.holds(join(dir, path)) && isFolder(dir) && Boolean(findSkillFile(dir));
      }),
    ),

    file: operation(place, (input) => open(input).view),

    /** Writes only over the `version` that the text was edited from. A byte-order mark and line ends stay. */
    saveFile: operation({ ...place, text: z.string(), version: z.string() }, (input) => {
      const { source, raw, view } = open(input);
      if (view.locked || raw === undefined)
        throw new PericiaError("usage", `${input.path} cannot be saved.`, view.locked ?? "");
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
