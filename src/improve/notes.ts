import { PericiaError } from "../base/error.ts";
import { count } from "../base/text.ts";
import { findTrial, type StoreQuery, withRuns } from "../eval/stored.ts";
import type { Note } from "../store/run.ts";
import { type Store, withStore } from "../store/store.ts";
import { trialName } from "../trial/slot.ts";
import type { BriefingSources } from "./briefing.ts";

const LONGEST = 4000;
const MOST_READ = 12;

/**
 * Sets the note on a trial of a run, named as `task/arm/index`. An empty text removes it. `editedFrom` is the note as the
 * writer last saw it: if another has been written since, both are kept.
 */
export function writeNote(query: StoreQuery, name: string, text: string, editedFrom?: string): Note {
  if (text.length > LONGEST) {
    throw new PericiaError("usage", `A note holds at most ${count(LONGEST, "character")}.`, "Shorten it.");
  }
  return withRuns(query, (runs, store) => {
    const { run, record } = findTrial(runs, store, name);
    const trial = trialName(record);
    return store.updateNote(run, trial, (present) => {
      const unseen = editedFrom !== undefined && present !== editedFrom && !text.includes(present) ? present : "";
      const both = [unseen, text.trim()].filter(Boolean).join("\n\n");
      return { run, trial, task: record.task, text: both, writtenAt: new Date().toISOString() };
    });
  });
}

/** Newest first: those of the run that is named, or else all. */
export function listNotes(query: StoreQuery): Note[] {
  if (query.run === undefined) return withStore(query, (store) => store.notes()) ?? [];
  return withRuns(query, (runs, store) => store.notes().filter((note) => runs.some(({ id }) => id === note.run)));
}

/** The latest notes on these tasks, each with its trial. */
export function notesFor(store: Store, suite: string, tasks: readonly string[]): BriefingSources["notes"] {
  const notes = store.notes(suite).filter(({ task }) => tasks.includes(task));
  return notes.slice(0, MOST_READ).map((note) => {
    if (note.replaced) return note;
    const [arm = "", index] = note.trial.split("/").slice(-2);
    const slot = { task: note.task, arm, index: Number(index) };
    return { ...note, record: store.trial(note.run, slot) ?? store.trial(note.run, { ...slot, confirmation: true }) };
  });
}
