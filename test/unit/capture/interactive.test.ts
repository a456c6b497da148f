// What a person does at a client's prompt besides asking: commands, rewinds, rejections and pasted images.
import { utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { listConversations, planCapture } from "../../../src/capture/index.ts";
import { folder, write } from "../../support/cli.ts";
import { agent, loads, logText, reads, runs, tool, user } from "../../support/logs.ts";
import { skillText } from "../../support/project.ts";

const [REQUEST, MISTYPED, CORRECTION] = ["Total the sales.", "No, mistyped.", "No, leave out VAT."];
const lines = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
const command = (name, args = "") =>
  user(
    `<command-message>${name}</command-message>\n<command-name>/${name}</command-name>\n<command-args>${args}</command-args>`,
  );
const said = ({ messages }) => messages.map(({ kind, text }) => `${kind}: ${text}`);
const paths = ({ task }) => task.fixtures.map(({ path }) => path);

function planOf(log, { files = {}, isHome = false, ...more } = {}) {
  const cwd = folder({ "vault/SKILL.md": skillText(), ...files });
  const HOME = isHome ? cwd : folder();
  const made = log(cwd);
  write(HOME, { "log.jsonl": typeof made === "string" ? made : logText(cwd, ...made) });
  return planCapture({ log: join(HOME, "log.jsonl"), into: "vault", ...more }, { cwd, env: { HOME } });
}

const after = (parentUuid, [record]) => [{ ...record, parentUuid }];
const inCodex = (text) => ({ type: "response_item", payload: { role: "user", content: [{ text }] } });
const inGemini = (id, text, shown = undefined) => ({ id, type: "user", content: [{ text }], displayContent: shown });
const inOpenCode = (id, text) => ({ info: { id, role: "user" }, parts: [{ type: "text", text }] });
const GEMINI = { sessionId: "s", projectHash: "p" };

test.each([
  [
    "Claude Code",
    (cwd) => [
      after(null, user("Write a poem.")),
      after(null, user(REQUEST)),
      after("a", user(MISTYPED)),
      reads(`${cwd}/abandoned.csv`, "1\n"),
      after("b", user("No, mistyped again.")),
      after("a", user(CORRECTION)),
      after(null, user("<bash-input>ls</bash-input>")),
    ],
  ],
  [
    "Codex",
    () =>
      lines(
        ...[REQUEST, MISTYPED].map(inCodex),
        { type: "event_msg", payload: { type: "thread_rolled_back", num_turns: 1 } },
        inCodex(CORRECTION),
      ),
  ],
  [
    "Gemini CLI",
    () =>
      lines(
        GEMINI,
        inGemini("1", REQUEST),
        { $rewindTo: "a call that was cancelled" },
        inGemini("2", "I ran the following shell command:\n```sh\nls\n```"),
        inGemini("3", "I ran the following shell command:\n```sh\npwd\n```"),
        inGemini("4", MISTYPED),
        { $rewindTo: "3" },
        inGemini("5", CORRECTION),
      ),
  ],
  [
    "OpenCode",
    (directory) =>
      lines({
        info: { directory, revert: { messageID: "2" } },
        messages: [REQUEST, CORRECTION, MISTYPED, MISTYPED].map((text, id) => inOpenCode(`${id}`, text)),
      }),
  ],
])("what the user took back is left out: %s", async (_, log) => {
  const plan = await planOf(log);
  expect(plan.messages).toEqual([
    { number: 1, kind: "request", text: REQUEST },
    { number: 2, kind: "correction", text: CORRECTION },
  ]);
  expect([plan.task.request, paths(plan), plan.steps.join()]).toEqual([
    REQUEST,
    [],
    expect.not.stringContaining("mistyped"),
  ]);
});

test("a conversation that Codex went on with in another file is one conversation", async () => {
  const cwd = folder({ "vault/SKILL.md": skillText() });
  const id = "01a00000-0000-7000-8000-00000000aaaa";
  const start = (history_base) => ({ type: "session_meta", payload: { cwd, history_base } });
  const first = [start(undefined), inCodex(REQUEST), inCodex(MISTYPED)].map((one, ordinal) => ({ ...one, ordinal }));
  const second = lines(start({ thread_id: id, end_ordinal_exclusive: 2 }), inCodex(CORRECTION));
  const HOME = folder({ [`.codex/sessions/01/rollout-2027-01-01T09-00-00-${id}.jsonl`]: lines(...first) });
  const later = join(HOME, `.codex/sessions/02/rollout-2027-01-02T09-00-00-${id}_0000bbbb.jsonl`);
  write("/", { [later]: second });
  utimesSync(later, new Date(), new Date(Date.now() + 60_000));
  const context = { cwd, env: { HOME } };
  expect((await listConversations({}, context)).conversations).toMatchObject([{ id: "0000bbbb", request: REQUEST }]);
  expect(said(await planCapture({ log: id, into: "vault" }, context))).toEqual([
    `request: ${REQUEST}`,
    `correction: ${CORRECTION}`,
  ]);
  await expect(planOf(() => second)).rejects.toThrow("The start of this conversation is in another log");
});

test("a rejected call never ran, and the reason for it is a correction", async () => {
  const rejected = (name, input, more) =>
    tool(name, input, `The user doesn't want to proceed with this tool use. ${more}`, undefined, true);
  const plan = await planOf(
    () => [
      user(REQUEST),
      runs("wc a.csv"),
      rejected("AskUserQuestion", {}, "To go on, the user said:\nThe user wants to clarify these questions."),
      rejected("mcp__crm__lookup", {}, "STOP what you are doing."),
      rejected("Bash", { command: "rm a.csv" }, "To go on, the user said:\nList the rows first."),
    ],
    { files: { "a.csv": "1\n" } },
  );
  expect(said(plan)).toEqual([`request: ${REQUEST}`, "correction: List the rows first."]);
  expect(plan.files.map(({ path }) => basename(path))).toEqual(["a.csv", "eval.yaml"]);

  const error = "The user rejected permission to use this specific tool call with the following feedback: Ask Ana.";
  const parts = [{ type: "tool", tool: "crm_lookup", state: { status: "error", input: {}, error } }];
  const other = await planOf((directory) => lines({ info: { directory } }, inOpenCode("1", REQUEST), { parts }));
  expect([said(other)[1], other.files.length]).toEqual(["correction: Ask Ana.", 1]);
});

test("a skill's command starts a request, and the client's own command does not", async () => {
  const own = user("<command-name>/model</command-name>\n<command-message>model</command-message>");
  const remark = "Our <command-name>x</command-name> skill tags go first.";
  const plan = await planOf(() => [
    user("Write a poem."),
    agent("Which kind?"),
    command("vault", "by month"),
    agent("30."),
    user(remark),
    agent("31."),
    own,
  ]);
  expect(said(plan)).toEqual(["request: /vault by month", `correction: ${remark}`]);
  expect([plan.task.request, plan.trigger, plan.notices]).toEqual([
    "by month",
    null,
    [expect.stringContaining("starts at your message 2")],
  ]);
});

test("a bare command whose work is corrected needs a request in words", async () => {
  const log = () => [user("Write a poem."), agent("Roses."), command("vault"), agent("30."), user(CORRECTION)];
  await expect(planOf(log)).rejects.toThrow("Message 2 only starts a skill");
  expect((await planOf(log, { prompt: REQUEST })).task.request).toBe(REQUEST);
  await expect(planOf(log, { lastTurn: 1 })).rejects.toThrow("cannot end at message 1");
});

test("Gemini CLI's commands are read as the prompts and the loads that they stand for", async () => {
  const toolCalls = [{ id: "c", name: "activate_skill", args: { name: "vault" }, status: "success" }];
  const log = () =>
    lines(
      GEMINI,
      inGemini("1", "Greet Ana.", "/hi Ana"),
      { id: "2", type: "gemini", content: "Hello.", toolCalls },
      inGemini("3", REQUEST, `/vault ${REQUEST}`),
    );
  expect(await planOf(log)).toMatchObject({ task: { request: REQUEST }, trigger: null });
  expect((await planOf(log, { turn: 1 })).task.request).toBe("Greet Ana.");
});

test("a task that lacks an image, or whose correction gives no answer, comes with a notice", async () => {
  const text = `${REQUEST}\n\nIf you need specific details from before exiting plan mode, read: /x/y.jsonl`;
  const plan = await planOf(() => [
    user([{ type: "text", text }, { type: "image" }]),
    loads("vault"),
    agent("30."),
    user("Is that in euros?"),
    agent("Yes."),
    user("No, that's wrong. Try again."),
  ]);
  expect([plan.task.request, plan.task.assertions.length]).toEqual([REQUEST, 1]);
  expect(plan.notices).toEqual([expect.stringContaining("pasted"), expect.stringContaining("does not say what")]);
});

test("a command's files are found where its shell was, and none is copied from outside", async () => {
  const moved = (cwd) => runs("cat b.csv", "b\n").map((record) => ({ ...record, cwd }));
  const plan = await planOf(
    (cwd) =>
      logText(cwd, user(REQUEST), runs("cd data && wc a.csv"), runs('cat "$HOME/taxes.txt"', "mine\n")) +
      lines(...moved(`${cwd}/data`), ...moved("/elsewhere")),
    { files: { "data/a.csv": "a\n", "a.csv": "another\n" } },
  );
  expect(paths(plan)).toEqual(["data/a.csv", "data/b.csv"]);

  const onWindows = [reads("C:\\shop\\data\\a.csv", "a\n"), reads("C:\\Users\\ana\\taxes.txt", "mine\n")];
  expect(paths(await planOf(() => logText("C:\\shop", user(REQUEST), ...onWindows)))).toEqual(["data/a.csv"]);

  const atHome = (cwd) => [user(REQUEST), reads(`${cwd}/.zsh_history`, "mine\n"), reads(`${cwd}/a.csv`, "a\n")];
  expect(paths(await planOf(atHome, { isHome: true }))).toEqual(["a.csv"]);
});

test("a secret that only its argument's name gives away stays out of a mock", async () => {
  const plan = await planOf(() => [user(REQUEST), tool("mcp__crm__login", { password: "tr0ub4dor" }, "Welcome.")]);
  const written = plan.files.map(({ content }) => content).join();
  expect(written).toContain("Welcome.");
  expect(written).not.toContain("tr0ub4dor");
});
