import { DiskCache, observe } from "../base/disk.ts";
import type { LintedSkill } from "./index.ts";
import type { LintPass } from "./pass.ts";
import type { SkillSurroundings } from "./subject.ts";

/**
 * Lets `lintSkills` check again only the skills for which something has changed: a file that the check read or looked
 * for, inside the skill or not, a neighbour that it requires, what git ignores, or the settings.
 */
export class LintCache {
  private readonly results = new DiskCache<LintedSkill>();
  private readonly names = new DiskCache<string | undefined>();
  private pass: LintPass | undefined;

  /** A job is plain data, and holds all that `lint` needs besides the disk and the surroundings. */
  map<Job>(
    jobs: readonly Job[],
    lint: (job: Job, around: SkillSurroundings) => LintedSkill,
    pass: LintPass,
  ): LintedSkill[] {
    this.results.sweep();
    this.names.sweep();
    this.pass = pass;
    return jobs.map((job) => this.results.get(JSON.stringify(job), () => lint(job, this.observed)));
  }

  /** A pass shares these answers among skills, so each skill records them, and not the reads behind them. */
  private readonly observed: SkillSurroundings = {
    hasSkill: (folder, name) => observe((one) => Boolean(this.pass?.hasSkill(folder, one, this.names)), name),
    ignores: {
      within: (dir) => {
        // The first question is whether git can tell at all.
        observe(() => Boolean(this.pass?.ignores.within(dir)), dir);
        const isIgnored = (path: string) => Boolean(this.pass?.ignores.within(dir)(path));
        return (path) => observe(isIgnored, path);
      },
    },
  };
}
