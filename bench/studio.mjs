// How a run of 10,000 trials opens and scrolls in the studio, beside one of 1,000 in the same browser.
// Usage: npm run build && node bench/studio.mjs
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "playwright-core";
import which from "which";
import { startStudio } from "../dist/studio/index.js";
import { storeRun } from "./support/stored-run.mjs";

const [FRAMES, ROUNDS] = [120, 3];
const cwd = mkdtempSync(join(tmpdir(), "pericia-bench-"));
const env = { PATH: process.env.PATH, HOME: cwd };

/** Runs in the page: the time of each frame, while it scrolls 40 pixels a frame through the grid. */
async function scroll(frames) {
  const top = document.querySelector(".grid").getBoundingClientRect().top;
  const times = [];
  for (let i = 0; i <= frames; i++) {
    scrollTo(0, top + 40 * Math.abs(((i + 20) % 40) - 20));
    times.push(await new Promise(requestAnimationFrame));
  }
  return times.slice(1).map((time, i) => time - times[i]);
}

const runs = [];
for (const trials of [1000, 10_000])
  runs.push({ trials, id: await storeRun({ cwd, env }, trials), opens: [], frames: [] });
const studio = await startStudio({ cwd, env });
const browser = await chromium.launch({ executablePath: which.sync("chromium"), env });
for (let round = 0; round < ROUNDS; round++) {
  for (const run of runs) {
    const page = await browser.newPage();
    const start = performance.now();
    await page.goto(`${studio.url}#/runs/${run.id}`);
    await page.waitForFunction(() => document.querySelector(".cell"));
    run.opens.push(performance.now() - start);
    run.frames.push(...(await page.evaluate(scroll, FRAMES)));
    await page.close();
  }
}
await Promise.all([browser.close(), studio.close()]);
rmSync(cwd, { recursive: true });

const at = (values, share) => Math.round(values.toSorted((a, b) => a - b)[Math.floor(values.length * share)]);
console.table(
  runs.map(({ trials, opens, frames }) => ({
    trials,
    "opens, ms": at(opens, 0.5),
    "median frame, ms": at(frames, 0.5),
    "95th percentile, ms": at(frames, 0.95),
  })),
);
