import { dirname, join, posix } from "node:path";
import { unescape as decodeUrl } from "node:querystring";
import { disk } from "../base/disk.ts";
import type { FileList, LeftOut } from "../skill/files.ts";
import { isMarkdown, isShellFence, type MarkdownOutline, outline, type Span, spansOf } from "../skill/markdown.ts";

/** A link or path in a skill's Markdown that does not lead to one of the files that ship. */
export interface Reference extends Span {
  file: string;
  /** A path in prose, in inline code or in a shell block may also be an example, or a file of the user's project. */
  kind: "link" | "mention" | "command";
  /** Relative to the skill's folder. */
  target: string;
  fate: "missing" | "outside" | LeftOut;
  /** The file that it differs from only in letter case or backslashes. */
  meant?: string;
}

interface ReferenceSources {
  dir: string;
  main: string;
  body: string;
  outline: MarkdownOutline;
  list: FileList;
  mentions: ReadonlyMap<string, string>;
  bytes(path: string): Buffer | undefined;
  text(path: string): string;
}

const SKILL_DIR = String.raw`(?:\$\{?(?:CLAUDE_)?SKILL_DIR\}?|\{baseDir\})/`;
const FROM_SKILL_DIR = new RegExp(`^${SKILL_DIR}`);
const BUNDLED = new RegExp(
  String.raw`(?<![^\s"'=(])(?:${SKILL_DIR}|\./)?(?:scripts|references?|assets)[/\\][\p{L}\p{N}_./\\-]{0,200}\.[a-z]\w{0,5}(?![^\s"')#;,])`,
  "gu",
);
const MAY_BE_BUNDLED = /scripts|reference|assets/;
const NOT_A_PATH = /^([a-z][a-z\d+.-]*:|[#/~?]|www\.)|[<>{}$*|[\]…]|\.{3}|(^|\/)path\/to\//i;

/** Checks SKILL.md's links and the paths in its code, and the links of the Markdown files that it leads to. */
export function findReferences(skill: ReferenceSources): Reference[] {
  const shipped = new Set([".", ...skill.list.emptyFolders]);
  for (const file of skill.list.files) {
    for (let path = file.path.normalize(); !shipped.has(path); path = dirname(path)) shipped.add(path);
  }
  const leftOut = new Map(skill.list.leftOut.map(({ path, reason }) => [path.normalize(), reason]));
  const byLowerCase = new Map([...shipped].map((path) => [path.toLowerCase(), path]));

  function resolve(written: string, file: string): Pick<Reference, "target" | "fate" | "meant"> | undefined {
    if (/^(https?:|#)/.test(written)) return undefined;
    const path = decodeUrl(written.replace(FROM_SKILL_DIR, "").replace(/(?<=.)[#?].*|:\d+$|\\(?=[_()])/g, ""));
    if (NOT_A_PATH.test(path) || !/[./]/.test(path)) return undefined;
    const from = (folder: string) => posix.join(folder, path.normalize()).replace(/\/$/, "");
    const target = from(dirname(file));
    // Agents take a path from the skill's folder too, whichever file it stands in.
    if (shipped.has(target) || shipped.has(from("."))) return undefined;
    if (target === ".." || target.startsWith("../")) return { target, fate: "outside" };
    for (let above = target; above !== "."; above = dirname(above)) {
      const fate = leftOut.get(above);
      if (fate && disk.exists(join(skill.dir, target))) return { target, fate };
    }
    return {
      target,
      fate: "missing",
      meant: byLowerCase.get(posix.normalize(target.replaceAll("\\", "/")).toLowerCase()),
    };
  }

  const found: Reference[] = [];
  const add = (spans: Iterable<Span>, file: string, kind: Reference["kind"]) => {
    for (const { line, column, text } of spans) {
      const fault = resolve(text, file);
      if (fault) found.push({ line, column, text, file, kind, ...fault });
    }
  };
  add(skill.outline.links, skill.main, "link");
  add(pathsInCode(skill.outline), skill.main, "mention");
  if (skill.body.includes(" references/")) add(pathsInProse(skill.outline), skill.main, "mention");
  for (const fence of skill.outline.fences.filter((one) => isShellFence(one) || one.language === "")) {
    const text = fence.lines.join("\n");
    if (MAY_BE_BUNDLED.test(text)) add(spansOf(text, BUNDLED, fence.line + 1), skill.main, "command");
  }
  for (const path of skill.mentions.keys()) {
    // A template's links are meant for the place where it is filled in.
    if (!isMarkdown(path) || /template|example|^assets\/|(^|\/)SKILL\.md$/i.test(path)) continue;
    if (linksIn(skill.bytes(path)).some((written) => resolve(written, path))) {
      add(outline(skill.text(path).split("\n")).links, path, "link");
    }
  }
  return found;
}

function* pathsInCode({ code, links, prose }: MarkdownOutline): Generator<Span> {
  // Code that is a link's own words is only its label, and the link is checked.
  const isLabel = ({ line, column, text }: Span) =>
    prose.some((one) => one.line === line && /^[^[\]]*\]\(/.test(one.text.slice(column - one.column + text.length)));
  const linked = new Set(links.map(({ line }) => line));
  for (const span of code) {
    if (!MAY_BE_BUNDLED.test(span.text) || (linked.has(span.line) && isLabel(span))) continue;
    for (const path of spansOf(span.text, BUNDLED, span.line)) yield { ...path, column: span.column + path.column - 1 };
  }
}

function pathsInProse({ prose }: MarkdownOutline): Span[] {
  const bare = prose.filter(({ text }) => text.includes(" references/") && !/`|\]\(/.test(text));
  return bare.flatMap(({ text, line }) => spansOf(text.replace(/\.$/, ""), BUNDLED, line));
}

/** What may be links, found without decoding the file. Only a file with a doubtful one is worth outlining. */
function linksIn(bytes: Buffer | undefined): string[] {
  const links = [];
  for (let at = bytes?.indexOf("](") ?? -1; bytes && at >= 0; at = bytes.indexOf("](", at + 2)) {
    if (/^(#|http)/.test(bytes.toString("latin1", at + 2, at + 6))) continue;
    const link = /^<?([^)\s]+)/.exec(bytes.toString("utf8", at + 2, at + 200))?.[1];
    if (link) links.push(link);
  }
  return links;
}
