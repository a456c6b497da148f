import type { SkillUsage } from "../diagnosis.ts";
import type { Machine } from "../machine.ts";
import type { Prediction } from "../predict.ts";
import { nameOf } from "../scan.ts";
import { readHistory } from "./history.ts";

const day = (time: number) => (time > 0 && time < 8e15 ? new Date(time).toISOString().slice(0, 10) : null);

/** How often the hosts' own histories show each skill in use, most used first. Skills of one name count together. */
export async function readUsage(predictions: readonly Prediction[], machine: Machine): Promise<SkillUsage> {
  const histories: SkillUsage["histories"] = [];
  const skills = new Map<string, { files: Set<string>; uses: number | null; last: number }>();
  for (const prediction of predictions) {
    const history = await readHistory(prediction, machine);
    const { sessions, since, unread } = history;
    histories.push({ host: prediction.id, sessions, since: day(since), unread });
    const counted = new Set<string>();
    for (const { name, status, found } of prediction.skills) {
      if (status === "unseen" || status === "refused") continue;
      // A plugin's skill and a command are known by the host's name alone.
      const key = name.includes(":") || !found.file.endsWith("/SKILL.md") ? name : nameOf(found);
      const skill = skills.get(key) ?? { files: new Set(), uses: null, last: 0 };
      skills.set(key, skill);
      skill.files.add(found.file);
      const { uses = 0, last = 0 } = history.uses.get(name) ?? {};
      if (counted.has(name) || (sessions === 0 && uses === 0)) continue;
      counted.add(name);
      skill.uses = (skill.uses ?? 0) + uses;
      skill.last = Math.max(skill.last, last);
    }
  }
  const rows = [...skills].map(([name, { files, uses, last }]) => ({
    name,
    files: [...files],
    uses,
    lastUsed: day(last),
  }));
  return { histories, skills: rows.sort((a, b) => (b.uses ?? -1) - (a.uses ?? -1) || a.name.localeCompare(b.name)) };
}
