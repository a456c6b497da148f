// The commands that a library's advice gives, written so that they work as printed.
import { basename, relative } from "node:path";
import { typedWord } from "../base/text.ts";
import { type Manifest, skillsWith } from "../store/run.ts";

/** Staging more than this in every trial is slow, and no host would list them all. */
const MOST_RIVALS = 100;

/** What it takes to make a run again. Paths are absolute. */
export interface RunSetup {
  /** The flags that chose who did the work. */
  flags: string[];
  rivals: string[];
  /** Set where the suite measures several skills as one. */
  joint?: { suite: string; names: string[]; dirs: string[] };
}

export function setupOf(manifest: Manifest<"eval">): RunSetup {
  const { agent, model, command, rivals = [] } = manifest.settings;
  const flags = Object.entries({ agent, model, command }).flatMap(([flag, value]) =>
    value ? [`--${flag}`, value] : [],
  );
  const subjects = skillsWith("subject", manifest);
  const [names, dirs] = [subjects.map(({ name }) => name), subjects.map(({ dir }) => dir)];
  return { flags, rivals, joint: subjects.length > 1 ? { suite: manifest.suite.file, names, dirs } : undefined };
}

export interface LibraryPlace {
  cwd: string;
  /** The folder that holds the skills, where it is known. */
  folder?: string;
  /** As it was given. */
  store?: string;
}

export class Commands {
  private readonly place: LibraryPlace;
  private readonly usual: RunSetup;

  constructor(place: LibraryPlace, skills: number) {
    this.place = place;
    this.usual = { flags: [], rivals: place.folder && skills > 1 && skills <= MOST_RIVALS ? [place.folder] : [] };
  }

  near(path: string): string {
    return (relative(this.place.cwd, path) || ".").replace(/^-/, "./-");
  }

  /** One that reads no store. */
  on(verb: string, dir: string, ...more: string[]): string {
    return ["pericia", verb, typedWord(this.near(dir)), ...more].join(" ");
  }

  evaluate(dir: string, { flags, rivals, joint } = this.usual, ...more: string[]): string {
    return this.stored("eval", [this.near(joint?.suite ?? dir), ...flags, ...this.among(rivals), ...more]);
  }

  resume(dir: string): string {
    return this.stored("eval", [this.near(this.place.folder ?? dir), "--resume"]);
  }

  improve(dir: string, { flags }: RunSetup): string {
    return this.stored("improve", [this.near(dir), ...flags]);
  }

  redescribe(dir: string, { flags, rivals } = this.usual): string {
    const others = this.among(rivals.length > 0 ? rivals : this.usual.rivals);
    return this.stored("improve", [this.near(dir), "--description", ...flags, ...others]);
  }

  read(run: string): string {
    return this.stored("report", [run.slice(-6)]);
  }

  remove(dirs: readonly string[]): string {
    const paths = dirs.map((dir) => (this.near(dir) === "." ? `../${basename(dir)}` : this.near(dir)));
    return `rm -r ${paths.map(typedWord).join(" ")}`;
  }

  private among(rivals: readonly string[]): string[] {
    return rivals.flatMap((folder) => ["--rivals", this.near(folder)]);
  }

  private stored(verb: string, words: readonly string[]): string {
    const { store } = this.place;
    const all = [...words, ...(store === undefined ? [] : ["--store", store])];
    return ["pericia", verb, ...all.map((word) => (/^--[a-z]+$/.test(word) ? word : typedWord(word)))].join(" ");
  }
}
