import { renameSync } from "node:fs";
import { join } from "node:path";
import { disk } from "../base/disk.ts";
import { isWithin } from "../base/paths.ts";
import { replaceFile } from "../skill/write.ts";
import type { Fix } from "./rule.ts";
import type { Subject } from "./subject.ts";

type TextEdit = Exclude<Fix, { rename: string }>;

/** Applies the edits that do not overlap. The rest of the text, a byte-order mark and line ends stay as they are. */
function applyEdits(source: string, edits: readonly TextEdit[]): { text: string; applied: number } {
  const mark = source.startsWith("\uFEFF") ? "\uFEFF" : "";
  const lines: string[] = source.slice(mark.length).match(/[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+/g) ?? [];
  const endOf = (index: number) => lines[index]?.match(/\r\n$|\r$|\n$/)?.[0] ?? "";
  const parts = [mark];
  let next = 0;
  let applied = 0;
  for (const edit of edits.toSorted((a, b) => a.line - b.line)) {
    const start = edit.line - 1;
    if (start < next) continue;
    const written = edit.lines.map((text, i) => text + endOf(start + Math.max(0, Math.min(i, edit.count - 1))));
    parts.push(lines.slice(next, start).join(""), written.join(""));
    next = start + edit.count;
    applied++;
  }
  return { text: parts.join("") + lines.slice(next).join(""), applied };
}

/** A file that is not UTF-8 would lose bytes, and one behind a link that leads outside is not this skill's. */
export function canFix(subject: Subject): boolean {
  const isOwn = isWithin(disk.realPath(subject.dir), disk.realPath(subject.options.file));
  return isOwn && subject.flaws("encoding").length === 0;
}

/** Writes one round of fixes. Gives their number, and the path of SKILL.md afterwards. */
export function applyFixes(subject: Subject, fixes: readonly Fix[]): { applied: number; file: string } {
  const { file } = subject.options;
  const { text, applied } = applyEdits(
    subject.inspected.source,
    fixes.filter((fix) => "line" in fix),
  );
  if (applied > 0) replaceFile(file, text);
  const name = fixes.find((fix) => "rename" in fix)?.rename;
  // The listing, and not the path, tells whether the name is taken on a disk that ignores letter case.
  if (!name || disk.names(subject.dir).includes(name)) return { applied, file };
  renameSync(file, join(subject.dir, name));
  return { applied: applied + 1, file: join(subject.dir, name) };
}
