// What the store says of one skill.
import type { SkillEvidence } from "../../report/advice.ts";
import { firstOfEach, groupBy } from "../../report/cells.ts";
import { setupOf } from "../../report/commands.ts";
import { measurementOf } from "../../report/measurement.ts";
import { neighbourState } from "../../report/neighbours.ts";
import { routingFault } from "../../report/routing.ts";
import { standingOf } from "../../report/standing.ts";
import type { Skill } from "../../skill/read.ts";
import { type Manifest, ofKind, type RunHeader, skillsWith } from "../../store/run.ts";
import type { Store } from "../../store/store.ts";
import type { Suite } from "../../suite/suite.ts";
import { Changes, type LibraryToday } from "./changes.ts";

export type SkillHistory = Pick<SkillEvidence, "measurements" | "probed" | "isUnfinished">;

export interface HistoryContext extends LibraryToday {
  store: Store;
}

/** Each skill's runs, newest first, by its name. */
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
  const changes = new Changes(skill, suites, context);
  // A skill of the same name in another folder is another skill, unless it has the same content.
  const evaluations = ofKind("eval", runs).filter(({ manifest }) =>
    skillsWith("subject", manifest).some(
      (then) => then.name === skill.name && (then.dir === skill.dir || changes.isSame(then)),
    ),
  );
  const finished = evaluations.filter(isFinished).map((run) => ({ run, stale: changes.since(run) }));
  const latest = firstOfEach(
    finished.toSorted((a, b) => Number(a.stale !== undefined) - Number(b.stale !== undefined)),
    ({ run: { manifest } }) => JSON.stringify([conditionsOf(manifest), manifest.suite.file]),
  );
  const measurements = latest.map(({ run, stale }) => {
    const { manifest } = run;
    const standing = standingOf(run, evaluations, store);
    const agents = firstOfEach(
      manifest.tasks.map((task) => task.agent),
      (agent) => JSON.stringify(agent),
    );
    const pooled = {
      ...standing,
      id: run.id,
      agents,
      skills: manifest.arms[0]?.skills ?? [],
      baseline: manifest.baseline,
    };
    const measurement = measurementOf(pooled, standing.counted, setupOf(manifest), standing.runs);
    const changed =
      pooled.skills.find((then) => measurement.substitutes?.includes(then.name) && !changes.isSame(then))?.name ??
      changes.redescribed(manifest, [measurement.routing?.taker]);
    return { ...measurement, stale: stale ?? (changed && `${changed}, which was loaded in its place, has changed.`) };
  });

  const current = <Run extends RunHeader>(all: Run[]) =>
    firstOfEach(
      all.filter((run) => isFinished(run) && !changes.redescribed(run.manifest, [skill.name])),
      ({ manifest }) =>
        JSON.stringify([conditionsOf(manifest), skillsWith("subject", manifest).map(({ name }) => name)]),
    );
  const robbed = current(ofKind("neighbours", runs)).map((header) => {
    const { thefts } = neighbourState(header.manifest, store.withTrials(header).trials);
    const theft = thefts.find(({ victim }) => victim === skill.name);
    return { header, fault: theft && { taker: theft.thief, times: theft.after.taken, of: theft.after.of } };
  });
  const missed = current(ofKind("triggers", runs)).map((header) => {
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
  const probed = [...robbed, ...missed].flatMap(({ header, fault }) =>
    fault && !changes.redescribed(header.manifest, [fault.taker]) ? fault : [],
  );
  const [newest] = evaluations;
  return { measurements, probed, isUnfinished: newest && !isFinished(newest) && !changes.since(newest) };
}

const isFinished = ({ status }: RunHeader) => status === "finished";

/** Who did the work, and whether among rivals. */
function conditionsOf(manifest: Manifest): unknown {
  const who = manifest.tasks.slice(0, 1).map(({ agent }) => [agent.name, agent.model, agent.command]);
  return [who, skillsWith("rival", manifest).length > 0];
}
