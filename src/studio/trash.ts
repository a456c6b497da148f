// A deleted skill or file is moved to .pericia/trash, with a note of where it came from. Nothing here erases one.

import { lstatSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { z } from "zod";
import { PericiaError } from "../base/error.ts";
import { isTaken, isWithin } from "../base/paths.ts";
import { isPrivateFolder } from "../skill/files.ts";
import { newId } from "../store/store.ts";
import { operation } from "./operation.ts";
import type { Project } from "./project.ts";

const trashOf = (project: Project) => join(project.root, ".pericia", "trash");
const nearest = (path: string): string => (isTaken(path) ? path : nearest(dirname(path)));

export function discard(project: Project, path: string): void {
  if (!project.holds(nearest(trashOf(project))))
    throw new PericiaError("usage", ".pericia leads out of the project.", `Delete ${project.idOf(path)} yourself.`);
  const entry = join(trashOf(project), newId());
  mkdirSync(entry, { recursive: true });
  writeFileSync(join(entry, ".gitignore"), "*\n");
  writeFileSync(join(entry, "from"), project.idOf(path));
  renameSync(path, join(entry, "skill"));
}

/** The ids of the project's skills that lie at or below `path`. */
export function skillsWithin(project: Project, path: string): string[] {
  return project.survey().skills.flatMap(({ id, dir, file }) => (isWithin(path, dir) || path === file ? id : []));
}

export function trashOperations(project: Project) {
  const trash = trashOf(project);
  const isPlainFile = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.isFile();

  function entries(): { id: string; from: string }[] {
    const ids = project.holds(trash) ? readdirSync(trash, { withFileTypes: true }) : [];
    return ids
      .filter((entry) => entry.isDirectory() && isPlainFile(join(trash, entry.name, "from")))
      .map(({ name }) => ({ id: name, from: readFileSync(join(trash, name, "from"), "utf8") }))
      .filter(({ id }) => isTaken(join(trash, id, "skill")))
      .sort((a, b) => b.id.localeCompare(a.id));
  }

  return {
    trash: operation({}, entries),

    /** If its folder holds other skills that `including` does not name, nothing is deleted and they are given. */
    deleteSkill: operation(
      { skill: z.string(), including: z.array(z.string()).default([]) },
      ({ skill, including }) => {
        const { id, dir } = project.skill(skill);
        if (id === ".")
          throw new PericiaError("usage", "This skill is the whole project.", "Delete its folder yourself.");
        const inner = skillsWithin(project, dir).filter((other) => other !== id);
        if (inner.some((other) => !including.includes(other))) return inner;
        discard(project, dir);
        return null;
      },
    ),

    restoreSkill: operation({ id: z.string() }, ({ id }) => {
      const from = entries().find((entry) => entry.id === id)?.from;
      if (from === undefined)
        throw new PericiaError("usage", "It is not among the deleted skills.", "Reload the page.");
      const dir = resolve(project.root, from);
      // A trash folder can come with a cloned repository, so its note is not trusted.
      if (!project.holds(nearest(dir)) || from.split(sep).some(isPrivateFolder))
        throw new PericiaError("usage", `${from} is no place for one of this project's files.`, `It is in ${trash}.`);
      if (isTaken(dir)) throw new PericiaError("usage", `${from} exists again.`, "Move or delete that one first.");
      mkdirSync(dirname(dir), { recursive: true });
      renameSync(join(trash, id, "skill"), dir);
      rmSync(join(trash, id), { recursive: true });
    }),
  };
}
