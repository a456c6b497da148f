import { isDeepStrictEqual } from "node:util";
import { type Document, isSeq, parseDocument, type ScalarTag, visit } from "yaml";
import { withLf } from "../skill/parse.ts";
import { withLineEndsOf } from "./line-ends.ts";
import { splice } from "./splice.ts";

const BOM = "\uFEFF";

/** A number as it was typed. A suite may read `007` as text, and writing it back as `7` would change a grader. */
class Numeral {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }

  toString(): string {
    return this.source;
  }
}

const NUMERAL: ScalarTag = {
  tag: "!numeral",
  default: true,
  identify: (value) => value instanceof Numeral,
  resolve: (source) => source,
  stringify: ({ value }) => (value as Numeral).source,
};

const READING = { merge: true, customTags: [NUMERAL], logLevel: "silent" } satisfies Parameters<
  typeof parseDocument
>[1];

/** What a document holds, or undefined if it is broken or an alias has lost its anchor. */
export function valueIn(document: Document): unknown {
  try {
    return document.errors.length > 0 ? undefined : document.toJS({ maxAliasCount: 10_000 });
  } catch {
    return undefined;
  }
}

/** A user's YAML after `change`. Only the lines of what was changed differ, unless the layout is a rare one. */
export function editYaml(before: string, change: (document: Document) => void): string {
  const mark = before.startsWith(BOM) ? BOM : "";
  const source = withLf(before.slice(mark.length));
  const [original, document] = [parseDocument(source, READING), parseDocument(source, READING)];
  change(document);
  const wanted = valueIn(document);
  const canSplice = wanted !== undefined && valueIn(original) !== undefined;
  const [plain, quoted] = [document.clone(), withQuotes(document.clone())];
  for (const one of [original, document, plain, quoted]) keepNumerals(one);
  const ways = [
    () => canSplice && splice(source, original, document),
    () => canSplice && splice(source, original, quoted.clone()),
    () => plain.toString({ lineWidth: 0 }),
  ];
  const finish = (text: string) => mark + withLineEndsOf(before.slice(mark.length), text);
  for (const write of ways) {
    const text = write();
    if (text && isDeepStrictEqual(valueIn(parseDocument(text, READING)), wanted)) return finish(text);
  }
  return finish(quoted.toString({ lineWidth: 0, doubleQuotedAsJSON: true }));
}

function keepNumerals(document: Document): void {
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === "number" && node.source && !node.tag) node.value = new Numeral(node.source);
    },
  });
}

/** The library misspells a few texts as blocks, such as one of white space alone. */
function withQuotes(document: Document): Document {
  visit(document, {
    Scalar(role, node) {
      if (typeof node.value === "string" && role !== "key" && (!node.type || node.type === "BLOCK_FOLDED"))
        node.type = "QUOTE_DOUBLE";
    },
  });
  return document;
}

/** A user's YAML with more entries in the list under `key`, or in the list that it is. An import stays its first entry. */
export function appendToYaml(before: string, key: string | undefined, entries: readonly unknown[]): string {
  if (entries.length === 0) return before;
  return editYaml(before, (document) => {
    const present = key === undefined ? document.contents : document.get(key);
    const list = isSeq(present) ? present : document.createNode<unknown[]>(present ? [present] : []);
    if (list.items.length === 0) list.flow = false;
    for (const entry of entries) list.add(document.createNode(entry));
    if (key !== undefined && list !== present) document.set(key, list);
  });
}
