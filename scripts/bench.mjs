// Runs the benchmarks in bench/ one after another, and then lists each figure beside its target.
// Usage: npm run bench -- DATA [NAME...]. docs/figures.md says what the data folder holds.
// What follows a colon goes to that benchmark, as in features:lint,site.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { availableParallelism, cpus, loadavg, tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { extract } from "tar";

const BENCH = join(import.meta.dirname, "../bench");
/** The part of the data folder that a benchmark reads, if any. */
const READS = {
  add: "corpus",
  features: "corpus",
  harbor: "tasks",
  lint: "corpus",
  "lint-corpus": "corpus",
  review: "corpus",
  routing: "routing",
  scale: "corpus",
  suites: "repositories",
};

const NO_TARGET = "no target: its figures are above";

const all = readdirSync(BENCH).flatMap((file) => (file.endsWith(".mjs") ? basename(file, ".mjs") : []));
const [folder, ...chosen] = process.argv.slice(2);
// npm runs a script in the package's folder, and says where it was called.
const data = folder && resolve(process.env.INIT_CWD ?? ".", folder);
if (!data || !existsSync(data) || chosen.some((name) => !all.includes(name.split(":")[0]))) {
  console.error(`Usage: npm run bench -- DATA [NAME...]\nDATA is a folder. The names are ${all.join(", ")}.`);
  process.exit(2);
}

const scratch = mkdtempSync(join(tmpdir(), "pericia-bench-"));

/** A part is a folder, or a .tar.gz that holds that folder. */
function locate(part) {
  const archive = join(data, `${part}.tar.gz`);
  const find = () => [data, scratch].map((dir) => join(dir, part)).find((dir) => existsSync(dir));
  if (!find() && existsSync(archive)) extract({ file: archive, cwd: scratch, sync: true });
  return find();
}

async function run(asked) {
  const [name, ...words] = asked.split(/[:,]/);
  const args = [...(name in READS ? [locate(READS[name])] : []), ...words];
  if (args.includes(undefined)) return [`NOT RUN: there is no ${READS[name]} in ${data}`];
  const child = spawn(process.execPath, [join(BENCH, `${name}.mjs`), ...args], { stdio: ["ignore", "pipe", 2] });
  const ended = once(child, "close");
  const results = [];
  for await (const line of createInterface({ input: child.stdout })) {
    console.log(line);
    if (/: (met|MISSED)\)$/.test(line)) results.push(line);
  }
  const [code, signal] = await ended;
  if (code !== 0 && !results.some((line) => line.endsWith("MISSED)")))
    results.push(`FAILED: it ended with ${code ?? signal}`);
  return results.length > 0 ? results : [NO_TARGET];
}

try {
  const summary = [];
  for (const name of chosen.length > 0 ? chosen : all) {
    console.log(`\n== ${name}, at load ${loadavg()[0].toFixed(1)}`);
    summary.push(...(await run(name)).map((line) => `${name.padEnd(18)} ${line}`));
  }
  console.log(`\n== Node ${process.version}, ${availableParallelism()} cores of ${cpus()[0]?.model}`);
  console.log(summary.join("\n"));
  if (!summary.every((line) => line.endsWith(": met)") || line.endsWith(NO_TARGET))) process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
