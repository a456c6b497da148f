// A plugin ships skills together with shared files, hooks, sub-agents and MCP servers.

import { basename, dirname, join, resolve } from "node:path";
import { disk } from "../base/disk.ts";
import { messageOf } from "../base/error.ts";
import { isFolder, isWithin, realPathOf } from "../base/paths.ts";
import { oneLine } from "../base/text.ts";
import { isMapping, readText } from "../config/source.ts";
import { skillsDirectlyIn } from "./discover.ts";
import { findSkillFile, readSkill, type Skill } from "./read.ts";

export const PLUGIN_MANIFEST = ".claude-plugin/plugin.json";
/** `${CLAUDE_PLUGIN_ROOT}` and `${CLAUDE_PLUGIN_DATA}`, with or without their braces. */
export const PLUGIN_VARIABLE = /\$\{?CLAUDE_PLUGIN_(ROOT|DATA)\b\}?/g;
const DEEPEST_SKILL = 5;

export interface Plugin {
  /** A real path. */
  dir: string;
  name: string;
  manifestFile: string;
  manifest: Record<string, unknown>;
  /** Why its manifest could not be read, if it could not. */
  fault?: string;
}

/** Where in a workspace a plugin's folder is staged, given where skills are. No client looks there by itself. */
export function pluginsDirBeside(skillsDir: string): string {
  return join(dirname(skillsDir), ".plugin");
}

export function pluginAt(dir: string): Plugin | undefined {
  // Many other programs have a plugin.json, so at the top it counts only beside skills.
  const names = [PLUGIN_MANIFEST, ...(isFolder(join(dir, "skills")) ? ["plugin.json"] : [])];
  const manifestFile = names.map((name) => fileIn(dir, name)).find(Boolean);
  if (!manifestFile) return undefined;
  const plugin = { dir, name: basename(dir), manifestFile, manifest: {} };
  try {
    const manifest: unknown = JSON.parse(readText(manifestFile));
    if (!isMapping(manifest)) return { ...plugin, fault: "It must hold a JSON object." };
    const isNamed = typeof manifest.name === "string" && /^\w[\w.-]{0,99}$/.test(manifest.name);
    return { ...plugin, manifest, name: isNamed ? String(manifest.name) : plugin.name };
  } catch (error) {
    return { ...plugin, fault: `It is not valid JSON: ${oneLine(messageOf(error))}.` };
  }
}

/** The plugin that loads the skill in this folder, if one does. */
export function pluginOf(skillDir: string): Plugin | undefined {
  const real = realPathOf(resolve(skillDir));
  for (let dir = real, up = 0; up <= DEEPEST_SKILL; dir = dirname(dir), up++) {
    const plugin = pluginAt(dir);
    if (plugin)
      return skillFolders(plugin).some((folder) => folder === real || folder === dirname(real)) ? plugin : undefined;
    if (disk.exists(join(dir, ".git"))) break;
  }
  return undefined;
}

/** Each is a skill, or holds skills. */
function skillFolders({ dir, manifest }: Plugin): string[] {
  const listed = [manifest.skills].flat().filter((path) => typeof path === "string");
  const folders = ["skills", ...listed, ...(findSkillFile(dir) ? ["."] : [])].map((path) => resolve(dir, path));
  return [...new Set(folders.filter(isFolder).map(realPathOf))].filter((folder) => isWithin(dir, folder));
}

/** By their real paths. */
export function skillsOf(plugin: Plugin): Skill[] {
  const found = skillFolders(plugin).flatMap((dir) => (findSkillFile(dir) ? readSkill(dir) : skillsDirectlyIn(dir)));
  const real = found.map((skill) => ({ ...skill, dir: realPathOf(skill.dir) }));
  return [...new Map(real.filter(({ dir }) => isWithin(plugin.dir, dir)).map((one) => [one.name, one])).values()];
}

/** The files that declare a plugin's servers or hooks. The manifest is among them if it does so itself. */
export function declaringFiles(plugin: Plugin, key: "mcpServers" | "hooks"): string[] {
  const written = [plugin.manifest[key]].flat();
  const paths = [
    key === "hooks" ? "hooks/hooks.json" : ".mcp.json",
    ...written.filter((one) => typeof one === "string"),
  ];
  const files = paths.flatMap((path) => (/\.json$/i.test(path) && fileIn(plugin.dir, path)) || []);
  return [...new Set([...files, ...(written.some(isMapping) ? [plugin.manifestFile] : [])])];
}

/** A file that cannot be read declares none. */
export function serverNamesOf(plugin: Plugin): string[] {
  return declaringFiles(plugin, "mcpServers").flatMap((file) => {
    try {
      const parsed = Object(JSON.parse(readText(file)));
      return Object.keys(Object(parsed.mcpServers ?? parsed));
    } catch {
      return [];
    }
  });
}

/** The folder of its `claude plugin eval` cases. It may not exist. */
export function evalsFolderOf({ dir, manifest }: Plugin): string {
  const { evals } = Object(manifest.experimental);
  const folder = resolve(dir, typeof evals === "string" ? evals : "evals");
  return folder !== dir && isWithin(dir, folder) ? folder : join(dir, "evals");
}

/** No link may lead it out of the plugin. */
function fileIn(dir: string, path: string): string | undefined {
  const file = resolve(dir, path.replaceAll("\0", ""));
  const isFile = disk.exists(file) && disk.stat(file)?.isFile();
  return isFile && isWithin(realPathOf(dir), disk.realPath(file)) ? file : undefined;
}
