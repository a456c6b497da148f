import { dirname, join, resolve } from "node:path";
import { disk } from "../base/disk.ts";
import type { Severity } from "./rule.ts";
import { RULES } from "./rules/index.ts";

export interface Settings {
  targets: readonly string[];
  rules: Readonly<Record<string, Severity | "off" | undefined>>;
  /** Folders not to check. */
  ignored: readonly string[];
}

const DEFAULTS: Settings = { targets: [], rules: {}, ignored: [] };

/** Gives each folder the settings of the nearest `pericia.yaml` at or above it, within its git repository. */
export function settingsFinder(cwd: string): (folder: string) => Promise<Settings> {
  const known = new Map<string, Promise<Settings>>();
  return function settingsOf(folder): Promise<Settings> {
    let settings = known.get(folder);
    if (settings) return settings;
    const file = join(folder, "pericia.yaml");
    const isTop = dirname(folder) === folder || disk.exists(join(folder, ".git"));
    if (disk.exists(file)) settings = readSettings(file, cwd);
    else settings = isTop ? Promise.resolve(DEFAULTS) : settingsOf(dirname(folder));
    known.set(folder, settings);
    return settings;
  };
}

async function readSettings(file: string, cwd: string): Promise<Settings> {
  // Loading these takes longer than checking a hundred skills.
  const [{ readLintConfig }, { globSync }] = await Promise.all([import("../config/project.ts"), import("tinyglobby")]);
  const {
    targets = [],
    rules,
    ignore = [],
  } = readLintConfig(file, [...RULES.map(({ id }) => id), "portability", "wording-skipped"], cwd);
  const options = {
    cwd: dirname(file),
    onlyDirectories: true,
    dot: true,
    followSymbolicLinks: false,
    expandDirectories: false,
  };
  const ignored = globSync(ignore, options).map((path) => resolve(dirname(file), path));
  return { targets, rules: rules ?? {}, ignored };
}
