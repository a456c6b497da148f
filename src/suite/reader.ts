import { join } from "node:path";
import type { z } from "zod";
import { realPathOf } from "../base/paths.ts";
import type { Problem } from "../base/problem.ts";
import { oneLine } from "../base/text.ts";
import { check } from "../config/check.ts";
import { type Path, type Place, problemsError, readText, Sources } from "../config/source.ts";
import { discoverWithNested } from "../skill/discover.ts";
import type { Skill } from "../skill/read.ts";
import { SuiteFault, SuiteFiles } from "./files.ts";
import { isTextValue } from "./schema.ts";
import type { MockServer } from "./server-spec.ts";
import type { Suite, SuiteTask } from "./suite.ts";

/** Ties faults and notices to the places below one value of a file. */
export interface SourceScope {
  place(path: Path): Place;
  /** Runs `read`, and records a `SuiteFault` that it throws at `path`. */
  at<T>(path: Path, read: () => T): T | undefined;
  fault(path: Path, message: string): void;
  notice(path: Path, message: string): void;
  /** Messages call the value by `key`, where it has one. */
  check<Schema extends z.ZodType>(schema: Schema, value: unknown, key?: string): z.output<Schema> | undefined;
  below(...path: Path): SourceScope;
}

export interface TaskContext {
  reader: SuiteReader;
  scope: SourceScope;
  skills: readonly Skill[];
  /** The folder of the file that defines the task. */
  beside: string;
}

/** The skills of each project, which the suites of one search share. */
export type KnownSkills = Map<string, Skill[]>;

/** What every format gathers while a suite is read. */
export class SuiteReader {
  readonly file: string;
  readonly files: SuiteFiles;
  readonly sources = new Sources(isTextValue);
  readonly notices: Problem[] = [];
  readonly leftOut: Problem[] = [];
  readonly secret = new Set<string>();
  readonly material = new Set<string>();
  readonly importedFolders = new Set<string>();
  /** The mocks that were read, since most tasks have the same. */
  readonly mocks = new Map<string, MockServer>();
  /** The suite names no skill, and so stands for all that its folder holds. */
  isForAll = false;
  private readonly queries = new Map<string, Suite["triggers"][number]>();
  private readonly names = new Map<string, Place>();
  private readonly said = new Set<string>();
  private readonly cwd: string;
  private readonly known: KnownSkills;

  constructor(file: string, dir: string, cwd: string, known: KnownSkills) {
    this.file = file;
    this.files = new SuiteFiles(dir);
    this.material.add(join(dir, "fixtures"));
    this.cwd = cwd;
    this.known = known;
  }

  /** Every skill of the suite's project, by its real path. */
  projectSkills(): Skill[] {
    const { project } = this.files;
    const find = () =>
      discoverWithNested([project], 8).skills.map((skill) => ({ ...skill, dir: realPathOf(skill.dir) }));
    const skills = this.known.get(project) ?? find();
    this.known.set(project, skills);
    return skills;
  }

  /** Reads one task. If it has a fault, it alone is left out, and the cause is kept. */
  leavingOut<T>(name: string, read: () => T): T | undefined {
    const before = this.sources.problems.length;
    const task = read();
    const [fault] = this.sources.problems.splice(before);
    if (!fault) return task;
    this.leftOut.push({ ...fault, message: `"${name}" is left out. ${fault.message}` });
    return undefined;
  }

  get triggers(): Suite["triggers"] {
    return [...this.queries.values()];
  }

  /** Parses one of the suite's own files. Nothing that follows a syntax error is worth reporting. */
  read(file: string, above: readonly string[] = []): unknown {
    const value = this.parse(file, above);
    this.stopIfFaulty();
    return value;
  }

  /** As `read`, but a fault is only recorded. */
  parse(file: string, above: readonly string[] = []): unknown {
    try {
      this.secret.add(this.files.require(file, this.files.dir, "suite file").real);
      return this.sources.read(file, above);
    } catch (error) {
      if (!(error instanceof SuiteFault)) throw error;
      this.sources.problems.push({ file, message: error.message });
      return undefined;
    }
  }

  /** One of the suite's own Markdown files, whose frontmatter is optional. A fault is only recorded. */
  parseMarkdown(file: string): { fields: unknown; body: string } {
    const real = this.scope({}).at([], () => this.files.require(file, this.files.dir, "suite file").real);
    if (!real) return { fields: {}, body: "" };
    this.secret.add(real);
    const text = readText(real);
    const [whole = "", frontmatter = ""] = text.match(/^(\s*---[ \t]*\n(?:.*?\n)??)---[ \t]*(?:\n|$)/s) ?? [];
    const yaml = frontmatter.replace(/^(\s*)---/, "$1");
    return { fields: this.sources.read(file, [], yaml) ?? {}, body: text.slice(whole.length).trim() };
  }

  scope(root: unknown, above: Path = []): SourceScope {
    const place = (path: Path) => this.sources.placeOf(root, [...above, ...path]);
    const fault = (path: Path, message: string) => void this.sources.problems.push({ ...place(path), message });
    return {
      place,
      fault,
      at: (path, read) => {
        try {
          return read();
        } catch (error) {
          if (!(error instanceof SuiteFault)) throw error;
          fault(path, error.message);
          return undefined;
        }
      },
      // What is true of many tasks is said once, at the first.
      notice: (path, message) => {
        if (!this.said.has(message)) this.notices.push({ ...place(path), message });
        this.said.add(message);
      },
      check: (schema, value, key) => check(schema, value, this.sources, place, key),
      below: (...path) => this.scope(root, [...above, ...path]),
    };
  }

  /** Gives the task back if it has something to score. One that says whether the skill should load is a trigger query too. */
  admit(task: SuiteTask, query: string, scope: SourceScope, isOnlyQuery = false): SuiteTask | undefined {
    const { name, graders, workspace, loadChecks } = task;
    const { shouldLoad: shouldTrigger, skills } = loadChecks[0] ?? {};
    const isScored = graders.length > 0;
    // A probe has no input files, so a request that comes with some would not be the same request.
    const isProbed = isScored ? workspace.length + task.setup.length === 0 && !this.queries.has(query) : true;
    if (shouldTrigger !== undefined && isProbed)
      this.addTrigger({ query, shouldTrigger, skills, ...(!isScored && !isOnlyQuery && { name }) }, scope);
    if (isScored) this.claimName(name, scope);
    return isScored ? task : undefined;
  }

  claimName(name: string, scope: SourceScope): void {
    const here = scope.place([]);
    const first = this.names.get(name.normalize());
    if (!first) return void this.names.set(name.normalize(), here);
    const where = `${first.file === here.file ? "" : `in ${first.file} `}on line ${first.line}`;
    const isSame = first.file === here.file && first.line === here.line && first.column === here.column;
    scope.fault(
      [],
      isSame
        ? `The task "${name}" is included twice. Remove one import or alias.`
        : `Two tasks are named "${name}"; the other is ${where}. Rename one.`,
    );
  }

  /** A query that is listed twice counts once. */
  addTrigger(trigger: Suite["triggers"][number], scope: SourceScope): void {
    const first = this.queries.get(trigger.query);
    if (!first) this.queries.set(trigger.query, trigger);
    else if (first.shouldTrigger !== trigger.shouldTrigger)
      scope.fault([], `"${oneLine(trigger.query, 60)}" is listed both as loading the skill and as not. Remove one.`);
  }

  stopIfFaulty(): void {
    if (this.sources.problems.length > 0) throw this.error();
  }

  error(): Error {
    return problemsError(this.sources.problems, this.cwd);
  }
}
