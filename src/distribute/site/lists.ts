// The pages that list skills: the whole directory in each order, and one for each publisher.
import { count, oneLine } from "../../base/text.ts";
import { total } from "../../stats/lift.ts";
import { headlineOf } from "./evidence.ts";
import { html, type Markup, pageOf } from "./html.ts";
import type { SiteEntry } from "./listing.ts";
import { byline, command, publisherPathOf, type SiteFacts, unserved, verdictTag } from "./pages.ts";

/** A proven gain goes before an open result however large, and a harm under any agent goes last. */
function tierOf({ measurements }: SiteEntry): number {
  const headline = headlineOf(measurements);
  if (!headline) return 2;
  if (headline.verdict === "hurts") return 3;
  return measurements.some(({ verdict }) => verdict === "helps") ? 0 : 1;
}

const leastLift = ({ measurements }: SiteEntry) => Math.min(1, ...measurements.map(({ lift }) => lift.estimate));
const byLift = (a: SiteEntry, b: SiteEntry) => tierOf(a) - tierOf(b) || leastLift(b) - leastLift(a);
const byInstalls = (a: SiteEntry, b: SiteEntry) => (b.installs ?? 0) - (a.installs ?? 0);

export const RANKINGS = {
  lift: { page: "index.html", label: "Measured lift", first: byLift, second: byInstalls },
  installs: { page: "installs.html", label: "Installs", first: byInstalls, second: byLift },
};
type Ranking = keyof typeof RANKINGS;

function summaryOf(listings: readonly SiteEntry[]): string {
  const measured = listings.filter(({ measurements }) => measurements.length > 0).length;
  return `${count(listings.length, "skill")}, ${measured} measured as published.`;
}

export function indexPage(listings: readonly SiteEntry[], site: SiteFacts, ranking: Ranking): string {
  const orders = Object.entries(RANKINGS).map(([key, { page, label }]) =>
    key === ranking ? html`<b aria-current="page">${label}</b>` : html`<a href="${page}">${label}</a>`,
  );
  const publishers = site.publishers.map(
    (name) => html`<a href="${encodeURI(publisherPathOf(name))}/index.html">${name}</a>`,
  );
  const body = html`<header><h1>${site.title}</h1><p class="muted">${summaryOf(listings)}</p>${command("pericia add ", site, "")}${unserved(site)}</header>
<main>
${publishers.length > 1 && html`<nav aria-label="Publishers"><span class="muted">Publishers</span>${publishers}</nav>`}
${site.repositories > 0 && html`<nav aria-label="Order"><span class="muted">Ranked by</span>${orders}</nav>`}
<input id="search" type="search" placeholder="Search for a task or a name" aria-label="Search the skills" hidden>
<p id="status" class="muted" role="status"></p>
${cards(listings, site, ranking, "")}
</main>`;
  return pageOf({ title: site.title, description: summaryOf(listings), root: "", body });
}

export function publisherPage(publisher: string, own: readonly SiteEntry[], site: SiteFacts): string {
  const installs = total(own.map((listing) => listing.installs ?? 0));
  const summary = `${summaryOf(own)}${site.repositories > 0 ? ` ${count(installs, "install")} in all.` : ""}`;
  const body = html`<header><a href="../../index.html">← ${site.title}</a><h1>${publisher}</h1><p class="muted">${summary}</p>
${command("pericia add ", site, `/${encodeURI(publisherPathOf(publisher))}`)}${unserved(site)}</header>
<main>${cards(own, site, "lift", "../../")}</main>`;
  return pageOf({ title: `${publisher} · ${site.title}`, description: summary, root: "../../", body });
}

function cards(listings: readonly SiteEntry[], site: SiteFacts, ranking: Ranking, root: string): Markup {
  const { first, second } = RANKINGS[ranking];
  const ranked = listings.toSorted(
    (a, b) => first(a, b) || second(a, b) || (a.folder < b.folder ? -1 : Number(a.folder > b.folder)),
  );
  const items = ranked.map((listing) => {
    const { name, slug, description, tokens, audit, refusals, measurements } = listing;
    const high = audit?.findings.filter(({ severity }) => severity === "high").length ?? 0;
    const verdicts = measurements.map(
      (one) =>
        html`<p class="tags">${verdictTag(one)} <span class="muted">${one.agents.join(", ")}${one.rivals > 0 && ", among other skills"}</span></p>`,
    );
    return html`<li data-skill="${slug}"><h2><a href="${root}skills/${encodeURIComponent(slug)}/index.html">${name}</a></h2>
<p class="about muted">${byline(listing, site, root)}</p>
<p class="description">${oneLine(description, 240)}</p>
${verdicts}<p class="tags">${refusals.length > 0 ? html`<span class="tag hurts">not installable</span>` : verdicts.length === 0 && verdictTag(undefined)}
${high > 0 && html`<span class="tag hurts">${count(high, "high finding")}</span>`}
${tokens && html`<span class="muted">about ${count(tokens.catalog, "token")} always, ${count(tokens.body, "more", "more")} when loaded</span>`}</p></li>
`;
  });
  return html`<ul id="skills">${items}</ul>`;
}
