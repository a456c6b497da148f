// How Pericia grows: ten times the trials, and a second worker. Build first. Usage: node bench/growth.mjs [trials|workers]
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { availableParallelism, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startRedis } from "../test/support/redis.mjs";
import { target } from "./support/measure.mjs";
import { launch, printed, startProvider, writeSkill } from "./support/world.mjs";

const REPLY_MS = 2000;
const dir = mkdtempSync(join(tmpdir(), "bench-"));
const row = (name, text) => console.log(`${name}: ${text}`);

/** One whole command in a fresh store, with its own peak memory and processor time. Every trial must pass. */
async function measure(trials, flags, graders) {
  const home = mkdtempSync(join(dir, "home-"));
  const skill = writeSkill(join(home, "vault"), { tasks: [{ name: "open", instruction: "Open it.", graders }] });
  const file = join(home, "usage.json");
  const onExit = `process.on("exit", () => writeFileSync(${JSON.stringify(file)}, JSON.stringify(process.resourceUsage())))`;
  const hook = `--import=data:text/javascript,${encodeURIComponent(`import { writeFileSync } from "node:fs"; ${onExit}`)}`;
  const start = performance.now();
  const args = ["eval", "--json", `--trials=${trials / 2}`, ...flags];
  const { stdout, stderr } = await launch(args, skill, { HOME: home }, [hook]).ended;
  const seconds = (performance.now() - start) / 1000;
  if (!stdout || JSON.parse(stdout).trials.filter((one) => one.reward === 1).length !== trials)
    throw new Error(`Not every trial passed:\n${stderr.slice(-1000)}`);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(readFileSync(file));
  return { seconds, mb: (maxRSS * 1024) / 1e6, cpu: (userCPUTime + systemCPUTime) / 1e6 };
}

async function moreTrials() {
  const run = async (trials) => {
    const one = await measure(trials, ["--command=true"], [{ type: "check", run: "true" }]);
    row(
      `${trials} trials`,
      `${one.seconds.toFixed(1)} s, ${one.cpu.toFixed(1)} s of its own CPU, ${one.mb.toFixed(0)} MB`,
    );
    return one;
  };
  const [few, many] = [await run(1000), await run(10_000)];
  target("Time, 10,000 trials / 1,000", many.seconds / few.seconds, { most: 11 });
  target("Peak memory at 10,000 trials, MB", many.mb, { most: 300 });
}

async function moreWorkers() {
  let onRequest;
  const provider = await startProvider(() => {
    onRequest?.();
    return sleep(REPLY_MS, { text: "Done." });
  });
  const nextRequest = () =>
    new Promise((resolve) => {
      onRequest = () => resolve(performance.now());
    });
  const redis = await startRedis(dir);
  const workers = [];
  const run = (trials) =>
    measure(trials, ["--queue", redis.url, "--model=compatible/m"], [{ type: "output", contains: "Done" }]);
  async function addWorker() {
    const worker = launch(["worker", "--queue", redis.url, "--parallel=4"], dir, { HOME: dir, ...provider.env });
    workers.push(worker);
    await printed(worker, /Taking trials/);
  }
  async function withOneMore() {
    await addWorker();
    const { seconds } = await run(160);
    row(`160 trials, workers: ${workers.length}`, `${seconds.toFixed(1)} s`);
    return seconds;
  }
  try {
    const ratio = (await withOneMore()) / (await withOneMore());
    target("Speed, two workers / one", ratio, { least: 1.8 });

    // The only worker is killed as soon as it has a trial, which is when its lock has longest to run.
    workers[0].child.kill("SIGTERM");
    await workers[0].ended;
    const finished = run(2);
    const killedAt = await nextRequest();
    workers[1].child.kill("SIGKILL");
    await addWorker();
    target("Seconds until a killed worker's trial runs again", ((await nextRequest()) - killedAt) / 1000, { most: 15 });
    await finished;
  } finally {
    for (const worker of workers) worker.child.kill("SIGTERM");
    await Promise.all(workers.map((worker) => worker.ended));
    await redis.kill();
    provider.close();
  }
}

try {
  console.log(`Node ${process.version}, ${availableParallelism()} cores, load ${loadavg()[0].toFixed(1)} at the start`);
  if (process.argv[2] !== "workers") await moreTrials();
  if (process.argv[2] !== "trials") await moreWorkers();
} finally {
  rmSync(dir, { recursive: true, force: true });
}
