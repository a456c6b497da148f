import { parsePatch } from "diff";
import { z } from "zod";
import { PericiaError } from "../base/error.ts";
import { listNotes, writeNote } from "../improve/notes.ts";
import type { Improvement } from "../improve/report.ts";
import { applyImprovement, listImprovements, readImprovement } from "../improve/stored.ts";
import { isConfirmed, outcomeLabel } from "../improve/terminal.ts";
import { diffOfHunks } from "./diff.ts";
import { operation } from "./operation.ts";
import type { Project } from "./project.ts";
import { inScreenWords } from "./screen-words.ts";

const id = z.string().min(1);
const trial = { run: id, name: z.string() };

export function improvementOperations(project: Project) {
  function summaryOf(improvement: Improvement) {
    const { id, goal, status, startedAt, appliedAt, lift, skill } = improvement;
    return {
      id,
      goal,
      status,
      startedAt,
      appliedAt,
      lift,
      skill: { name: skill.name, id: project.idOf(skill.dir) },
      label: outcomeLabel(improvement),
      isConfirmed: isConfirmed(improvement),
    };
  }

  return {
    improvements: operation({}, () => listImprovements(project.query).map(summaryOf)),

    improvement: operation({ id }, ({ id }) => {
      const improvement = readImprovement({ ...project.query, id });
      const { reason, notices, agents, edits, causes, confirmation, shrinking, versions, trials, diff } = improvement;
      return {
        ...summaryOf(improvement),
        reason: inScreenWords(reason),
        notices: notices.map(inScreenWords),
        agents,
        edits,
        causes,
        confirmation,
        shrinking,
        versions,
        trials: trials.length,
        files: (diff ? parsePatch(diff) : []).map(({ newFileName = "", hunks }) => {
          return { path: newFileName.replace(/^b\//, ""), diff: diffOfHunks(hunks) };
        }),
      };
    }),

    applyImprovement: operation({ id }, ({ id }) => {
      const { skill } = readImprovement({ ...project.query, id });
      if (!project.holds(skill.dir))
        throw new PericiaError("usage", `${skill.name} is not in this project.`, "Start the studio where it is.");
      applyImprovement({ ...project.query, id });
    }),

    /** `earlier` are the notes on attempts that this one has replaced. */
    note: operation(trial, ({ run, name }) => {
      const notes = listNotes(project.query).filter((note) => note.run === run && note.trial === name);
      return {
        text: notes.find(({ replaced }) => !replaced)?.text ?? "",
        earlier: notes.flatMap(({ text, replaced }) => (replaced ? { text, ...replaced } : [])),
      };
    }),

    saveNote: operation({ ...trial, text: z.string(), editedFrom: z.string() }, ({ run, name, text, editedFrom }) =>
      writeNote({ ...project.query, run }, name, text, editedFrom),
    ),
  };
}
