// What one skill's own evidence says should be done with it.
import { count, oneLine, someOf } from "../base/text.ts";
import { NEGLIGIBLE } from "../stats/verdict.ts";
import type { Commands } from "./commands.ts";
import type { SkillMeasurement } from "./measurement.ts";
import { decimal, signed } from "./numbers.ts";
import type { RoutingFault } from "./routing.ts";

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

export interface SkillEvidence {
  name: string;
  /** Absolute. */
  dir: string;
  state: SkillState;
  /** For each agent and model, alone and among rivals. */
  measurements: SkillMeasurement[];
  /** What probes showed of today's descriptions. */
  probed?: RoutingFault[];
  /** How many tasks its suite has, or why that cannot be run. */
  suite: { tasks: number; hasQueries?: boolean; fault?: string };
  /** Its latest run was broken off. */
  isUnfinished?: boolean;
  /** Why no host can load it. */
  broken?: string;
  /** A neighbour with the same instructions and much the same description. */
  copyOf?: string;
}

export interface Advice {
  action: "fix" | "retire" | "measure" | "keep";
  reason: string;
  command: string;
  from?: SkillMeasurement;
}

/** The rounds after which a run with no clear answer usually ends. */
const LIKELY_ROUNDS = 4;

export function adviceFor(skill: SkillEvidence, commands: Commands): Advice {
  const { dir, copyOf, broken, probed: [fault] = [] } = skill;
  const measured = acrossAgents(skill.measurements.map((from) => ({ ...adviceFrom(skill, from, commands), from })));
  const { action, from } = measured ?? {};
  if (measured && (action === "fix" || action === "retire")) return measured;
  if (copyOf)
    return {
      from,
      action: "retire",
      reason: `It is a copy of ${copyOf}, so it adds nothing.`,
      command: commands.remove([dir]),
    };
  if (fault) return { from, ...redescribing(skill, describeFault(fault, "probe"), from, commands) };
  if (broken && action !== "keep") return { from, action: "fix", reason: broken, command: commands.on("lint", dir) };
  if (measured && !(skill.isUnfinished && from?.stale)) return measured;

  const { tasks, fault: why } = skill.suite;
  const measure = (reason: string, command: string): Advice => ({ from, action: "measure", reason, command });
  if (why) return measure(why, commands.on("eval", dir, "--list"));
  if (tasks === 0) return measure("It has no suite.", commands.on("init", dir));
  if (skill.isUnfinished) return measure("Its latest run did not finish.", commands.resume(dir));
  return measure(
    `It has not been measured. That is likely to take ${count(2 * LIKELY_ROUNDS * tasks, "trial")}.`,
    commands.evaluate(dir),
  );
}

/** A skill is fixed if it fails any agent, and retired only if none may need it. */
function acrossAgents(all: readonly Required<Advice>[]): Advice | undefined {
  // How it does among its neighbours overrules how it does alone, and both overrule what it does with others.
  const rank = ({ from }: Required<Advice>) => 2 * Number(!from.setup.joint) + Number(from.setup.rivals.length > 0);
  const counted = all.filter(
    (one) =>
      !all.some(
        (other) =>
          other.from.agent === one.from.agent &&
          other.action !== "measure" &&
          (one.from.stale || rank(other) > rank(one)),
      ),
  );
  const having = (action: Advice["action"]) => counted.find((one) => one.action === action && !one.from.stale);
  const onceNeeded = counted.find(({ from }) => from.stale && from.verdict === "helps");
  return having("fix") ?? having("keep") ?? having("measure") ?? onceNeeded ?? having("retire") ?? counted[0];
}

function adviceFrom(skill: SkillEvidence, from: SkillMeasurement, commands: Commands): Advice {
  const { verdict, lift, harmed, ceiling, routing, saving, substitutes, against, toSettle, setup } = from;
  const { dir, name } = skill;
  const others = setup.joint?.names.includes(name) ? setup.joint.names.filter((one) => one !== name) : [];
  const joint = others.length > 0 ? ` That is together with ${someOf(others, 3)}: its own part was not measured.` : "";
  const advise = (action: Advice["action"], reason: string, command = commands.read(from.run)): Advice => ({
    action,
    reason: action === "measure" ? reason : `${reason}${joint}`,
    command,
  });
  const harm = harmed.length > 0 ? ` It clearly harms "${harmed.join('", "')}".` : "";
  if (from.stale) {
    const cost = from.cost && ` Measuring it again takes about ${from.cost}.`;
    return advise("measure", `${from.stale}${cost}`, commands.evaluate(dir, setup));
  }
  if (from.failure) return advise("fix", from.failure);
  if (verdict === "hurts" && lift)
    return advise("fix", `It lowers the reward by ${decimal(-lift.estimate)}.${harm}`, commands.improve(dir, setup));
  if (!from.measured) return advise("measure", oneLine(from.reason, 300), commands.resume(dir));
  if (!lift) return advise("measure", from.reason, commands.evaluate(dir, setup));
  if (harm && verdict !== "helps") return advise("fix", harm.trim(), commands.improve(dir, setup));

  if (against === null && (verdict === "no-effect" || (ceiling && verdict !== "helps"))) {
    if (saving && lift.estimate > -NEGLIGIBLE / 2) return advise("keep", `It does as well with ${saving}.`);
    const why = ceiling ? `The baseline passed all ${ceiling.trials} of its trials` : "It has no effect";
    const instead = substitutes?.length ? `, with ${someOf(substitutes, 3)} in its place` : "";
    const most = signed(Math.min(ceiling?.most ?? 1, lift.high));
    const dirs = others.length > 0 ? [dir] : (setup.joint?.dirs ?? [dir]);
    return advise(
      "retire",
      `${why}${instead}. It saves nothing, and could add at most ${most}.`,
      commands.remove(dirs),
    );
  }
  if (routing && (routing.taker || verdict !== "helps"))
    return redescribing(skill, describeFault(routing, "trial"), from, commands);
  if (verdict === "helps") return advise("keep", `It raises the reward by ${decimal(lift.estimate)}.${harm}`);
  if (against !== null) return advise("keep", `It was not found to be worse than in ${against}.`);
  const open = `The lift could be anything from ${signed(lift.low)} to ${signed(lift.high)}.`;
  // Any other reason is a doubt that more trials would not remove.
  if (!toSettle || !from.reason.startsWith(open)) return advise("measure", oneLine(from.reason, 300));
  return advise(
    "measure",
    `${open} About ${toSettle.cost} would settle it.`,
    commands.evaluate(dir, setup, "--trials", String(toSettle.trials)),
  );
}

/** Only a suite with trigger queries lets `improve` do it. Otherwise the author rewords it, and `check` shows the result. */
export function redescribing(
  skill: SkillEvidence,
  fault: string,
  from: SkillMeasurement | undefined,
  commands: Commands,
  check = skill,
): Advice {
  return skill.suite.hasQueries
    ? { action: "fix", reason: fault, command: commands.redescribe(skill.dir, from?.setup) }
    : {
        action: "fix",
        reason: `${fault} Reword ${check === skill ? "the" : "its"} description, then check:`,
        command: commands.evaluate(check.dir, from?.setup),
      };
}

function describeFault({ taker, times, of }: RoutingFault, noun: string): string {
  return taker
    ? `It loses its requests to ${taker}, in ${times} of ${count(of, noun)}.`
    : `It was not loaded in ${times} of ${count(of, noun)}.`;
}
