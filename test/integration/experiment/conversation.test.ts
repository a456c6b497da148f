import { describe, expect, test } from "vitest";
import { CLIENTS_PATH, call } from "../../support/attempt.ts";
import { pericia } from "../../support/cli.ts";
import { evalArgs, project, rewards, serve, task } from "../../support/project.ts";

const QUESTION = "How many days without an order make a customer lost?";
/** With the skill it asks first, and then repeats the answer. Without it, it guesses well. */
const ASKER = `if [ -n "$PERICIA_HISTORY" ]; then echo "Using: $(cat)"; elif [ -d .agents/skills ]; then echo '${QUESTION}'; else echo 90 days; fi`;
const lost = (more = {}) =>
  task({ instruction: "List lost customers.", graders: [{ type: "output", contains: "90 days" }], ...more });
const user = { replies: [{ when: "HOW (long|many days)", say: "No order for 90 days." }] };
const ONCE = ["--trials=1", "--no-baseline"];

async function said(dir, args, env = {}) {
  const { json } = await pericia(dir, args, env);
  const { json: record } = await pericia(dir, ["report", json.id, "--trial=open/with/0", "--json"]);
  return {
    json,
    record,
    lines: record.trajectory.filter(({ text }) => text).map(({ type, text }) => `${type}: ${text.trim()}`),
  };
}

describe("a question that nobody answers", () => {
  test("never makes a hurts, and the report shows the lines to add", async () => {
    const { code, json } = await pericia(project([lost()]), evalArgs(ASKER));
    expect([code, json.verdict, json.harmed, json.lift.estimate]).toEqual([0, "inconclusive", [], -1]);
    expect(json.reason).toContain("4 trials with the skill ended on an unanswered question");
    expect(json.causes[0]).toMatchObject({ cause: "Ended on an unanswered question", detail: QUESTION, with: 4 });
    expect(json.notes[0]).toContain('user:\n  replies:\n    - { when: "how many days without"');
  });

  test("is no gain for improve to make by taking the question out", async () => {
    const edit = { reason: "Guess.", edits: [{ file: "SKILL.md", replace: "Never ask." }] };
    const { env } = await serve(({ tools, toolResults: [skill] }) => {
      if (tools.length === 0) return { text: JSON.stringify({ causes: [], candidates: [edit] }) };
      return skill
        ? { text: skill.includes("Never ask") ? "90 days" : QUESTION }
        : call("load_skill", { skill_name: "vault" });
    });
    const flags = ["--model=compatible/m", "--proposer=compatible/m", "--max-trials=24", "--rounds=1", "--no-holdout"];
    const { code, said } = await pericia(project([lost()]), ["improve", "vault", ...flags], env.compatible);
    expect([code, said]).toEqual([3, expect.stringContaining("a question that nobody answered")]);
  });

  test("is not settled by a follow-up, where there is a user to answer", async () => {
    const unfit = { replies: [{ when: "colour", say: "Blue." }] };
    const dir = project([lost({ user: unfit, follow_ups: ["Go on."] })]);
    const agent = `if [ ! -d .agents/skills ]; then echo 90 days; elif [ -z "$PERICIA_HISTORY" ]; then echo '${QUESTION}'; else echo I cannot.; fi`;
    const { json } = await pericia(dir, evalArgs(agent));
    expect([json.lift.estimate, json.verdict, json.causes[0].detail]).toEqual([-1, "inconclusive", QUESTION]);
  });

  test("keeps the lines' layout in Markdown", async () => {
    const dir = project([lost()]);
    await pericia(dir, evalArgs(ASKER, "--trials=1"));
    const { stdout } = await pericia(dir, ["report", "--format=markdown"]);
    expect(stdout).toContain("Add to the task:\n\n      user:\n        replies:\n");
  });

  test("does not fail the gate, which is unmeasured", async () => {
    expect((await pericia(project([lost()]), evalArgs(ASKER, "--ci"))).code).toBe(3);
  });

  test("counts against the skill once the user has given all the answers that it may", async () => {
    const dir = project([lost({ user: { max_turns: 0 } })]);
    expect((await pericia(dir, evalArgs(ASKER))).json.verdict).toBe("hurts");
  });

  test("is not seen in a wrong answer that ends with a courtesy", async () => {
    const polite = ASKER.replace(QUESTION, "Nobody is lost. Would you like me to export that? Anything else?");
    expect((await pericia(project([lost()]), evalArgs(polite))).json.verdict).toBe("hurts");
  });
});

test("a scripted user answers when asked, and follow-ups come after, in both arms", async () => {
  const graders = [
    { type: "output", turn: 2, contains: "90 days" },
    { type: "output", contains: "Spain", not_contains: "90" },
    { type: "check", run: 'grep -q "make a customer lost" "$PERICIA_CONVERSATION"' },
  ];
  const dir = project([lost({ user, follow_ups: ["Now only Spain."], graders })]);
  const { json, lines } = await said(dir, evalArgs(ASKER, "--trials=1"));
  expect(lines).toEqual([
    `text: ${QUESTION}`,
    "user: No order for 90 days.",
    "text: Using: No order for 90 days.",
    "user: Now only Spain.",
    "text: Using: Now only Spain.",
  ]);
  expect(json.trials.map(({ grades }) => grades.map(({ score }) => score))).toEqual([
    [1, 1, 1],
    [0, 1, 0],
  ]);
});

test("a user volunteers nothing, and gives at most max_turns answers", async () => {
  const dir = project([lost({ user: { ...user, max_turns: 2 } })]);
  expect((await said(dir, evalArgs("echo I know how long it is.", ...ONCE))).lines).toHaveLength(1);
  expect((await said(dir, evalArgs("echo 'How long?'", ...ONCE))).lines).toHaveLength(5);
});

describe("a user that a model plays", () => {
  const graders = [{ type: "assertions", assertions: ["It is about churn."] }];
  const knowing = lost({ user: { knows: "Lost means 90 quiet days." }, graders });
  const args = ["eval", "vault", "--json", "--model=compatible/agent", "--user-model=compatible/person", ...ONCE];
  const agent = ({ text, user }) =>
    !text.includes("xyzzy")
      ? call("load_skill", { skill_name: "vault" })
      : { text: user.includes("Ninety") ? "Done." : QUESTION };

  test("hears only the conversation, is counted apart, and the judge sees every turn", async () => {
    const server = await serve((request) => {
      if (request.model === "person") return { text: "Ninety days.", usage: { input: 7, output: 3 } };
      return request.tools.length > 0
        ? agent(request)
        : { text: '{"results": [{"id": 1, "evidence": "-", "passed": true}]}' };
    });
    const { json } = await pericia(project([knowing]), args, server.env.compatible);
    const [person, ...more] = server.requests.filter(({ model }) => model === "person");
    expect(more).toEqual([]);
    expect(person?.text).toMatch(/90 quiet days.*List lost customers.*make a customer lost/s);
    expect(person?.text).not.toMatch(/xyzzy|vault|churn/);
    expect(server.requests.filter(({ text }) => text.includes("quiet"))).toEqual([person]);
    expect(server.requests.at(-1)?.text).toMatch(/make a customer lost.*Ninety days.*Done/s);
    expect(json.trials).toMatchObject([{ reward: 1, usage: { input: 300 }, userUsage: { input: 7, output: 3 } }]);
    expect(json.spent.tokens).toBe(450);
  });

  test("makes an error when it fails", async () => {
    const server = await serve((request) => (request.model === "person" ? { status: 400 } : agent(request)));
    const { code, json } = await pericia(project([knowing]), args, server.env.compatible);
    expect([code, json.trials]).toMatchObject([3, [{ reward: null, error: { source: "user" } }]]);
  });
});

test("Claude Code's own tool for asking is answered by the user", async () => {
  const options = ["30", "60"].map((label) => ({ label, description: "days" }));
  const ask = call("AskUserQuestion", {
    questions: [{ question: QUESTION, header: "Lost", multiSelect: false, options }],
  });
  const server = await serve(({ toolResults: [answer] }) => (answer ? { text: answer } : ask));
  const env = { PATH: CLIENTS_PATH, ...server.env.anthropic };
  const { json, lines } = await said(
    project([lost({ user })]),
    ["eval", "vault", "--json", "--agent=claude", ...ONCE],
    env,
  );
  expect(rewards(json)).toEqual([1]);
  expect(lines).toContain("user: No order for 90 days.");
  expect(server.requests[0]?.text).toContain("AskUserQuestion");
  expect(server.requests[0]?.text).not.toContain("pericia-user");
  expect(server.requests).toHaveLength(2);
});
