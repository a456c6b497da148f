import { similarPairs } from "../runtime/search/overlap.ts";
import type { CatalogEntry } from "./clients/client.ts";
import type { Rivals } from "./diagnosis.ts";
import type { Prediction } from "./predict.ts";

interface Described {
  name: string;
  description: string;
  entry: CatalogEntry;
  hosts: Set<string>;
}

/** Pairs that one host offers together, and that are described alike. Closest first. */
export function findRivals(predictions: readonly Prediction[]): Rivals[] {
  return similarPairs(described(predictions)).flatMap(({ pair: [a, b], similarity, shared }): Rivals[] => {
    if (a.entry.name === b.entry.name || ![...a.hosts].some((host) => b.hosts.has(host))) return [];
    return [{ names: [a.entry.name, b.entry.name], files: [a.entry.file, b.entry.file], similarity, shared }];
  });
}

/** Copies and links of one skill count once. */
function described(predictions: readonly Prediction[]): Described[] {
  const skills = new Map<string, Described>();
  for (const { id, skills: entries } of predictions) {
    for (const entry of entries) {
      const { content } = entry.found;
      if (entry.description === null || !("skill" in content) || !content.skill.frontmatter.description) continue;
      const { name, description } = content.skill;
      const skill = skills.get(`${description} ${name}`) ?? { name, description, entry, hosts: new Set() };
      skills.set(`${description} ${name}`, skill);
      skill.hosts.add(id);
    }
  }
  return [...skills.values()];
}
