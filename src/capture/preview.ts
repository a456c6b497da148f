import { isUtf8 } from "node:buffer";
import { diffLines } from "diff";
import type { CapturePlan } from "./plan.ts";

export interface FilePreview {
  path: string;
  isNew: boolean;
  bytes: number;
  /** A new file's text, or the lines that are added to an edited one. Null for a file that is not text. */
  text: string | null;
}

/** What a plan would write, as plain JSON. */
export function previewCapture({ files }: CapturePlan): FilePreview[] {
  return files.map(({ path, content, before }) => {
    const whole = isUtf8(content) && !content.includes(0) ? content.toString() : null;
    const parts = whole === null || before === undefined ? undefined : diffLines(before, whole);
    const text = parts?.flatMap(({ added, value }) => (added ? value : [])).join("") ?? whole;
    return { path, isNew: before === undefined, bytes: content.length, text };
  });
}
