// The requests that a changed skill might take from its neighbours, and which of them to probe first.
import { firstOfEach, groupBy } from "../report/cells.ts";
import { SCREENING } from "../report/neighbours.ts";
import { SearchIndex } from "../runtime/search/index.ts";
import type { Skill } from "../skill/read.ts";
import type { Suite } from "../suite/suite.ts";

/** In a larger library, the neighbours whose requests are least like the changed descriptions are not probed. */
const MOST_NEIGHBOURS = 100;

export interface Contest {
  name: string;
  query: string;
  suite: Suite;
  /** The skills that should get it. */
  owners: string[];
  suspects: string[];
  trials: number;
}

/** Each request that a skill had before the change: its tasks' instructions, and the queries that should load it. */
export function contestsOf(
  suites: readonly Suite[],
  library: readonly Skill[],
  changed: readonly Skill[],
  earlier: Map<string, string | null>,
): Contest[] {
  const byDir = new Map(library.map((skill) => [skill.dir, skill]));
  const all = suites.flatMap((suite) => {
    const skills = suite.skills
      .flatMap(({ dir }) => byDir.get(dir) ?? [])
      .filter(({ name }) => earlier.get(name) !== null);
    // A router is meant to come first, and to hand the request on.
    const isApart = (one: Skill) =>
      skills.every(
        (skill) => skill !== one && !one.requires.includes(skill.name) && !skill.requires.includes(one.name),
      );
    const suspects = changed.filter(isApart).map(({ name }) => name);
    const tasks = suite.tasks.filter((task) => !task.obstacle && task.loadChecks.every((check) => check.shouldLoad));
    const requests = [
      ...tasks.map(({ prompt }) => ({ query: prompt, skills: undefined })),
      ...suite.triggers.filter((trigger) => trigger.shouldTrigger),
    ];
    return requests.flatMap(({ query, skills: named }) => {
      const owners = skills.map(({ name }) => name).filter((name) => named?.includes(name) ?? true);
      return owners.length > 0 && suspects.length > 0 ? { name: "", query, suite, owners, suspects, trials: 0 } : [];
    });
  });
  return firstOfEach(all, ({ owners, query }) => JSON.stringify([owners, query]));
}

/** Orders neighbours, and each one's requests, by how well they match a changed description, and deals the probes out. */
export function likeliestFirst(contests: readonly Contest[], suspects: readonly Skill[]): Contest[] {
  const index = new SearchIndex(contests.map(({ query }, i) => ({ name: String(i), description: query, body: "" })));
  const scores = new Map<Contest | undefined, number>();
  for (const { name, description } of suspects) {
    for (const match of index.search(`${name} ${description}`, contests.length)) {
      const contest = contests[Number(match.name)];
      if (contest?.suspects.includes(name)) scores.set(contest, Math.max(match.score, scores.get(contest) ?? 0));
    }
  }
  const ranked = contests.toSorted((a, b) => (scores.get(b) ?? 0) - (scores.get(a) ?? 0));
  const neighbours = [...groupBy(ranked, ({ owners }) => owners.join(" + "))].slice(0, MOST_NEIGHBOURS);
  return neighbours.flatMap(([owner, own], rank) => {
    const probes = rank < SCREENING.likeliest ? SCREENING.probesOfLikeliest : SCREENING.probes;
    const asked = own.slice(0, probes);
    return asked.map((contest, i) => ({
      ...contest,
      name: `${owner}: request ${i + 1}`,
      trials: Math.ceil((probes - i) / asked.length),
    }));
  });
}
