// Reuse, regrading and resuming: whatever stands in for a fresh trial must be as good as one.
import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import Libsql from "libsql";
import { expect, test } from "vitest";
import { folder, git, PATH, pericia, start, write } from "../../support/cli.ts";
import { evalArgs, followsSkill, project, rewards, serve, skillText, suiteText, task } from "../../support/project.ts";

const MODEL = ["eval", "vault", "--json", "--model", "compatible/m", "--trials", "5"];
const reused = (run) => run.trials.filter((trial) => trial.reusedFrom).length;

function sql(dir, statement) {
  const db = new Libsql(join(dir, ".pericia/runs.db"));
  db.exec(statement);
  db.close();
}

test("some baseline trials always run, and stored ones are dropped once a server has swapped its weights", async () => {
  let answer = "I do not know.";
  const server = await serve(() => ({ text: answer }));
  const dir = project();
  const run = async () => (await pericia(dir, MODEL, server.env.compatible)).json;
  await run();
  expect([reused(await run()), server.requests.length]).toEqual([3, 17]);

  answer = "xyzzy";
  const after = await run();
  expect([after.verdict, reused(after), rewards(after, "baseline")]).toEqual(["inconclusive", 0, [1, 1, 1, 1, 1]]);
  expect(rewards(await run(), "baseline")).toEqual([1, 1, 1, 1, 1]);
});

test("an earlier version that was measured is reused under a gate, from a store that was restored from a cache", async () => {
  const server = await serve(followsSkill);
  const dir = project([task(), task({ name: "again" })]);
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Old"]]) git(dir, ...args);
  const tools = folder({ tool: "#!/bin/sh\n" });
  const env = { ...server.env.compatible, PATH: `${tools}:${PATH}` };
  const run = async (...more) =>
    (await pericia(dir, ["eval", "vault", "--json", "--model", "compatible/m", ...more], env)).json;
  const first = await run();
  cpSync(join(dir, ".pericia"), join(dir, "restored"), { recursive: true });
  // A new runner has installed the same programs at another time.
  rmSync(join(tools, "tool"));
  write(tools, { tool: "#!/bin/sh\n" });
  write(dir, { "vault/SKILL.md": skillText("The password is plugh.") });
  const next = await run("--ci", "--baseline", "main", "--store", "restored", "--threshold", "0");
  const taken = next.trials.filter((trial) => trial.reusedFrom);
  expect([next.verdict, next.gate.result]).toEqual(["hurts", "failed"]);
  expect(taken).toMatchObject(Array(4).fill({ arm: "baseline", reward: 1, reusedFrom: first.id }));
  expect(taken.some((trial) => trial.confirmation)).toBe(false);
});

test("the site pools runs that are alike, so running again until it helps changes nothing", async () => {
  let isLucky = false;
  const server = await serve(({ text }) => ({
    text: text.includes("<available_skills>") === isLucky ? "xyzzy" : "No.",
  }));
  const dir = project();
  const run = async () => (await pericia(dir, [...MODEL, "--fresh"], server.env.compatible)).json.verdict;
  const first = await run();
  isLucky = true;
  expect([first, await run()]).toEqual(["hurts", "helps"]);
  await pericia(dir, ["eval", "vault", "--regrade"], server.env.compatible);
  const { json } = await pericia(dir, ["site", ".", "--out", folder(), "--json"]);
  expect(json.skills[0].evidence).toMatchObject({
    verdict: "inconclusive",
    runs: 2,
    trials: 20,
    lift: { estimate: 0 },
  });
});

test.each([
  ["mounted", (tools) => ["--mount", tools]],
  ["named, with no sandbox", () => ["--sandbox", "none"]],
])("a run is not resumed once the agent's script, %s, has been edited", async (_, flags) => {
  const tools = folder({ "agent.sh": "#!/bin/sh\necho xyzzy\n" });
  const dir = project();
  await pericia(dir, evalArgs(join(tools, "agent.sh"), "--trials", "1", ...flags(tools)));
  const resume = () => {
    sql(dir, "UPDATE runs SET status = 'interrupted'; DELETE FROM trials WHERE name LIKE '%baseline%'");
    return pericia(dir, ["eval", "vault", "--resume"]);
  };
  write(tools, { "agent.sh": "#!/bin/sh\necho xyzzy\n" });
  expect((await resume()).code).toBe(0);
  write(tools, { "agent.sh": "#!/bin/sh\necho plugh\n" });
  expect(await resume()).toMatchObject({ code: 2, said: expect.stringContaining("mounted, or that a command names") });
});

test("a setup is made again when a mounted file that it reads is edited", async () => {
  const data = folder({ "word.txt": "plugh" });
  const dir = project([task({ setup: `cp ${data}/word.txt word.txt` })]);
  const run = () => pericia(dir, evalArgs("cat word.txt", "--trials", "1", "--no-baseline", "--mount", data));
  expect(rewards((await run()).json)).toEqual([0]);
  expect((await run()).said).not.toContain("Setting up");
  write(data, { "word.txt": "xyzzy" });
  expect(rewards((await run()).json)).toEqual([1]);
});

async function regraded(more, agent, check, between = () => undefined) {
  const dir = project([task({ ...more, graders: [{ type: "check", run: check }] })], { "vault/tool.sh": "echo hi" });
  const first = await pericia(dir, evalArgs(agent, "--trials", "1", "--no-baseline"));
  expect(rewards(first.json)).toEqual([1]);
  between(dir);
  return pericia(dir, ["eval", "vault", "--regrade", "--json"]);
}

test("--regrade sees the permissions that the agent set", async () => {
  const agent = "chmod +x tool.sh; echo a > key; chmod 600 key";
  const check = 'test -x tool.sh -a "$(stat -c %a key)" = 600';
  expect(rewards((await regraded({ workspace: ["tool.sh"] }, agent, check)).json)).toEqual([1]);
});

test("--regrade is refused after an edit deep inside node_modules", async () => {
  const setup = "mkdir -p node_modules/a/lib && echo old > node_modules/a/lib/x.js";
  const result = await regraded({ setup }, "echo new > node_modules/a/lib/x.js", "grep new node_modules/a/lib/x.js");
  expect(result).toMatchObject({ code: 2, said: expect.stringContaining("node_modules was not stored whole") });
});

test("--regrade makes an expired setup again, and is refused if that gives other files", async () => {
  const expire = (dir) => rmSync(join(dir, ".pericia/runs.work/setups"), { recursive: true });
  const withSeed = (setup) => regraded({ setup }, "cp seed copy", "cmp seed copy", expire);
  expect(rewards((await withSeed("echo 7 > seed")).json)).toEqual([1]);
  expect(await withSeed("date +%N > seed")).toMatchObject({ code: 2, said: expect.stringContaining("setup steps") });
});

test("a regrading that was killed is resumed from its source, and refused once that is gone", async () => {
  const dir = project();
  const first = (await pericia(dir, evalArgs("echo xyzzy", "--trials", "2"))).json;
  const second = (await pericia(dir, ["eval", "vault", "--regrade", "--json"])).json;
  const resume = () => {
    sql(
      dir,
      `UPDATE runs SET status = 'running' WHERE id = '${second.id}'; DELETE FROM trials WHERE run = '${second.id}'`,
    );
    return pericia(dir, ["eval", "vault", "--resume", "--json"]);
  };
  expect(rewards((await resume()).json)).toEqual([1, 1]);
  sql(dir, `DELETE FROM trials WHERE run = '${first.id}'; DELETE FROM runs WHERE id = '${first.id}'`);
  expect(await resume()).toMatchObject({ code: 2, said: expect.stringContaining("no longer in the store") });
});

test("an improvement that is killed remembers what it spent", async () => {
  const server = await serve(() => (server.requests.length > 3 ? { fault: "silence" } : { text: "No." }));
  const dir = project([task(), task({ name: "again" })]);
  const running = start(dir, ["improve", "vault", "--model", "compatible/m", "--parallel", "1"], server.env.compatible);
  await expect.poll(() => server.requests.length, { timeout: 60_000 }).toBe(4);
  running.child.kill("SIGKILL");
  await running.ended;
  expect((await pericia(dir, ["improve", "--show", "latest", "--json"])).json.spent.tokens).toBe(330);
});

test("a trigger run that a cap stopped is resumed, and has trajectories, JUnit and HTML", async () => {
  const load = { calls: [{ name: "load_skill", input: { skill_name: "vault" } }] };
  const server = await serve(({ text }) => (text.includes("Open it") ? load : { text: "Done." }));
  const triggers = ["Open it", "Unlock it"].map((query) => ({ query, should_trigger: true }));
  const dir = folder({ "vault/SKILL.md": skillText(), "vault/eval.yaml": suiteText([task()], { triggers }) });
  const run = (...args) => pericia(dir, ["triggers", "vault", "--json", ...args], server.env.compatible);
  const stopped = await run("--model", "compatible/m", "--parallel", "1", "--max-tokens", "400", "--trials", "3");
  expect([stopped.code, stopped.json.probes.length]).toEqual([3, 4]);
  const { code, json } = await run("--resume", "--output", "out");
  expect([code, json.id, json.probes.length, server.requests.length]).toEqual([0, stopped.json.id, 6, 6]);

  const report = async (...args) => (await pericia(dir, ["report", json.id, ...args])).stdout;
  expect(await report("--trial", json.probes[0].trial)).toMatch(/Tool load_skill.*password is xyzzy/s);
  const junit = await report("--format", "junit");
  expect(junit).toMatch(/name="load: Unlock it".*\n.*<failure/);
  expect(junit.match(/<failure/g)).toHaveLength(1);
  expect(readFileSync(join(dir, "out/junit.xml"), "utf8")).toBe(junit);
  expect(await report("--format", "html")).toContain("1 of 2 queries went right");
});
