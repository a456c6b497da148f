// What the studio may touch: the skills and suites below one folder, and the store.

import { basename, join, relative, resolve, sep } from "node:path";
import { disk } from "../base/disk.ts";
import type { Environment } from "../base/environment.ts";
import { PericiaError } from "../base/error.ts";
import { isFolder, isWithin } from "../base/paths.ts";
import { type FoundSuites, findSuites } from "../eval/find.ts";
import { providerKeys } from "../models/providers.ts";
import { isEnvFile, isPrivateFolder } from "../skill/files.ts";
import { findSkillFile } from "../skill/read.ts";
import { surveySkills } from "../skill/survey.ts";
import { locateStore, type StoreLocation } from "../store/location.ts";
import type { Grants } from "../store/run.ts";
import { type Store, withStore } from "../store/store.ts";
import { createRedactor, type Redactor, SHORTEST_KEY } from "../trial/redact.ts";

export interface ProjectOptions {
  cwd: string;
  env: Environment;
  store?: string;
  /** What agents may reach. Only whoever starts the studio chooses these: the page cannot. */
  grants?: Grants;
}

export interface ProjectSkill {
  /** Its folder, relative to the project. */
  id: string;
  dir: string;
  file: string;
}

export class Project {
  readonly root: string;
  readonly env: Environment;
  readonly grants: Grants;
  readonly location: StoreLocation;
  /** What the library's readers of the store take. */
  readonly query: { cwd: string; store: string };
  /** Hides the keys of the shell, and of each .env that has been read. */
  redactor: Redactor = createRedactor([]);
  private readonly keys = new Set<string>();

  constructor({ cwd, env, store, grants = {} }: ProjectOptions) {
    this.root = disk.realPath(cwd);
    this.env = env;
    this.grants = grants;
    this.location = locateStore(store, this.root);
    this.query = { cwd: this.root, store: this.location.dir };
    this.hideKeysOf(env);
  }

  hideKeysOf(variables: Environment): void {
    const found = providerKeys({ shell: variables, file: {} });
    const fresh = found.filter((key) => key.length >= SHORTEST_KEY && !this.keys.has(key));
    for (const key of fresh) this.keys.add(key);
    if (fresh.length > 0) this.redactor = createRedactor([...this.keys]);
  }

  idOf(path: string): string {
    return relative(this.root, path) || ".";
  }

  /** Whether `path` exists and, with every link followed, lies in the project. */
  holds(path: string): boolean {
    return disk.exists(path) && isWithin(this.root, disk.realPath(path));
  }

  /** Read from disk on each call. `hidden` are those that cannot be shown, each with the reason. */
  survey(): { skills: ProjectSkill[]; hidden: { id: string; why: string }[] } {
    const skills: ProjectSkill[] = [];
    const hidden: { id: string; why: string }[] = [];
    for (const { dir, file, failure } of surveySkills([this.root], this.root)) {
      const skill = file ? this.admit(dir, file) : `It cannot be read: ${failure}`;
      if (typeof skill === "string") hidden.push({ id: this.idOf(dir), why: skill });
      else skills.push(skill);
    }
    return { skills, hidden };
  }

  skill(id: string): ProjectSkill {
    const dir = resolve(this.root, id);
    const file = this.holds(dir) && isFolder(dir) && findSkillFile(dir);
    const skill = file && this.admit(dir, file);
    if (typeof skill === "object") return skill;
    throw new PericiaError("usage", `There is no skill in ${id}.`, "It may have been moved or deleted.");
  }

  /** The skill, or why the studio keeps away from it. */
  private admit(folder: string, file: string): ProjectSkill | string {
    const name = basename(file);
    if (!/^skill\.md$/i.test(name)) return `${name} must be named SKILL.md, in its own folder.`;
    if (!this.holds(folder) || !this.holds(file)) return "It is a link that leads out of the project.";
    const [dir, real] = [disk.realPath(folder), disk.realPath(file)];
    const isPrivate = this.idOf(real)
      .split(sep)
      .some((part) => isPrivateFolder(part) || isEnvFile(part));
    if (isPrivate || !isWithin(dir, real)) return "Its SKILL.md is a link to a file that is not the skill's own.";
    return { id: this.idOf(dir), dir, file: join(dir, name) };
  }

  suites(path?: string): Pick<FoundSuites, "suites" | "skipped"> {
    try {
      const { suites, skipped } = findSuites({ path }, { cwd: this.root, env: this.env });
      return { suites: suites.filter((suite) => this.holds(suite.file)), skipped };
    } catch (error) {
      if (!(error instanceof PericiaError)) throw error;
      return {
        suites: [],
        skipped: [{ dir: path ?? this.root, why: "invalid", message: `${error.message} ${error.next}` }],
      };
    }
  }

  /** Undefined where nothing was ever stored. */
  reading<T>(read: (store: Store) => T): T | undefined {
    return withStore(this.query, read);
  }
}
