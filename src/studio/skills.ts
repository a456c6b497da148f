import { basename } from "node:path";
import { z } from "zod";
import { DiskCache } from "../base/disk.ts";
import { bundleSkill } from "../distribute/bundle.ts";
import { zipOf } from "../distribute/pack.ts";
import { LintCache, type LintedSkill, lintSkills } from "../lint/index.ts";
import { LintPass } from "../lint/pass.ts";
import { standingOf } from "../report/standing.ts";
import { verdictLabel } from "../report/wording.ts";
import { discoverSkills } from "../skill/discover.ts";
import { isEditedSince, measuredIn, versionsOf } from "./history.ts";
import { operation } from "./operation.ts";
import type { Project } from "./project.ts";
import { rowMaker } from "./run-views.ts";
import { inScreenWords } from "./screen-words.ts";

export function skillOperations(project: Project) {
  const rowOf = rowMaker(project);
  const [cache, descriptions] = [new LintCache(), new DiskCache<string>()];

  return {
    skills: operation({}, async () => {
      const pass = new LintPass(project.root);
      const { skills, hidden } = pass.snapshot.run(() => project.survey());
      const dirs = skills.map(({ dir }) => dir);
      const linted = dirs.length > 0 ? (await lintSkills(dirs, { cwd: project.root, cache, pass })).skills : [];
      const lint = new Map<string, LintedSkill>(linted.map((skill) => [skill.dir, skill]));
      descriptions.sweep();
      const described = pass.snapshot.run(() =>
        dirs.map((dir) => descriptions.get(dir, () => discoverSkills([dir], 0).skills[0]?.description ?? "")),
      );
      const latest = project.reading((store) => {
        const all = store.headers({ kind: "eval" });
        return dirs.map((dir) => {
          const own = lint.get(dir)?.tokens
            ? all.filter((one) => one.status === "finished" && measuredIn(one, dir))
            : [];
          // A run of a whole pack says less about one of its skills than a run of that skill.
          const run = own.find(({ manifest }) => manifest.arms[0]?.skills[0]?.dir === dir) ?? own[0];
          if (!run) return null;
          const standing = standingOf(run, all, store);
          const { verdict, lift, runs } = standing;
          return {
            ...rowOf(run, store),
            verdict,
            lift,
            label: verdictLabel(standing),
            runs,
            isStale: isEditedSince(run, dir),
          };
        });
      });
      return {
        hidden,
        skills: skills.map(({ id, dir }, i) => {
          const having = (severity: string) =>
            lint.get(dir)?.findings.filter((one) => one.severity === severity).length ?? 0;
          return {
            id,
            name: lint.get(dir)?.name ?? basename(dir),
            description: described[i] ?? "",
            tokens: lint.get(dir)?.tokens ?? null,
            errors: having("error"),
            warnings: having("warning"),
            latest: latest?.[i] ?? null,
          };
        }),
      };
    }),

    /** What `pericia pack` would write, in base64. Without `zip` it was refused, and `errors` say why. */
    packSkill: operation({ skill: z.string() }, async ({ skill }) => {
      const { shipment, files } = await bundleSkill(project.skill(skill).dir, { cwd: project.root });
      const { name, leftOut, changes, notes, findings } = shipment;
      const errors = findings
        .filter(({ severity }) => severity === "error")
        .map(({ file, line, message }) => `${project.idOf(file)}:${line}: ${inScreenWords(message)}`);
      const hasKey = files?.some(({ bytes }) => project.redactor.bytes(bytes) !== bytes);
      if (hasKey) errors.push("One of its files holds a provider's key.");
      const zip = files && !hasKey ? Buffer.from(zipOf(files, `${name}/`)).toString("base64") : null;
      return { name, zip, errors, files: shipment.files, leftOut, notes: [...changes, ...notes].map(inScreenWords) };
    }),

    history: operation({ skill: z.string() }, ({ skill }) => {
      const { dir } = project.skill(skill);
      const versions = project.reading((store) =>
        versionsOf(store.headers({ kind: "eval" }), dir).map((one) => ({
          ...one,
          runs: one.runs.map((run) => rowOf(run, store)),
        })),
      );
      return versions ?? [];
    }),
  };
}
