// The library behind `pericia site`, imported as "pericia/site".
import { statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { PericiaError } from "../../base/error.ts";
import { sha256 } from "../../base/hash.ts";
import { gitRoot, isWithin, realPathOf } from "../../base/paths.ts";
import { oneLine } from "../../base/text.ts";
import { LintPass } from "../../lint/pass.ts";
import { createScratch } from "../../sandbox/scratch.ts";
import { noSkillsError } from "../../skill/survey.ts";
import { checkIncludes } from "../bundle.ts";
import { auditContents } from "../install/review.ts";
import { sourceIn } from "../install/sources/folder.ts";
import { DISCOVERY_SCHEMA, INDEX_PATH } from "../install/sources/well-known.ts";
import { zipOf } from "../pack.ts";
import { badgeOf } from "./badge.ts";
import { type Evidence, latestEvidence } from "./evidence.ts";
import { gather, type SiteEntry, type SiteSkill } from "./listing.ts";
import { writeSite } from "./output.ts";
import { archivePathOf, indexPage, type SiteFacts, skillPage } from "./pages.ts";
import { SITE_SCRIPT, searchScript } from "./scripts.ts";
import { STYLE } from "./style.ts";

export { PericiaError } from "../../base/error.ts";
export type { Evidence } from "./evidence.ts";

export interface SiteOptions {
  cwd: string;
  /** The default is `site` in `cwd`. */
  out?: string;
  /** Where the site will be served. Without it, pages take the address from the browser. */
  url?: string;
  title?: string;
  /** The default is the store of the repository that holds the skills. */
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
    page: string;
    evidence: Evidence | null;
    refusals: SiteSkill["refusals"];
    leftOut: SiteSkill["leftOut"];
  }[];
  /** The skills that are not on the site at all, and why. */
  notes: string[];
}

/** Writes a static directory of the skills at or below `dir`. The same skills and runs always give the same bytes. */
export async function buildSite(dir: string, options: SiteOptions): Promise<Site> {
  const { cwd, store, allowSecrets, include } = options;
  const root = realPathOf(resolve(cwd, dir));
  const out = realPathOf(resolve(cwd, options.out ?? "site"));
  if (options.out === undefined && !isWithin(realPathOf(cwd), out))
    throw new PericiaError("usage", `site is a link to ${out}.`, "To write there, name it with --out.");
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory())
    throw new PericiaError("usage", `There is no folder ${dir}.`, "Name a folder of skills.");
  const facts = {
    title: options.title ?? basename(basename(root) === "skills" ? dirname(root) : root),
    url: addressOf(options.url),
  };

  const notes: string[] = [];
  const opened = sourceIn(
    root,
    ({ name, dir: url }) => ({ type: "folder", url, skill: name }),
    { note: (text) => notes.push(text) },
    gitRoot(root) ?? root,
  );
  const pass = new LintPass(cwd);
  const offers = pass.snapshot.run(() => opened.offers());
  checkIncludes(
    offers.map(({ origin }) => origin.url),
    options,
  );
  const gathered: SiteSkill[] = [];
  for (const offer of offers) {
    const { name, isHidden, origin } = offer;
    if (isWithin(out, origin.url))
      throw new PericiaError("usage", `${out} holds the skill ${name}.`, "Choose another folder with --out.");
    try {
      if (isHidden) notes.push(`${name} is internal or a test's material, and was left out.`);
      else if (INSTALLED.test(origin.url.slice(root.length)))
        notes.push(`${name} lies in a host's folder, and was left out. To publish those, name that folder.`);
      else gathered.push(await gather(await offer.open(), { cwd, out, allowSecrets, include, pass }));
    } catch (error) {
      if (!(error instanceof PericiaError || (error instanceof Error && "syscall" in error))) throw error;
      notes.push(`${name} was skipped. ${error.message}`);
    }
  }
  if (gathered.length === 0)
    throw notes.length > 0
      ? new PericiaError("usage", notes.join("\n"), "There is nothing else to publish.")
      : noSkillsError([dir]);

  const sound = gathered.filter(({ refusals }) => refusals.length === 0);
  const evidence = latestEvidence(
    sound,
    store && resolve(cwd, store),
    gitRoot(root) || !isWithin(realPathOf(cwd), root) ? root : cwd,
  );
  const scratch = createScratch();
  const reviews = await auditContents(sound, scratch.dir).finally(scratch.remove);
  const audits = new Map(sound.map((skill, i) => [skill, reviews[i]]));
  const listings = gathered.map((skill) => ({
    ...skill,
    audit: audits.get(skill),
    evidence: evidence.get(skill.name),
  }));
  writeSite(out, filesOf(listings, facts));
  const skills = listings.map((one) => ({
    name: one.name,
    page: pagePathOf(one),
    evidence: one.evidence ?? null,
    refusals: one.refusals,
    leftOut: one.leftOut,
  }));
  return { out, skills, notes };
}

/** What a repository uses is not always its own to publish. */
const INSTALLED = /\/\.(agents|claude|codex|gemini|opencode|cursor)\/skills?\//;
const pagePathOf = ({ slug }: SiteEntry) => `skills/${slug}/index.html`;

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

/** Indexes come after what they point to, so a site that is served while it is built has no dead link. */
function filesOf(listings: readonly SiteEntry[], facts: SiteFacts): Map<string, string | Uint8Array> {
  const files = new Map<string, string | Uint8Array>([
    ["site.css", STYLE],
    ["site.js", SITE_SCRIPT],
  ]);
  // Without it, GitHub Pages leaves out .well-known.
  files.set(".nojekyll", "");
  const slugs = new Map(listings.map(({ name, slug }) => [name, slug]));
  const skills = [];
  for (const listing of listings) {
    const { slug, description, evidence, refusals } = listing;
    if (refusals.length === 0) {
      // Unlike `pack`'s, it has SKILL.md at its top, as the index's format demands.
      const zip = zipOf(listing.files);
      files.set(archivePathOf(listing), zip);
      const url = encodeURIComponent(basename(archivePathOf(listing)));
      // Clients count the 1,024 in UTF-16 units.
      const short = oneLine(description, description.length > 1024 ? 512 : 1024);
      skills.push({ name: slug, type: "archive", description: short, url, digest: `sha256:${sha256(zip)}` });
    }
    files.set(`badges/${slug}.svg`, badgeOf(evidence)).set(pagePathOf(listing), skillPage(listing, facts, slugs));
  }
  return files
    .set(INDEX_PATH, `${JSON.stringify({ $schema: DISCOVERY_SCHEMA, skills }, null, 2)}\n`)
    .set("search.js", searchScript(listings))
    .set("index.html", indexPage(listings, facts));
}
