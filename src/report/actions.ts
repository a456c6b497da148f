// What to do with each skill of a library, given what is to be done with the others. `eval` gives it the runs that it
// made, and `review` the store's.
import { count } from "../base/text.ts";
import type { Lift } from "../stats/lift.ts";
import type { Verdict } from "../stats/verdict.ts";
import { type Advice, adviceFor, redescribing, type SkillEvidence, type SkillState } from "./advice.ts";
import { groupBy } from "./cells.ts";
import { Commands, type LibraryPlace } from "./commands.ts";

/** Worst first. */
export const ACTIONS = ["fix", "retire", "measure", "keep"] as const;

export interface ReviewedSkill extends SkillState, Omit<Advice, "from"> {
  name: string;
  /** Relative to where the command ran, as in `command`. */
  dir: string;
  /** The standing verdict, and the agent and the latest run that it comes from. */
  verdict: Verdict | null;
  lift: Lift | null;
  agent: string | null;
  run: string | null;
  runs: number;
  /** The skill, its suite or a skill that it was measured with has changed since. */
  stale: boolean;
}

export interface LibraryReview {
  /** Worst first. */
  skills: ReviewedSkill[];
}

type AdviceBySkill = Map<SkillEvidence, Advice>;

export function reviewOf(all: readonly SkillEvidence[], place: LibraryPlace): LibraryReview {
  const commands = new Commands(place, all.length);
  const advice = new Map(all.map((skill) => [skill, adviceFor(skill, commands)]));
  keepOneOfEach(advice, commands);
  blameThieves(advice, commands);
  const skills = [...advice].map(([{ name, dir, state }, { from, ...own }]): ReviewedSkill => {
    const { verdict = null, lift = null, agent = null, run = null, runs = 0, stale } = from ?? {};
    return {
      name,
      dir: commands.near(dir),
      ...own,
      verdict,
      lift,
      agent,
      run,
      runs,
      stale: stale !== undefined,
      ...state,
    };
  });
  const rank = ({ action }: ReviewedSkill) => ACTIONS.indexOf(action);
  const worth = ({ lift }: ReviewedSkill) => lift?.estimate ?? 0;
  return { skills: skills.sort((a, b) => rank(a) - rank(b) || worth(a) - worth(b) || (a.name < b.name ? -1 : 1)) };
}

/** Two skills that do the same work each look needless beside the other. The one that agents choose stays. */
function keepOneOfEach(advice: AdviceBySkill, commands: Commands): void {
  const isPassedOver = (skill: SkillEvidence) => Number(Boolean(skill.copyOf || advice.get(skill)?.from?.routing));
  const spare = [...advice.keys()]
    .filter((skill) => advice.get(skill)?.action === "retire")
    .sort((a, b) => isPassedOver(b) - isPassedOver(a) || byClaimToStay(b, a));
  const names = new Set(spare.map(({ name }) => name));
  const needed = new Map<string, string>();
  let unexplained: string | undefined;
  for (const skill of spare) {
    const { name, dir, copyOf, state } = skill;
    const { from } = advice.get(skill) ?? {};
    // Where loads cannot be seen, only the descriptions hint at who did its work.
    const alike = state.overlap && names.has(state.overlap.name) ? [state.overlap.name] : undefined;
    const substitutes = copyOf ? [copyOf] : (from?.substitutes ?? alike);
    const other = needed.get(name);
    if (from && other && substitutes?.length !== 0) {
      const reason = `It does the same work as ${other}, and only one of them is needed.`;
      advice.set(skill, { action: "keep", reason, command: commands.read(from.run), from });
    } else if (from && !substitutes && unexplained) {
      const reason = `It adds nothing to the library, but ${unexplained} may have done its work: this agent's loads cannot be seen.`;
      advice.set(skill, {
        action: "measure",
        reason,
        command: commands.evaluate(dir, { ...from.setup, rivals: [] }),
        from,
      });
    } else if (substitutes) for (const substitute of substitutes) needed.set(substitute, name);
    else unexplained = name;
  }
}

/** A skill that can go loses nothing, so whoever gets its requests is no thief. */
function blameThieves(advice: AdviceBySkill, commands: Commands): void {
  const byName = groupBy([...advice.keys()], ({ name }) => name);
  for (const [victim, { from }] of [...advice].filter(([, { action }]) => action !== "retire")) {
    const measured = victim.measurements.flatMap((one) => (one.stale ? [] : (one.routing ?? [])));
    for (const { taker, times, of } of [...(victim.probed ?? []), ...measured]) {
      for (const thief of byName.get(taker ?? "")?.filter((skill) => advice.get(skill)?.action !== "fix") ?? []) {
        const fault = `It took ${times} of ${count(of, "request")} meant for ${victim.name}.`;
        const among = from?.setup.rivals.length ? from : undefined;
        advice.set(thief, { ...advice.get(thief), ...redescribing(thief, fault, among, commands, victim) });
      }
    }
  }
}

type Claimant = Pick<SkillEvidence, "name" | "state">;

/** Of two alike, the one that is used more comes first, and then the one with the shorter name, as a copy's is longer. */
export function byClaimToStay(a: Claimant, b: Claimant): number {
  return (b.state.uses ?? 0) - (a.state.uses ?? 0) || a.name.length - b.name.length || (a.name < b.name ? -1 : 1);
}
