import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Libsql from "libsql";
import { expect, test } from "vitest";
import { folder, PATH, pericia, ROOT, start, write } from "../../support/cli.ts";
import {
  evalArgs,
  processesWith,
  project,
  READER,
  rewards,
  serve,
  skillText,
  suiteText,
  task,
} from "../../support/project.ts";

/** Starts ten trials, of which the fifth hangs in a command until the run is ended. */
async function stuckAfterFour(mark: string, ...more: string[]) {
  const server = await serve(() => {
    const hang = { name: "bash", input: { command: `sleep ${mark} & sleep ${mark}` } };
    return server.requests.length === 5 ? { calls: [hang] } : { text: "xyzzy" };
  });
  const dir = project();
  const env = { ...server.env.compatible, TMPDIR: folder() };
  const running = start(
    dir,
    ["eval", "vault", "--json", "--model", "compatible/m", "--parallel", "1", "--trials", "5", ...more],
    env,
  );
  await expect.poll(() => processesWith(mark).length, { timeout: 60_000 }).toBeGreaterThan(1);
  return { server, dir, env, running };
}

test.each([
  ["SIGINT", "os", "600.201"],
  ["SIGTERM", "os", "600.202"],
  ["SIGKILL", "os", "600.203"],
  ["SIGKILL", "none", "600.204"],
])("%s after 4 of 10 trials stores 4 and leaves nothing, and resuming runs 6 (%s)", async (signal, sandbox, mark) => {
  const { server, dir, env, running } = await stuckAfterFour(mark, "--sandbox", sandbox);
  expect((await pericia(dir, ["report", "--json"])).json).toMatchObject({ status: "running", trials: { length: 4 } });
  expect((await pericia(dir, ["eval", "vault", "--resume"], env)).said).toContain("still going");
  running.child.kill(signal);
  expect((await running.ended).code).toBe(signal === "SIGKILL" ? null : 130);
  await expect.poll(() => [...processesWith(mark), ...readdirSync(env.TMPDIR)], { timeout: 20_000 }).toEqual([]);
  expect((await pericia(dir, ["report", "--json"])).json).toMatchObject({
    status: "interrupted",
    trials: { length: 4 },
  });

  const { code, json } = await pericia(dir, ["eval", "vault", "--json", "--resume"], env);
  expect([code, json.trials.length, server.requests.length - 5]).toEqual([0, 10, 6]);
});

test("a run is not resumed once its skill, suite or model has changed, nor unsandboxed from a copied store", async () => {
  const { dir, env, running } = await stuckAfterFour("600.205", "--sandbox", "none");
  running.child.kill("SIGINT");
  await running.ended;
  const refusal = async (...more) => {
    const { code, said } = await pericia(dir, ["eval", "vault", "--resume", ...more], env);
    return `${code} ${said}`;
  };
  expect(await refusal("--model", "compatible/other")).toMatch(/^2 .*the model of "open" changed/);
  cpSync(join(dir, ".pericia"), join(dir, "copy"), { recursive: true });
  expect(await refusal("--store", "copy")).toMatch(/^2 .*the sandbox of "open" changed/);
  write(dir, { "vault/eval.yaml": suiteText([task({ graders: [{ type: "output", contains: "plugh" }] })]) });
  expect(await refusal()).toMatch(/^2 .*the grading of "open" changed/);
  write(dir, { "vault/SKILL.md": skillText("Edited.") });
  expect(await refusal()).toMatch(/^2 .*the skill has changed \(SKILL.md\)/);
});

test("--regrade applies changed graders to the files that each trial left, with no agent", async () => {
  const withGraders = (...graders) => suiteText([task({ workspace: ["old.txt"], graders })]);
  const dir = project([], { "vault/old.txt": "old", "vault/eval.yaml": withGraders({ type: "check", run: "false" }) });
  const agent = `rm old.txt; mkdir -p a/b; { ${READER}; } > a/out; echo $RANDOM$RANDOM | tee /tmp/log > id; chmod +x id; ln -s id link`;
  const first = (await pericia(dir, evalArgs(agent, "--trials", "5"))).json;
  const idOf = async (run) => (await pericia(dir, ["report", run.id, "--trial", "open/with/0", "--json"])).json.changes;

  const run = "grep -q xyzzy a/out && test ! -e old.txt -a -d a/b -a -x id -a -L link && cmp id /tmp/log";
  write(dir, { "vault/eval.yaml": withGraders({ type: "check", run }) });
  const second = (await pericia(dir, ["eval", "vault", "--regrade", "--json"])).json;
  expect([first.verdict, second.verdict]).toEqual(["inconclusive", "helps"]);
  expect(await idOf(second)).toEqual(await idOf(first));
  expect(rewards((await pericia(dir, ["report", first.id, "--json"])).json)).toEqual([0, 0, 0, 0, 0]);

  await pericia(dir, evalArgs("mkdir -p node_modules/x", "--trials", "1"));
  expect(await pericia(dir, ["eval", "vault", "--regrade"])).toMatchObject({
    code: 2,
    said: expect.stringContaining("node_modules was not stored whole"),
  });
});

test("a run that stopped early is graded again up to the look at which it stopped", async () => {
  const dir = project([task(), task({ name: "again" })]);
  const first = (await pericia(dir, evalArgs(READER))).json;
  const regraded = async (contains) => {
    const graders = [{ type: "output", contains }];
    write(dir, { "vault/eval.yaml": suiteText([task({ graders }), task({ name: "again", graders })]) });
    const { code, json } = await pericia(dir, ["eval", "vault", "--regrade", "--json"]);
    return [code, json.verdict, json.sequential.trials, json.trials.length];
  };
  expect(await regraded("password")).toEqual([0, "helps", 3, first.trials.length]);
  expect(await regraded("plugh")).toEqual([0, "inconclusive", 2, first.trials.length]);
  expect(await regraded("vault")).toEqual([0, "helps", 3, first.trials.length]);
});

test("a store from a newer release is refused and left alone", async () => {
  const dir = project();
  await pericia(dir, evalArgs("true", "--trials", "1"));
  const file = join(dir, ".pericia/runs.db");
  const db = new Libsql(file);
  db.exec("PRAGMA user_version = 999");
  db.close();
  const before = readFileSync(file);
  expect(await pericia(dir, evalArgs("true"))).toMatchObject({
    code: 2,
    said: expect.stringContaining("newer Pericia"),
  });
  expect(readFileSync(file).equals(before)).toBe(true);
});

test("--regrade is refused when the file that a grader reads may be among those past the limit", async () => {
  const dir = project([task({ graders: [{ type: "file", path: "answer.txt", contains: "xyzzy" }] })]);
  await pericia(dir, evalArgs("seq 2000 | xargs touch; echo xyzzy > answer.txt", "--trials", "1", "--no-baseline"));
  expect(await pericia(dir, ["eval", "vault", "--regrade"])).toMatchObject({
    code: 2,
    said: expect.stringContaining("was not stored whole"),
  });
});

test("a damaged store is named, with the way out", async () => {
  const dir = folder({ ".pericia/runs.db": "This is no database, whatever its name says." });
  expect((await pericia(dir, ["report"])).said).toMatch(/runs.db cannot be used.*Move it away/);
});

test("a read-only store can be reported on, and is refused for a new run", async () => {
  const dir = project();
  await pericia(dir, evalArgs(READER));
  const store = join(dir, ".pericia");
  const readOnly = (...args) => {
    const command = [
      "--dev-bind",
      "/",
      "/",
      "--ro-bind",
      store,
      store,
      process.execPath,
      join(ROOT, "dist/cli/main.js"),
    ];
    return spawnSync("bwrap", [...command, ...args], { cwd: dir, env: { PATH, HOME: folder() }, encoding: "utf8" });
  };
  expect(readOnly("report")).toMatchObject({ status: 0, stdout: expect.stringContaining("HELPS") });
  expect(readOnly(...evalArgs(READER, "--sandbox", "none"))).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Choose a folder that you can write to"),
  });
});
