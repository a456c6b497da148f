import { relative } from "node:path";
import { isMap, isNode, isPair, isScalar, isSeq, LineCounter, parseDocument, visit, type YAMLError } from "yaml";
import { disk } from "../base/disk.ts";
import { messageOf, PericiaError } from "../base/error.ts";
import { describeProblem, type Problem } from "../base/problem.ts";
import { oneLine } from "../base/text.ts";

export type Place = Omit<Problem, "message">;
export type Path = readonly PropertyKey[];

const MB = 1024 * 1024;
const USUAL_LIMIT = { mb: 8, next: "Split it, or move its data into a workspace file." };
const EXPANDED_LIMIT = 4 * USUAL_LIMIT.mb * MB;
const MOST_PROBLEMS = 20;

/** The text of a user's file, with LF line ends and no byte-order mark. */
export function readText(file: string, { mb, next } = USUAL_LIMIT): string {
  const stats = disk.stat(file);
  if (stats && !stats.isFile())
    throw new PericiaError("usage", `${file} is not a file.`, "Put a text file in its place.");
  if (stats && stats.size > mb * MB) throw new PericiaError("usage", `${file} is over the limit of ${mb} MB.`, next);
  const bytes = disk.read(file);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch (cause) {
    throw new PericiaError("usage", `${file} is not UTF-8 text.`, "Save it as UTF-8.", { cause });
  }
}

/** One error that lists the problems found in users' files. */
export function problemsError(problems: readonly Problem[], cwd: string): PericiaError {
  const lines = [
    ...new Set(problems.map((problem) => describeProblem({ ...problem, file: relative(cwd, problem.file) }))),
  ];
  const more = lines.length > MOST_PROBLEMS ? [`… and ${lines.length - MOST_PROBLEMS} more.`] : [];
  const next = `Fix ${lines.length === 1 ? "it" : "them"} and run again. Nothing was run.`;
  return new PericiaError("usage", [...lines.slice(0, MOST_PROBLEMS), ...more].join("\n"), next);
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

interface SyntaxFault {
  offset: number;
  message: string;
}

function yamlFault({ code, message, pos: [offset] }: YAMLError, text: string): SyntaxFault {
  if (code === "MULTIPLE_DOCS") return { offset, message: 'This "---" begins a second YAML document. Remove it.' };
  const line = text.slice(text.lastIndexOf("\n", offset) + 1).split("\n", 1)[0] ?? "";
  const hints = [
    line.startsWith("```") && "Remove the Markdown fence.",
    line.includes("\u00a0") && "This line holds a no-break space. Replace it with a plain one.",
    code === "BLOCK_AS_IMPLICIT_KEY" && 'If a value holds ": ", put it in quotes.',
  ];
  return { offset, message: `${message}. ${hints.find(Boolean) ?? ""}`.trim() };
}

/** YAML reads much that is not JSON, and would take a `// comment` for a value. */
function jsonFault(text: string): SyntaxFault | undefined {
  try {
    JSON.parse(text);
    return undefined;
  } catch (error) {
    const [reason = "", offset = 0] = messageOf(error).split(/ in JSON at position (\d+)/);
    return { offset: Number(offset), message: `It is not valid JSON: ${oneLine(reason)}.` };
  }
}

interface ValuePlaces {
  own: Place;
  keys: Map<PropertyKey, Place>;
}

/** Reads YAML (and so JSON) into plain values, and remembers where each mapping, list and key was written. */
export class Sources {
  readonly files: string[] = [];
  readonly problems: Problem[] = [];
  private readonly origins = new WeakMap<object, ValuePlaces>();
  private size = 0;
  private readonly isText: (keys: string[]) => boolean;

  /** `isText` picks, by the keys above it, a value to take as it was typed: `007` and not 7. */
  constructor(isText: (keys: string[]) => boolean = () => false) {
    this.isText = isText;
  }

  /** `above` holds the keys under which this file's content will stand. `text` is its start, where only that is YAML. */
  read(file: string, above: readonly string[] = [], text = readText(file)): unknown {
    this.files.push(file);
    const lineCounter = new LineCounter();
    const placeAt = (offset: number): Place => {
      const { line, col } = lineCounter.linePos(offset);
      return { file, line, column: col };
    };
    const document = parseDocument(text, {
      lineCounter,
      // The parser's own check takes quadratic time, so `remember` makes it.
      uniqueKeys: false,
      merge: true,
      prettyErrors: false,
      logLevel: "error",
    });
    const [error] = document.errors;
    const fault = /\.json$/i.test(file) && !error ? jsonFault(text) : error && yamlFault(error, text);
    if (fault) {
      this.problems.push({ ...placeAt(fault.offset), message: fault.message });
      return undefined;
    }
    visit(document, {
      Scalar: (role, node, ancestors) => {
        if (role === "key" || (typeof node.value !== "number" && typeof node.value !== "boolean")) return;
        const keys = [...above, ...ancestors.filter(isPair).map((pair) => String(pair.key))];
        if (this.isText(keys)) node.value = node.source;
      },
    });
    try {
      const value: unknown = document.toJS({ maxAliasCount: 10_000 });
      // An alias may lead back into itself, which nothing downstream could walk.
      this.size += Math.max(text.length, JSON.stringify(value).length);
      this.remember(document.contents, value, placeAt);
      if (this.size <= EXPANDED_LIMIT) return value;
    } catch (failure) {
      this.problems.push({
        file,
        message: `Its anchors and aliases cannot be expanded: ${messageOf(failure).split("\n")[0]}`,
      });
      return undefined;
    }
    const message = `With ${file}, imports and aliases come to more than the limit of 32 MB.`;
    throw new PericiaError("usage", message, "Move the data into workspace files.");
  }

  /** A list made from `from`, with the place of each item. */
  list(from: object, items: readonly { value: unknown; place: Place }[]): unknown[] {
    const made = items.map((item) => item.value);
    const keys = new Map<PropertyKey, Place>(items.map((item, i) => [i, item.place]));
    this.origins.set(made, { own: this.placeOf(from, []), keys });
    return made;
  }

  /** Gives `made` the places of the values it was made from. Later ones win. */
  inherit<T extends object>(made: T, ...parts: object[]): T {
    const origins = parts.flatMap((part) => this.origins.get(part) ?? []);
    const [first] = origins;
    if (first) this.origins.set(made, { own: first.own, keys: new Map(origins.flatMap((origin) => [...origin.keys])) });
    return made;
  }

  /** Where the value at `path` below `root` was written, or else the nearest thing around it. */
  placeOf(root: unknown, path: Path): Place {
    let place: Place = { file: this.files.at(-1) ?? "" };
    let value = root;
    for (const key of [...path, undefined]) {
      if (typeof value !== "object" || value === null) break;
      const origin = this.origins.get(value);
      if (key === undefined) return typeof path.at(-1) === "string" ? place : (origin?.own ?? place);
      place = origin?.keys.get(key) ?? origin?.own ?? place;
      value = Reflect.get(value, key);
    }
    return place;
  }

  private remember(node: unknown, value: unknown, placeAt: (offset: number) => Place): void {
    if (!(isMap(node) || isSeq(node)) || typeof value !== "object" || value === null) return;
    const keys = new Map<PropertyKey, Place>();
    this.origins.set(value, { own: placeAt(node.range?.[0] ?? 0), keys });
    for (const [index, item] of node.items.entries()) {
      const [marked, child] = isPair(item) ? [item.key, item.value] : [item, item];
      const key = isMap(node) && isScalar(marked) && marked.source !== "<<" ? String(marked.value) : index;
      const place = isNode(marked) ? placeAt(marked.range?.[0] ?? 0) : undefined;
      const first = keys.get(key);
      if (place && first) {
        const message = `The key ${JSON.stringify(key)} is on line ${first.line} too. Remove one.`;
        this.problems.push({ ...place, message });
      } else if (place) keys.set(key, place);
      this.remember(child, Reflect.get(value, key), placeAt);
    }
  }
}
