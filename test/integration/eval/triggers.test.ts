import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { stringify } from "yaml";
import { call, inTurn } from "../../support/attempt.ts";
import { folder, pericia, start } from "../../support/cli.ts";
import { ASKER } from "../../support/own-agent.ts";
import { serve, skillText } from "../../support/project.ts";

const [OPEN, SHUT] = ["Open the vault", "How high is a pole vault?"];
const QUERIES = [
  { query: OPEN, should_trigger: true },
  { query: SHUT, should_trigger: false },
];
const project = (files = {}, more = {}) =>
  folder({ "vault/SKILL.md": skillText(), "vault/eval.yaml": stringify({ triggers: QUERIES, ...more }), ...files });
const load = (skill_name = "vault") => call("load_skill", { skill_name });
const NO = { text: "No." };
const exact = (request) => (request.user.includes(OPEN) ? load() : NO);
const counts = (run) => run.queries.map(({ fired, missed, errors }) => [fired, missed, errors]);

async function triggers(script, args: string[] = [], dir = project(), env = {}) {
  const server = await serve(script);
  const result = await pericia(dir, ["triggers", "vault", ...args], { ...server.env.anthropic, ...env });
  return Object.assign(result, { requests: server.requests });
}

test("a load after a look around counts, and ends the probe", async () => {
  const looksFirst = inTurn(call("bash", { command: "ls" }), exact);
  const { code, json, requests } = await triggers(looksFirst, ["--json", "--ci"]);
  expect([code, json.gate]).toEqual([0, "passed"]);
  expect(json.queries).toMatchObject([
    { query: OPEN, shouldTrigger: true, fired: 2, missed: 0, errors: 0 },
    { query: SHUT, shouldTrigger: false, fired: 0, missed: 2, errors: 0 },
  ]);
  expect(requests).toHaveLength(8);
  // Repeats of one query are still one query's worth of evidence.
  expect(json.recall).toEqual({ estimate: 1, low: expect.closeTo(0.2065, 3), high: expect.closeTo(1) });
});

test("an agent that works on without the skill is stopped, and has missed", async () => {
  const busy = () => call("bash", { command: "true" });
  const { code, json, requests } = await triggers(busy, ["--json", "--trials", "1", "--max-calls", "3"]);
  expect([code, requests.length, json.recall.estimate, json.precision]).toEqual([0, 6, 0, null]);
  expect(counts(json).flat()).toEqual([0, 1, 0, 0, 1, 0]);
});

test("errors and timeouts are no misses, and leave no score", async () => {
  const crashed = await triggers(() => ({ status: 400 }), ["--json", "--ci"]);
  expect([crashed.code, crashed.json.recall, crashed.json.precision]).toEqual([3, null, null]);
  expect(counts(crashed.json).flat()).toEqual([0, 0, 3, 0, 0, 3]);

  const hasty = project({}, { defaults: { timeout: 0.3 } });
  const late = await triggers(() => call("bash", { command: "sleep 30" }), ["--trials", "1"], hasty);
  expect(late.code).toBe(3);
  expect(late.said).toContain("ran out of time before it had decided");
});

test("a wrong key and a spent budget stop the run", async () => {
  const refused = await triggers(() => ({ status: 401 }), ["--json", "--parallel", "1"]);
  expect([refused.code, refused.json.status, refused.requests.length]).toEqual([3, "stopped", 1]);
  const capped = await triggers(exact, ["--max-tokens", "200", "--parallel", "1"]);
  expect([capped.code, capped.requests.length]).toEqual([3, 2]);
  expect(capped.said).toContain("There is no score. It reached the cap of 200 tokens. Pass --resume");
});

test("each probe sees only the candidate and the named rivals, and the taker is shown", async () => {
  const dir = project({
    "others/safe/SKILL.md": skillText("Turn the dial.", "safe"),
    "others/vault/SKILL.md": skillText("A stale copy."),
  });
  const HOME = folder({ ".agents/skills/old/SKILL.md": skillText("Old.", "old") });
  const look = call("bash", { command: "ls -A . .agents/skills ~/.agents; touch mark" });
  const args = ["--rivals", "others", "--parallel", "10", "--trials", "5"];
  const { code, said, requests } = await triggers(inTurn(look, load("safe"), NO), args, dir, { HOME });
  expect(code).toBe(0);
  expect(said).toContain(`✗ 0/5 ${OPEN} safe loaded in 5`);
  expect(said).toContain("others/vault is left out");
  for (const { system } of requests) expect(system.match(/(?<=<name>)\w+/g)).toEqual(["safe", "vault"]);
  const listings = requests.flatMap(({ toolResults }) => toolResults[0] ?? []).join("\n");
  expect(listings).toMatch(/^safe\nvault$/m);
  expect(listings).not.toMatch(/mark|\bold\b/);
});

test("the gate fails on a wrong query, but not on bad luck", async () => {
  const eager = await triggers(() => load(), ["--json", "--ci"]);
  expect([eager.code, eager.json.precision.estimate]).toEqual([1, 0.5]);
  expect(eager.json.queries[1]).toMatchObject({ fired: 2, result: "wrong", confirmation: { fired: 3 } });

  let slips = 2;
  const unlucky = await triggers((r) => (r.user.includes(OPEN) && slips-- > 0 ? NO : exact(r)), ["--json", "--ci"]);
  expect([unlucky.code, counts(unlucky.json)[0]]).toEqual([0, [0, 2, 0]]);

  let faults = 2;
  const shaky = await triggers((r) => (r.user.includes(OPEN) && faults-- > 0 ? { status: 400 } : exact(r)), ["--ci"]);
  expect(shaky.code).toBe(3);
  expect(shaky.said).toContain("The gate could not be decided.");
});

test("another description can be tried, and report shows the stored run", async () => {
  const set = JSON.stringify(QUERIES);
  const dir = folder({ "vault/SKILL.md": skillText(), "vault/evals/eval_queries.json": set });
  const script = (request) => (request.system.includes("strongrooms") ? exact(request) : NO);
  const { json } = await triggers(script, ["--json", "--description", "Opens strongrooms."], dir);
  expect(json.recall.estimate).toBe(1);
  expect(readFileSync(join(dir, "vault/SKILL.md"), "utf8")).toBe(skillText());
  expect((await pericia(dir, ["report", json.id.slice(-6), "--json"])).json).toEqual(json);
  expect((await pericia(dir, ["report"])).said).toContain("2 of 2 queries right");
  expect((await pericia(dir, ["report", "--triggers", "--list"])).stdout).toContain(json.id);
});

test.each([
  [{ "vault/SKILL.md": skillText("Opens the vault.") }, [], "its description"],
  [{}, ["--description", "For vaults. The password is xyzzy."], "its description"],
  [
    { "safe/SKILL.md": "---\nname: safe\ndescription: The password is xyzzy.\n---\nTurn the dial.\n" },
    ["--rivals", "safe"],
    "the description of safe",
  ],
])("opening lines that every request would hold are refused: %#", async (files, args, where) => {
  const { code, said } = await triggers(exact, ["--command", "true", ...args], project(files));
  expect([code, said]).toEqual([2, expect.stringContaining(`cannot be seen: its opening lines are also in ${where}.`)]);
});

test("a command agent's loads are read from its requests, and a suite that cannot be probed hides no other", async () => {
  const dir = project({
    "blank/SKILL.md": skillText("", "blank"),
    "blank/eval.yaml": stringify({ triggers: QUERIES }),
  });
  const server = await serve(({ user }) => ({ text: user.includes(OPEN) ? "vault" : "none" }));
  const args = ["triggers", "--json", "--trials", "1", "--command", ASKER];
  const { code, json } = await pericia(dir, args, server.env.anthropic);
  expect([code, counts(json.runs[0]).flat()]).toEqual([3, [1, 0, 0, 0, 1, 0]]);
  expect(json.skipped).toMatchObject([{ message: expect.stringContaining("its body is empty") }]);
});

test("a provider that goes down midway stops the run", async () => {
  let answers = 2;
  const fading = () => (answers-- > 0 ? NO : { status: 400 });
  const { code, json, requests } = await triggers(fading, ["--json", "--trials", "20", "--parallel", "1"]);
  expect([code, json.status, requests.length]).toEqual([3, "stopped", 14]);
});

test("report shows a run while it is going, and a killed one keeps its probes", async () => {
  const server = await serve((request) => (request.user.includes(OPEN) ? load() : { fault: "silence" }));
  const dir = project();
  const { child, ended } = start(dir, ["triggers", "vault", "--parallel", "1"], server.env.anthropic);
  await vi.waitUntil(() => server.requests.length === 2, { timeout: 30_000 });
  expect((await pericia(dir, ["report"])).said).toMatch(/running.*1\/1 Open the vault.*It is still going/);
  child.kill("SIGKILL");
  await ended;
  const { json } = await pericia(dir, ["report", "--json"]);
  expect([json.status, json.recall, counts(json)[0]]).toEqual(["interrupted", null, [1, 0, 0]]);
});

test("Ctrl-C keeps what has finished", async () => {
  const server = await serve((request) => (request.user.includes(OPEN) ? load() : { fault: "silence" }));
  const { child, ended } = start(project(), ["triggers", "vault", "--json", "--parallel", "1"], server.env.anthropic);
  await vi.waitUntil(() => server.requests.length === 2, { timeout: 30_000 });
  child.kill("SIGINT");
  const { code, json } = await ended;
  expect([code, json.status, json.recall, counts(json)[0]]).toEqual([130, "interrupted", null, [1, 0, 0]]);
});

test.each([
  [
    { "vault/eval.yaml": "tasks: [{name: a, instruction: Hi, graders: [{type: check, run: 'true'}]}]" },
    [],
    "no trigger",
  ],
  [{}, ["--rivals", "nowhere"], "--rivals nowhere does not exist."],
  [{ "twin/SKILL.md": skillText(undefined, "twin") }, ["--rivals", "twin", "--command", "cat"], "cannot be told apart"],
  [{}, ["--command", "cat"], "cannot see which skills this command agent loads"],
])("bad input is refused before anything is spent: %#", async (files, args, message) => {
  const { code, said } = await pericia(project(files), ["triggers", "vault", ...args]);
  expect([code, said]).toEqual([2, expect.stringContaining(message)]);
});
