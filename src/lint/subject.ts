import { basename, resolve } from "node:path";
import { disk } from "../base/disk.ts";
import { type FileList, type ListedFile, listSkillFiles } from "../skill/files.ts";
import type { Ignores } from "../skill/ignored.ts";
import { type Language, languageOf } from "../skill/language.ts";
import { type MarkdownOutline, outline } from "../skill/markdown.ts";
import { type Flaw, withLf } from "../skill/parse.ts";
import { type Inspected, inspectSkill, isSkillFile } from "../skill/read.ts";
import { estimateTokens } from "../skill/tokens.ts";
import { type Mentions, traceMentions } from "./mentions.ts";
import { findReferences, type Reference } from "./references.ts";
import type { Hit } from "./rule.ts";

const LARGEST_READ = 2 * 1024 * 1024;

/** What a rule may ask of the world besides `disk`. */
export interface SkillSurroundings {
  ignores: Ignores;
  /** Whether a skill of this name lies directly in `folder`. */
  hasSkill(folder: string, name: string): boolean;
}

interface SubjectOptions extends SkillSurroundings {
  file: string;
  /** Whether it lies inside another skill. */
  isNested?: boolean;
  /** The files that ship, where the caller knows better than their names tell. */
  list?: FileList;
}

/** One skill as the rules see it. Whatever is costly is worked out once, when first asked for. */
export class Subject {
  readonly dir: string;
  readonly folder: string;
  /** The name of its SKILL.md. */
  readonly main: string;
  readonly options: SubjectOptions;
  readonly inspected: Inspected;
  readonly frontmatter: Record<string, unknown>;
  /** Empty unless the frontmatter has one. */
  readonly description: string;
  readonly body: string;
  readonly bodyLines: string[];
  readonly bodyTokens: number;
  readonly outline: MarkdownOutline;
  readonly list: FileList;
  readonly files: Map<string, ListedFile>;
  private readonly read = new Map<string, Buffer | undefined>();
  private readonly known: { lines?: string[]; mentions?: Mentions; references?: Reference[] } = {};
  private readonly languages: { description?: Language; body?: Language } = {};

  constructor(dir: string, options: SubjectOptions) {
    this.dir = resolve(dir);
    this.folder = basename(this.dir);
    this.main = basename(options.file);
    this.options = options;
    this.inspected = inspectSkill(dir, options.file);
    const { skill, parsed } = this.inspected;
    this.frontmatter = skill.frontmatter;
    this.description = typeof skill.frontmatter.description === "string" ? skill.frontmatter.description.trim() : "";
    this.body = skill.body;
    this.bodyTokens = estimateTokens(Buffer.from(skill.body));
    this.bodyLines = skill.body.split("\n");
    this.outline = outline(this.bodyLines, parsed.bodyLine);
    // A misnamed file's folder may be anything, such as the whole repository.
    const isSkill = isSkillFile(this.main);
    this.list =
      options.list ??
      (isSkill ? listSkillFiles(dir, { ignores: options.ignores }) : { files: [], emptyFolders: [], leftOut: [] });
    this.files = new Map(this.list.files.map((file) => [file.path.normalize(), file]));
  }

  /** A line of SKILL.md, without its line end. */
  line(number: number): string {
    const { source, parsed } = this.inspected;
    if (number >= parsed.bodyLine) return this.bodyLines[number - parsed.bodyLine] ?? "";
    this.known.lines ??= withLf(source.replace(/^\uFEFF/, "")).split("\n", parsed.bodyLine);
    return this.known.lines[number - 1] ?? "";
  }

  /** The place of a top-level key. */
  at(key: string): Pick<Hit, "line"> {
    return { line: this.inspected.parsed.lines.get(key) ?? 1 };
  }

  flaws(...kinds: Flaw["kind"][]): Flaw[] {
    return this.inspected.flaws.filter(({ kind }) => kinds.includes(kind));
  }

  /** The bytes of one of its files, unless that is binary or over 2 MB. */
  bytes(path: string): Buffer | undefined {
    if (!this.read.has(path)) {
      const file = this.files.get(path);
      const bytes = file?.bytes && file.bytes <= LARGEST_READ ? disk.read(file.source) : undefined;
      this.read.set(path, bytes?.includes(0) ? undefined : bytes);
    }
    return this.read.get(path);
  }

  /** The same as text, with LF line ends. */
  text(path: string): string {
    return withLf(
      this.bytes(path)
        ?.toString()
        .replace(/^\uFEFF/, "") ?? "",
    );
  }

  language(part: "description" | "body"): Language {
    const prose = () => this.outline.prose.slice(0, 12).map(({ text }) => text);
    this.languages[part] ??= languageOf(part === "body" ? prose().join("\n") : this.description);
    return this.languages[part];
  }

  get mentions(): Mentions {
    this.known.mentions ??= traceMentions(this);
    return this.known.mentions;
  }

  get references(): Reference[] {
    this.known.references ??= findReferences(this);
    return this.known.references;
  }
}
