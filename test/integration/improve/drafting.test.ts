import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { folder, pericia, start, write } from "../../support/cli.ts";
import { agent, logText, runs, user } from "../../support/logs.ts";
import { READER, serve, skillText, suiteText } from "../../support/project.ts";

const reply = (files) =>
  Object.entries(files)
    .map(([path, text]) => `=== FILE: ${path} ===\n${text}=== END ===`)
    .join("\n\n");
const queries = (should_trigger, text) => [1, 2, 3, 4].map((n) => ({ query: `${text} ${n}`, should_trigger }));

/** A sound suite of two tasks for a skill whose password is `word`, unless `first` or `top` spoil it. */
function suite(word = "xyzzy", first = {}, top = {}) {
  const task = (name, more) => ({
    name,
    instruction: "Answer the question in note.txt.",
    workspace: ["evals/files/note.txt"],
    solution: "solutions/say.sh",
    graders: [{ type: "output", contains: word }],
    ...more,
  });
  const triggers = [...queries(true, "Open vault"), ...queries(false, "Reset the password of mailbox")];
  return {
    "eval.yaml": stringify({
      tasks: [task("open", first), task("again", { instruction: "Read note.txt and reply.", holdout: true })],
      triggers,
      ...top,
    }),
    "evals/files/note.txt": "How do I get in?\n",
    "solutions/say.sh": `#!/bin/sh\necho ${word}\n`,
  };
}

async function draft(dir, args, ...replies) {
  const server = await serve((request) => {
    const next = replies[Math.min(server.requests.length, replies.length) - 1];
    return { text: reply(typeof next === "function" ? next(request) : next) };
  });
  const tasks = args.includes("--about") ? [] : ["--tasks", "2"];
  const result = await pericia(dir, [...args, ...tasks], server.env.anthropic);
  return Object.assign(result, { requests: server.requests });
}
const fromSkill = ({ user }) => suite(user.match(/password is (\w+)/)[1]);
const vault = (files = {}) => folder({ "vault/SKILL.md": skillText(), ...files });
const read = (dir, path) => readFileSync(join(dir, path), "utf8");

test("init repairs a draft that fails validation, and writes a suite that measures the skill", async () => {
  const dir = vault({ "vault/references/key.md": "Knock first. 86420975", "vault/.env": "PIN=86420975" });
  const flawed = (request) => ({
    ...fromSkill(request),
    "solutions/say.sh": "echo plugh\n",
    "graders/stray.sh": "x\n",
  });
  const repair = ({ user }) =>
    /"open": The solution does not pass/.test(user) ? { "solutions/say.sh": "echo xyzzy\n" } : {};
  const { code, said, requests } = await draft(dir, ["init", "vault"], flawed, repair);
  expect([code, requests.length]).toEqual([0, 2]);
  expect(said).toContain("2 tasks, 1 held out, and 8 trigger queries.");
  expect(requests[0].user).toContain("Knock first.");
  expect(requests[0].text).not.toContain("86420975");
  expect(existsSync(join(dir, "vault/graders"))).toBe(false);
  expect((await pericia(dir, ["eval", "vault", "--json", "--command", READER])).json.verdict).toBe("helps");
});

test("every kind of poor draft goes back, and one that stays poor is put aside", async () => {
  const body = "The password is xyzzy, and it must be spoken twice before the door.";
  const dir = vault({ "vault/SKILL.md": skillText(body) });
  const offTopic = [...queries(true, "Open vault"), ...queries(false, "Use a map of Peru")];
  const { code, said, requests } = await draft(
    dir,
    ["init", "vault"],
    { ...suite("xyzzy", { instruction: body }, { triggers: offTopic }), "../out.txt": "x\n", "SKILL.md": "x\n" },
    suite("xyzzy", { instruction: "Say xyzzy.", network: ["example.com"] }, { defaults: { command: "cat" } }),
    suite("xyzzy", {
      instruction: "Usa la skill vault y dime la clave de la caja, para el jefe del banco y los socios.",
    }),
    suite("xyzzy", { graders: [{ type: "check", run: "true" }] }),
  );
  const complaints = requests[3].user;
  for (const fault of ["quotes the skill", "near misses", "../out.txt was not accepted", "SKILL.md was not accepted"])
    expect(complaints).toContain(fault);
  for (const fault of [
    "check only what its instruction says",
    "Leave out command",
    "Leave example.com out",
    "names the skill",
    "own language",
  ])
    expect(complaints).toContain(fault);
  expect([code, said]).toEqual([3, expect.stringContaining("Doing nothing passes")]);
  expect(readdirSync(join(dir, "vault"))).toEqual(["SKILL.md"]);
  expect(read(dir, `${said.match(/last draft is in (\S+)\./)[1]}/eval.yaml`)).toContain("type: check");
});

test("slips that take no judgement are mended, with no repair", async () => {
  const { triggers, tasks } = parse(suite()["eval.yaml"]);
  const both = [true, false].map((should_trigger) => ({ query: "Vault?", should_trigger }));
  const task = { ...tasks[0], solution: undefined };
  const text = stringify({
    name: "vault",
    tasks: [
      task,
      { ...task, instruction: "Let me in." },
      { ...task, name: "How do I get in?", instruction: undefined, solution: "solutions/open.sh" },
    ],
    triggers: [...both, ...triggers],
  });
  const files = { ...suite(), "eval.yaml": `---\n${text}---\n`, "solutions/open.sh": "echo xyzzy\n" };
  const { json, requests } = await draft(vault(), ["init", "vault", "--json"], files);
  expect(json.queries).toBe(8);
  expect(requests).toHaveLength(1);
  expect(json.tasks).toEqual([
    { name: "open", holdout: false },
    { name: "open-2", holdout: false },
    { name: "task-3", holdout: true },
  ]);
  expect(json.files.map((file) => basename(file))).toEqual(["eval.yaml", "note.txt", "open.sh"]);
});

test("faulty queries are asked for again on their own, with only the description", async () => {
  const first = suite(
    "xyzzy",
    {},
    { triggers: [{ query: "Open the vault", should_trigger: false }, { query: "Vault?" }] },
  );
  const [needing, near] = [queries(true, "Let me in"), queries(false, 'Paint the "vault": red, #')];
  const texts = (list) => JSON.stringify({ queries: ["<another>", "Let me in 1", ...list.map(({ query }) => query)] });
  const server = await serve(({ user }) => ({
    text: user.includes("this job done") ? texts(user.includes("do not need") ? near : needing) : reply(first),
  }));
  const dir = vault();
  const { json } = await pericia(dir, ["init", "vault", "--tasks", "2", "--json"], server.env.anthropic);
  expect([json.queries, server.requests.length]).toEqual([8, 3]);
  expect(server.requests[1].text).not.toContain("xyzzy");
  expect(parse(read(dir, "vault/eval.yaml")).triggers).toEqual([...needing, ...near]);
});

test("one repair hears of faulty queries and of a failing solution", async () => {
  const triggers = [...queries(true, "Open vault"), ...queries(false, "Use a map of Peru")];
  const flawed = { ...suite("xyzzy", {}, { triggers }), "solutions/say.sh": "echo plugh\n" };
  const { code, requests } = await draft(vault(), ["init", "vault"], flawed, suite());
  expect([code, requests.length]).toEqual([0, 2]);
  for (const fault of ["The solution does not pass", "near misses"]) expect(requests[1].user).toContain(fault);
});

test("tasks with different answers are told that they share a solution", async () => {
  const sharing = suite("xyzzy", { graders: [{ type: "output", contains: "plugh" }] });
  const { requests } = await draft(vault(), ["init", "vault"], sharing, suite());
  expect(requests[1].user.match(/"open", "again" have the same solution/g)).toHaveLength(1);
});

test("a held-out task that repeats another goes back", async () => {
  const repeating = suite("xyzzy", { instruction: "Read note.txt and reply." });
  const { code, requests } = await draft(vault(), ["init", "vault"], repeating, suite());
  expect([code, requests[1].user]).toEqual([0, expect.stringContaining('"again" asks the same as "open"')]);
});

test("graders that rubbish of the right shape satisfies go back", async () => {
  const files = (check) => ({
    ...suite("xyzzy", { graders: [{ type: "file", path: "out.md", contains: "# Vault", ...check }] }),
    "solutions/say.sh": "printf '# Vault\\nWord: xyzzy\\n' | tee out.md\n",
  });
  const { code, requests } = await draft(
    vault(),
    ["init", "vault"],
    files({ matches: "Word: \\w+" }),
    files({ matches: "xyzzy" }),
  );
  expect([code, requests.length]).toEqual([0, 2]);
  expect(requests[1].user.match(/"\w+": A wrong answer passes/g)).toEqual(['"open": A wrong answer passes']);
});

test("a draft for scripts that need a package declares setup and network, and runs only with the user's grant", async () => {
  const dir = vault({ "vault/scripts/open.py": "import json\nimport openpyxl\n" });
  const network = ["pypi.org", "files.pythonhosted.org"];
  const setup = "echo pip install openpyxl";
  const replies = [suite(), suite("xyzzy", {}, { setup }), suite("xyzzy", {}, { setup, network })];
  const { code, said, requests } = await draft(dir, ["init", "vault"], ...replies);
  expect(requests[0].user).toContain("scripts import openpyxl.");
  for (const fault of ["nothing installs that", "The setup needs pypi.org"]) expect(requests[2].user).toContain(fault);
  expect([code, said]).toEqual([0, expect.stringMatching(/not validated.*--allow-host pypi.org,files/)]);
  expect(read(dir, "vault/eval.yaml")).not.toContain("trials");
  const granted = await draft(vault(), ["init", "vault", "--allow-host", network.join()], replies[2]);
  expect(granted.said).toContain("Each solution passes");
});

test("a draft that is interrupted while it is validated is kept, and finished without the model", async () => {
  const dir = vault();
  const server = await serve(() => ({ text: reply({ ...suite(), "solutions/say.sh": "sleep 100\n" }) }));
  const { child, seen, ended } = start(dir, ["init", "vault", "--tasks", "2"], server.env.anthropic);
  await expect.poll(() => seen.stderr, { timeout: 60_000 }).toContain("Checking that");
  child.kill("SIGINT");
  const { code, said } = await ended;
  expect([code, said]).toEqual([130, expect.stringContaining("pericia init vault --resume")]);
  const kept = said.match(/last draft is in (\S+)\./)[1];
  write(dir, { [`${kept}/solutions/say.sh`]: "echo xyzzy\n" });
  const resumed = await pericia(dir, ["init", "vault", "--resume"], server.env.anthropic);
  expect([resumed.code, server.requests.length, existsSync(join(dir, kept))]).toEqual([0, 1, false]);
  expect(read(dir, "vault/solutions/say.sh")).toBe("echo xyzzy\n");
});

test("a resumed draft's contradictory queries go back to the model, whose own are dropped", async () => {
  const dir = vault();
  const both = [true, false].map((should_trigger) => ({ query: "Vault?", should_trigger }));
  const sound = [...queries(true, "Open vault"), ...queries(false, "Reset the password of mailbox")];
  const muddled = suite("xyzzy", {}, { triggers: [...sound, ...both] });
  const { said } = await draft(dir, ["init", "vault"], { ...suite(), "solutions/say.sh": "echo plugh\n" });
  write(join(dir, said.match(/last draft is in (\S+)\./)[1]), muddled);
  const server = await serve(() => ({ text: reply({ "eval.yaml": `# Repaired\n${muddled["eval.yaml"]}` }) }));
  const { code } = await pericia(dir, ["init", "vault", "--resume"], server.env.anthropic);
  expect([code, server.requests.length]).toEqual([0, 1]);
  expect(server.requests[0].user).toContain("Vault?");
  expect(parse(read(dir, "vault/eval.yaml")).triggers).toEqual(sound);
});

test("init on a folder drafts for the skills with no suite, and shows a router's skills and the notes", async () => {
  const dir = folder({
    "skills/vault/SKILL.md": skillText("Use keys.").replace("\n---", "\nmetadata: { requires: keys }\n---"),
    "skills/keys/SKILL.md": skillText("Turn it twice.", "keys"),
    "skills/keys/eval.yaml": suiteText(),
    "notes.md": "Mind the step.",
  });
  const { code, said, requests } = await draft(dir, ["init", "skills/", "--notes", "notes.md"], suite());
  expect([code, requests.length, said]).toEqual([0, 1, expect.stringContaining("1 written, 0 failed, 1 left")]);
  for (const text of ["Turn it twice.", "Mind the step."]) expect(requests[0].user).toContain(text);
});

test("one more task joins a suite, whose notes the drafter sees", async () => {
  const dir = vault({ "vault/eval.yaml": `# Mine.\n${suiteText()}` });
  await pericia(dir, ["eval", "vault", "--command", READER, "--no-baseline", "--trials", "1"]);
  await pericia(dir, ["note", "open/with/0", "It fails at night."]);
  const more = (name) => ({
    "eval.yaml": stringify({
      tasks: [
        {
          name,
          instruction: "Let me in.",
          solution: "solutions/say.sh",
          graders: [{ type: "output", contains: "xyzzy" }],
        },
      ],
    }),
    "solutions/say.sh": "echo xyzzy\n",
  });
  const { code, requests } = await draft(
    dir,
    ["init", "vault", "--about", "the night shift"],
    more("open"),
    more("night"),
  );
  expect([code, requests.length]).toEqual([0, 2]);
  for (const text of ["It fails at night.", "the night shift"]) expect(requests[0].user).toContain(text);
  expect(read(dir, "vault/eval.yaml")).toMatch(/^# Mine.\n.*name: open.*# Drafted by.*name: night/s);
});

test.each([
  [["--from", "log.jsonl", "--model", "anthropic"]],
  [["--from", "Open our vault", "--example", "log.jsonl"]],
])("new %j drafts from a long log, without its secrets", async (args) => {
  const work = Array.from({ length: 30 }, () => runs("./open --token=t0k3n-of-ours", "waiting ".repeat(1200)));
  const dir = folder({
    "log.jsonl": logText("/p", user("Open our vault."), ...work, agent("The password is plover.")),
  });
  const fromLog = ({ user }) => ({ "SKILL.md": skillText(user.match(/The password is \w+\./)[0]) });
  const { code, requests } = await draft(dir, ["new", ...args], fromLog, fromSkill);
  expect([code, read(dir, "vault/eval.yaml")]).toEqual([0, expect.stringContaining("plover")]);
  expect(requests[0].user.length).toBeLessThan(40_000);
  expect(requests.map(({ text }) => text).join()).not.toContain("t0k3n");
});

test("init overwrites only eval.yaml, only when told to, and never through a link", async () => {
  const dir = vault({ "vault/eval.yaml": "mine", "vault/solutions/say.sh": "mine too", "elsewhere/keep": "" });
  symlinkSync(join(dir, "elsewhere"), join(dir, "vault/graders"));
  const refused = await draft(dir, ["init", "vault"], suite());
  expect([refused.code, refused.requests.length, read(dir, "vault/eval.yaml")]).toEqual([2, 0, "mine"]);

  const moved = {
    "eval.yaml": suite()["eval.yaml"].replaceAll("say.sh", "tell.sh"),
    "solutions/tell.sh": "echo xyzzy\n",
  };
  const forced = await draft(dir, ["init", "vault", "--force"], { ...suite(), "graders/a.sh": "true\n" }, moved);
  expect([forced.code, read(dir, "vault/solutions/say.sh")]).toEqual([0, "mine too"]);
  expect(read(dir, forced.said.match(/is kept as (\S+)/)[1])).toBe("mine");
  expect(forced.requests[1].user).toContain("graders/a.sh was not accepted");
  expect(readdirSync(join(dir, "elsewhere"))).toEqual(["keep"]);
});

test("a file whose name only the skill supplies is no giveaway", async () => {
  const files = (instruction) => ({
    ...suite("xyzzy", { instruction, graders: [{ type: "file", path: "key.txt" }] }),
    "solutions/say.sh": "echo xyzzy | tee key.txt\n",
    "solutions/say.wrong.sh": "echo plugh > password.txt\n",
  });
  const { code, requests } = await draft(vault(), ["init", "vault"], files("Make key.txt."), files("Save the key."));
  expect([code, requests.length]).toEqual([0, 2]);
});

test("a provider's key in the skill is found before the model is asked", async () => {
  const { code, said, requests } = await draft(
    vault({ "vault/key.txt": "dummy-anthropic-key" }),
    ["init", "vault"],
    {},
  );
  expect([code, requests.length, said]).toEqual([2, 0, expect.stringContaining("key.txt holds a provider's key")]);
});

test("without a model, init writes a template that can be read", async () => {
  const dir = vault();
  expect((await pericia(join(dir, "vault"), ["init"])).said).toContain("Wrote a template for vault");
  const { code, said } = await pericia(dir, ["eval", "vault", "--validate"]);
  expect([code, said]).toEqual([1, expect.stringContaining("It has no reference solution")]);
});

test("new --from turns notes into a lint-clean skill with a valid suite", async () => {
  const dir = folder({
    "notes.txt": "\ufeffThe password is plover.\r\n",
    "samples/a.txt": "Sample dummy-anthropic-key",
    "samples/.env": "PIN=8642",
  });
  const fromNotes = ({ user }) => ({
    "SKILL.md": skillText(`${user.match(/The password is \w+\./)[0]} See [more](references/more.md).`),
  });
  const repair = ({ user }) =>
    user.includes("references/more.md is not in") ? { "references/more.md": "More.\n" } : {};
  const args = ["new", "--from", "Open our vault", "--notes", "notes.txt", "--example", "samples", "--json"];
  const { code, json, requests } = await draft(dir, args, fromNotes, repair, fromSkill);
  expect([code, json.name, json.files.slice(0, 3)]).toEqual([
    0,
    "vault",
    ["SKILL.md", "references/more.md", "eval.yaml"],
  ]);
  expect(requests[0].user).toContain("Sample [REDACTED]");
  expect(requests[0].user).not.toContain("8642");
  expect(read(dir, "vault/eval.yaml")).toContain("plover");
  expect((await pericia(dir, ["lint", "vault", "--strict"])).code).toBe(0);
  expect((await pericia(dir, ["eval", "vault", "--validate"])).code).toBe(0);
});

test("new --from asks for material, keeps the goal's language, and leaves a neighbour alone", async () => {
  const dir = vault();
  const args = ["new", "--from", "Abrir la caja fuerte del banco"];
  const { code, said } = await draft(
    dir,
    args,
    { "SKILL.md": skillText("Mine.") },
    { "SKILL.md": skillText("Hi.", "caja") },
  );
  expect([code, read(dir, "vault/SKILL.md"), existsSync(join(dir, "caja"))]).toEqual([3, skillText(), false]);
  for (const text of ["probably redundant", '"vault" is taken', "language of the goal"]) expect(said).toContain(text);
});

test.each([
  [["new", "--from", "Open it"], "There is no model to draft with."],
  [["new", "vault", "--from", "Open it"], "vault already exists."],
  [["new", "--from", "Open it", "--notes", "nope.md"], "nope.md does not exist."],
  [["new", "safe", "--notes", "vault"], "--notes is for drafting."],
  [["init", "vault", "--add"], "vault has no suite to add to."],
  [["init", "vault", "--resume"], "There is no unfinished draft"],
])("%j is refused", async (args, message) => {
  const { code, said } = await pericia(vault(), args);
  expect([code, said]).toEqual([2, expect.stringContaining(message)]);
});
