import { execFile } from "node:child_process";
import { appendFileSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { asReply } from "../../../src/improve/draft/files.ts";
import { folder, PATH, pericia, ROOT, write } from "../../support/cli.ts";
import { agent, loads, logText, reads, runs, user } from "../../support/logs.ts";
import { serve, skillText, suiteText, task } from "../../support/project.ts";

const FACT = "our fiscal year starts in April";
const conversation = (cwd, skill = "vault") =>
  logText(
    cwd,
    user("Which quarter is the invoice in invoice.txt in?"),
    loads(skill),
    reads(`${cwd}/invoice.txt`, "Dated 3 May.\n"),
    runs("date -d '3 May' +%q # token=t0k3n-of-ours", "2"),
    agent("It is in Q2."),
    user(`No, ${FACT}.`),
    agent("Then it is in Q1."),
  );
function project() {
  const dir = folder({ "vault/SKILL.md": skillText() });
  return write(dir, { "log.jsonl": conversation(dir) });
}
const read = (dir, path) => readFileSync(join(dir, path), "utf8");

/** The agent repeats its skill, the judge looks for the answer, and the proposer copies the note. It tests the page's commands. */
function everyone({ text }) {
  const json = (value) => ({ text: JSON.stringify(value) });
  if (text.includes("You grade the work"))
    return json({ results: [{ id: 1, passed: text.includes("It is in Q1."), evidence: "-" }] });
  if (text.includes("You improve an Agent Skill")) {
    const replace = text.match(/author's note on a trial of ".*": No, (.*)/)[1];
    return json({ candidates: [{ reason: "Give the fact.", edits: [{ file: "SKILL.md", replace }] }] });
  }
  if (!text.includes("password is xyzzy"))
    return { calls: [{ name: "load_skill", input: { skill_name: "quarters" } }] };
  return { text: `xyzzy. It is in ${text.includes(FACT) ? "Q1" : "Q2"}.` };
}

test("the guide's commands lead from a conversation to a confirmed edit", async () => {
  const blocks = [
    ...read(ROOT, "docs/capture.md")
      .split("\n## More")[0]
      .matchAll(/^```sh\n(.*?)^```$/gms),
  ];
  const suite = suiteText([task(), task({ name: "again", holdout: true })]);
  const skill = ".claude/skills/quarters";
  const cwd = folder({ [`${skill}/SKILL.md`]: skillText(undefined, "quarters"), [`${skill}/eval.yaml`]: suite });
  const HOME = folder({ ".claude/projects/p/0000-5d213066.jsonl": conversation(cwd, "quarters") });
  const [bin, server] = [folder(), await serve(everyone)];
  symlinkSync(join(ROOT, "dist/cli/main.js"), join(bin, "pericia"));
  const env = { ...server.env.anthropic, PATH: `${bin}:${PATH}`, HOME };
  const { stdout, stderr } = await promisify(execFile)("bash", ["-euc", blocks.map(([, block]) => block).join("")], {
    cwd,
    env,
  });

  const said = `${stdout} ${stderr}`.replace(/\s+/g, " ");
  expect(said).toContain(`quarters was loaded, then you said: No, ${FACT}.`);
  expect(said).toContain("Starting from 1 stored trial");
  expect(said).toContain(
    "1 corrected task, the mean reward goes from 0.00 to 1.00. On the 2 other tasks it goes from 1.00 to 1.00.",
  );
  expect((await pericia(cwd, ["report", "--json"])).json.trials.map(({ reward }) => reward)).toEqual([0, 0, 0]);
  expect(read(cwd, `${skill}/SKILL.md`)).toContain(FACT);

  expect((await pericia(cwd, ["new", "afresh", "--from", "5d213066"], { HOME })).code).toBe(0);
  expect(read(cwd, "afresh/SKILL.md")).toContain(FACT);
});

test("nothing is written without a yes, and nothing goes to a model that is not named", async () => {
  const [dir, server] = [project(), await serve(() => ({ text: "No." }))];
  const args = ["capture", "log.jsonl", "--into", "vault"];
  const shown = await pericia(dir, args, server.env.anthropic);
  expect([shown.code, readdirSync(join(dir, "vault"))]).toEqual([2, ["SKILL.md"]]);
  for (const part of ["Dated 3 May.", `2. correction: No, ${FACT}.`, "Pass --yes"]) expect(shown.said).toContain(part);
  const { json } = await pericia(dir, [...args, "--yes", "--json"], server.env.anthropic);
  expect([json.task, json.files.length]).toEqual(["which-quarter-is-the-invoice", 2]);

  const outline = await pericia(dir, ["new", "quarters", "--from", "log.jsonl"], server.env.anthropic);
  expect([outline.code, server.requests.length]).toEqual([0, 0]);
  for (const part of ["date -d '3 May' +%q # token=[REDACTED]", FACT])
    expect(read(dir, "quarters/SKILL.md")).toContain(part);
  expect((await pericia(dir, ["eval", "quarters", "--list"])).said).toContain("which-quarter-is-the-invoice");
});

test.each([
  ["cut off", (text) => text.slice(0, -20), "The last line of log.jsonl is cut off"],
  ["of another program", () => '{"level": "info"}\n', "is not a conversation's log in a known format"],
  ["empty", () => "", "is not a conversation's log in a known format"],
])("a log that is %s changes no file", async (_, spoil, message) => {
  const dir = project();
  write(dir, { "log.jsonl": spoil(read(dir, "log.jsonl")) });
  for (const args of [
    ["capture", "log.jsonl", "--into", "vault", "--yes"],
    ["new", "x", "--from", "log.jsonl"],
  ]) {
    const { code, said } = await pericia(dir, args);
    expect([code, said]).toEqual([2, expect.stringContaining(message)]);
  }
  expect(readdirSync(dir, { recursive: true }).sort()).toEqual(["log.jsonl", "vault", "vault/SKILL.md"]);
});

test("a log of 100 MB is read in a heap of 64", async () => {
  const dir = project();
  for (let i = 0; i < 1000; i++) {
    const bulk = `${i} ${"lorem ipsum ".repeat(2800)}`;
    appendFileSync(join(dir, "log.jsonl"), logText(dir, runs(`cat ${i}.txt`, bulk), agent(bulk), user(`No, ${bulk}`)));
  }
  const args = ["capture", "log.jsonl", "--into", "vault", "--yes", "--json"];
  const { json } = await pericia(dir, args, { NODE_OPTIONS: "--max-old-space-size=64" });
  expect(json.task).toBe("which-quarter-is-the-invoice");
  expect(read(dir, "vault/eval.yaml")).toContain(FACT);
});

test("a named model adds exact graders, once they fail the first attempt", async () => {
  const dir = project();
  const files = (contains) => ({
    "graders.yaml": `- { type: output, contains: ${contains} }\n`,
    "solutions/q.sh": "grep -q May invoice.txt && echo It is in Q1.\n",
    "solutions/q.wrong.sh": "echo It is in Q2.\n",
  });
  const server = await serve(({ user }) => ({
    text: asReply(new Map(Object.entries(files(user.includes("A wrong answer passes") ? "Q1" : "Q")))),
  }));
  const args = ["capture", "log.jsonl", "--into", "vault", "--name", "q", "--model", "compatible/m", "--yes"];
  expect([(await pericia(dir, args, server.env.compatible)).code, server.requests.length]).toEqual([0, 2]);
  expect(server.requests[0].text).not.toContain("t0k3n");
  expect(read(dir, "vault/eval.yaml")).toMatch(/solution: solutions\/q.sh.*contains: Q1.*type: assertions/s);
});
