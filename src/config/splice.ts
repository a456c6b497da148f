// Carries a change to a YAML document into its text, and leaves every other character where it is.
import { isDeepStrictEqual } from "node:util";
import { diffArrays } from "diff";
import { type Document, isCollection, isMap, isNode, isPair, isScalar, isSeq, Pair, YAMLMap, YAMLSeq } from "yaml";

interface Replacement {
  from: number;
  to: number;
  text: string;
}

/**
 * `source` has LF line ends and parses to `before`. The result is undefined where only printing all of `after` will do.
 * It may be wrong for a rare layout, so the caller must read it back.
 */
export function splice(source: string, before: Document, after: Document): string | undefined {
  const text = source.endsWith("\n") ? source : `${source}\n`;
  const lineStart = (at: number) => text.slice(0, at).lastIndexOf("\n") + 1;
  const lineEnd = (at: number) => text.indexOf("\n", at);
  const startOf = (item: unknown): number => (isPair(item) ? startOf(item.key) : isNode(item) && item.range?.[0]) || 0;

  /** A block's own range takes in the comments and blank lines after it, which are about what follows. */
  function endOf(item: unknown): number {
    if (isPair(item)) return Math.max(endOf(item.key), endOf(item.value));
    if (isBlock(item)) return endOf(item.items.at(-1));
    return text.slice(0, (isNode(item) && item.range?.[1]) || 0).trimEnd().length;
  }

  /** One entry of a block, as lines that are indented like the line at `like`. */
  function print(item: unknown, like: number): string {
    const block = Object.assign(isPair(item) ? new YAMLMap() : new YAMLSeq(), { items: [item] });
    const part = Object.assign(Object.create(after) as Document, {
      contents: block,
      directives: undefined,
      comment: null,
      commentBefore: null,
    });
    const indent = text.slice(lineStart(like), like).replaceAll("-", " ");
    const flowCollectionPadding = /[[{] \S/.test(text.slice(like, lineEnd(like)));
    const lines = part.toString({
      lineWidth: 0,
      verifyAliasOrder: false,
      flowCollectionPadding,
      doubleQuotedAsJSON: true,
    });
    return lines.replace(/^(?=.)/gm, indent);
  }

  function removal(item: unknown): Replacement {
    return { from: lineStart(startOf(item)), to: lineEnd(endOf(item)) + 1, text: "" };
  }

  /** Undefined unless both are mappings, or both lists. */
  function ofEntries(old: unknown, now: unknown): Replacement[] | undefined {
    if (!isBlock(old) || !isCollection(now) || isMap(old) !== isMap(now)) return undefined;
    const insertion = (item: unknown, at: number) => ({ from: at, to: at, text: print(item, startOf(old)) });
    if (isMap(old) && isMap(now)) {
      const twin = (pair: Pair, among: YAMLMap) => among.items.find(({ key }) => String(key) === String(pair.key));
      return [
        ...old.items.flatMap((pair) => ofPair(pair, twin(pair, now))),
        ...now.items.filter((pair) => !twin(pair, old)).map((pair) => insertion(pair, removal(old).to)),
      ];
    }
    const [olds, nows]: [unknown[], unknown[]] = [old.items, now.items];
    const keys = (items: unknown[], document: Document) => items.map((item) => JSON.stringify(plain(item, document)));
    const edits: Replacement[] = [];
    let [i, j] = [0, 0];
    for (const { added, removed, count } of diffArrays(keys(olds, before), keys(nows, after))) {
      const at = i > 0 ? removal(olds[i - 1]).to : lineStart(startOf(old));
      if (added) edits.push(...nows.slice(j, j + count).map((item) => insertion(item, at)));
      if (removed) edits.push(...olds.slice(i, i + count).map(removal));
      if (!added) i += count;
      if (!removed) j += count;
    }
    return edits;
  }

  function ofPair(old: Pair, now: Pair | undefined): Replacement[] {
    if (!now) return [removal(old)];
    if (isDeepStrictEqual(plain(old.value, before), plain(now.value, after))) return [];
    const colon = text.indexOf(":", endOf(old.key)) + 1;
    const inner = ofEntries(old.value, now.value);
    if (inner && isCollection(now.value) && now.value.items.length === 0)
      return [{ from: colon, to: colon, text: isSeq(now.value) ? " []" : " {}" }, ...inner];
    if (inner) return inner;

    // The comment on the value's line, or on the line that opens a block, stays on the key's line.
    const end = lineEnd(Math.max(colon, endOf(old)));
    const opening = text.slice(
      colon,
      Math.max(colon, isBlockText(old.value) ? lineEnd(startOf(old.value)) : startOf(old.value)),
    );
    const [beside = ""] = opening.match(/^[^#\n]*?([ \t]+#.*)/)?.slice(1) ?? [];
    const above = opening.match(/\n[ \t]*#.*/g)?.join("") ?? "";
    const trailing = text.slice(Math.max(colon, endOf(old)), end).trimEnd();
    if (isNode(now.value)) Object.assign(now.value, { comment: null, commentBefore: null, spaceBefore: false });
    const [first = "", ...rest] = print(new Pair("k", now.value), startOf(old))
      .replace(/^ *k:|\n$/g, "")
      .split("\n");
    const lines = [first + beside + trailing, ...rest].join("\n");
    return [{ from: colon, to: end, text: lines + above }];
  }

  const edits = ofEntries(before.contents, after.contents);
  if (!edits) return undefined;
  let [result, at] = ["", 0];
  for (const edit of edits.sort((a, b) => a.from - b.from || a.to - b.to)) {
    result += text.slice(at, edit.from) + edit.text;
    at = edit.to;
  }
  return result + text.slice(at);
}

const isBlock = (node: unknown): node is YAMLMap | YAMLSeq => isCollection(node) && !node.flow;
const isBlockText = (node: unknown) => isScalar(node) && Boolean(node.type?.startsWith("BLOCK"));
const plain = (node: unknown, document: Document): unknown => (isNode(node) ? node.toJS(document) : node);
