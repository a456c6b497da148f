import type { ChangedFile } from "../trial/record.ts";
import { textOf } from "./content.ts";
import { type Diff, diffOf, listingOf } from "./diff.ts";

export interface FileView extends Omit<ChangedFile, "original"> {
  diff?: Diff;
  /** Why less is shown than one would expect. */
  remark?: string;
}

/** A file that an agent changed, as the page shows it. */
export function fileView({ original, ...file }: ChangedFile): FileView {
  if (file.kind !== "file") return file;
  if (file.change === "deleted") return { ...file, diff: original ? diffOf(original, "") : undefined };
  if (file.content === undefined) return { ...file, remark: "It was not kept: it is too large, or holds a secret." };
  const text = textOf(Buffer.from(file.content, "base64"));
  if (text === undefined) return file;
  if (file.change === "added" || original !== undefined) return { ...file, diff: diffOf(original ?? "", text) };
  return { ...file, diff: listingOf(text), remark: "Shown as the agent left it: the original was large, or not text." };
}

/** For a report that is running out of room. A text's diff stays. */
export function withoutContent({ content, ...file }: FileView): FileView {
  return content === undefined ? file : { ...file, remark: "The report has no room for the file. The studio has it." };
}
