// What a fixture of 9,000 files costs, as a ratio to the same task with none. The agent edits one file and adds one.
// Build first. Usage: node bench/fixtures.mjs [rounds] [sandbox]
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { median, PERICIA, target } from "./support/measure.mjs";
import { writeSkill } from "./support/world.mjs";

const FILES = 9000;
const BOTH_ARMS = 10;
/** An empty trial is so short that it takes many to stand out from the start-up. */
const FURTHER = { empty: 40, large: 5 };
const AGENT = "mkdir -p repo/p0/m0; echo edited >> repo/p0/m0/f0.js; echo done > out.txt";

const rounds = Number(process.argv[2] ?? 3);
const sandbox = process.argv[3] ?? "os";
const dir = mkdtempSync(join(tmpdir(), "bench-"));

function writeProject(size, setup) {
  const cwd = mkdtempSync(join(dir, "project-"));
  const task = { name: "edit", instruction: "Edit it.", setup, graders: [{ type: "check", run: "test -s out.txt" }] };
  if (size === "large") task.workspace = [{ src: "evals/repo", dest: "repo" }];
  const skill = writeSkill(join(cwd, "vault"), { tasks: [task] });
  for (let i = 0; size === "large" && i < FILES; i++) {
    const folder = join(skill, `evals/repo/p${i % 30}/m${i % 300}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `f${i}.js`), `export const value = ${i};\n`.repeat(50));
  }
  return cwd;
}

/** The milliseconds of a run with a new store. Its CPU time leaves out sandboxed processes that nothing waits for. */
function time(cwd, trials, flags) {
  for (const folder of [".", "vault"]) rmSync(join(cwd, folder, ".pericia"), { recursive: true, force: true });
  const args = [PERICIA, "eval", "vault", "--json", `--sandbox=${sandbox}`, "--command", AGENT, ...flags];
  const env = { PATH: process.env.PATH, HOME: mkdtempSync(join(dir, "home-")), TIMEFORMAT: "%R %U %S" };
  const options = { cwd, env, encoding: "utf8", maxBuffer: 2 ** 28 };
  const { stdout, stderr } = spawnSync("bash", ["--norc", "-c", 'time "$@"', "-", process.execPath, ...args], options);
  const passed = stdout && JSON.parse(stdout).trials.filter((one) => one.reward === 1).length;
  if (passed !== trials) throw new Error(`Not every trial passed: ${stderr}`);
  const [wall, user, system] = stderr.trim().split("\n").at(-1).split(" ").map(Number);
  return { wall: wall * 1000, cpu: (user + system) * 1000 };
}

const MEASURES = {
  "each further trial"(cwd, size) {
    const run = (trials) => time(cwd, trials, [`--trials=${trials}`, "--no-baseline", "--parallel=1"]);
    const [one, many] = [run(1), run(1 + FURTHER[size])];
    return { wall: (many.wall - one.wall) / FURTHER[size], cpu: (many.cpu - one.cpu) / FURTHER[size] };
  },
  "a run of five trials an arm": (cwd) => time(cwd, BOTH_ARMS, ["--trials=5"]),
};

try {
  console.log(`Node ${process.version}, ${availableParallelism()} cores, load ${loadavg()[0].toFixed(1)} at the start`);
  console.log(`${FILES} files against none in the ${sandbox} sandbox, taking turns, median of ${rounds} rounds`);
  for (const setup of [undefined, "echo made > made.txt"]) {
    const [empty, large] = [writeProject("empty", setup), writeProject("large", setup)];
    for (const [measured, measure] of Object.entries(MEASURES)) {
      const name = setup ? `${measured}, after a setup step` : measured;
      const pairs = Array.from({ length: rounds }, () => [measure(large, "large"), measure(empty, "empty")]);
      const ratio = (clock) => median(pairs.map(([a, b]) => a[clock] / b[clock]));
      const both = (clock) =>
        [0, 1].map((i) => median(pairs.map((pair) => pair[i][clock])).toFixed(0)).join(" against ");
      console.log(`${name}: ${both("wall")} ms; CPU ${both("cpu")} ms, ratio ${ratio("cpu").toFixed(1)}`);
      target(`${name}, ratio to no fixture`, ratio("wall"), { most: 2 });
    }
  }
} finally {
  rmSync(dir, { recursive: true, force: true });
}
