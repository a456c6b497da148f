import { type ChildProcess, execFileSync, fork, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

export const ROOT = join(import.meta.dirname, "../..");
const BIN = join(ROOT, "dist/cli/main.js");
const STREAMS = ["stdout", "stderr"] as const;
export const PATH = `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`;

/** Writes files below `dir`. One that starts with `#!` is made executable. */
export function write(dir: string, files: Record<string, string | Buffer>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content, { mode: content.toString().startsWith("#!") ? 0o755 : 0o644 });
  }
  return dir;
}

/** A temp folder that lasts for one test. */
export function folder(files: Record<string, string | Buffer> = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "test-")));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return write(dir, files);
}

function outcome(code: number | null, { stdout, stderr }: { stdout: string; stderr: string }) {
  return {
    code,
    stdout,
    stderr,
    /** Both streams with wrapped lines joined, for matching sentences. */
    said: `${stdout} ${stderr}`.replace(/\s+/g, " "),
    get json() {
      if (stdout === "") throw new Error(`Exit ${code} with no output:\n${stderr}`);
      return JSON.parse(stdout);
    },
  };
}

/** Starts the built command line in a new process, with a fresh home and no variables but PATH and `env`. */
export function start(cwd: string, args: string[], env: Record<string, string> = {}) {
  const child = spawn(process.execPath, [BIN, ...args], {
    cwd,
    env: { PATH, HOME: folder(), ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const seen = { stdout: "", stderr: "" };
  for (const name of STREAMS) {
    child[name].setEncoding("utf8").on("data", (text) => {
      seen[name] += text;
    });
  }
  return { child, seen, ended: once(child, "close").then(([code]) => outcome(code, seen)) };
}

/** Variables that Node or a library reads once, as it starts. */
const READ_AT_START = /^(NODE_|UV_|SSL_|OPENSSL_|LD_|LC_|(TZ|LANG|TERM|CI|DEBUG|FORCE_COLOR|NO_COLOR)$)/;
/** A warm process ends each command's output with this, the exit code and a newline. */
const END = `\n${randomUUID()} `;
const idle = new Set<ChildProcess>();

function startWarm() {
  const child = fork(new URL("./warm-process.mjs", import.meta.url), [BIN, END], {
    env: {},
    execArgv: ["--expose-gc"],
    stdio: ["ignore", "pipe", "pipe", "ipc"],
  });
  for (const name of STREAMS) child[name].setEncoding("utf8");
  return child.on("exit", () => idle.delete(child));
}

/**
 * Runs a command to its end as `start` would, but in a process that has already loaded the libraries. Commands that
 * overlap each get their own, and one that crashes or keeps a file open is not used again.
 */
export async function pericia(cwd: string, args: string[], env: Record<string, string> = {}) {
  if (process.env.PERICIA_TEST_COLD || process.platform !== "linux") return start(cwd, args, env).ended;
  if (Object.keys(env).some((name) => READ_AT_START.test(name))) return start(cwd, args, env).ended;
  const [child = startWarm()] = idle;
  idle.delete(child);
  const seen = { stdout: "", stderr: "" };
  let code: number | null | undefined;
  onTestFinished(() => void (code === undefined && child.kill("SIGKILL")));
  const codes = STREAMS.map(
    (name) =>
      new Promise<number>((resolve) => {
        child[name].removeAllListeners("data").on("data", (text) => {
          seen[name] += text;
          const [, last] = seen[name].slice(-END.length - 4).split(END);
          if (!last?.endsWith("\n")) return;
          seen[name] = seen[name].slice(0, -END.length - last.length);
          resolve(Number(last));
        });
      }),
  );
  child.send({ cwd, args, env: { PATH, HOME: folder(), ...env } });
  [code] = await Promise.race([Promise.all(codes), once(child, "close")]);
  child.removeAllListeners("close").removeAllListeners("error");
  if (child.exitCode === null && child.signalCode === null) idle.add(child);
  return Object.assign(outcome(code, seen), { pid: child.pid });
}

export function git(cwd: string, ...args: string[]) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main"];
  return execFileSync("git", [...identity, ...args], {
    cwd,
    env: { PATH, HOME: cwd },
    encoding: "utf8",
    stdio: "pipe",
  });
}
