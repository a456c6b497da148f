import { realpathSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { PericiaError } from "../base/error.ts";
import { isWithin } from "../base/paths.ts";
import type { Context } from "../experiment/context.ts";
import type { Arm } from "../experiment/experiment.ts";
import { type PluginSnapshot, snapshotPlugin } from "../experiment/plan/plugin.ts";
import { snapshotSkills } from "../experiment/plan/skills.ts";
import { discoverWithNested } from "../skill/discover.ts";
import { pluginAt, skillsOf } from "../skill/plugin.ts";
import { findSkillFile, readSkill, type Skill } from "../skill/read.ts";
import { SuiteReader } from "../suite/reader.ts";
import { readPluginServers } from "../suite/servers.ts";
import type { Suite, SuitePlugin } from "../suite/suite.ts";
import { Repository } from "./git.ts";
import { folderAt } from "./suites.ts";

interface BaselineOptions extends Context {
  scratch: string;
  snapshot: PluginSnapshot;
  /** It adds what the user should know. */
  notices: string[];
}

/**
 * The arm that the subject is compared with. With no `version`, it has today's dependencies and no subject. An earlier
 * version comes with the dependencies that it had then, so that a change to one of them shows too.
 */
export function baselineArm(
  version: string | undefined,
  suite: Suite,
  { skills, plugin }: Arm,
  options: BaselineOptions,
): Arm {
  const rest = plugin?.role === "subject" ? undefined : plugin;
  const old = version ? earlierVersion(version, suite, options) : undefined;
  const earlier = old?.skills ?? [];
  // An earlier version that lies outside its plugin takes the place of today's in it.
  const placed = earlier.map((one) =>
    old?.plugin ? one : { ...one, inPlugin: skills.find(({ name }) => name === one.name)?.inPlugin },
  );
  const others = skills.filter(
    ({ name, role, inPlugin }) =>
      role !== "subject" && !(inPlugin && old?.plugin) && !earlier.some((one) => one.name === name),
  );
  const arm = {
    name: "baseline",
    skills: [...placed, ...others],
    plugin: old?.plugin ?? (earlier.length > 0 ? plugin : rest),
  };
  const contents = (one: Omit<Arm, "name">) =>
    JSON.stringify([one.skills.map(({ name, hash }) => [name, hash]), one.plugin?.hash]);
  if (version && earlier.length === 0 && !old?.plugin)
    options.notices.push(`The skill is not in ${version}, so the baseline has no skill.`);
  if (version && contents(arm) === contents({ skills, plugin }))
    options.notices.push(`The skill is the same in ${version}.`);
  return arm;
}

/** The suite's skills as they were in a folder or at a git ref, with their plugin. It has none that are new. */
function earlierVersion(version: string, suite: Suite, place: BaselineOptions): Omit<Arm, "name"> {
  const { cwd, snapshot } = place;
  const folder = folderAt(version, cwd);
  const plugin = suite.plugin && earlierPlugin(suite.plugin, folder, version, place);
  const members = plugin ? skillsOf(plugin) : [];
  const pairs = suite.skills.flatMap((skill) => {
    const inPlugin = members.find(({ name }) => name === skill.name);
    const old =
      inPlugin ?? (folder ? inFolder(folder, skill, suite.skills.length === 1) : atRef(version, skill, place));
    return old ? { now: skill.dir, old } : [];
  });
  const moves = [...pairs, ...(plugin && suite.plugin ? [{ now: suite.plugin.dir, old: plugin }] : [])];
  const withheld = (kind: "secret" | "material") => [
    ...snapshot.withheld[kind],
    ...moves.flatMap(({ now, old }) =>
      suite[kind].filter((path) => isWithin(now, path)).map((path) => join(old.dir, relative(now, path))),
    ),
  ];
  const quiet = {
    ...snapshot,
    withheld: { secret: withheld("secret"), material: withheld("material") },
    notice: () => undefined,
  };
  const olds = pairs.map(({ old }) => old);
  const subjects = plugin?.isSubject ? [...members, ...olds] : olds;
  // A new skill in an old plugin is compared with the plugin as it is today.
  if (!plugin || (!plugin.isSubject && olds.length === 0)) return { skills: snapshotSkills(olds, quiet) };
  return { skills: snapshotSkills(subjects, quiet, [], plugin), plugin: snapshotPlugin(plugin, quiet) };
}

function earlierPlugin(
  now: SuitePlugin,
  folder: string | undefined,
  ref: string,
  place: BaselineOptions,
): SuitePlugin | undefined {
  const repository = folder ? undefined : Repository.around(now.dir, place.env, place.cwd);
  const dir = folder ?? repository?.extract(repository.commitOf(ref), now.dir, place.scratch);
  const plugin = dir ? pluginAt(dir) : undefined;
  if (!plugin || plugin.fault) return undefined;
  const reader = new SuiteReader(plugin.manifestFile, plugin.dir, place.cwd, new Map());
  // Installed packages are in no commit.
  const servers = readPluginServers(plugin, reader).map((server) => {
    const today = now.servers.find(({ name }) => name === server.name);
    return server.kind === "local" && today?.kind === "local" && !folder
      ? { ...server, packages: today.packages }
      : server;
  });
  return { ...plugin, isSubject: now.isSubject, servers };
}

function inFolder(folder: string, skill: Skill, isOnly: boolean): Skill | undefined {
  if (isOnly && findSkillFile(folder)) return read(folder);
  const { skills } = discoverWithNested([folder]);
  if (skills.length === 0) {
    throw new PericiaError("usage", `The baseline ${folder} holds no SKILL.md.`, "Name the earlier version's folder.");
  }
  const same = skills.find(({ name }) => name === skill.name);
  return same && read(realpathSync.native(same.dir));
}

function atRef(ref: string, skill: Skill, place: BaselineOptions): Skill | undefined {
  const { scratch } = place;
  const repository = Repository.around(skill.dir, place.env, place.cwd);
  if (!repository) {
    const message = `The baseline "${ref}" is not a folder, and the skill is not in a git repository.`;
    throw new PericiaError("usage", message, "Name the folder that holds the earlier version.");
  }
  const commit = repository.commitOf(ref);
  const dir = repository.extract(commit, skill.dir, scratch);
  const old = dir && findSkillFile(dir) ? read(dir) : undefined;
  const parent = old?.requires.length ? repository.extract(commit, dirname(skill.dir), scratch) : undefined;
  return parent ? read(join(parent, basename(skill.dir))) : old;
}

function read(dir: string): Skill {
  const skill = readSkill(dir);
  if (isWithin(dir, realpathSync.native(skill.file))) return skill;
  const message = "The baseline's SKILL.md is a link that leads outside its folder.";
  throw new PericiaError("usage", message, "Name a folder that holds the file itself.");
}
