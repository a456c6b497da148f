import { diffArrays } from "diff";
import { withLf } from "../skill/parse.ts";

const MOST_EDITS = 2000;

const linesOf = (text: string) => text.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];

/** An editor's text with the file's line ends. A line that was not edited keeps its own, since a file may mix them. */
export function withLineEndsOf(original: string, edited: string): string {
  const text = withLf(edited);
  if (!original.includes("\r")) return text;
  const old = linesOf(original);
  const having = (end: RegExp) => old.filter((line) => end.test(line)).length;
  const isCrlf = original.includes("\r\n") && having(/\r\n$/) * 2 >= having(/\n$/);
  const usual = (lines: string) => (isCrlf ? lines.replaceAll("\n", "\r\n") : lines);
  const parts = diffArrays(old.map(withLf), linesOf(text), { maxEditLength: MOST_EDITS }) ?? [];
  let at = 0;
  const merged = parts
    .map(({ added, removed, value }) => {
      if (added) return usual(value.join(""));
      at += value.length;
      return removed ? "" : old.slice(at - value.length, at).join("");
    })
    .join("");
  // Too much has changed to match lines, or a kept CR would join the LF after it.
  return withLf(merged) === text ? merged : usual(text);
}
