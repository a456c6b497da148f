// Whether a skill works only inside its plugin. `pack`, `add` and the like take the skill's folder alone.

import { join, resolve } from "node:path";
import { disk } from "../base/disk.ts";
import { isWithin, realPathOf } from "../base/paths.ts";
import { spansOf } from "./markdown.ts";
import { type Plugin, pluginOf, serverNamesOf } from "./plugin.ts";
import type { Skill } from "./read.ts";

/** A variable with a default, as in `${CLAUDE_PLUGIN_ROOT:-.}`, does not match. */
const CANDIDATE =
  /\$\{?CLAUDE_PLUGIN_(ROOT|DATA)\}?"?\/([\w./-]{0,200})|\bmcp__([\w-]{1,100}?)__|(?<![\w/.])((?:\.\.\/)+[\w./-]{1,200})|\b([\w-]{1,100}):([\w-]{1,100})\b/g;
const CUE = /CLAUDE_PLUGIN_|mcp__plugin_/;

export interface PluginNeed {
  line: number;
  column: number;
  text: string;
  /** The plugin that the skill is in now, if any. */
  plugin: string | undefined;
  /** What the skill reaches for. */
  what: string;
  message: string;
}

/** The first place at which a skill's instructions reach for something that only a plugin provides. */
export function pluginNeedOf({ dir, body }: Pick<Skill, "dir" | "body">, firstLine = 1): PluginNeed | undefined {
  const plugin = pluginOf(dir);
  if (!plugin && !CUE.test(body)) return undefined;
  const real = realPathOf(resolve(dir));
  let servers: string[] | undefined;

  function needIn([, variable, path = "", server, link, owner, agent]: RegExpMatchArray): string | undefined {
    const withoutStop = (written: string) => written.replace(/\.+$/, "");
    if (variable) {
      const isMeant = variable === "DATA" || !plugin || disk.exists(join(plugin.dir, withoutStop(path)));
      return isMeant ? `\${CLAUDE_PLUGIN_${variable}}` : undefined;
    }
    if (server) {
      servers ??= plugin ? serverNamesOf(plugin) : [];
      const isPlugins = server.startsWith("plugin_") || servers.includes(server);
      return isPlugins ? `the tools of the MCP server ${server.replace(/^plugin_.*_/, "")}` : undefined;
    }
    if (!plugin) return undefined;
    if (link) return isShared(resolve(real, withoutStop(link)), real, plugin) ? withoutStop(link) : undefined;
    const isAgent = owner === plugin.name && disk.exists(join(plugin.dir, "agents", `${agent}.md`));
    return isAgent ? `the sub-agent ${agent}` : undefined;
  }

  for (const { match, line, column, text } of spansOf(body, CANDIDATE, firstLine)) {
    const what = needIn(match);
    if (!what) continue;
    const message = `It uses ${what}, so it will not work apart from ${plugin ? `the plugin ${plugin.name}` : "its plugin"}.`;
    return { line, column, text, plugin: plugin?.name, what, message };
  }
  return undefined;
}

/** A sibling skill can be required and shipped too. */
function isShared(path: string, skillDir: string, { dir }: Plugin): boolean {
  const sibling = join(skillDir, "..", path.slice(join(skillDir, "..").length).split("/")[1] ?? "");
  const isSkills = isWithin(join(skillDir, ".."), path) && disk.exists(join(sibling, "SKILL.md"));
  return isWithin(dir, path) && !isSkills && disk.exists(path);
}
