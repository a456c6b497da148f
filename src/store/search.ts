// What a run of `improve` keeps beside its trials. A change that old rows do not fit needs a migration.
import { z } from "zod";

const text = z.string();
const files = z.record(text, text);

/** How the tasks and trials are divided. It is settled before any edit is proposed. */
const splitSchema = z.object({
  search: z.array(text),
  confirm: z.array(text),
  isHeldOut: z.boolean(),
  /** For the whole search. */
  searchTrials: z.number(),
  /** For each task and version. It is a cap when `sequential`. */
  confirmTrials: z.number(),
  sequential: z.boolean(),
  rounds: z.number(),
  margin: z.number(),
  /** The corrected tasks that still fail. The gain must show on these, and the other tasks that confirm must not get worse. */
  targets: z.array(text).optional(),
});
export type Split = z.infer<typeof splitSchema>;

/** A version of the skill. Its id is the name of its arm. */
const candidateSchema = z.object({
  id: text,
  /** The version that it was made from. */
  parent: text,
  reason: text,
  /** The whole text of each file that differs from the original's. */
  files,
  /** Why it was never tried. */
  rejected: text.optional(),
  /** When shrinking: the positions of the sections that it lacks. */
  cuts: z.array(z.number()).optional(),
});
export type Candidate = z.infer<typeof candidateSchema>;

const roundSchema = z.object({
  /** Why trials failed, in the proposer's words. */
  causes: z.array(text),
  /** The round screens until the search has used this many trials. */
  until: z.number(),
  isOver: z.boolean(),
});
export type SearchRound = z.infer<typeof roundSchema>;

export const searchStateSchema = z.object({
  split: splitSchema,
  candidates: z.array(candidateSchema),
  rounds: z.array(roundSchema),
  /** The version that the next edits build on. */
  best: text,
  /** The one version to confirm, or null for none. It is chosen once, before any trial that confirms. */
  winner: text.nullable().optional(),
  /** `main` is the name of its SKILL.md, and `originals` the text of each file that a candidate changes. */
  skill: z.object({ name: text, dir: text, main: text, originals: files }),
  proposer: text.nullable(),
  /** How many earlier improvements confirmed on any of these tasks. */
  earlierUses: z.number(),
  appliedAt: text.nullable(),
});
export type SearchState = z.infer<typeof searchStateSchema>;
