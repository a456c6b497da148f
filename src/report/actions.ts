// What to do with each skill of a library. It is pure: `eval` gives it the runs that it made, and `review` the store's.
import { count, oneLine, typedWord } from "../base/text.ts";
import type { Lift } from "../stats/lift.ts";
import { NEGLIGIBLE, type Verdict } from "../stats/verdict.ts";
import type { SkillMeasurement } from "./measurement.ts";
import { signed } from "./numbers.ts";
import type { RoutingFault } from "./routing.ts";

/** Worst first. */
export const ACTIONS = ["fix", "retire", "measure", "keep"] as const;
type Action = (typeof ACTIONS)[number];

/** What can be known of a skill without a run. Null was not looked at. */
export interface SkillState {
  /** Estimated, for its name and description, which are in every conversation. */
  tokens: number | null;
  /** In the hosts' own histories. */
  uses: number | null;
  /** The neighbour whose description is most like its own, if one is much alike. */
  overlap: { name: string; similarity: number } | null;
  lint: { errors: number; warnings: number } | null;
  audit: { high: number; medium: number; low: number } | null;
}

export const UNKNOWN_STATE: SkillState = { tokens: null, uses: null, overlap: null, lint: null, audit: null };

export interface ReviewedSkill extends SkillState {
  name: string;
  /** Relative to where the command ran, as in `command`. */
  dir: string;
  action: Action;
  reason: string;
  command: string;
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

export interface SkillEvidence {
  name: string;
  dir: string;
  isInGit?: boolean;
  state: SkillState;
  /** One for each agent and model. `stale` says what has changed since, and `flags` would repeat it. */
  measurements: (SkillMeasurement & { stale?: string; flags?: string })[];
  /** What probes showed of today's descriptions. */
  probed?: RoutingFault[];
  /** Why there is no measurement, and what to run. */
  unmeasured?: { reason: string; command: string };
  /** Why no host can load it. */
  broken?: string;
  /** A neighbour with the same instructions and much the same description. */
  copyOf?: string;
}

interface Advice extends Pick<ReviewedSkill, "action" | "reason" | "command"> {
  from?: SkillEvidence["measurements"][number];
}

/** `rivals` is the flag that offers the library's other skills. */
export function reviewOf(all: readonly SkillEvidence[], rivals: string): LibraryReview {
  const own = new Map(all.map((skill) => [skill, adviceFor(skill, rivals)]));
  keepOneOfEach(own);
  // A skill that can go loses nothing, so whoever gets its requests is no thief.
  for (const victim of all.filter((skill) => own.get(skill)?.action !== "retire")) {
    const faults = [
      ...(victim.probed ?? []),
      ...victim.measurements.flatMap((one) => (one.stale ? [] : (one.routing ?? []))),
    ];
    for (const { taker, times, of } of faults) {
      for (const thief of all.filter((skill) => skill.name === taker && own.get(skill)?.action !== "fix")) {
        const reason = `It took ${times} of ${count(of, "request")} meant for ${victim.name}. Narrow its description.`;
        own.set(thief, { ...own.get(thief), action: "fix", reason, command: redescribe(thief, rivals) });
      }
    }
  }
  const skills = [...own].map(([{ name, dir, state }, { from, ...advice }]): ReviewedSkill => {
    const { verdict = null, lift = null, agent = null, run = null, runs = 0, stale } = from ?? {};
    return { name, dir, ...advice, verdict, lift, agent, run, runs, stale: stale !== undefined, ...state };
  });
  const rank = ({ action }: ReviewedSkill) => ACTIONS.indexOf(action);
  const worth = ({ lift }: ReviewedSkill) => lift?.estimate ?? 0;
  return { skills: skills.sort((a, b) => rank(a) - rank(b) || worth(a) - worth(b) || (a.name < b.name ? -1 : 1)) };
}

const redescribe = ({ dir }: SkillEvidence, rivals: string) =>
  `pericia improve ${typedWord(dir)} --description${rivals}`;
const remove = ({ dir, isInGit }: SkillEvidence) => `${isInGit ? "git " : ""}rm -r ${typedWord(dir)}`;

/** Over several agents, a skill is retired only if none of them needs it. */
function adviceFor(skill: SkillEvidence, rivals: string): Advice {
  const each = skill.measurements.map((from) => ({ ...adviceFrom(skill, from, rivals), from }));
  // How it does among its neighbours overrules how it does alone.
  const counted = each.filter(
    ({ from }) =>
      from.isAmongRivals ||
      !each.some((one) => one.from.isAmongRivals && one.from.agent === from.agent && one.action !== "measure"),
  );
  const having = (action: Action) => counted.find((one) => one.action === action && !one.from.stale);
  const advice = having("fix") ?? having("keep") ?? having("measure") ?? having("retire") ?? counted[0];
  const [fault] = skill.probed ?? [];
  if (advice?.action === "fix" || advice?.action === "retire") return advice;
  if (skill.copyOf) {
    return {
      ...advice,
      action: "retire",
      reason: `It is a copy of ${skill.copyOf}, so it adds nothing.`,
      command: remove(skill),
    };
  }
  if (fault)
    return { ...advice, action: "fix", reason: describeFault(fault, "probe"), command: redescribe(skill, rivals) };
  if (skill.broken && advice?.action !== "keep")
    return { ...advice, action: "fix", reason: skill.broken, command: `pericia lint ${typedWord(skill.dir)}` };
  const never = { reason: "It has not been measured.", command: `pericia eval ${typedWord(skill.dir)}${rivals}` };
  return advice ?? { action: "measure", ...(skill.unmeasured ?? never) };
}

function adviceFrom(skill: SkillEvidence, from: SkillEvidence["measurements"][number], rivals: string): Advice {
  const { verdict, lift, harmed, ceiling, routing, saving, substitute, against, toSettle } = from;
  const dir = typedWord(skill.dir);
  const evaluate = `pericia eval ${dir}${from.flags ?? ""}${from.isAmongRivals ? rivals : ""}`;
  const read = `pericia report ${from.run.slice(-6)}`;
  const fix = (reason: string): Advice => ({ action: "fix", reason, command: `pericia improve ${dir}` });
  const keep = (reason: string): Advice => ({ action: "keep", reason, command: read });
  const harm = harmed.length > 0 ? ` It clearly harms "${harmed.join('", "')}".` : "";
  if (from.stale) {
    const cost = from.cost && ` Measuring it again takes about ${from.cost}.`;
    return { action: "measure", reason: `${from.stale}${cost}`, command: evaluate };
  }
  if (from.failure) return { ...fix(from.failure), command: read };
  if (verdict === "hurts" && lift) return fix(`It lowers the reward by ${signed(-lift.estimate).slice(1)}.${harm}`);
  if (!from.measured || !lift)
    return {
      action: "measure",
      reason: oneLine(from.reason, 300),
      command: from.measured ? evaluate : `pericia eval ${dir} --resume`,
    };
  if (harm && verdict !== "helps") return fix(harm.trim());

  const most = ceiling ? Math.min(ceiling.most, lift.high) : lift.high;
  const isNeedless = against === null && (verdict === "no-effect" || (ceiling !== null && verdict !== "helps"));
  if (isNeedless && saving && lift.estimate > -NEGLIGIBLE / 2) return keep(`It does as well with ${saving}.`);
  if (isNeedless) {
    const why = ceiling ? `The baseline passed all ${ceiling.trials} of its trials` : "It has no effect";
    const reason = `${why}${substitute ? `, with ${substitute} in its place` : ""}. It saves nothing, and could add at most ${signed(most)}.`;
    return { action: "retire", reason, command: remove(skill) };
  }
  if (routing && (routing.taker || verdict !== "helps"))
    return { action: "fix", reason: describeFault(routing, "trial"), command: redescribe(skill, rivals) };
  if (verdict === "helps") return keep(`It raises the reward by ${signed(lift.estimate).slice(1)}.${harm}`);
  if (against !== null) return keep(`It was not found to be worse than in ${against}.`);
  const open = `The lift could be anything from ${signed(lift.low)} to ${signed(lift.high)}.`;
  if (!toSettle || !from.reason.startsWith(open))
    return { action: "measure", reason: oneLine(from.reason, 300), command: read };
  return {
    action: "measure",
    reason: `${open} About ${toSettle.cost} would settle it.`,
    command: `${evaluate} --trials ${toSettle.trials}`,
  };
}

function describeFault({ taker, times, of }: RoutingFault, noun: string): string {
  return taker
    ? `It loses its requests to ${taker}, in ${times} of ${count(of, noun)}.`
    : `It was not loaded in ${times} of ${count(of, noun)}.`;
}

/** Two skills that do the same work each look needless beside the other. The one that agents choose stays. */
function keepOneOfEach(advice: Map<SkillEvidence, Advice>): void {
  const isPassedOver = (skill: SkillEvidence) => Number(Boolean(skill.copyOf || advice.get(skill)?.from?.routing));
  const spare = [...advice.keys()]
    .filter((skill) => advice.get(skill)?.action === "retire")
    .sort((a, b) => isPassedOver(b) - isPassedOver(a) || byClaimToStay(b, a));
  const needed = new Map<string, string>();
  for (const skill of spare) {
    const { from } = advice.get(skill) ?? {};
    const other = needed.get(skill.name);
    const substitute = skill.copyOf ?? from?.substitute;
    if (other && from?.substitute) {
      const reason = `It does the same work as ${other}, and only one of them is needed.`;
      advice.set(skill, { action: "keep", reason, command: `pericia report ${from.run.slice(-6)}`, from });
    } else if (substitute) needed.set(substitute, skill.name);
  }
}

/** Of two alike, the one that is used more comes first, and then the one with the shorter name, as a copy's is longer. */
export function byClaimToStay(
  a: Pick<SkillEvidence, "name" | "state">,
  b: Pick<SkillEvidence, "name" | "state">,
): number {
  return (b.state.uses ?? 0) - (a.state.uses ?? 0) || a.name.length - b.name.length || (a.name < b.name ? -1 : 1);
}
