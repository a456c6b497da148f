import { z } from "zod";
import { PericiaError } from "../base/error.ts";
import { sha256 } from "../base/hash.ts";
import { blindFile, blindMessage, blindTrace } from "../graders/blind.ts";
import type { Run } from "../store/run.ts";
import { criteriaOf } from "../suite/grader-spec.ts";
import type { ChangedFile, TrialRecord } from "../trial/record.ts";
import { trialName } from "../trial/slot.ts";
import type { Trajectory } from "../trial/trajectory.ts";
import { gradableOf } from "./agreement.ts";
import { fileView } from "./changed-files.ts";
import { operation } from "./operation.ts";
import type { Project } from "./project.ts";
import { recordOf, withRun } from "./run-views.ts";

/** The graders whose checks are named by the suite alone. */
const FIXED_CHECKS = /^(output|file|pattern|json|trajectory)$/;

/** Each trial under a ticket that does not name its arm, in the tickets' order, which is as good as random. */
function shuffled(run: Run<"eval">): { name: string; ticket: string }[] {
  return gradableOf(run)
    .map(({ trial }) => ({ name: trialName(trial), ticket: sha256(`${run.id} ${trialName(trial)}`) }))
    .sort((a, b) => (a.ticket < b.ticket ? -1 : 1));
}

function blinded(file: ChangedFile, skillsDir: string): ChangedFile {
  const text = Buffer.from(file.content ?? "", "base64").toString();
  const shown = blindFile(text, skillsDir);
  return shown === text
    ? file
    : { ...file, content: Buffer.from(shown).toString("base64"), size: Buffer.byteLength(shown) };
}

/** Each turn's calls and last words, between the user's messages. */
function blindEvents({ trajectory, finalMessage }: TrialRecord, skillsDir: string): Trajectory {
  const trace = blindTrace(trajectory, skillsDir);
  const kept = trace.filter((event, i) => event.type !== "text" || trace[i + 1]?.type === "user");
  return [...kept, { type: "text", text: blindMessage(finalMessage, skillsDir) || "(no answer)" }];
}

/** For a run that did not store its rubrics. */
function rubricOnDisk(project: Project, { manifest }: Run, name: string) {
  const suite = project.suites().suites.find(({ file }) => file === manifest.suite.file);
  const task = suite?.tasks.find((one) => one.name === name);
  return task && { criteria: criteriaOf(task.graders), expected: task.expected, isFromDisk: true };
}

export function handGrading(project: Project) {
  return {
    /** The next trial to grade, with just what a judge sees of it: no arm, no use of the skill, no score. */
    nextToGrade: operation({ run: z.string() }, ({ run: id }) =>
      withRun(project, id, (run, store) => {
        const done = store.handGrades(id);
        const all = shuffled(run);
        const left = all.filter(({ name }) => !done.has(name));
        const progress = { graded: all.length - left.length, total: all.length };
        if (!left[0]) return { ...progress, trial: null };
        const record = recordOf(run, store, left[0].name);
        const { task, prompt } = record;
        const { skillsDir = "", rubric } = run.manifest.tasks.find(({ name }) => name === task) ?? {};
        const trial = {
          ticket: left[0].ticket,
          task,
          prompt,
          rubric: rubric ?? rubricOnDisk(project, run, task),
          // A script's checks are its own words about this very trial.
          checks: record.grades.flatMap(({ type, checks }) =>
            FIXED_CHECKS.test(type) ? checks.map(({ name }) => name) : [],
          ),
          events: blindEvents(record, skillsDir),
          files: record.changes.map((file) => fileView(blinded(file, skillsDir))),
        };
        return { ...progress, trial };
      }),
    ),

    grade: operation({ run: z.string(), ticket: z.string(), passed: z.boolean().nullable() }, (input) =>
      withRun(project, input.run, (run, store) => {
        const trial = shuffled(run).find(({ ticket }) => ticket === input.ticket);
        if (!trial) throw new PericiaError("usage", "That trial is not in this run.", "Reload the page.");
        store.saveHandGrade(run.id, trial.name, input.passed);
      }),
    ),
  };
}
