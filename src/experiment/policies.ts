// A policy is pure, so resuming, reporting during a run and the simulations all use the code that spends money.
import { armsOf, cellsOf, type Outcome, openSlots } from "../report/cells.ts";
import { ceilingNeeds, harmState, needsFollowUp } from "../report/follow-up.ts";
import { gateNeeds, gateState } from "../report/gate.ts";
import { stageOf } from "../report/stage.ts";
import { CONFIRMED_PROBES, probesToSettle } from "../report/triggers.ts";
import type { Design, Manifest } from "../store/run.ts";
import type { Slot } from "../trial/record.ts";
import { slotKey } from "../trial/slot.ts";

/** Gives the trials to run before anything more can be decided, or none when it is done. */
export type Policy = (trials: readonly Outcome[]) => Slot[];

/**
 * Each task's trials in each arm. They go round by round with the arms taking turns to lead, so that a provider's bad
 * minute falls on all alike.
 */
export function rounds(tasks: Design["tasks"], arms: readonly string[]): Slot[] {
  const slots = tasks.flatMap(({ name, trials }, position) =>
    Array.from({ length: trials }, (_, index) =>
      ((index + position) % 2 ? arms.toReversed() : arms).map((arm) => ({ task: name, arm, index })),
    ).flat(),
  );
  return slots.sort((a, b) => a.index - b.index);
}

/** These trials, whatever they show. */
export function fixed(slots: readonly Slot[]): Policy {
  return (trials) => {
    const done = new Set(trials.map(slotKey));
    return slots.filter((slot) => !done.has(slotKey(slot)));
  };
}

/** Trials until the answer is clear, or a fixed number; then what single tasks need, and what the gate needs to confirm. */
export function evalPolicy(design: Design): Policy {
  const { gate, stopping } = design;
  return (trials) => {
    const stage = stageOf(design, trials);
    const open = stopping && !stage.isOpen ? [] : fixed(rounds(stage.tasks, armsOf(design)))(trials);
    if (open.length > 0) return open;
    const followUps = stopping && [
      ...harmState(design, stage, trials).needs,
      ...(needsFollowUp(stage, trials) ? ceilingNeeds(design, trials) : []),
      ...(gate ? gateNeeds(design, gate, stage, trials) : []),
    ];
    if (followUps?.length) return [...new Map(followUps.map((slot) => [slotKey(slot), slot])).values()];
    return gate ? gateState(design, gate, trials).needs : [];
  };
}

/**
 * Probes until each query's result is settled, or a fixed number. Among twenty queries one often goes wrong by chance,
 * so a gate gives it up to twice as many again.
 */
export function triggerPolicy(
  manifest: Pick<Manifest<"triggers">, "threshold" | "ci" | "leastTrials"> & Pick<Design, "tasks">,
): Policy {
  const { tasks, threshold, ci, leastTrials } = manifest;
  return (trials) => {
    const cell = cellsOf(trials);
    const slots = tasks.flatMap(({ name: task, trials: planned }) => {
      const all = cell(task, "with");
      const first = all.filter((probe) => !probe.confirmation);
      const open = (n: number) => openSlots({ task, arm: "with" }, 0, n, all);
      const { result, more } = probesToSettle(first, planned, threshold);
      const sure = open(leastTrials ?? planned);
      if (sure.length > 0 || result === "unknown") return sure.length > 0 ? sure : open(planned).slice(0, more);
      if (result === "right" || !ci) return [];
      const size = CONFIRMED_PROBES * planned;
      const further = openSlots({ task, arm: "with", confirmation: true }, planned, size - planned, all);
      return [...further, ...open(planned)].slice(0, probesToSettle(all, size, threshold).more);
    });
    return slots.sort((a, b) => a.index - b.index);
  };
}
