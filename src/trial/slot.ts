import type { Slot } from "./record.ts";

/** The arms of an evaluation. */
export const ARMS = ["with", "baseline"] as const;
export type EvalArm = (typeof ARMS)[number];

/** For each task and arm, in a run that neither stops early nor names a number. */
export const FIXED_TRIALS = 5;

/** How a trial is named on the command line and in reports. */
export function trialName({ task, arm, index }: Slot): string {
  return `${task}/${arm}/${index}`;
}

/** Tells a slot from every other of its run. */
export function slotKey(slot: Slot): string {
  return slot.confirmation ? `confirm ${trialName(slot)}` : trialName(slot);
}
