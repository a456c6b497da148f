import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Document, isMap, isScalar, isSeq, type YAMLMap } from "yaml";
import { z } from "zod";
import { PericiaError } from "../base/error.ts";
import { gitRoot } from "../base/paths.ts";
import { suggest } from "../base/suggest.ts";
import { editYaml, valueIn } from "../config/edit.ts";
import { configFileOf, readConfig, savedAgentSchema } from "../config/project.ts";
import { parseModel } from "../models/choose.ts";
import { replaceFile } from "../skill/write.ts";

export type SavedAgent = z.output<typeof savedAgentSchema>;

/** The agents in the nearest `pericia.yaml`, by name. */
export function savedAgents(cwd: string): Map<string, SavedAgent> {
  return new Map(Object.entries(readConfig([cwd], cwd).agents ?? {}));
}

export function savedAgent(cwd: string, name: string): SavedAgent {
  const agents = savedAgents(cwd);
  const agent = agents.get(name);
  if (agent) return agent;
  const next = agents.size > 0 ? suggest(name, [...agents.keys()]) : 'Add it under "agents" in pericia.yaml.';
  throw new PericiaError("usage", `There is no saved agent "${name}".`, next);
}

/** Adds or replaces an agent, or with null removes it. The file's other keys and comments stay. */
export function saveAgent(cwd: string, name: string, agent: SavedAgent | null): void {
  if (agent === null) savedAgent(cwd, name);
  else checkAgent(name, agent);
  // A file that cannot be read is not written over.
  const config = readConfig([cwd], cwd);
  const found = configFileOf(cwd);
  const { [name]: was, ...others } = config.agents ?? {};
  const wanted = JSON.parse(JSON.stringify({ ...config, agents: { ...others, ...(agent && { [name]: agent }) } }));
  const text = editYaml(found ? readFileSync(found, "utf8") : "", (document) => {
    if (!isMap(document.get("agents"))) document.set("agents", document.createNode({}));
    const agents = document.get("agents") as YAMLMap;
    // A name such as 2025 is a number to YAML.
    const key = agents.items.find((pair) => isScalar(pair.key) && String(pair.key.value) === name)?.key ?? name;
    const node = agents.get(key, true);
    for (const one of [agents, node]) if (isMap(one) && one.items.length === 0) one.flow = false;
    if (!agent) agents.delete(key);
    // A field that comes from a merge can be overruled, but not taken out.
    else if (isMap(node) && was && Object.keys(was).every((field) => node.has(field) || field in wanted.agents[name]))
      update(node, agent, document);
    else agents.set(key, document.createNode(agent));
    if (isDeepStrictEqual(valueIn(document), wanted)) return;
    const message = `"${name}" shares a value through a YAML anchor, so saving it would change more than this agent.`;
    throw new PericiaError("usage", message, "Edit pericia.yaml by hand.");
  });
  replaceFile(found ?? join(gitRoot(cwd) ?? cwd, "pericia.yaml"), text);
}

/** Changes only the fields and skills that differ, so that the comments on the others stay. */
function update(node: YAMLMap, agent: SavedAgent, document: Document): void {
  const was: SavedAgent = node.toJS(document);
  for (const field of savedAgentSchema.keyof().options) {
    const [value, old] = [agent[field], node.get(field, true)];
    if (isDeepStrictEqual(value, was[field])) continue;
    if (value === undefined) node.delete(field);
    else if (Array.isArray(value) && isSeq(old) && old.items.length > 0)
      old.items = value.map((entry) => old.items.find((item) => isScalar(item) && item.value === entry) ?? entry);
    // The old text's style may not suit the new one.
    else if (isScalar(old) && typeof value === "string") Object.assign(old, { value, type: undefined });
    else node.set(field, document.createNode(value));
  }
}

function checkAgent(name: string, agent: SavedAgent): void {
  if (!/^[\p{L}\p{N}][\p{L}\p{N} ._-]{0,63}$/u.test(name))
    throw new PericiaError("usage", `"${name}" cannot name an agent.`, "Use up to 64 letters, digits and hyphens.");
  const { error } = savedAgentSchema.safeParse(agent);
  if (error) throw new PericiaError("usage", `The agent "${name}" cannot be saved.`, z.prettifyError(error));
  if (agent.model) parseModel(agent.model);
}
