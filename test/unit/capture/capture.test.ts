import { readdirSync, readFileSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { correctionsOf } from "../../../src/capture/corrections.ts";
import { listConversations, planCapture, previewCapture, writeCapture } from "../../../src/capture/index.ts";
import { findSuite } from "../../../src/eval/find.ts";
import { folder, write } from "../../support/cli.ts";
import { agent, loads, logText, reads, runs, tool, user } from "../../support/logs.ts";
import { skillText, suiteText, task } from "../../support/project.ts";

const CORRECTION = "No, año 2024: leave out VAT.";
const corrected = (...work) => [user("Total the sales."), loads("vault"), ...work, agent("30."), user(CORRECTION)];

function setUp(steps, files = {}) {
  const cwd = folder({ "vault/SKILL.md": skillText(), ...files });
  const HOME = folder();
  write(HOME, { "log.jsonl": logText(cwd, ...steps(cwd, HOME)) });
  const plan = (more = {}) =>
    planCapture({ log: join(HOME, "log.jsonl"), into: "vault", ...more }, { cwd, env: { HOME } });
  return { cwd, HOME, plan };
}
const fixturesOf = ({ task }) => Object.fromEntries(task.fixtures.map(({ path, content }) => [path, `${content}`]));

test.each([
  ["none", {}],
  ["eval.yaml", { "vault/eval.yaml": `\uFEFF# Mine.\n${suiteText()}`.replaceAll("\n", "\r\n") }],
  [
    "an import",
    { "vault/eval.yaml": "# Mine.\ntasks:\n  $import: more.yaml\n", "vault/more.yaml": JSON.stringify([task()]) },
  ],
  [
    "evals.json",
    {
      "vault/evals/evals.json":
        '\uFEFF{\n\t"note": "Mine.",\n\t"evals": [{"id": 7, "prompt": "Hi", "expectations": ["It greets."]}]\n}\n',
    },
  ],
  ["a bare list", { "vault/evals/evals.json": '[{"note": "Mine.", "query": "Hi", "assertions": ["It greets."]}]' }],
  [
    "waza",
    {
      "evals/vault/eval.yaml": "# Mine.\nskill: vault\ntasks: [tasks/*.yaml]\n",
      "evals/vault/tasks/a.yaml": "inputs: {prompt: Hi}\nexpected: {output_contains: [Hi]}\n",
    },
  ],
  [
    "plugin cases",
    { "vault/evals/hi/prompt.md": "Hi", "vault/evals/hi/graders/a.md": "---\ntype: llm\n---\nIt greets." },
  ],
])("a task, its file, its user, a mock and a query join a suite that is: %s", async (kind, files) => {
  const { cwd, plan } = setUp(
    (cwd) => [
      user("Total the sales."),
      reads(`${cwd}/data/año.csv`, "1,2\n"),
      tool("mcp__crm__lookup", { name: "ana" }, "In Spain."),
      agent("Which currency?"),
      user("Euros."),
      agent("3 EUR."),
      user("Now by month."),
      agent("May: 3."),
      user(CORRECTION),
    ],
    files,
  );
  const captured = writeCapture(await plan());
  const suite = findSuite("vault", cwd);
  const added = suite.tasks.find(({ name }) => name === captured.task);
  expect(suite.tasks).toHaveLength(kind === "none" ? 1 : 2);
  expect(added).toMatchObject({ followUps: ["Now by month."], user: { knows: expect.stringContaining("Euros.") } });
  expect(correctionsOf(added)).toEqual([CORRECTION]);
  const placed = [...added.workspace, ...(added.setupFiles ?? [])].find(({ path }) => path.endsWith("data/año.csv"));
  expect(placed.content ?? readFileSync(placed.source, "utf8")).toBe("1,2\n");
  expect(suite.surroundings.mocks[0].tools[0].replies).toMatchObject([{ equals: { name: "ana" }, text: "In Spain." }]);
  expect(suite.triggers).toMatchObject([{ query: "Total the sales.", shouldTrigger: true }]);
  if (!/none|plugin/.test(kind)) expect(readFileSync(suite.file, "utf8")).toContain("Mine.");
  if (kind === "eval.yaml") expect(readFileSync(suite.file, "utf8")).toMatch(/^\uFEFF([^\n]*\r\n)+$/);
  await expect(plan()).rejects.toThrow("The suite has this already");
});

test("files are taken as they were, and what is private, outside or the agent's own is not", async () => {
  const outside = folder({ "rates.csv": "outside" });
  const { cwd, plan } = setUp(
    (cwd, HOME) =>
      corrected(
        reads(`${cwd}/changed.csv`, "then\n"),
        reads(`${cwd}/crlf.csv`, "a\nb\n"),
        reads(`${cwd}/config.ini`, `token = t0k3n-of-ours\nlog = ${HOME}/x.log\n`),
        reads(`${cwd}/.env`, "DB_PASSWORD=tr0ub4dor\n"),
        reads(`${cwd}/copy.txt`, "It is tr0ub4dor\n"),
        reads(`${HOME}/taxes.txt`, "mine"),
        reads(`${cwd}/vault/references/key.md`, "the skill's"),
        runs("python3 sum.py book.xlsx link.csv late.csv --output out.csv && sed -i s/a/b/ edited.csv"),
        runs("cat out.csv", "30\n"),
      ),
    {
      "changed.csv": "now\n",
      "crlf.csv": "a\r\nb\r\n",
      "book.xlsx": "PK\0",
      "out.csv": "30\n",
      "late.csv": "x",
      "edited.csv": "b",
    },
  );
  symlinkSync(join(outside, "rates.csv"), join(cwd, "link.csv"));
  utimesSync(join(cwd, "late.csv"), new Date(), new Date(Date.now() + 3600_000));
  const planned = await plan();
  expect(fixturesOf(planned)).toEqual({
    "changed.csv": "then\n",
    "crlf.csv": "a\r\nb\r\n",
    "config.ini": "token = [REDACTED]\nlog = ~/x.log\n",
    "copy.txt": "It is [REDACTED]\n",
    "book.xlsx": "PK\0",
    "late.csv": "x",
  });
  for (const part of [
    "outside the project: ~/taxes.txt",
    "secrets: .env",
    "lead outside the project: link.csv",
    "as they were: late.csv",
    "whole: edited.csv",
  ])
    expect(planned.notices.join("\n")).toContain(part);
  expect(JSON.stringify([previewCapture(planned), planned.steps])).not.toMatch(/tr0ub4dor|t0k3n/);
});

test("a file that appeared while the agent worked is its output, though no argument shows that", async () => {
  const { cwd, HOME, plan } = setUp(() => [], { "out.csv": "30\n" });
  const opening = logText(cwd, user("Put the total in out.csv."), runs("make")).replaceAll(
    /"timestamp":"\d+/g,
    '"timestamp":"2020',
  );
  write(HOME, { "log.jsonl": opening + logText(cwd, agent("Done.")) });
  const planned = await plan();
  expect([fixturesOf(planned), planned.notices[0]]).toEqual([
    {},
    expect.stringContaining("during the conversation: out.csv"),
  ]);
});

test("an edit that Codex logged as a diff is undone, and its older logs are read too", async () => {
  const { cwd, HOME, plan } = setUp(() => [], { "a.csv": "who\neva\n" });
  const item = (payload) => ({ type: "response_item", payload });
  const says = (text) => item({ type: "message", role: "user", content: [{ type: "input_text", text }] });
  const changes = { [`${cwd}/a.csv`]: { type: "update", unified_diff: "@@ -1,2 +1,2 @@\n who\n-ana\n+eva\n" } };
  const lines = [
    { type: "session_meta", payload: { cwd } },
    says("<environment_context>\n<cwd>x</cwd>\n</environment_context>"),
    says("Rename her."),
    item({
      type: "function_call",
      name: "shell",
      call_id: "1",
      arguments: '{"command": ["bash", "-lc", "cat b.csv"]}',
    }),
    item({ type: "function_call_output", call_id: "1", output: "Exit code: 0\nWall time: 0 seconds\nOutput:\nbo\n" }),
    {
      type: "event_msg",
      payload: { type: "item_completed", item: { type: "FileChange", status: "completed", changes } },
    },
  ];
  write(HOME, { "log.jsonl": lines.map((line) => JSON.stringify(line)).join("\r\n\r\n") });
  expect(fixturesOf(await plan())).toEqual({ "a.csv": "who\nana\n", "b.csv": "bo\n" });
});

test("of several requests, the one that went wrong is taken, unless another is named", async () => {
  const { plan } = setUp(() => [
    user("Write a poem."),
    agent("Roses."),
    ...corrected(),
    agent("25."),
    user("Thanks!"),
    user("List the files."),
  ]);
  expect(await plan()).toMatchObject({ task: { request: "Total the sales.", name: "total-the-sales" }, trigger: null });
  const named = await plan({ turn: 1, name: "poem", expect: ["It rhymes."] });
  expect(named.task).toMatchObject({
    name: "poem",
    request: "Write a poem.",
    assertions: [expect.stringContaining("It rhymes.")],
  });
  await expect(plan({ turn: 9 })).rejects.toThrow("the conversation has 5 messages");
  await expect(plan({ name: "../x" })).rejects.toThrow("cannot name a task");
});

test("a skill that should have stayed out gives only a query, and asking for one is never scored", async () => {
  const unwanted = setUp(() => [
    user("Reset my password."),
    loads("vault"),
    agent("xyzzy"),
    user("Don't use the vault skill for this."),
  ]);
  expect(await unwanted.plan()).toMatchObject({
    task: null,
    trigger: { query: "Reset my password.", shouldTrigger: false },
  });
  const missed = setUp(() => [user("Let me in."), agent("No."), user("Use the vault skill."), loads("vault")]);
  const { task, trigger } = await missed.plan();
  expect([trigger.shouldTrigger, task.request, task.assertions.join()]).toEqual([
    true,
    "Let me in.",
    expect.not.stringContaining("vault"),
  ]);
});

test("a chat in memory is captured, and a suite that changed since the preview is left alone", async () => {
  const cwd = folder({ "vault/SKILL.md": skillText(), "vault/eval.yaml": suiteText() });
  const call = (name, input, output, loaded = undefined) => ({
    type: "tool",
    name,
    input,
    output,
    failed: false,
    loaded,
  });
  const trajectory = [
    { type: "user", text: "Total /workspace/a.csv." },
    call("load_skill", {}, "", "vault"),
    call("read_file", { path: "a.csv" }, "1,2\n"),
    call(
      "AskUserQuestion",
      { questions: [{ question: "Which currency?" }] },
      'Answered: "Which currency?"="Euros". Go on.',
    ),
    { type: "user", text: CORRECTION },
  ];
  const plan = await planCapture({ log: { trajectory }, into: "vault" }, { cwd, env: { HOME: folder() } });
  expect([fixturesOf(plan), plan.task.request, plan.task.knows, plan.trigger]).toEqual([
    { "a.csv": "1,2\n" },
    "Total a.csv.",
    'Asked "Which currency?", you say: Euros',
    null,
  ]);
  write(cwd, { "vault/eval.yaml": `# New.\n${suiteText()}` });
  expect(() => writeCapture(plan)).toThrow("is not as it was in the preview");
  expect(readdirSync(join(cwd, "vault"))).toEqual(["SKILL.md", "eval.yaml"]);
});

test("the list has this project's conversations, with the likely failures first", async () => {
  const cwd = folder({ ".claude/skills/vault/SKILL.md": skillText() });
  const crash = runs(
    "python3 .claude/skills/vault/scripts/open.py",
    'File "/x/scripts/open.py", line 2\nNameError',
    true,
  );
  const logs = {
    corrected: logText(cwd, ...corrected()),
    crashed: logText(cwd, user("Let me in."), loads("vault"), crash),
    missed: logText(cwd, user("What is the vault's password? Mine is password: hunter22"), agent("No idea.")),
    harmless: `${logText(cwd, user("Write a poem."), agent("Roses."), user("Thanks."))}{"cut`,
    elsewhere: logText("/elsewhere", ...corrected()),
  };
  const HOME = folder(
    Object.fromEntries(Object.entries(logs).map(([name, text]) => [`.claude/projects/p/${name}.jsonl`, text])),
  );
  const { conversations } = await listConversations({}, { cwd, env: { HOME } });
  expect(conversations.map(({ signs }) => signs.map(({ kind, detail }) => [kind, detail]))).toEqual([
    [["corrected", CORRECTION]],
    [["crashed", "scripts/open.py"]],
    [["not-loaded", ""]],
    [],
  ]);
  expect(JSON.stringify(conversations)).not.toContain("hunter22");
});
