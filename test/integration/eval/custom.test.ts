import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test, vi } from "vitest";
import { grader } from "../../../examples/extending/own-grader.mjs";
import { agentContract, graderContract } from "../../../src/eval/contracts.ts";
import { evaluate, readTrial, testTriggers } from "../../../src/eval/index.ts";
import { call } from "../../support/attempt.ts";
import { folder, PATH, ROOT } from "../../support/cli.ts";
import { followsSkill, project, rewards, serve, task } from "../../support/project.ts";

const env = { PATH };
const agentOf = (send, more = {}) => ({
  name: "mine",
  open: (trial) => ({ send: (text) => send(trial, text) }),
  ...more,
});
const reader = agentOf(({ skills, loadSkill }) => (skills[0] ? loadSkill(skills[0].name) : "No idea."), {
  version: "1",
});
const run = async (request, cwd = project()) => (await evaluate({ path: "vault", ...request }, { cwd, env })).runs[0];
const once = { trials: 1, baseline: false };

/** A model for the example's own tools. */
const follower = ({ text, toolResults }) => {
  if (text.includes("touch done.txt"))
    return toolResults.length ? { text: "Done." } : call("bash", { command: "touch done.txt" });
  const password = text.match(/password is (\w+)/)?.[1];
  if (password) return { text: password };
  return text.includes('"name\\":\\"vault') || text.includes('"name":"vault')
    ? call("load_skill", { name: "vault" })
    : { text: "No idea." };
};

describe("the examples", () => {
  test.each([
    ["own-agent.mjs", follower, "/v1"],
    ["own-grader.mjs", followsSkill, ""],
  ])("%s gets a verdict", async (example, script, version) => {
    const server = await serve(script);
    const variables = { ...env, HOME: folder(), ...server.env.anthropic, ANTHROPIC_BASE_URL: server.url + version };
    const args = [join(ROOT, "examples/extending", example), "vault"];
    const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: project(), env: variables });
    expect(stdout).toMatch(/^helps /);
  });

  test("the agent keeps the contract", async ({ onTestFinished }) => {
    const server = await serve(follower);
    vi.stubEnv("ANTHROPIC_BASE_URL", `${server.url}/v1`).stubEnv("ANTHROPIC_API_KEY", "dummy");
    onTestFinished(() => void vi.unstubAllEnvs());
    const { agent } = await import("../../../examples/extending/own-agent.mjs");
    for (const { run } of agentContract(agent, env)) await run();
    expect(server.requests.length).toBeGreaterThan(8);
  });

  const samples = { passes: { finalMessage: "Short." }, fails: { finalMessage: "long ".repeat(50) } };
  for (const { name, run } of graderContract(grader, samples, env)) test(`the grader ${name}`, run);
});

describe("the contracts", () => {
  const broken = async (tests) => {
    const names = [];
    for (const { name, run } of tests) await run().catch(() => names.push(name));
    return names;
  };

  test("catch an agent that remembers, and one that works outside the sandbox", async () => {
    let memory = "";
    const leaky = agentOf(({ skills, loadSkill }) => (memory += skills[0] ? loadSkill("vault") : ""));
    expect(await broken(agentContract(leaky, env))).toEqual([
      "carries nothing from one trial into the next",
      "works in the trial's workspace",
    ]);
  });

  test("catch a grader that passes when there is no file", async () => {
    const lax = { name: "lax", grade: async ({ readFile }) => !(await readFile("out/a.txt"))?.includes("DRAFT") };
    const samples = { passes: { files: { "out/a.txt": "Final" } }, fails: { files: { "out/a.txt": "DRAFT" } } };
    expect(await broken(graderContract(lax, samples, env))).toEqual([
      "fails an agent that did nothing, without throwing",
    ]);
  });
});

describe("an agent of your own", () => {
  test("is measured, recorded and graded again like any other", async () => {
    const cwd = project();
    const first = await run({ agents: [reader], trials: 5 }, cwd);
    expect([first.verdict, rewards(first), rewards(first, "baseline")]).toEqual([
      "helps",
      [1, 1, 1, 1, 1],
      [0, 0, 0, 0, 0],
    ]);
    expect(readTrial({ cwd }, "open/with/0").trajectory).toMatchObject([{ loaded: "vault" }, { type: "text" }]);
    const again = await run({ regrade: true, graders: [{ name: "never", grade: () => 0 }] }, cwd);
    expect(rewards(again)).toEqual([0.5, 0.5, 0.5, 0.5, 0.5]);
  });

  test.each([
    [
      "throws",
      () => Promise.reject(new Error("no luck")),
      { reward: null, error: { message: "The agent mine failed: no luck" } },
    ],
    ["gives no text", () => ({ text: "xyzzy" }), { reward: null, error: { source: "agent" } }],
    ["never answers", () => new Promise(() => undefined), { reward: 0, limit: "time" }],
    ["runs a command that never ends", ({ exec }) => exec("sleep 600"), { reward: 0, limit: "time" }],
  ])("that %s", async (_, send, expected) => {
    const { trials } = await run({ agents: [agentOf(send)], ...once }, project([task({ timeout: 1 })]));
    expect(trials).toMatchObject([expected]);
  });

  test("is stopped by a cap, and resumed", async () => {
    const cwd = project();
    const spender = agentOf(({ spend }) => spend({ input: 100, output: 0 }, "anthropic/claude-sonnet-4-5") ?? "xyzzy");
    const request = { agents: [spender], baseline: false, parallel: 1 };
    const stopped = await run({ ...request, maxTokens: 200 }, cwd);
    expect([stopped.status, stopped.trials.length]).toEqual(["stopped", 2]);
    await expect(run({ resume: true }, cwd)).rejects.toThrow('There is no agent "mine"');
    expect(rewards(await run({ ...request, resume: true, maxTokens: 1e6 }, cwd))).toEqual([1, 1, 1, 1, 1]);
  });

  test("can be probed for triggers", async () => {
    const triggers = [true, false].map((should_trigger) => ({ query: `Is it ${should_trigger}?`, should_trigger }));
    const picky = agentOf(({ loadSkill }, text) => (text.includes("true") ? loadSkill("vault") : "No."));
    const { runs } = await testTriggers(
      { path: "vault", agents: [picky] },
      { cwd: project([task()], {}, { triggers }), env },
    );
    expect(runs[0].queries.map(({ result }) => result)).toEqual(["right", "right"]);
  });
});

describe("a grader of your own", () => {
  test.each([
    ["throws", () => Promise.reject(new Error("no luck")), 'The grader "g" failed: no luck'],
    ["scores out of range", () => 7, 'The grader "g" gave no score from 0 to 1: 7'],
    ["gives nothing", () => undefined, 'The grader "g" gave no score from 0 to 1: nothing'],
    ["reads what is not text", ({ readFile }) => readFile("blob.bin"), "blob.bin cannot be read whole"],
    ["reads outside the workspace", ({ readFile }) => readFile("../x"), "leads outside the workspace"],
  ])("that %s makes an error, never a zero", async (_, grade, message) => {
    const writer = agentOf(async ({ exec }) => (await exec("printf '\\0\\1\\2' > blob.bin")).stdout);
    const { trials } = await run({ agents: [writer], graders: [{ name: "g", grade }], ...once });
    expect(trials).toMatchObject([
      { reward: null, error: { source: "grader", message: expect.stringContaining(message) } },
    ]);
  });

  test("sees the agent's files, follows no link, and cannot tell the arm", async () => {
    const seen = new Set();
    const agent = agentOf(async ({ exec, skills, loadSkill }) => {
      if (skills[0]) loadSkill("vault");
      await exec("echo hi > a.txt; ln -s /etc/passwd link.txt");
      return "Done.";
    });
    const grade = async ({ readFile, exec, tools }) => {
      seen.add(
        JSON.stringify([
          (await exec("ls -A")).stdout,
          await readFile("a.txt"),
          await readFile("link.txt"),
          tools.length,
        ]),
      );
      return true;
    };
    await run({ agents: [agent], graders: [{ name: "g", grade }], trials: 1 });
    expect([...seen]).toEqual([JSON.stringify(["a.txt\nlink.txt\n", "hi\n", null, 1])]);
  });

  test("lets a baseline be reused only if it has a version", async () => {
    const reused = async (more) => {
      const [cwd, request] = [
        project(),
        { agents: [reader], trials: 5, graders: [{ name: "g", grade: () => 1, ...more }] },
      ];
      await run(request, cwd);
      return (await run(request, cwd)).trials.filter((trial) => trial.reusedFrom).length;
    };
    expect([await reused({}), await reused({ version: "1" })]).toEqual([0, 3]);
  });
});

test.each([
  [{ agents: [{ ...reader, name: "claude" }] }, 'already one agent named "claude"'],
  [{ graders: [{ name: "g" }] }, "incomplete"],
  [{ graders: [{ name: "g", grade: () => 1, weight: -1 }] }, "the weight -1"],
])("%j is refused", async (request, message) => {
  await expect(run(request)).rejects.toMatchObject({ code: "usage", message: expect.stringContaining(message) });
});
