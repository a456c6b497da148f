// Adding, renaming and deleting what is in a skill's folder.
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { PericiaError } from "../base/error.ts";
import { isFolder, isTaken, isWithin, parentsOf, realPathOf } from "../base/paths.ts";
import { isSafePath } from "../distribute/install/sources/unpack.ts";
import { whyHidden } from "./files.ts";
import { operation } from "./operation.ts";
import type { Project } from "./project.ts";
import { discard, skillsWithin } from "./trash.ts";

const place = { skill: z.string(), path: z.string() };

export function skillFolderOperations(project: Project) {
  /** Where a path from the page leads. It must be in the skill, and among what the studio lists. */
  function locate(skill: string, path: string): string {
    const { dir } = project.skill(skill);
    const refuse = (why: string, next: string) => new PericiaError("usage", `"${path}" ${why}.`, next);
    if (!isSafePath(path) || /\p{Cc}/u.test(path) || path.split("/").some((name) => Buffer.byteLength(name) > 255))
      throw refuse("is not a path in the skill's folder", 'Write one like "references/terms.md".');
    const file = parentsOf(path).find((parent) => isTaken(join(dir, parent)) && !isFolder(join(dir, parent)));
    if (file) throw refuse(`would be inside ${file}, which is not a folder`, "Choose another path.");
    const parent = realPathOf(dirname(join(dir, path)));
    if (!isWithin(dir, parent)) throw refuse("leads out of the skill through a link", "Choose another path.");
    if (whyHidden(path) || whyHidden(parent.slice(dir.length)))
      throw refuse("is private or generated, so the studio keeps away from it", "Use another editor for it.");
    return join(dir, path);
  }

  function vacant(skill: string, path: string): string {
    const full = locate(skill, path);
    if (isTaken(full)) throw new PericiaError("usage", `${path} already exists.`, "Choose another name.");
    return full;
  }

  function movable(skill: string, path: string): string {
    const full = locate(skill, path);
    if (full === project.skill(skill).file)
      throw new PericiaError("usage", `A skill needs its ${path}.`, "Edit it, or delete the whole skill.");
    if (isTaken(full)) return full;
    throw new PericiaError("usage", `The skill has no ${path}.`, "It may have been moved or deleted.");
  }

  return {
    /** `content` is base64. With `replace`, a file that is in the way goes to the trash. */
    addFile: operation({ ...place, content: z.base64(), replace: z.boolean().optional() }, (input) => {
      const { skill, path, replace } = input;
      const bytes = Buffer.from(input.content, "base64");
      const full = replace && !isFolder(locate(skill, path)) ? locate(skill, path) : vacant(skill, path);
      if (isTaken(full)) discard(project, full);
      mkdirSync(dirname(full), { recursive: true });
      writeFileSync(full, bytes, { flag: "wx", mode: bytes.toString("latin1", 0, 2) === "#!" ? 0o777 : 0o666 });
    }),

    addFolder: operation(place, ({ skill, path }) => void mkdirSync(vacant(skill, path), { recursive: true })),

    renameFile: operation({ ...place, to: z.string() }, ({ skill, path, to }) => {
      const [from, dest] = [movable(skill, path), vacant(skill, to)];
      if (isWithin(from, dest))
        throw new PericiaError("usage", `${path} cannot go inside itself.`, "Choose another path.");
      mkdirSync(dirname(dest), { recursive: true });
      renameSync(from, dest);
    }),

    /** As for `deleteSkill`, it gives the skills that would go too, unless `including` names them all. */
    deleteFile: operation({ ...place, including: z.array(z.string()).default([]) }, ({ skill, path, including }) => {
      const full = movable(skill, path);
      const inner = skillsWithin(project, full);
      if (inner.some((id) => !including.includes(id))) return inner;
      discard(project, full);
      return null;
    }),
  };
}
