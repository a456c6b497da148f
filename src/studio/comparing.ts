import { z } from "zod";
import { PericiaError } from "../base/error.ts";
import { compare } from "../eval/compare.ts";
import type { LibraryComparison } from "../report/library-comparison.ts";
import { operation } from "./operation.ts";
import type { Project } from "./project.ts";
import { withRun } from "./run-views.ts";
import { inScreenWords } from "./screen-words.ts";

export function compareOperations(project: Project) {
  function measuredModels(): string[] {
    const runs = project.reading((store) => store.headers({ kind: "eval" })) ?? [];
    const models = runs.flatMap(({ status, manifest }) => {
      const [model, other] = new Set(manifest.tasks.map(({ agent }) => agent.model));
      return status === "finished" && model && other === undefined ? model : [];
    });
    return [...new Set(models)];
  }

  return {
    /** Those with a finished run, the latest first. */
    measuredModels: operation({}, measuredModels),

    compare: operation(
      { by: z.enum(["runs", "models"]), before: z.string(), after: z.string() },
      (input): LibraryComparison => {
        const { by, before, after } = input;
        if (before === after) throw new PericiaError("usage", "Both sides are the same.", "Change Before or After.");
        for (const side of [before, after]) {
          // `compare` would take anything but a stored run's id for a file's path.
          if (by === "runs") withRun(project, side, () => undefined);
          else if (!measuredModels().includes(side))
            throw new PericiaError("usage", `There is no finished run of ${side}.`, "Choose a model from the list.");
        }
        const { skills, unpaired } = compare({ ...project.query, [by]: [before, after] });
        return { skills: skills.map((one) => ({ ...one, notes: one.notes.map(inScreenWords) })), unpaired };
      },
    ),
  };
}
