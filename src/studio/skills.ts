import { existsSync, lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { z } from "zod";
import { DiskCache } from "../base/disk.ts";
import { PericiaError } from "../base/error.ts";
import { LintCache, type LintedSkill, lintSkills } from "../lint/index.ts";
import { LintPass } from "../lint/pass.ts";
import { standingOf } from "../report/standing.ts";
import { verdictLabel } from "../report/wording.ts";
import { newSkill } from "../scaffold/index.ts";
import { discoverSkills } from "../skill/discover.ts";
import { SKILL_FILE } from "../skill/read.ts";
import { isWellFormedName, nameFrom } from "../skill/specification.ts";
import { formatSkill } from "../skill/write.ts";
import { isEditedSince, measuredIn, versionsOf } from "./history.ts";
import { operation } from "./operation.ts";
import type { Project } from "./project.ts";
import { rowMaker } from "./run-views.ts";

export function skillOperations(project: Project) {
  const rowOf = rowMaker(project);
  const [cache, descriptions] = [new LintCache(), new DiskCache<string>()];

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

    /** Without content it is `pericia new`: an outline to fill in, and a suite. */
    addSkill: operation({ name: z.string(), description: z.string(), content: z.string() }, (input) => {
      const [name, description] = [nameFrom(input.name), input.description.trim()];
      if (!isWellFormedName(name) || [...name].length > 64)
        throw new PericiaError("usage", "A name has 1 to 64 letters, digits and hyphens.", 'Try one like "sort-mail".');
      if (description === "" || [...description].length > 1024)
        throw new PericiaError("usage", "A description has 1 to 1,024 characters.", "Say what it does, and when.");
      const dir = join(home(), name);
      if (existsSync(dir))
        throw new PericiaError("usage", `${project.idOf(dir)} already exists.`, "Choose another name.");
      if (input.content.trim() === "") newSkill(dir, { cwd: project.root, description });
      else {
        mkdirSync(dir, { recursive: true });
        const text = formatSkill({ name, description }, `\n${input.content.trimEnd()}\n`);
        writeFileSync(join(dir, SKILL_FILE), text, { flag: "wx" });
      }
      return project.idOf(dir);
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
