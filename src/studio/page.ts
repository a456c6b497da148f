import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { escapeXml } from "../base/text.ts";
import type { Viewer } from "./viewers.ts";

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="6" fill="#3d4fc4"/><path d="M5 12h14M5 9v6M19 9v6" stroke="#fff" stroke-width="1.8" stroke-linecap="round"/><circle cx="13.500" cy="12" r="2.800" fill="#fff"/></svg>`;

/**
 * One of the built web apps as a single document, and the policy under which only its own scripts run and nothing is
 * fetched from elsewhere. `data` is embedded as JSON that no text in it can break out of.
 */
export function pageOf(app: "studio" | "report", title: string, data: unknown, viewers: readonly Viewer[]) {
  const asset = (file: string) => readFileSync(new URL(`../web/${file}`, import.meta.url), "utf8");
  const scriptOf = (name: string) => asset(`${name}.js`).replace(/<(?=\/script|!--)/gi, "\\x3C");
  const script = scriptOf(app);
  const held = viewers.map((name) => ({ name, text: scriptOf(name) }));
  const hashOf = (text: string) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  const policy = [
    "default-src 'none'",
    `script-src ${[script, ...held.map(({ text }) => text)].map(hashOf).join(" ")}`,
    "style-src 'unsafe-inline'",
    "img-src data:",
    "font-src data:",
    ...(app === "studio" ? ["connect-src 'self'"] : []),
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
  const html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>${escapeXml(title)}</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">
<style>${asset(`${app}.css`)}</style>
</head>
<body>
<div id="app"><noscript>This page needs JavaScript.</noscript></div>
<script type="application/json" id="data">${JSON.stringify(data).replaceAll("<", "\\u003c")}</script>
${held.map(({ name, text }) => `<script type="text/plain" id="viewer-${name}">${text}</script>`).join("\n")}
<script>${script}</script>
</body>
</html>
`;
  return { html, policy };
}
