// One row's processes, and the clock for them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { startRedis } from "../../test/support/redis.mjs";
import { PERICIA } from "../support/measure.mjs";
import { launch, printed } from "../support/world.mjs";

/** Linux gives a process's user and system time, and then those of its ended children, in hundredths of a second. */
function cpuOf(pid, from) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
  return fields.slice(from === "own" ? 11 : 13, 15).reduce((sum, ticks) => sum + ticks / 100, 0);
}

/** It has the input's `cwd`, `env` and `size`, and whatever else the input's `make` gave. */
export class Session {
  #running = new Set();
  #cleanups = [];

  constructor(place) {
    Object.assign(this, place);
  }

  /** What `work` gives, with its wall time and the CPU time of every process that this session started. */
  async time(work) {
    const cpu = () => [...this.#running].reduce((sum, pid) => sum + cpuOf(pid, "own"), cpuOf("self", "children"));
    const [before, start] = [cpu(), performance.now()];
    const value = await work();
    return { value, wall: (performance.now() - start) / 1000, cpu: Math.max(0, cpu() - before) };
  }

  /** Runs a command to its end. Findings, which exit 1, are no failure. */
  async run(args) {
    const { code, stdout, stderr } = await launch(args, this.cwd, this.env).ended;
    if (code > 1) throw new Error(`${args[0]} exited ${code}: ${stderr}`);
    return args.includes("--json") ? JSON.parse(stdout) : stdout;
  }

  /** Starts a command that keeps running, and waits until it has printed `ready`. */
  async serve(args, ready) {
    const server = launch(args, this.cwd, this.env);
    this.#keep(server.child);
    await printed(server, ready);
    return server;
  }

  /** Starts Node with a pipe for its input. */
  node(args) {
    return this.#keep(spawn(process.execPath, args, { cwd: this.cwd, env: this.env }));
  }

  pericia(args) {
    return this.node([PERICIA, ...args]);
  }

  async redis() {
    const redis = await startRedis(this.env.HOME);
    this.#cleanups.push(redis.kill);
    return redis.url;
  }

  #keep(child) {
    this.#running.add(child.pid);
    const ended = once(child, "exit").then(() => this.#running.delete(child.pid));
    this.#cleanups.push(() => child.kill() && ended);
    return child;
  }

  async close() {
    for (const cleanup of this.#cleanups.reverse()) await cleanup();
  }
}
