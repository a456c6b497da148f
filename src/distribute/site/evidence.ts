import { basename } from "node:path";
import { PericiaError } from "../../base/error.ts";
import { standingOf } from "../../report/standing.ts";
import type { Lift } from "../../stats/lift.ts";
import type { Verdict } from "../../stats/verdict.ts";
import { locateStore } from "../../store/location.ts";
import type { TaskManifest } from "../../store/run.ts";
import { isPartial, skillsWith } from "../../store/run.ts";
import { Store } from "../../store/store.ts";

/** All that a site tells of a run. Prompts, outputs, commands and paths stay in the store. */
export interface Evidence {
  verdict: Verdict;
  lift: Lift;
  agents: string[];
  date: string;
  /** How many runs of this content, suite, agent and model are pooled in it. */
  runs: number;
  tasks: number;
  trials: number;
  /** How many tasks it clearly makes worse. */
  harmed: number;
  /** Whether only some of the suite's tasks or graders were run. */
  isPartial: boolean;
  /** How many other skills were offered in both arms. */
  rivals: number;
}

export interface Measurable {
  name: string;
  hash: string;
  requires: readonly string[];
}

const keyOf = (skills: readonly Pick<Measurable, "name" | "hash">[]) =>
  JSON.stringify(skills.map(({ name, hash }) => `${hash} ${name}`).sort());

/**
 * Each skill's standing verdicts against having no skill, newest first: one for each suite, agent and model, alone and
 * among rivals. A run counts only if it had this very content, and the skills that it requires as they are now.
 */
export function latestEvidence(
  skills: readonly Measurable[],
  chosen: string | undefined,
  dir: string,
): Map<string, Evidence[]> {
  const location = locateStore(chosen, dir);
  const store = Store.existing(location);
  if (!store && chosen !== undefined)
    throw new PericiaError("usage", `There is no run in ${location.dir}.`, "Check the path, or leave --store out.");
  if (!store) return new Map();

  const byName = new Map(skills.map((skill) => [skill.name, skill]));
  const wanted = new Map<string, string[]>();
  for (const skill of skills) {
    const staged = new Set([skill]);
    for (const { requires } of staged)
      for (const other of requires.flatMap((name) => byName.get(name) ?? [])) staged.add(other);
    const key = keyOf([...staged]);
    wanted.set(key, [...(wanted.get(key) ?? []), skill.name]);
  }

  const found = new Map<string, Evidence[]>();
  const seen = new Set<string>();
  try {
    const all = store.headers({ kind: "eval" });
    for (const header of all) {
      const { manifest } = header;
      const { arms, tasks, baseline, suite } = manifest;
      const key = keyOf(arms[0]?.skills.filter(({ role }) => role !== "rival") ?? []);
      const subjects = skillsWith("subject", manifest).map(({ name }) => name);
      const names = wanted.get(key)?.filter((name) => subjects.includes(name));
      if (!names?.length || header.status !== "finished" || baseline?.version !== null) continue;
      const [rivals, isPart] = [skillsWith("rival", manifest).length, isPartial(manifest.settings)];
      const agents = tasks.map(({ agent }) => JSON.stringify([agent.name, agent.model, agent.command]));
      const conditions = JSON.stringify([
        key,
        names,
        suite.file,
        isPart && suite.hash,
        rivals > 0,
        [...new Set(agents)],
      ]);
      if (seen.has(conditions)) continue;
      const { verdict, lift, runs, trials, harmed } = standingOf(header, all, store);
      if (!verdict || !lift) continue;
      seen.add(conditions);
      const evidence = {
        verdict,
        lift,
        agents: [...new Set(tasks.map(({ agent }) => agentOf(agent)))],
        date: header.startedAt.slice(0, 10),
        tasks: tasks.length,
        runs,
        trials,
        harmed: harmed.length,
        isPartial: isPart,
        rivals,
      };
      for (const name of names) found.set(name, [...(found.get(name) ?? []), evidence]);
    }
  } finally {
    store.close();
  }
  return new Map([...found].map(([name, all]) => [name, all.filter((one) => addsTo(all, one))]));
}

/** A run of part of a suite adds nothing to one of the whole with the same agent, unless it found harm. */
function addsTo(all: readonly Evidence[], one: Evidence): boolean {
  const isCovered = all.some((other) => !other.isPartial && other.agents.join() === one.agents.join());
  return !one.isPartial || !isCovered || one.verdict === "hurts";
}

/** What stands for them all where there is room for one: a harm if there is any, and else the newest. */
export function headlineOf(all: readonly Evidence[]): Evidence | undefined {
  return all.find(({ verdict }) => verdict === "hurts") ?? all[0];
}

function agentOf({ name, version, model }: TaskManifest["agent"]): string {
  // A local model may be named by its path on the author's disk.
  const shown = model && /^local\/[/.~]/.test(model) ? `local/${basename(model)}` : model;
  return `${[name, version].filter(Boolean).join(" ")} on ${shown ?? "an unrecorded model"}`;
}
