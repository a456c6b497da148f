import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, relative, resolve } from "node:path";
import { PericiaError } from "../base/error.ts";
import { isFolder, isWithin, realPathOf } from "../base/paths.ts";
import type { Context } from "../experiment/context.ts";
import type { Skipped } from "../report/skipped.ts";
import { invocation } from "../runtime/skill.ts";
import { discoverWithNested, requiredSiblings } from "../skill/discover.ts";
import { COMPONENTS, sharedFiles } from "../skill/plugin-files.ts";
import { isSkillFile, type Skill } from "../skill/read.ts";
import type { LibraryChange } from "../store/run.ts";
import type { Suite } from "../suite/suite.ts";
import { Repository } from "./git.ts";
import { libraryAt } from "./neighbours.ts";
import { type EvalRequest, hasGate } from "./request.ts";
import { describeEdits } from "./suite-diff.ts";
import { folderAt, type SuiteSearch, suitesBelow } from "./suites.ts";

/** What a branch has changed since a git ref, and what that means for a folder's suites. */
export class BranchChange {
  private readonly repository: Repository;
  private readonly ref: string;
  private readonly commit: string;
  private readonly paths: string[];
  private readonly dir: string;
  private scratch: string | undefined;
  private pastRoot: string | undefined;
  private pastSuites: Suite[] | undefined;

  /** Against `changedSince`, or else against a gate's baseline if that is a git ref. */
  static of(request: EvalRequest, dir: string, context: Context): BranchChange | undefined {
    const { path = ".", changedSince, baseline } = request;
    const ref =
      changedSince ?? (hasGate(request) && baseline && !folderAt(baseline, context.cwd) ? baseline : undefined);
    if (ref === undefined) return undefined;
    const repository = Repository.around(dir, context.env, context.cwd);
    if (changedSince === undefined)
      return repository && new BranchChange(repository, ref, repository.commitOf(ref), dir);
    if (!repository)
      throw new PericiaError("usage", `${path} is not in a git repository.`, "Leave out --changed-since.");
    return new BranchChange(repository, ref, repository.forkPoint(ref), dir);
  }

  private constructor(repository: Repository, ref: string, commit: string, dir: string) {
    this.repository = repository;
    this.ref = ref;
    this.commit = commit;
    this.dir = dir;
    this.paths = repository.changedSince(commit);
  }

  /** Says how each suite was edited, and what the change left unmeasured. `isNarrow` drops what it did not touch. */
  judge({ suites, skipped, uncovered }: SuiteSearch, isNarrow: boolean): { suites: Suite[]; skipped: Skipped[] } {
    const matters = (paths: string[]) => !isNarrow || this.touches(paths);
    const unchanged = (dir: string): Skipped => ({ dir, why: "unchanged" });
    const picked = suites.filter((suite) =>
      matters([suite.file, ...suite.inputs, ...suite.skills.flatMap(foldersOf), ...pathsOf(suite)]),
    );
    // A change elsewhere can break a suite too, by taking away a file that it uses.
    const broken = skipped.map((one) => (matters([one.dir]) || this.wasValid(one.dir) ? one : unchanged(one.dir)));
    const hasNoTasks = (suite: Suite) => isNarrow && suite.tasks.length === 0;
    const untested = [...uncovered, ...picked.filter(hasNoTasks).flatMap((suite) => suite.skills)];
    return {
      suites: picked.filter((suite) => !hasNoTasks(suite)).map((suite) => this.withEdits(suite)),
      skipped: [
        ...broken,
        ...this.absentSubmodules(),
        ...suites.filter((suite) => !picked.includes(suite)).map(({ dir }) => unchanged(dir)),
        ...untested.map((skill): Skipped => {
          const { dir } = skill;
          const message = `It had tasks in ${this.ref}, and has none now. Bring its suite back.`;
          if (this.hadTasks(skill)) return { dir, why: "suite-removed", message };
          return matters(foldersOf(skill)) ? { dir, why: "no-suite" } : unchanged(dir);
        }),
      ],
    };
  }

  /** The skills that it adds or describes anew, if there are any. */
  ofLibrary(): LibraryChange | undefined {
    const { root } = this.repository;
    if (!this.paths.some((path) => isSkillFile(basename(path)) || isFolder(path))) return undefined;
    const { folder, skills: now } = libraryAt(this.dir, root);
    const touched = now.filter(({ dir }) => this.touches([dir, realPathOf(dir)]));
    if (touched.length === 0 || now.length < 2) return undefined;
    const then = discoverWithNested([join(this.copy(), relative(root, folder))]).skills;
    const offered = then.filter(({ frontmatter }) => invocation(frontmatter).modelInvocable);
    const gone = offered.filter((one) => !now.some(({ name }) => name === one.name));
    const before = touched.flatMap(({ name, description, body }) => {
      const renamed = gone.filter((one) => one.description === description || one.body === body);
      const old = [...offered.filter((one) => one.name === name), ...renamed];
      return old.some((one) => one.description === description)
        ? []
        : { name, description: old[0]?.description ?? null };
    });
    return before.length > 0 ? { dir: this.dir, root, before } : undefined;
  }

  close(): void {
    if (this.scratch) rmSync(this.scratch, { recursive: true, force: true });
  }

  /** A changed path may be a submodule's folder, and so lie above what it changes. */
  private touches(paths: readonly string[]): boolean {
    return paths.some((path) => this.paths.some((changed) => isWithin(path, changed) || isWithin(changed, path)));
  }

  private absentSubmodules(): Skipped[] {
    const message = 'This submodule has moved and is not checked out. Run "git submodule update --init --recursive".';
    const moved = this.repository.absentSubmodules().filter((dir) => this.paths.includes(dir));
    return moved.filter((dir) => isWithin(this.dir, dir)).map((dir) => ({ dir, why: "invalid", message }));
  }

  private wasValid(dir: string): boolean {
    return this.paths.length > 0 && this.earlier().some((suite) => this.today(suite.dir) === dir);
  }

  private hadTasks(skill: Skill): boolean {
    if (!this.paths.some((path) => /\.(ya?ml|json)$/i.test(path) || isWithin(path, skill.dir))) return false;
    return this.earlier().some((suite) => suite.tasks.length > 0 && this.tests(suite, skill));
  }

  private withEdits(suite: Suite): Suite {
    // A file that the suite no longer has is among no inputs of today's.
    if (!this.touches([suite.file, ...suite.inputs, suite.dir])) return suite;
    const suites = this.earlier();
    const before =
      suites.find(({ file }) => this.today(file) === suite.file) ??
      suites.find((one) => suite.skills.some((skill) => this.tests(one, skill)));
    const edits = before ? describeEdits(before, suite) : [];
    const notices = edits.map((edit) => ({ file: suite.file, message: `Since ${this.ref}, ${edit}.` }));
    return { ...suite, notices: [...notices, ...suite.notices] };
  }

  /** Whether an earlier suite tested this skill, which may since have been moved or renamed. */
  private tests(earlier: Suite, skill: Skill): boolean {
    const dir = realPathOf(skill.dir);
    return earlier.skills.some(
      (old) => this.today(old.dir) === dir || (old.name === skill.name && !folderAt(this.today(old.dir), dir)),
    );
  }

  private today(earlierPath: string): string {
    return join(this.repository.root, relative(this.copy(), earlierPath));
  }

  /** The root of a copy of the repository as it was. */
  private copy(): string {
    if (this.pastRoot) return this.pastRoot;
    this.scratch = realpathSync.native(mkdtempSync(join(tmpdir(), "pericia-base-")));
    this.pastRoot = this.repository.extract(this.commit, this.repository.root, this.scratch) ?? this.scratch;
    // A suite may use any file of its repository, whose root is known by this folder.
    mkdirSync(join(this.pastRoot, ".git"), { recursive: true });
    return this.pastRoot;
  }

  private earlier(): Suite[] {
    if (this.pastSuites) return this.pastSuites;
    const root = this.copy();
    const dir = folderAt(relative(this.repository.root, this.dir) || ".", root);
    this.pastSuites = dir ? suitesBelow(dir, root, root).suites : [];
    return this.pastSuites;
  }
}

/** The skill's folder, and those of the skills that it requires, present or not. */
function foldersOf(skill: Skill): string[] {
  const { siblings, missing } = requiredSiblings(skill);
  const dirs = [skill.dir, ...siblings.map(({ dir }) => dir), ...missing.map((name) => resolve(skill.dir, "..", name))];
  return [...dirs, ...dirs.map(realPathOf)];
}

/** What a suite's trials get beside its skills: its servers' files, and the shared parts of its plugin. */
function pathsOf({ plugin, skills, surroundings, tasks }: Suite): string[] {
  const declared = [surroundings, ...tasks].flatMap(({ servers = {} }) => Object.values(servers));
  const local = [...new Set([...declared, ...(plugin?.servers ?? [])])].flatMap((server) =>
    server?.kind === "local" ? server.files() : [],
  );
  const shared = plugin ? [...local, ...sharedFiles(plugin, skills)] : local;
  const own = plugin
    ? [plugin.manifestFile, ...[".mcp.json", ...COMPONENTS].map((name) => join(plugin.dir, name))]
    : [];
  return [...shared.map(({ source }) => source), ...own, ...(plugin?.isSubject ? [join(plugin.dir, "skills")] : [])];
}
