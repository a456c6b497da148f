import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { SiteEntry } from "./listing.ts";

/** The whole of every skill would make a large directory slow to search on a phone. */
const SEARCHED_LENGTH = 4000;

/** Runs on every page. Each page can be read without it. */
export const SITE_SCRIPT = `"use strict";
const root = new URL(".", document.currentScript.src);
if (root.protocol !== "file:") {
  for (const span of document.querySelectorAll("[data-address]")) span.textContent = root.href.slice(0, -1);
  for (const part of document.querySelectorAll(".command, .unserved")) part.hidden = part.matches(".unserved");
}

for (const button of document.querySelectorAll(".command button")) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

function openFile() {
  const target = document.getElementById(decodeURIComponent(location.hash.slice(1)));
  if (target instanceof HTMLDetailsElement) target.open = true;
}
addEventListener("hashchange", openFile);
openFile();

const box = document.getElementById("search");
if (box) {
  const [list, status] = ["skills", "status"].map((id) => document.getElementById(id));
  const cards = new Map([...list.children].map((card) => [card.dataset.skill, card]));
  let loading;
  const load = () =>
    (loading ??= new Promise((onload, onerror) => {
      document.head.append(Object.assign(document.createElement("script"), { src: root + "search.js", onload, onerror }));
    }));
  async function show() {
    try {
      await load();
    } catch {
      loading = undefined;
      status.textContent = "The search could not be loaded.";
      return;
    }
    const query = box.value.trim();
    const named = [...cards.keys()].filter((name) => name.includes(query.toLowerCase()));
    const names = new Set([...(query ? skillIndex.search(query, 60).map((match) => match.name) : []), ...named]);
    list.replaceChildren(...[...names].map((name) => cards.get(name)));
    status.textContent = !query ? "" : names.size > 0 ? "Best matches first." : "No skill matches.";
  }
  box.hidden = false;
  box.addEventListener("focus", show, { once: true });
  box.addEventListener("input", show);
  addEventListener("pageshow", () => box.value && show());
}
`;

/**
 * The runtime's own search, with these skills in it. Its modules are joined into one plain script, since browsers
 * load no modules from a page that is opened as a file.
 */
export function searchScript(listings: readonly SiteEntry[]): string {
  const stemmer = createRequire(import.meta.url).resolve("stemmer");
  const own = ["terms", "field", "index"].map(
    (name) => new URL(`../../../dist/runtime/search/${name}.js`, import.meta.url),
  );
  const code = [stemmer, ...own].map((file) => readFileSync(file, "utf8").replace(/^import .*\n|^export /gm, ""));
  const licence = readFileSync(join(dirname(stemmer), "license"), "utf8");
  const documents = listings.map(({ slug, description, body }) => ({
    name: slug,
    description,
    body: body.slice(0, SEARCHED_LENGTH),
  }));
  return `/* Includes the package "stemmer".\n\n${licence}*/\nvar skillIndex = (() => {\n${code.join("\n")}\nreturn new SearchIndex(${JSON.stringify(documents)});\n})();\n`;
}
