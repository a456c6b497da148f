// All that a site says of the skills in its sources.
import { resolve } from "node:path";
import { PericiaError } from "../../base/error.ts";
import { isWithin } from "../../base/paths.ts";
import { LintPass } from "../../lint/pass.ts";
import { type BundleOptions, checkIncludes } from "../bundle.ts";
import { folderNameOf } from "../install/lock.ts";
import { auditContents } from "../install/review.ts";
import { type SourceSkill, sourceIn } from "../install/sources/folder.ts";
import { latestEvidence } from "./evidence.ts";
import { installsOf, type RepositoryLock } from "./installs.ts";
import { gather, type SiteEntry, type SiteSkill } from "./listing.ts";
import { publisherPathOf } from "./pages.ts";
import type { SiteContext, SiteSource } from "./source.ts";

interface EntryOptions extends Pick<BundleOptions, "cwd" | "allowSecrets" | "include"> {
  out: string;
  url: string | undefined;
  store?: string;
  locks: readonly RepositoryLock[];
}

/** What a repository uses is not always its own to publish. */
const INSTALLED = /\/\.(agents|claude|codex|gemini|opencode|cursor)\/skills?\//;

/** In the order of the sources. Where two publishers have a skill of one name, the first keeps the plain address. */
export async function entriesOf(
  sources: readonly SiteSource[],
  options: EntryOptions,
  { note, scratch, signal }: SiteContext,
): Promise<SiteEntry[]> {
  const { cwd, out, store, url, locks, allowSecrets, include } = options;
  const pass = new LintPass(cwd);
  const offersOf = ({ root, boundary }: SiteSource) =>
    sourceIn(root, ({ name, dir }) => ({ type: "folder", url: dir, skill: name }), { note }, boundary).offers();
  const offered = sources.map((source) => ({ source, offers: pass.snapshot.run(() => offersOf(source)) }));
  checkIncludes(
    offered.flatMap(({ offers }) => offers.map(({ origin }) => origin.url)),
    options,
  );

  async function gathered(offer: SourceSkill, { root }: SiteSource): Promise<SiteSkill[]> {
    const { name, isHidden, origin } = offer;
    if (isWithin(out, origin.url))
      throw new PericiaError("usage", `${out} holds the skill ${name}.`, "Choose another folder with --out.");
    try {
      if (isHidden) note(`${name} is internal or a test's material, and was left out.`);
      else if (INSTALLED.test(origin.url.slice(root.length)))
        note(`${name} lies in a host's folder, and was left out. To publish those, name that folder.`);
      else return [await gather(await offer.open(), { cwd, out, allowSecrets, include, pass })];
    } catch (error) {
      if (!(error instanceof PericiaError || (error instanceof Error && "syscall" in error))) throw error;
      note(`${name} was skipped. ${error.message}`);
    }
    return [];
  }

  const entries = new Map<string, Omit<SiteEntry, "audit">>();
  const spellings = new Map<string, string>();
  for (const { source, offers } of offered) {
    const handle = folderNameOf(source.publisher);
    const publisher = spellings.get(handle) ?? source.publisher;
    spellings.set(handle, publisher);
    if (offers.length === 0 && sources.length > 1) note(`A source of ${publisher} holds no skill.`);
    const skills: SiteSkill[] = [];
    for (const offer of offers) skills.push(...(await gathered(offer, source)));
    const evidence = latestEvidence(skills.filter(isSound), store && resolve(cwd, store), source.storeFrom);
    for (const skill of skills) {
      const { name, folder } = skill;
      const first = entries.get(folder);
      // No folder's name has a "~".
      const slug = first && first.publisher !== publisher ? `${handle}~${folder}` : folder;
      if (entries.has(slug)) {
        note(`${publisher} has two skills called ${name}. The second was left out.`);
        continue;
      }
      const served = url ? [`${url}/${encodeURI(publisherPathOf(publisher))}`, ...(first ? [] : [url])] : [];
      const installs = locks.length > 0 ? installsOf(skill, [...source.urls, ...served], locks) : null;
      entries.set(slug, { ...skill, slug, publisher, installs, measurements: evidence.get(name) ?? [] });
    }
  }

  const sound = [...entries.values()].filter(isSound);
  const reviews = await auditContents(sound, scratch, signal);
  const audits = new Map(sound.map((entry, i) => [entry, reviews[i]]));
  return [...entries.values()].map((entry) => ({ ...entry, audit: audits.get(entry) }));
}

function isSound({ refusals }: SiteSkill): boolean {
  return refusals.length === 0;
}
