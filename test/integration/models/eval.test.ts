import { expect, test } from "vitest";
import { pericia, write } from "../../support/cli.ts";
import { followsSkill, project, rewards, serve, task } from "../../support/project.ts";

const args = (...more) => ["eval", "vault", "--json", ...more];
const MODEL = ["--model", "compatible/scripted"];
const isJudge = ({ text }) => text.includes("You grade the work");
const hasSkill = ({ text }) => text.includes("<available_skills>");

test.each(["anthropic", "openai", "google", "compatible"])(
  "the built-in agent gets a verdict through %s",
  async (provider) => {
    const server = await serve(followsSkill);
    const dir = project();
    const { code, json } = await pericia(dir, args("--model", `${provider}/scripted`), server.env[provider]);
    expect([code, json.verdict]).toEqual([0, "helps"]);
    expect(json.funnel).toEqual({ trials: 4, listed: 4, described: 4, loaded: 4, passed: 4 });
    expect(json.trials[0]).toMatchObject({
      loaded: ["vault"],
      usage: { input: 200, output: 20 },
      modelVersion: "scripted",
    });
    const trial = await pericia(dir, ["report", "--trial", "open/with/0"]);
    expect(trial.said).toMatch(/load_skill.*password is xyzzy.*The skill gives it.*It is xyzzy/);
  },
);

test("the model is the flag's, then the suite's, then pericia.yaml's, then the one credential's", async () => {
  const server = await serve(followsSkill);
  const dir = project();
  const chosen = async (env, ...more) => (await pericia(dir, args("--trials", "1", ...more), env)).said;
  expect(await chosen({})).toContain("There is no model");
  expect(await chosen({ ...server.env.openai, ...server.env.google })).toContain("not clear which model");
  expect(await chosen(server.env.openai)).toContain("builtin on openai/gpt-");
  write(dir, { "pericia.yaml": "model: openai/config" });
  expect(await chosen(server.env.openai)).toContain("builtin on openai/config");
  write(dir, { "vault/eval.yaml": JSON.stringify({ defaults: { model: "openai/suite" }, tasks: [task()] }) });
  expect(await chosen(server.env.openai)).toContain("builtin on openai/suite");
  expect(await chosen(server.env.openai, "--model", "openai/flag")).toContain("builtin on openai/flag");
});

test("several models each get their own verdict", async () => {
  const server = await serve((request) => (request.model === "good" ? followsSkill(request) : { text: "No." }));
  const dir = project();
  const { json } = await pericia(dir, args("--model", "compatible/good,compatible/deaf"), server.env.compatible);
  expect(json.runs.map((run) => run.verdict)).toEqual(["helps", "inconclusive"]);
  expect(json.runs[1].reason).toContain("never loaded");
  expect((await pericia(dir, ["report", "--json"])).json).toEqual(json);
});

test("a skill that the agent never lists is reported as such, not as having no effect", async () => {
  const server = await serve(() => ({ text: "xyzzy" }));
  const agent = `curl -s $OPENAI_BASE_URL/chat/completions -H "Authorization: Bearer $OPENAI_API_KEY" -H 'content-type: application/json' -d '{"model":"m","messages":[{"role":"user","content":"hi"}]}'`;
  const { json } = await pericia(project(), args("--command", agent, "--trials", "30"), server.env.openai);
  expect(json).toMatchObject({
    verdict: "inconclusive",
    reason: expect.stringContaining("never listed"),
    funnel: { listed: 0 },
  });
});

test("429 in one arm is retried, and then counted as errors of that arm", async () => {
  let refusals = 2;
  const limited = { status: 429, headers: { "retry-after": "0" } };
  const server = await serve((request) => (hasSkill(request) && refusals-- > 0 ? limited : followsSkill(request)));
  const dir = project();
  expect((await pericia(dir, args(...MODEL), server.env.compatible)).json.verdict).toBe("helps");
  refusals = Number.POSITIVE_INFINITY;
  const { code, json } = await pericia(dir, args(...MODEL), server.env.compatible);
  expect([code, json.verdict, json.arms.with.errors, json.arms.baseline.errors]).toEqual([3, null, 3, 0]);
});

test("a wrong key stops the run at once, and it resumes with the right one", async () => {
  const server = await serve((request) => (request.key === "right-key" ? followsSkill(request) : { status: 401 }));
  const dir = project();
  const wrong = await pericia(dir, args("--model", "openai/scripted", "--parallel", "1"), server.env.openai);
  expect([wrong.code, wrong.json.status, server.requests.length]).toEqual([3, "stopped", 1]);
  expect(wrong.json.reason).toContain("OPENAI_API_KEY");
  const { json } = await pericia(dir, args("--resume"), { ...server.env.openai, OPENAI_API_KEY: "right-key" });
  expect(json).toMatchObject({ id: wrong.json.id, verdict: "helps", arms: { with: { trials: 4, errors: 0 } } });
});

test.each([
  ["500", { status: 500, headers: { "retry-after": "0" } }],
  ["401", { status: 401 }],
  ["prose", { text: "Looks good to me." }],
  ["one of three", { text: '{"results": [{"id": 1, "passed": true, "evidence": "yes"}]}' }],
  ["2", { text: '{"score": 2}' }],
])("a judge that answers %s gives an error, and the agent is not run again", async (name, reply) => {
  const server = await serve((request) => (isJudge(request) ? reply : { text: "Done." }));
  const grader =
    name === "2"
      ? { type: "llm_rubric", rubric: "Is it right?" }
      : { type: "assertions", assertions: ["It is a", "It is b", "It is c"] };
  const { code, json } = await pericia(
    project([task({ graders: [grader] })]),
    args(...MODEL, "--trials", "1", "--no-baseline"),
    server.env.compatible,
  );
  expect([code, json.trials]).toMatchObject([3, [{ status: "error", reward: null, error: { source: "judge" } }]]);
  expect(server.requests.filter((request) => !isJudge(request))).toHaveLength(1);
});

test("resuming after the judge's key failed asks only the judge again", async () => {
  let isKeyWrong = true;
  const server = await serve((request) =>
    !isJudge(request) ? { text: "Done." } : isKeyWrong ? { status: 401 } : { text: '{"score": 0.75}' },
  );
  const dir = project([task({ graders: [{ type: "llm_rubric", rubric: "Is it right?" }] })]);
  await pericia(dir, args(...MODEL, "--trials", "1", "--no-baseline"), server.env.compatible);
  isKeyWrong = false;
  expect(rewards((await pericia(dir, args("--resume"), server.env.compatible)).json)).toEqual([0.75]);
  expect(server.requests.filter((request) => !isJudge(request))).toHaveLength(1);
});

test("a saving is shown beside the verdict when both arms pass", async () => {
  const server = await serve((request) => ({
    text: "xyzzy",
    usage: { input: hasSkill(request) ? 90 : 990, output: 10 },
  }));
  const { stdout } = await pericia(project(), ["eval", "vault", ...MODEL], server.env.compatible);
  expect(stdout.slice(0, stdout.indexOf("Lift"))).toContain("90% fewer tokens");
});

test("a second run after an edit to SKILL.md reuses most of the baseline", async () => {
  const server = await serve(followsSkill);
  const dir = project();
  const baselinesRun = async (...more) => {
    server.requests.length = 0;
    const { json } = await pericia(dir, args(...MODEL, "--parallel", "1", ...more), server.env.compatible);
    expect(json.verdict).toBe("helps");
    return [
      server.requests.filter((request) => !hasSkill(request)).length,
      json.notes.some((note) => note.includes("Reused")),
    ];
  };
  expect(await baselinesRun()).toEqual([4, false]);
  write(dir, { "vault/SKILL.md": "---\nname: vault\ndescription: Edited.\n---\nThe password is xyzzy.\n" });
  expect(await baselinesRun()).toEqual([2, true]);
  expect(await baselinesRun("--trials", "7")).toEqual([3, true]);
  expect(await baselinesRun("--fresh")).toEqual([4, false]);
  expect(await baselinesRun("--ci")).toEqual([2, true]);
  expect(await baselinesRun("--sequential")).toEqual([1, true]);
  write(dir, { "vault/eval.yaml": JSON.stringify({ tasks: [task({ instruction: "Open it." })] }) });
  expect(await baselinesRun()).toEqual([4, false]);
});

test("trials are not reused once another model answers to the same name", async () => {
  let version = "january";
  const server = await serve((request) => followsSkill(Object.assign(request, { model: version })));
  const dir = project();
  await pericia(dir, args(...MODEL), server.env.compatible);
  version = "february";
  const { json } = await pericia(dir, args(...MODEL), server.env.compatible);
  expect(new Set(json.trials.map((trial) => trial.modelVersion))).toEqual(new Set(["february"]));
});

test("a cap stops the run cleanly, resuming finishes it, and the next run is estimated", async () => {
  const server = await serve((request) => ({ ...followsSkill(request), usage: { input: 100_000, output: 0 } }));
  const dir = project();
  const model = ["--model", "openai/gpt-4o", "--parallel", "1"];
  const capped = await pericia(dir, args(...model, "--max-cost", "0.70"), server.env.openai);
  expect([capped.code, capped.json.status, capped.json.spent]).toEqual([3, "stopped", { tokens: 300_000, cost: 0.75 }]);
  const { code, json } = await pericia(dir, args("--resume", "--max-cost", "100"), server.env.openai);
  expect([code, json.verdict, server.requests.length]).toEqual([0, "helps", 12]);

  const next = await pericia(dir, args(...model, "--fresh", "--max-tokens", "1"), server.env.openai);
  expect([next.code, next.said]).toEqual([
    3,
    expect.stringMatching(/least: 4 trials, 600,000 tokens, \$1\.50, .* likely: 8 trials, .* most: 22 trials/),
  ]);
  const unpriced = await pericia(dir, args(...MODEL, "--max-cost", "1"), server.env.compatible);
  expect([unpriced.code, unpriced.said]).toEqual([
    2,
    expect.stringContaining("price of compatible/scripted is not known"),
  ]);
});

test("an agent that has a provider and runs out of time keeps its standard error", async () => {
  const server = await serve(() => ({ text: "Unused." }));
  const dir = project([task({ timeout: 2 })]);
  const args = ["eval", "vault", "--trials=1", "--no-baseline", "--command", "echo out; echo stuck >&2; sleep 600"];
  await pericia(dir, args, server.env.compatible);
  expect((await pericia(dir, ["report", "--trial", "open/with/0", "--json"])).json).toMatchObject({
    limit: "time",
    trajectory: [
      { type: "log", text: "stuck\n" },
      { type: "text", text: "out\n" },
    ],
  });
});
