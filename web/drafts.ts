import { useSyncExternalStore } from "react";

/** A new map at each change, so that React can tell. */
let drafts = new Map<string, unknown>();
const listeners = new Set<() => void>();

addEventListener("beforeunload", (event) => drafts.size > 0 && event.preventDefault());

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function draftOf<Draft>(...key: string[]): Draft | undefined {
  return drafts.get(JSON.stringify(key)) as Draft | undefined;
}

export function setDraft(key: string[], draft: unknown): void {
  drafts = new Map(drafts);
  if (draft === undefined) drafts.delete(JSON.stringify(key));
  else drafts.set(JSON.stringify(key), draft);
  for (const listener of listeners) listener();
}

/** Each with the rest of its key. */
export function draftsOf<Draft>(kind: string): { key: string[]; draft: Draft }[] {
  return [...drafts].flatMap(([written, draft]) => {
    const [first, ...key]: string[] = JSON.parse(written);
    return first === kind ? { key, draft: draft as Draft } : [];
  });
}

export function useDrafts<Draft>(kind: string): { key: string[]; draft: Draft }[] {
  useSyncExternalStore(subscribe, () => drafts);
  return draftsOf(kind);
}

/** Unsaved work. It outlasts the view that it was typed in, and the browser warns before it is lost. */
export function useDraft<Draft>(...key: string[]): [Draft | undefined, (draft: Draft | undefined) => void] {
  return [useSyncExternalStore(subscribe, () => draftOf<Draft>(...key)), (draft) => setDraft(key, draft)];
}
