import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { type BrowserContext, chromium, type Locator, type Page } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import which from "which";
import { folder, PATH, pericia, ROOT } from "./cli.ts";
import { studioClient } from "./studio-client.ts";

/** Starts the built studio on a project. */
export async function startStudio(cwd: string, { env = {}, bin = `${ROOT}/dist/cli/main.js` } = {}) {
  const child = spawn(process.execPath, [bin, "studio"], { cwd, env: { PATH, HOME: folder(), ...env } });
  const ended = once(child, "close");
  const stop = () => child.kill("SIGINT") && ended;
  onTestFinished(async () => void (await stop()));
  const [url] = await Promise.race([
    once(createInterface(child.stdout), "line"),
    ended.then(() => Promise.reject(new Error(String(child.stderr.read())))),
  ]);
  return { ...studioClient(url), stop };
}

/** The same in the test's own process, whose modules all the tests of a file share. It starts far sooner. */
export async function openStudio(cwd: string, env = {}) {
  const library = await import("../../dist/studio/index.js");
  const studio = await library.startStudio({ cwd, env: { PATH, HOME: folder(), ...env } });
  onTestFinished(() => studio.close());
  return { ...studioClient(studio.url), stop: studio.close };
}

/** The name and the bytes of the file that a press on `control` downloads. */
export async function downloaded(control: Locator) {
  const [file] = await Promise.all([control.page().waitForEvent("download"), control.click()]);
  return { name: file.suggestedFilename(), bytes: readFileSync(await file.path()) };
}

export async function reportOf(dir: string) {
  const { stdout } = await pericia(dir, ["report", "--format", "html"]);
  return visit(pathToFileURL(join(folder({ "report.html": stdout }), "report.html")).href);
}

let shared: Promise<BrowserContext> | undefined;
afterAll(async () => (await shared)?.browser()?.close());

/** A window is slow to open, so a file's pages are tabs of one. Each studio has its own origin, and so its own storage. */
async function openWindow() {
  const args = ["--disable-gpu", "--disable-software-rasterizer"];
  const browser = await chromium.launch({ executablePath: which.sync("chromium"), env: { PATH }, args });
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, locale: "en-GB" });
  await context.newPage();
  return context;
}

/** Opens a page in the system's Chromium. The test fails if it throws, alerts, or asks anything of another origin. */
export async function visit(url: string): Promise<Page> {
  shared ??= openWindow();
  const page = await (await shared).newPage();
  page.setDefaultTimeout(60_000);
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  page.on("console", (line) => /Content Security Policy/.test(line.text()) && faults.push(line.text()));
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) faults.push(request.url());
  });
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

/** Whether nothing covers the middle of an element, and it is in the window without any scrolling. */
export const isInView = (element: Locator) =>
  element.evaluate((own) => {
    const { x, y, width, height } = own.getBoundingClientRect();
    return own.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });

export const button = (within: Page | Locator, name: string) => within.getByRole("button", { name, exact: true });
export const link = (within: Page | Locator, name: string) => within.getByRole("link", { name, exact: true });
export const shows = (within: Page | Locator, text: string | RegExp) =>
  within.getByText(text).filter({ visible: true }).first().waitFor();

/** No serious violation in the light theme, and none of contrast, which is all that differs, in the dark one. */
export async function expectAccessible(page: Page) {
  await page.evaluate(`window.axe || (() => { ${axe.source} })()`);
  for (const [colorScheme, options] of [
    ["dark", { runOnly: ["color-contrast"] }],
    ["light", {}],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(
      (given) => window.axe.run({ ...given, iframes: false, resultTypes: ["violations"] }),
      options,
    );
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    expect(
      serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`)),
    ).toEqual([]);
  }
}
