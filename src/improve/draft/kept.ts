// A draft was paid for, so it is in the store from the moment that it arrives until it is written.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { globSync } from "tinyglobby";
import { asObject, parseJson } from "../../gateway/json.ts";
import { locateStore } from "../../store/location.ts";
import { type Files, folderAside, writeFiles } from "./files.ts";

/** What `init --resume` needs in order to go on. */
export interface DraftPurpose {
  /** The skill's folder. */
  skill: string;
  tasks: number;
  mode: "new" | "replace" | "add";
}

export class KeptDraft {
  private readonly cwd: string;
  private dir: string | undefined;

  constructor(cwd: string, dir?: string) {
    this.cwd = cwd;
    this.dir = dir;
  }

  /** The latest unfinished draft of this skill's suite. */
  static find(skill: string, cwd: string): { kept: KeptDraft; purpose: DraftPurpose } | undefined {
    const records = globSync("*.json", { cwd: join(locateStore(undefined, cwd).work, "drafts"), absolute: true });
    for (const record of records.sort().reverse()) {
      const { skill: dir, tasks, mode } = asObject(parseJson(readFileSync(record, "utf8")));
      if (dir !== skill || typeof tasks !== "number" || (mode !== "new" && mode !== "replace" && mode !== "add"))
        continue;
      return { kept: new KeptDraft(cwd, record.replace(/\.json$/, "")), purpose: { skill, tasks, mode } };
    }
    return undefined;
  }

  /** Its folder as the user would write it, once it has one. */
  get place(): string | undefined {
    return this.dir && relative(this.cwd, this.dir);
  }

  /** With whatever the user has changed by hand. */
  read(): Files {
    const { dir } = this;
    const paths = dir ? globSync("**", { cwd: dir, dot: true, followSymbolicLinks: false }) : [];
    return new Map(paths.map((path) => [path, readFileSync(join(dir ?? "", path), "utf8")]));
  }

  save(files: Files, purpose: DraftPurpose | undefined): void {
    const dir = folderAside(this.cwd);
    writeFiles(dir, files);
    if (purpose) writeFileSync(`${dir}.json`, JSON.stringify(purpose));
    this.remove();
    this.dir = dir;
  }

  remove(): void {
    for (const path of this.dir ? [`${this.dir}.json`, this.dir] : []) rmSync(path, { recursive: true, force: true });
  }
}
