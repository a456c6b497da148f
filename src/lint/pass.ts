import { join } from "node:path";
import { type DiskCache, DiskSnapshot, disk } from "../base/disk.ts";
import { discoverSkills } from "../skill/discover.ts";
import { GitIgnores } from "../skill/ignored.ts";
import { settingsFinder } from "./settings.ts";

/** What the checks of many skills ask alike, worked out once. Its answers are those of one moment. */
export class LintPass {
  readonly snapshot = new DiskSnapshot();
  readonly ignores = new GitIgnores();
  readonly settingsOf: ReturnType<typeof settingsFinder>;
  private readonly folders = new Map<string, ReadonlySet<string | undefined>>();

  constructor(cwd: string) {
    this.settingsOf = settingsFinder(cwd);
  }

  /** Whether a skill of this name lies directly in `folder`. With `known`, only those that changed are read again. */
  readonly hasSkill = (folder: string, name: string, known?: DiskCache<string | undefined>): boolean => {
    const nameOf = (child: string) => {
      const read = () => discoverSkills([join(folder, child)], 0).skills[0]?.name;
      return known ? known.get(join(folder, child), read) : read();
    };
    const names = this.folders.get(folder) ?? new Set(disk.names(folder).map(nameOf));
    this.folders.set(folder, names);
    return names.has(name);
  };
}
