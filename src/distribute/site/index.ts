// The library behind `pericia site`, imported as "pericia/site".
import { resolve } from "node:path";
import type { Environment } from "../../base/environment.ts";
import { PericiaError } from "../../base/error.ts";
import { isWithin, realPathOf } from "../../base/paths.ts";
import { createScratch } from "../../sandbox/scratch.ts";
import { noSkillsError } from "../../skill/survey.ts";
import { entriesOf } from "./entries.ts";
import { type Evidence, headlineOf } from "./evidence.ts";
import { filesOf, pagePathOf } from "./files.ts";
import { readInstalls } from "./installs.ts";
import type { SiteEntry, SiteSkill } from "./listing.ts";
import { writeSite } from "./output.ts";
import { openSiteSource, type SiteSource } from "./source.ts";

export { PericiaError } from "../../base/error.ts";
export type { Evidence } from "./evidence.ts";

export interface SiteOptions {
  cwd: string;
  /** The variables that git gets when it fetches a repository. */
  env?: Environment;
  signal?: AbortSignal;
  /** Repositories whose locks count as installs: folders, lock files or git addresses. */
  installs?: readonly string[];
  /** The default is `site` in `cwd`. */
  out?: string;
  /** Where the site will be served. Without it, pages take the address from the browser. */
  url?: string;
  title?: string;
  /** The default is the store of the repository that holds the skills, and for a fetched one, that of `cwd`. */
  store?: string;
  /** Publishes files that hold what looks like a vendor's key. */
  allowSecrets?: boolean;
  /** Paths or globs, from each skill's folder or from `cwd`, to publish although git ignores them. */
  include?: readonly string[];
}

export interface Site {
  out: string;
  /** One with `refusals` has a page that says so, and no archive. */
  skills: {
    name: string;
    publisher: string;
    page: string;
    /** What its badge shows: a `hurts` if there is one, and else the newest. */
    evidence: Evidence | null;
    /** One for each agent and model, newest first. */
    measurements: Evidence[];
    installs: SiteEntry["installs"];
    refusals: SiteSkill["refusals"];
    leftOut: SiteSkill["leftOut"];
  }[];
  /** The skills that are not on the site at all, and why. */
  notes: string[];
}

/**
 * Writes a static directory of the skills in one source or several. A source is a folder or a git repository's address,
 * and `NAME=SOURCE` names its publisher. The same skills, runs and locks always give the same bytes.
 */
export async function buildSite(sources: string | readonly string[], options: SiteOptions): Promise<Site> {
  const { cwd, env = {}, signal } = options;
  const out = realPathOf(resolve(cwd, options.out ?? "site"));
  if (options.out === undefined && !isWithin(realPathOf(cwd), out))
    throw new PericiaError("usage", `site is a link to ${out}.`, "To write there, name it with --out.");
  const url = addressOf(options.url);
  const notes: string[] = [];
  const scratch = createScratch();
  try {
    const context = { cwd, env, signal, scratch: scratch.dir, note: (text: string) => notes.push(text) };
    const opened: SiteSource[] = [];
    for (const source of [sources].flat()) opened.push(await openSiteSource(source, context));
    const locks = await readInstalls(options.installs ?? [], context);
    const listings = await entriesOf(opened, { ...options, out, url, locks }, context);
    if (listings.length === 0)
      throw notes.length > 0
        ? new PericiaError("usage", notes.join("\n"), "There is nothing else to publish.")
        : noSkillsError([sources].flat());

    const publishers = [...new Set(listings.map(({ publisher }) => publisher))];
    const title = options.title ?? (publishers.length === 1 ? publishers.join() : "Skills");
    writeSite(out, filesOf(listings, { title, url, publishers, repositories: locks.length }));
    const skills = listings.map((one) => {
      const { name, publisher, measurements, installs, refusals, leftOut } = one;
      const evidence = headlineOf(measurements) ?? null;
      return { name, publisher, page: pagePathOf(one), evidence, measurements, installs, refusals, leftOut };
    });
    return { out, skills, notes };
  } finally {
    await scratch.remove();
  }
}

function addressOf(written: string | undefined): string | undefined {
  if (written === undefined) return undefined;
  const address = URL.canParse(written) ? new URL(written).href.replace(/\/+$/, "") : "";
  // People paste it into a shell.
  if (/^https?:\/\/[\w.:-]+(\/[\w.~%/-]*)?$/.test(address)) return address;
  throw new PericiaError(
    "usage",
    "--url is not a plain web address.",
    "Write it as https://example.com/skills, with no login or query.",
  );
}
