// Times each feature through each interface that has it, on an input of the usual size and on ten times that.
// Usage, on Linux after `npm run build`: node bench/features.mjs <folder of real skills> [WORD...]
// A word is a feature ("lint"), an interface ("studio") or both ("lint/studio"). The rows are in features/rows.mjs.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { script } from "./features/inputs.mjs";
import { ROWS } from "./features/rows.mjs";
import { Session } from "./features/session.mjs";
import { target } from "./support/measure.mjs";
import { startProvider } from "./support/world.mjs";

const [corpus, ...words] = process.argv.slice(2);
const all = ROWS.flatMap(([feature, input, interfaces]) =>
  Object.entries(interfaces).map(([via, run]) => ({ feature, input, via, run })),
);
const isNamed = ({ feature, via }, word) => [feature, feature.split(" ")[0], via, `${feature}/${via}`].includes(word);
if (!corpus || words.some((word) => !all.some((row) => isNamed(row, word)))) {
  const known = new Set([...all.map(({ feature }) => feature), ...all.map(({ via }) => via)]);
  console.error(`Usage: node bench/features.mjs FOLDER [WORD...]\nThe words are: ${[...known].join(", ")}.`);
  process.exit(2);
}

const scratch = mkdtempSync(join(tmpdir(), "pericia-bench-"));
const provider = await startProvider(script);

async function measure({ input, run }, size) {
  const home = mkdtempSync(join(scratch, "row-"));
  const cwd = join(home, "project");
  mkdirSync(cwd);
  const env = { PATH: process.env.PATH, HOME: home, ...provider.env };
  const place = { cwd, env, size, corpus: resolve(corpus), scratch };
  const session = new Session({ ...place, ...(await input.make(place)) });
  try {
    const { value, ...cost } = await run(session);
    if (value !== size) throw new Error(`It dealt with ${JSON.stringify(value)} ${input.unit}, and not ${size}.`);
    return cost;
  } finally {
    await session.close();
    rmSync(home, { recursive: true, force: true });
  }
}

try {
  const cell = ({ wall, cpu }) => `${wall.toFixed(2)} (${cpu.toFixed(2)})`;
  let worst = { growth: 0 };
  console.log("| Feature | Through | Input | Seconds (CPU) | Ten times the input | Growth |");
  console.log("| --- | --- | --- | --- | --- | --- |");
  for (const row of all.filter((one) => words.length === 0 || words.some((word) => isNamed(one, word)))) {
    const { feature, via, input } = row;
    try {
      const [small, large] = [await measure(row, input.size), await measure(row, 10 * input.size)];
      // CPU time comes in hundredths of a second, which is too coarse for a ratio of less.
      const growth = small.cpu >= 0.05 ? large.cpu / small.cpu : undefined;
      const cells = [feature, via, `${input.size} ${input.unit}`, cell(small), cell(large), growth?.toFixed(1) ?? ""];
      console.log(`| ${cells.join(" | ")} |`);
      if (growth > worst.growth) worst = { growth, name: `${feature}/${via}` };
    } catch (error) {
      console.log(`${feature}/${via} did its work: no (${error.message.slice(-600).replace(/\s+/g, " ")}: MISSED)`);
      process.exitCode = 1;
    }
  }
  if (worst.name) target(`The worst growth of CPU time, ${worst.name}`, worst.growth, { most: 11 });
} finally {
  provider.close();
  rmSync(scratch, { recursive: true, force: true });
}
