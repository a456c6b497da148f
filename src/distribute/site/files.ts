// Every file of a site, by its path.
import { basename, dirname } from "node:path";
import { sha256 } from "../../base/hash.ts";
import { oneLine } from "../../base/text.ts";
import { groupBy } from "../../report/cells.ts";
import { DISCOVERY_SCHEMA, INDEX_PATH } from "../install/sources/well-known.ts";
import { zipOf } from "../pack.ts";
import { badgeOf } from "./badge.ts";
import { headlineOf } from "./evidence.ts";
import type { SiteEntry } from "./listing.ts";
import { indexPage, publisherPage, RANKINGS } from "./lists.ts";
import { archivePathOf, publisherPathOf, type SiteFacts, skillPage } from "./pages.ts";
import { SITE_SCRIPT, searchScript } from "./scripts.ts";
import { STYLE } from "./style.ts";

export const pagePathOf = ({ slug }: SiteEntry) => `skills/${slug}/index.html`;

/** Indexes come after what they point to, so a site that is served while it is built has no dead link. */
export function filesOf(listings: readonly SiteEntry[], facts: SiteFacts): Map<string, string | Uint8Array> {
  const files = new Map<string, string | Uint8Array>([
    ["site.css", STYLE],
    ["site.js", SITE_SCRIPT],
  ]);
  // Without it, GitHub Pages leaves out .well-known.
  files.set(".nojekyll", "");
  const digests = new Map<SiteEntry, string>();
  const byPublisher = groupBy(listings, ({ publisher }) => publisher);
  const plain = listings.filter(({ slug, folder }) => slug === folder);
  for (const own of byPublisher.values()) {
    const slugs = new Map([...plain, ...own].map(({ name, slug }) => [name, slug]));
    for (const listing of own) {
      if (listing.refusals.length === 0) {
        // Unlike `pack`'s, it has SKILL.md at its top, as the index's format demands.
        const zip = zipOf(listing.files);
        files.set(archivePathOf(listing), zip);
        digests.set(listing, `sha256:${sha256(zip)}`);
      }
      files.set(`badges/${listing.slug}.svg`, badgeOf(headlineOf(listing.measurements)));
      files.set(pagePathOf(listing), skillPage(listing, facts, slugs));
    }
  }

  /** `archives` leads from the index to their folder. */
  const discoveryIndex = (listed: readonly SiteEntry[], archives: string) => {
    const skills = listed.flatMap((listing) => {
      const { folder: name, description } = listing;
      const [url, digest] = [archives + encodeURIComponent(basename(archivePathOf(listing))), digests.get(listing)];
      // Clients count the 1,024 in UTF-16 units.
      const short = oneLine(description, description.length > 1024 ? 512 : 1024);
      return digest ? { name, type: "archive", description: short, url, digest } : [];
    });
    return `${JSON.stringify({ $schema: DISCOVERY_SCHEMA, skills }, null, 2)}\n`;
  };
  for (const [publisher, own] of byPublisher.size > 1 ? byPublisher : []) {
    files.set(
      `${publisherPathOf(publisher)}/${INDEX_PATH}`,
      discoveryIndex(own, `../../../../${dirname(INDEX_PATH)}/`),
    );
    files.set(`${publisherPathOf(publisher)}/index.html`, publisherPage(publisher, own, facts));
  }
  files.set(INDEX_PATH, discoveryIndex(plain, "")).set("search.js", searchScript(listings));
  if (facts.repositories > 0) files.set(RANKINGS.installs.page, indexPage(listings, facts, "installs"));
  return files.set(RANKINGS.lift.page, indexPage(listings, facts, "lift"));
}
