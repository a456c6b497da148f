import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { Redis } from "ioredis";
import { expect, onTestFinished, test, vi } from "vitest";
import { folder, pericia, start } from "../../support/cli.ts";
import { WHOLE } from "../../support/plugin.ts";
import { evalArgs, followsSkill, processesWith, project, READER, rewards, serve, task } from "../../support/project.ts";
import { startRedis } from "../../support/redis.mjs";

const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });

async function cluster(...settings: string[]) {
  const dir = folder();
  const redis = await startRedis(dir, "--appendonly", "yes", ...settings);
  const client = new Redis(redis.url, { lazyConnect: true });
  onTestFinished(() => {
    client.disconnect();
    return redis.kill();
  });
  const queue = ["--queue", redis.url];
  const logs = join(dir, "appendonlydir");
  return {
    redis,
    client,
    queue,
    worker: (env = {}, ...flags: string[]) => start(folder(), ["worker", ...queue, ...flags], env),
    /** Every write that Redis has had. */
    written: () =>
      readdirSync(logs)
        .map((name) => readFileSync(join(logs, name), "utf8"))
        .join(""),
  };
}

/** A model whose replies wait for `open`. */
async function gated() {
  let open: () => void;
  const gate = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { ...(await serve(() => gate.then(() => ({ text: "xyzzy" })))), open: () => open() };
}

const builtin = (...more: string[]) => ["eval", "vault", "--json", "--no-baseline", ...more];

test("a coordinator with no key waits for a worker, which runs eval, triggers and improve with its own", async () => {
  const { queue, worker, written, client } = await cluster();
  const server = await serve(followsSkill);
  const files = { "vault/.env": "ANTHROPIC_API_KEY=key-of-the-coordinator\n", "vault/data.txt": "a fixture" };
  const graders = [...task().graders, { type: "check", run: "grep fixture made.txt" }];
  const tasks = [task({ workspace: ["data.txt"], setup: ["cp data.txt made.txt"], graders })];
  const dir = project(tasks, files, { triggers: [{ query: "Open the vault", should_trigger: true }] });
  const run = start(dir, ["eval", "vault", "--json", "--trials", "3", ...queue]);
  await until(() => expect(run.seen.stderr).toContain("No worker is alive"));
  const hand = worker(server.env.anthropic);
  const { code, json } = await run.ended;
  expect([code, rewards(json), rewards(json, "baseline")]).toEqual([0, [1, 1, 1], [0.5, 0.5, 0.5]]);
  expect(new Set(server.requests.map(({ key }) => key))).toEqual(new Set(["dummy-anthropic-key"]));
  expect(hand.seen.stderr.match(/Setting up/g)).toHaveLength(1);
  expect(written().match(/a fixture\r\n/g)).toHaveLength(1);

  const probed = await pericia(dir, ["triggers", "vault", "--json", ...queue]);
  expect(probed.json.queries).toMatchObject([{ fired: 2, errors: 0 }]);

  const edit = { reason: "Say it.", edits: [{ file: "SKILL.md", replace: "Check twice." }] };
  const proposer = await serve(() => ({ text: JSON.stringify({ causes: [], candidates: [edit] }) }));
  const careful = "grep -qs twice .agents/skills/*/SKILL.md && echo SEALED; true";
  const flags = ["--command", careful, "--proposer", "compatible/p", "--max-trials", "24", "--rounds", "1"];
  const flawed = project([task({ graders: [{ type: "output", contains: "SEALED" }] })]);
  const before = hand.seen.stderr.length;
  const args = ["improve", "vault", "--json", "--no-holdout", ...flags, ...queue];
  expect((await pericia(flawed, args, proposer.env.compatible)).json).toMatchObject({ lift: { estimate: 1 } });
  expect(hand.seen.stderr.slice(before)).toContain("✓ open/c1/0");

  expect(written()).not.toMatch(/key-of-the-coordinator|dummy-anthropic-key/);
  expect([await client.keys("pericia:order:*"), await client.keys("pericia:result:*")]).toEqual([[], []]);
  hand.child.kill("SIGTERM");
  expect((await hand.ended).code).toBe(130);
});

test("a worker runs a plugin with its server, a mock and a user", async () => {
  const { queue, worker } = await cluster();
  worker((await serve(WHOLE.model)).env.anthropic);
  const { json, said } = await pericia(folder(WHOLE.files), ["eval", "--json", "--trials=1", ...queue]);
  expect([rewards(json), rewards(json, "baseline")], said).toEqual([[1], [0]]);
});

test("a worker grants only what it was started with, and no secret of .env reaches Redis", async () => {
  const { queue, worker, written } = await cluster();
  const site = await serve(() => ({ text: "" }));
  const host = site.url.replace("http://127.0.0.1", "localhost");
  const graders = [{ type: "output", equals: "blue 16 403" }];
  const dir = project([task({ graders, network: [host] })], { "vault/.env": "COLOUR=blue\nAPI_TOKEN=mine-4f9a2c\n" });
  const command = `printf "$COLOUR \${#API_TOKEN} "; curl -s -o /dev/null -w '%{http_code}' --noproxy '' -x "$http_proxy" ${host}`;
  const args = evalArgs(command, "--trials", "1", "--no-baseline", ...queue);
  const bare = worker();
  const refused = await pericia(dir, [...args, "--sandbox", "none", "--mount", "/etc", "--allow-host", host]);
  expect(refused.code).toBe(2);
  expect(refused.said).toContain(`--sandbox none --mount /etc --allow-host ${host}, which this run`);
  expect((await pericia(dir, args)).said).toContain("--env API_TOKEN, which this run");
  expect((await pericia(dir, builtin("--model", "local/../model.gguf", ...queue))).said).toContain("no embedded model");
  bare.child.kill("SIGTERM");
  await bare.ended;

  worker({ API_TOKEN: "the-workers-8b1d" }, "--env", "API_TOKEN");
  const { json, said } = await pericia(dir, args);
  expect(json.trials).toMatchObject([{ reward: 1, refused: [host] }]);
  expect(said).toContain("hosts that the workers do not allow");
  expect(written()).not.toMatch(/mine-4f9a2c|the-workers-8b1d/);
});

test("a worker on the suite's own machine hides the suite, even inside a folder that it mounts", async () => {
  const { queue, worker } = await cluster();
  const dir = project([task({ graders: [{ type: "output", equals: "shown" }] })], { "data.txt": "shown" });
  worker({}, "--mount", dir);
  const command = `cat ${dir}/data.txt ${dir}/vault/eval.yaml 2>/dev/null; true`;
  expect(rewards((await pericia(dir, evalArgs(command, "--trials", "1", ...queue))).json)).toEqual([1]);
});

test("a killed worker's trials run again, also after Redis has lost everything, and count once", async () => {
  const { queue, worker, redis, client } = await cluster();
  const [stuck, server] = [await gated(), await serve(() => ({ text: "xyzzy" }))];
  const doomed = worker(stuck.env.anthropic, "--parallel", "2");
  const first = start(project(), builtin("--trials", "3", ...queue));
  await until(() => expect(stuck.requests).toHaveLength(2));
  doomed.child.kill("SIGKILL");
  const heir = worker(server.env.anthropic);
  expect([rewards((await first.ended).json), server.requests.length]).toEqual([[1, 1, 1], 3]);

  heir.child.kill("SIGTERM");
  await heir.ended;
  worker(stuck.env.anthropic, "--parallel", "1");
  const second = start(project(), builtin("--trials", "3", ...queue));
  await until(() => expect(stuck.requests).toHaveLength(3));
  await client.flushall();
  client.disconnect();
  await redis.kill();
  await until(() => expect(second.seen.stderr).toContain("has gone"));
  await redis.start();
  stuck.open();
  expect(rewards((await second.ended).json)).toEqual([1, 1, 1]);
});

/** A project whose coordinator was killed, and whose four trials then finished on a worker. */
async function uncollectedRun(queue, client, server) {
  const dir = project();
  const run = start(dir, builtin("--trials", "4", ...queue));
  await until(() => expect(server.requests).toHaveLength(4));
  run.child.kill("SIGKILL");
  await run.ended;
  server.open();
  await until(async () => expect(await client.keys("pericia:result:*")).toHaveLength(4));
  return dir;
}

test("a resumed run collects what finished while it had no coordinator", async () => {
  const { queue, worker, client } = await cluster();
  const server = await gated();
  const hand = worker(server.env.anthropic);
  const dir = await uncollectedRun(queue, client, server);
  hand.child.kill("SIGTERM");
  await until(async () => expect(await client.exists("pericia:alive")).toBe(0));
  const { code, json } = await pericia(dir, builtin("--resume", ...queue));
  expect([code, rewards(json), server.requests.length]).toEqual([0, [1, 1, 1, 1], 4]);
});

test("a queued run that is resumed without --queue goes back to its queue, and pays for nothing twice", async () => {
  const { queue, worker, client } = await cluster();
  const server = await gated();
  worker(server.env.anthropic);
  const dir = await uncollectedRun(queue, client, server);
  const { code, json, said } = await pericia(dir, builtin("--resume"), server.env.anthropic);
  expect([code, rewards(json), server.requests.length]).toEqual([0, [1, 1, 1, 1], 4]);
  expect(said).toContain("so it goes on there");
});

test("a cap, --parallel and --rate hold across workers, and Ctrl-C stops their trials", async () => {
  const { queue, worker, client } = await cluster();
  let [open, most] = [0, 0];
  const server = await serve(async () => {
    most = Math.max(most, ++open);
    await new Promise((resolve) => setTimeout(resolve, 300));
    open--;
    return { text: "xyzzy" };
  });
  const hands = [1, 2].map(() => worker(server.env.anthropic, "--parallel", "2"));
  await until(() => expect(hands.every(({ seen }) => seen.stderr.includes("Taking trials"))).toBe(true));
  const dir = project();
  const capped = await pericia(dir, builtin("--trials", "60", "--max-tokens", "300", ...queue));
  expect([capped.code, capped.json.status]).toEqual([3, "stopped"]);
  // Three replies reach the cap, and each of the four places may have begun another trial by then.
  expect(server.requests.length).toBeLessThanOrEqual(12);

  await until(() => expect(open).toBe(0));
  most = 0;
  expect((await pericia(dir, builtin("--trials", "4", "--parallel", "1", ...queue))).code).toBe(0);
  expect(most).toBe(1);

  const mark = `61.${process.pid}`;
  const run = start(project([task({ instruction: mark })]), evalArgs('sleep "$(cat)"', ...queue));
  await until(() => expect(processesWith(`sleep\0${mark}`)).toHaveLength(4));
  run.child.kill("SIGINT");
  expect((await run.ended).code).toBe(130);
  await vi.waitFor(() => expect(processesWith(`sleep\0${mark}`)).toEqual([]), 20_000);
  expect(await client.keys("pericia:order:*")).toEqual([]);

  for (const { child } of hands) child.kill("SIGTERM");
  await Promise.all(hands.map(({ ended }) => ended));
  const slow = [1, 2].map(() => worker({}, "--rate", "3"));
  await until(() => expect(slow.every(({ seen }) => seen.stderr.includes("Taking trials"))).toBe(true));
  const limited = start(dir, evalArgs(READER, "--no-baseline", ...queue));
  await until(() => expect(limited.seen.stderr).toContain("3/5"));
  expect(await client.llen("pericia:trials:wait")).toBe(2);
});

test("a trial on a worker has the same grades as in one process, and the coordinator hears of its setup", async () => {
  const { queue, worker } = await cluster();
  worker({}, "--mount", "/etc/passwd");
  const graders = [
    { type: "file", path: "*.txt", kind: "file", max_count: 2, contains: "a fixture" },
    { type: "check", run: 'echo "$PORT $TZ $SKILLGRADE_INPUT"; false', setup: "exit 7" },
  ];
  const workspace = [{ src: "data.txt", dest: "/data/in.txt" }];
  const more = { workspace, graders, setup: "cp /data/in.txt .", expected: { n: 1.5 }, metadata: { tags: ["a"] } };
  const dir = project([task(more)], { "vault/data.txt": "a fixture", "vault/.env": "PORT=8080\nTZ=UTC\nOLD_KEY=\n" });
  const args = evalArgs(READER, "--trials", "1", "--no-baseline", "--mount", relative(dir, "/etc/passwd"));
  const [here, there] = [await pericia(dir, args), await pericia(dir, [...args, ...queue])];
  expect(there.json.trials[0].grades).toEqual(here.json.trials[0].grades);
  expect(there.json.trials[0].grades).toMatchObject([{ score: 1 }, { details: expect.stringContaining("8080 UTC") }]);
  expect(there.said).toContain(`A grader's setup step "exit 7" exited with 7`);
});

test("Ctrl-C stops a setup step that nobody waits for, which frees the worker", async () => {
  const { queue, worker } = await cluster();
  const temp = folder();
  worker({ TMPDIR: temp }, "--parallel", "2");
  const mark = `600.${process.pid}`;
  const run = start(project([task({ setup: `touch begun; sleep ${mark}` })]), evalArgs(READER, ...queue));
  await until(() => expect(processesWith(`sleep\0${mark}`)).toHaveLength(1));
  run.child.kill("SIGINT");
  await until(() => expect(processesWith(`sleep\0${mark}`)).toEqual([]));
  expect(rewards((await pericia(project(), evalArgs(READER, "--trials", "1", ...queue))).json)).toEqual([1]);
  await until(() => expect(readdirSync(temp, { recursive: true }).join()).not.toContain("begun"));
});

test("a worker keeps its own key out of the sandbox, and says where a missing key or port belongs", async () => {
  const { queue, worker } = await cluster();
  const bare = worker({}, "--allow-host", "localhost:8080");
  const dir = project([task()], { "vault/.env": "ANTHROPIC_API_KEY=key-of-the-coordinator\n" });
  const told = async (...more: string[]) => (await pericia(dir, builtin(...more, ...queue))).said;
  expect(await told()).toContain("The workers have no key");
  expect(await told("--model", "anthropic")).toContain("Set ANTHROPIC_API_KEY in each worker's shell");
  expect(await told("--command", "true", "--allow-host", "localhost:9090")).toContain("--allow-host localhost:9090");
  bare.child.kill("SIGTERM");
  await bare.ended;

  worker((await serve(followsSkill)).env.anthropic);
  const leaky = project([task({ workspace: ["notes.txt"] })], { "vault/notes.txt": "Use dummy-anthropic-key." });
  const { json, said } = await pericia(leaky, builtin(...queue));
  expect([json.status, json.trials]).toEqual(["stopped", []]);
  expect(said).toContain("notes.txt holds a provider's key");
});

test("a queue that cannot be used is named, without its password", async () => {
  const { redis } = await cluster("--requirepass", "right-one");
  const tell = (url: string) => pericia(project(), evalArgs(READER, "--queue", url));
  const wrong = await tell(redis.url.replace("//", "//:wrong-one@"));
  expect([wrong.code, wrong.said.includes("wrong-one")]).toEqual([3, false]);
  expect(wrong.said).toContain(`${redis.url} cannot be used: WRONGPASS`);
  const hand = start(folder(), ["worker", "--queue", redis.url], { PERICIA_QUEUE_PASSWORD: "right-one" });
  await until(() => expect(hand.seen.stderr).toContain("Taking trials"));
  const named = ["worker", "--queue", redis.url.replace("//", "//default@")];
  const other = start(folder(), named, { PERICIA_QUEUE_PASSWORD: "right-one" });
  await until(() => expect(other.seen.stderr).toContain("Taking trials"));
  for (const password of ["100%right", "a/right", "a#right"]) {
    const { code, said } = await tell(redis.url.replace("//", `//:${password}@`));
    expect([code, said.includes("right"), said.includes("PERICIA_QUEUE_PASSWORD")]).toEqual([2, false, true]);
  }
  await redis.kill();
  expect((await tell(redis.url)).said).toContain("ECONNREFUSED");
  expect((await tell("localhost:6379")).code).toBe(2);
  hand.child.kill("SIGTERM");
  expect((await hand.ended).code).toBe(130);
});

test("the arms take turns on a queue, though only one has files to upload, and no time is foretold", async () => {
  const { queue, worker } = await cluster();
  const hand = worker({}, "--parallel", "1");
  const { said } = await pericia(project(), evalArgs(READER, "--trials", "4", ...queue));
  const arms = hand.seen.stderr.match(/(?<=open\/)\w+/g);
  expect(arms.slice(0, 4).sort()).toEqual(["baseline", "baseline", "with", "with"]);
  expect(said).toContain("about 8 trials.");
});
