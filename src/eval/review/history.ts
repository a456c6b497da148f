// What the store says of one skill, and whether that still holds.
import { readFileSync } from "node:fs";
import { sha256 } from "../../base/hash.ts";
import { typedWord } from "../../base/text.ts";
import type { SkillEvidence } from "../../report/actions.ts";
import { firstOfEach, groupBy } from "../../report/cells.ts";
import { measurementOf } from "../../report/measurement.ts";
import { neighbourState } from "../../report/neighbours.ts";
import { type RoutingFault, routingFault } from "../../report/routing.ts";
import { standingOf } from "../../report/standing.ts";
import { withheldBySuite } from "../../runtime/withheld.ts";
import { contentHash } from "../../skill/files.ts";
import type { GitIgnores } from "../../skill/ignored.ts";
import type { Skill } from "../../skill/read.ts";
import { listShippedFiles } from "../../skill/shipped.ts";
import { isPartial, type Manifest, ofKind, type RunHeader, skillsWith } from "../../store/run.ts";
import type { Store } from "../../store/store.ts";
import type { Suite } from "../../suite/suite.ts";
import { writtenHash } from "../written-hash.ts";

/** The skills that a result rests on, each with the description that it had. */
type Descriptions = [name: string, description: string][];

/** All that a review needs of a skill's runs. It holds while their rivals are described as they were. */
export interface SkillHistory {
  measurements: (SkillEvidence["measurements"][number] & { rivals: Descriptions })[];
  probed: (RoutingFault & { descriptions: Descriptions })[];
}

export interface HistoryContext {
  store: Store;
  /** Today's skill of this name, in the library or at the folder that it had. */
  today(name: string, dir: string): Skill | undefined;
  ignores: GitIgnores;
}

/** Each skill's finished runs, newest first, by its name. */
export function runsBySkill(headers: readonly RunHeader[]): Map<string, RunHeader[]> {
  const entries = headers.flatMap((header) => {
    const { manifest, status } = header;
    const isOfUse = manifest.kind === "eval" ? manifest.baseline?.version === null : manifest.kind !== "improve";
    if (!isOfUse || status === "running") return [];
    const subjects = skillsWith("subject", manifest).flatMap(({ name, task }) => (task ? [] : name));
    const names =
      manifest.kind === "neighbours" ? manifest.tasks.flatMap(({ contest }) => contest?.owner ?? []) : subjects;
    return [...new Set(names)].map((name) => ({ name, header }));
  });
  return new Map(
    [...groupBy(entries, ({ name }) => name)].map(([name, own]) => [name, own.map(({ header }) => header)]),
  );
}

export function historyOf(
  skill: Skill,
  suites: readonly Suite[],
  runs: readonly RunHeader[],
  context: HistoryContext,
): SkillHistory {
  const { store } = context;
  const hashes = new Map<string, string | undefined>();
  const hashOf = (name: string, dir: string) => {
    const now = name === skill.name ? skill : context.today(name, dir);
    if (!hashes.has(name)) hashes.set(name, now && shippedHash(now, context.ignores));
    return hashes.get(name);
  };
  const written = suites.map(writtenHash);
  function whyStale({ manifest }: RunHeader<"eval">): string | undefined {
    const changed = manifest.arms[0]?.skills.find(
      ({ name, role, dir, hash }) => role !== "rival" && hashOf(name, dir) !== hash,
    );
    if (changed)
      return changed.name === skill.name
        ? "It has changed since it was measured."
        : `${changed.name}, which it was measured with, has changed.`;
    if (isPartial(manifest.settings)) return "Only a part of its suite was run.";
    return manifest.writtenHash && !written.includes(manifest.writtenHash)
      ? "Its suite has changed since it was measured."
      : undefined;
  }

  const evaluations = ofKind("eval", runs);
  // A skill of the same name in another folder is another skill, unless it has the same content.
  const isOwn = ({ manifest }: RunHeader<"eval">) =>
    skillsWith("subject", manifest).some(
      ({ name, dir, hash }) => name === skill.name && (dir === skill.dir || hash === hashOf(name, dir)),
    );
  const finished = evaluations
    .filter((run) => run.status === "finished" && isOwn(run))
    .map((run) => ({ run, stale: whyStale(run) }));
  const latest = firstOfEach(
    finished.toSorted((a, b) => Number(a.stale !== undefined) - Number(b.stale !== undefined)),
    ({ run: { manifest } }) =>
      JSON.stringify([whoOf(manifest), manifest.suite.file, skillsWith("rival", manifest).length > 0]),
  );
  const measurements = latest.map(({ run, stale }) => {
    const { manifest } = run;
    const standing = standingOf(run, evaluations, store);
    const agents = firstOfEach(
      manifest.tasks.map((task) => task.agent),
      (agent) => JSON.stringify(agent),
    );
    const measured = {
      ...standing,
      id: run.id,
      agents,
      skills: manifest.arms[0]?.skills ?? [],
      baseline: manifest.baseline,
    };
    const measurement = measurementOf(measured, standing.counted, standing.runs);
    const rivals = descriptionsOf(manifest, [measurement.routing?.taker, measurement.substitute]);
    return { ...measurement, stale, flags: flagsOf(manifest), rivals };
  });

  const byAgent = <Run extends RunHeader>(all: Run[]) =>
    firstOfEach(
      all.filter(
        ({ status, manifest }) =>
          status === "finished" && descriptionsOf(manifest, [skill.name])[0]?.[1] === skill.description,
      ),
      ({ manifest }) => JSON.stringify([whoOf(manifest), skillsWith("rival", manifest).length > 0]),
    );
  const missed = byAgent(ofKind("triggers", runs)).map((header) => {
    const wanted = new Set(header.manifest.tasks.flatMap(({ name, query }) => (query?.shouldTrigger ? name : [])));
    const rivals = skillsWith("rival", header.manifest).map(({ name }) => name);
    return {
      header,
      fault: routingFault(
        store.withTrials(header).trials.filter(({ task }) => wanted.has(task)),
        rivals,
      ),
    };
  });
  const robbed = byAgent(ofKind("neighbours", runs)).map((header) => {
    const theft = neighbourState(header.manifest, store.withTrials(header).trials).thefts.find(
      ({ victim }) => victim === skill.name,
    );
    return { header, fault: theft && { taker: theft.thief, times: theft.after.taken, of: theft.after.of } };
  });
  const probed = [...robbed, ...missed].flatMap(({ header, fault }) =>
    fault ? { ...fault, descriptions: descriptionsOf(header.manifest, [fault.taker]) } : [],
  );
  return { measurements, probed };
}

function whoOf({ tasks }: Manifest): unknown {
  return tasks.slice(0, 1).map(({ agent }) => [agent.name, agent.model, agent.command]);
}

function descriptionsOf({ arms }: Manifest, names: readonly (string | null | undefined)[]): Descriptions {
  return (arms[0]?.skills ?? []).flatMap(
    ({ name, description }): Descriptions => (names.includes(name) ? [[name, description]] : []),
  );
}

/** The flags that chose who did the work. */
function flagsOf({ settings: { agent, model, command } }: Manifest): string {
  const given = Object.entries({ agent, model, command }).filter(([, value]) => value !== undefined);
  return given.map(([flag, value]) => ` --${flag} ${typedWord(String(value))}`).join("");
}

/** The hash that a run would give the skill now. */
export function shippedHash(skill: Skill, ignores: GitIgnores): string {
  const { files } = listShippedFiles(skill, withheldBySuite(skill.dir, skill.dir), { ignores });
  return contentHash(files.map((file) => ({ ...file, hash: sha256(readFileSync(file.source)) })));
}
