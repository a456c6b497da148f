import { isUtf8 } from "node:buffer";
import { count, oneLine } from "../../base/text.ts";
import type { Finding } from "../../lint/index.ts";
import { whole } from "../../report/numbers.ts";
import { describeLift } from "../../report/wording.ts";
import type { BundledFile } from "../bundle.ts";
import { isText } from "../install/content.ts";
import { folderNameOf } from "../install/lock.ts";
import { reachRows } from "../install/review.ts";
import { verdictText } from "./badge.ts";
import { type Evidence, headlineOf } from "./evidence.ts";
import { html, type Markup, pageOf } from "./html.ts";
import type { SiteEntry } from "./listing.ts";
import { anchorOf, renderInstructions } from "./markdown.ts";

const LARGEST_SHOWN = 200 * 1024;
const MOST_SHOWN = 2 * 1024 * 1024;

export interface SiteFacts {
  title: string;
  /** Without a final slash. */
  url: string | undefined;
  /** With only one, the site's first page is its page. */
  publishers: string[];
  /** How many were named to count installs in. */
  repositories: number;
}

export const archivePathOf = ({ slug }: SiteEntry) => `.well-known/agent-skills/${slug}.zip`;

export const publisherPathOf = (publisher: string) => `publishers/${folderNameOf(publisher)}`;

export const verdictTag = (evidence: Evidence | undefined) =>
  html`<span class="tag ${evidence?.verdict ?? "unmeasured"}">${verdictText(evidence)}</span>`;

/** Without an address it is hidden, until the page's script fills in the one that it was loaded from. */
export function command(before: string, { url }: SiteFacts, after: string): Markup {
  const address = url ?? html`<span data-address></span>`;
  return html`<div class="command"${!url && html` hidden`}><code>${before}${address}${after}</code><button type="button" hidden>Copy</button></div>`;
}

/** What stands in place of the commands while the address is unknown. */
export function unserved({ url }: SiteFacts): Markup | false {
  return (
    !url &&
    html`<p class="unserved muted">To install, give <code>pericia add</code> the address at which this site is served.</p>`
  );
}

/** `root` leads from the page to the top of the site. */
export function byline({ publisher, installs }: SiteEntry, site: SiteFacts, root: string): Markup[] {
  const page = `${root}${encodeURI(publisherPathOf(publisher))}/index.html`;
  const parts = [
    ...(site.publishers.length > 1 ? [html`by <a href="${page}">${publisher}</a>`] : []),
    ...(installs === null
      ? []
      : [html`installed in ${installs} of ${count(site.repositories, "repository", "repositories")}`]),
  ];
  return parts.map((part, i) => html`${i > 0 && " · "}${part}`);
}

export function skillPage(listing: SiteEntry, site: SiteFacts, published: ReadonlyMap<string, string>): string {
  const { name, slug, description, files, requires, license, lint } = listing;
  const sibling = (other: string, i: number) => {
    const target = published.get(other);
    return html`${i > 0 && ", "}${target ? html`<a href="../${encodeURIComponent(target)}/index.html">${other}</a>` : `${other} (not on this site)`}`;
  };
  const body = html`<header><a href="../../index.html">← ${site.title}</a><h1>${name}</h1><p class="lead">${description}</p>
<p class="muted">${byline(listing, site, "../../")}</p>
${requires.length > 0 && html`<p class="muted">Requires ${requires.map(sibling)}.</p>`}
${license && html`<p class="muted">Licence: ${license}</p>`}</header>
<main class="skill">
<aside>
<section><h2>Install</h2>${installSection(listing, site)}</section>
<section><h2>Verdict</h2>${verdictSection(listing)}</section>
${costSection(listing)}${auditSection(listing)}
${listing.body && html`<section><h2>Lint</h2>${lint.length > 0 ? lintList(lint) : html`<p>No findings.</p>`}</section>`}
<section><h2>Badge</h2><p><img src="../../badges/${encodeURIComponent(slug)}.svg" alt="${verdictText(headlineOf(listing.measurements))}"></p>
${command("![pericia](", site, `/badges/${encodeURIComponent(slug)}.svg)`)}</section>
</aside>
<article>
<h2>Instructions</h2>
<div class="prose">${listing.body ? renderInstructions(listing.body, new Set(files.map(({ path }) => path))) : html`<p>None are published.</p>`}</div>
${files.length > 0 && html`<h2>Files</h2>${fileList(files)}`}
</article>
</main>`;
  return pageOf({ title: `${name} · ${site.title}`, description: oneLine(description), root: "../../", body });
}

function installSection(listing: SiteEntry, site: SiteFacts): Markup {
  if (listing.refusals.length > 0)
    return html`<p>It cannot be installed from here until its author corrects this:</p>${lintList(listing.refusals)}`;
  const { slug, folder, publisher } = listing;
  const rest = `${slug === folder ? "" : `/${encodeURI(publisherPathOf(publisher))}`} --skill ${folder}`;
  return html`${command("pericia add ", site, rest)}${command("npx skills add ", site, rest)}${unserved(site)}
<p><a href="../../${encodeURI(archivePathOf(listing))}" download>Download the zip</a></p>`;
}

function verdictSection({ measurements }: SiteEntry): Markup {
  if (measurements.length === 0)
    return html`<p>${verdictTag(undefined)}</p><p class="muted">No run has compared this exact content with having no skill.</p>`;
  const sections = measurements.map((evidence) => {
    const { lift, agents, date, runs, tasks, trials, harmed, rivals } = evidence;
    const size = [
      `${count(trials, "trial")} of ${count(tasks, "task")}`,
      rivals > 0 && `among ${count(rivals, "other skill")}`,
      runs > 1 && `pooled from ${runs} runs`,
    ];
    return html`<p>${verdictTag(evidence)}</p>
${facts([
  ["Lift", describeLift(lift)],
  ["Agent", agents.join(", ")],
  ["Date", date],
  [runs > 1 ? "Runs" : "Run", size.filter(Boolean).join(", ")],
])}
${harmed > 0 && html`<p class="high">It clearly harms ${count(harmed, "task")}.</p>`}`;
  });
  return html`${sections}
<p class="muted">Measured on this exact content, against having no skill, as the site's maker reports it. Rewards run from 0 to 1.</p>`;
}

function costSection({ tokens }: SiteEntry): Markup | null {
  const rows =
    tokens &&
    facts([
      ["Always", whole(tokens.catalog)],
      ["When loaded", `${whole(tokens.body)} more`],
      ["In its files", tokens.resources > 0 ? `up to ${whole(tokens.resources)} more` : "none"],
    ]);
  return rows && html`<section><h2>Estimated tokens</h2>${rows}</section>`;
}

function auditSection({ audit }: SiteEntry): Markup | undefined {
  if (!audit) return undefined;
  const items = [
    ...audit.findings.map(({ severity, file, line, reason }) => item(severity, `${file}:${line}`, reason)),
    ...audit.unread.map(({ path, reason }) => item("incomplete", path, `Not read: ${reason}.`)),
  ];
  const reach = reachRows(audit).map(([label, names]): [string, string] => [label, oneLine(names.join(", "), 300)]);
  return html`<section><h2>Audit</h2>${items.length > 0 ? html`<ul class="findings">${items}</ul>` : html`<p>No findings.</p>`}
${facts(reach)}</section>`;
}

function lintList(findings: readonly Finding[]): Markup {
  return html`<ul class="findings">${findings.map(({ severity, file, line, message }) => item(severity, `${file}:${line}`, message))}</ul>`;
}

function item(level: string, place: string, text: string): Markup {
  return html`<li><b class="${level}">${level}</b> <code>${place}</code> ${text}</li>`;
}

function facts(rows: readonly [string, string][]): Markup {
  return html`<dl>${rows.map(([label, value]) => html`<dt>${label}</dt><dd>${value}</dd>`)}</dl>`;
}

/** Files are shown inside the page and never served as themselves, so that no HTML or SVG among them can run. */
function fileList(files: readonly BundledFile[]): Markup[] {
  let room = MOST_SHOWN;
  return files.map(({ path, bytes, executable }) => {
    const isShown = bytes.length <= Math.min(LARGEST_SHOWN, room) && isText(bytes) && isUtf8(bytes);
    if (isShown) room -= bytes.length;
    return html`<details id="${anchorOf(path)}"><summary><code>${path}</code> <span class="muted">${count(bytes.length, "byte")}${executable && ", executable"}</span></summary>
${isShown ? html`<pre>${bytes.toString()}</pre>` : html`<p class="muted">It is too long to show, or is not text. It is in the zip.</p>`}</details>`;
  });
}
