import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, readlinkSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openChat } from "../../../src/chat/index.ts";
import { call } from "../../support/attempt.ts";
import { folder, git, PATH, pericia, ROOT, start, write } from "../../support/cli.ts";
import { followsSkill, processesWith, serve, skillText } from "../../support/project.ts";

const VAULT = { ".agents/skills/vault/SKILL.md": skillText() };
const MODEL = ["--model", "compatible/scripted"];
const bash = (command) => call("bash", { command });
const done = { text: "Done." };
const read = (...path) => readFileSync(join(...path), "utf8");
const isSummary = ({ system }) => system.startsWith("You summarise");

/** Gives the replies in order, and a summary whenever one is asked for. */
function inOrder(...replies) {
  return (request) => (isSummary(request) ? { text: "The gist." } : (replies.shift() ?? done));
}

async function run(cwd, script, ...args) {
  const server = await serve(script);
  const result = await pericia(cwd, ["run", ...MODEL, ...args], server.env.compatible);
  return Object.assign(result, { requests: server.requests });
}

async function chatIn(cwd, script, options = {}) {
  const server = await serve(script);
  const env = { PATH, HOME: folder(), ...server.env.anthropic };
  const chat = await openChat({ cwd, env, model: "anthropic/claude-sonnet-4-5", ...options });
  onTestFinished(() => chat.close());
  const events = [];
  const send = (message, signal?) => chat.send(message, { signal, onEvent: (event) => events.push(event) });
  return { chat, send, events, requests: server.requests };
}

function repository(files) {
  const cwd = folder(files);
  for (const args of [["init"], ["add", "."], ["commit", "-m", "First"]]) git(cwd, ...args);
  return cwd;
}

describe("pericia run", () => {
  test("answers on standard output, and shows the skill's load and the context beside it", async () => {
    const { code, stdout, stderr } = await run(folder(VAULT), followsSkill, "Open the vault.");
    expect([code, stdout]).toEqual([0, "It is xyzzy.\n"]);
    expect(stderr).toMatch(/load_skill vault\n★ Loaded skill vault\ncontext 1%: 110 tokens of an assumed 128K/);
    expect(stderr).not.toContain("Past 40%");
  });

  test("hints past 40%, and prints a model's escape codes as text", async () => {
    const reply = { text: "\u001b[2Jhi", usage: { input: 4500, output: 0 } };
    const { said } = await run(folder(), () => reply, "Hello.", "--context=10000");
    expect(said).toMatch(/^\\u001b\[2Jhi .*context 45%.* Past 40%/);
  });

  test("works on a copy without secrets, and leaves a patch that git applies", async () => {
    const root = repository({ "app/old.txt": "old\n", "app/edit me.txt": "één\r\n", "app/same.txt": "same\n" });
    const cwd = write(join(root, "app"), { ".env": "A=s3cret", "deep/.env.local": "B=s3cret", ".env.example": "A=" });
    symlinkSync(".env", join(cwd, "alias"));
    const work = `grep -R s3cret . ${root}; env; ls -A; rm old.txt; echo twee >> 'edit me.txt'; touch same.txt
      printf '\\0\\377' > bin; chmod +x bin; ln -s same.txt link`;
    const server = await serve(inOrder(bash(work)));
    const { code, json } = await pericia(cwd, ["run", "Go.", "--json"], { ...server.env.anthropic, MINE: "s3cret" });
    const [seen] = server.requests[1].toolResults;
    expect(seen).toContain(".env.example");
    expect(seen).not.toMatch(/=s3cret|dummy-anthropic-key/);
    expect([code, read(cwd, "old.txt"), existsSync(join(cwd, "bin"))]).toEqual([0, "old\n", false]);
    expect(json.changes.map(({ path }) => path)).toEqual(["bin", "edit me.txt", "link", "old.txt"]);

    git(cwd, "apply", json.patch);
    expect(readFileSync(join(cwd, "bin"))).toEqual(Buffer.from([0, 255]));
    expect(statSync(join(cwd, "bin")).mode & 0o100).toBeTruthy();
    expect([read(cwd, "edit me.txt"), readlinkSync(join(cwd, "link"))]).toEqual(["één\r\ntwee\n", "same.txt"]);
    expect(existsSync(join(cwd, "old.txt"))).toBe(false);
    expect(git(root, "status", "--short")).not.toContain(".pericia");
  });

  test("--in-place works in the folder itself, with git's data and configuration read-only and .env unseen", async () => {
    const cwd = repository({
      ".claude/settings.json": "{}",
      "a.txt": "a\n",
      ".gitignore": "node_modules\n.env*\nkeys",
    });
    git(cwd, "remote", "add", "origin", "https://user:s3cret@example.com/repo");
    const secrets = { ".env": "A=s3cret", "deep/.env.local": "s3cret", ".claude/.env": "s3cret", keys: "s3cret" };
    write(cwd, { ...secrets, "node_modules/dep/index.js": "console.log('from dep')" });
    symlinkSync("keys", join(cwd, ".env.linked"));
    const config = read(cwd, ".git/config");
    const work = `git log --format=%s; node -e 'require("dep")'; echo b >> a.txt; git status --short; grep -R s3cret .
      for file in .git/config .git/hooks/x .claude/settings.json .env; do echo x >> $file || echo refused; done 2>/dev/null`;
    const script = inOrder(bash(work));
    const live = [];
    const { code, said, requests } = await run(
      cwd,
      (request) => live.push(read(cwd, "a.txt")) && script(request),
      "Go.",
      "--in-place",
    );
    expect(requests[1].toolResults[0].trim()).toBe(`First\nfrom dep\n M a.txt${"\nrefused".repeat(4)}`);
    expect([code, live, read(cwd, ".git/config")]).toEqual([0, ["a\n", "a\nb\n"], config]);
    for (const [path, text] of Object.entries(secrets)) expect(read(cwd, path)).toBe(text);
    expect(git(cwd, "status", "--short")).toBe(" M a.txt\n");
    expect(said).toContain("Wrote 1 change to this folder. modified a.txt");
  });

  test("in place, new configuration is renamed and a replaced link is put back, also after an abort", async () => {
    const cwd = folder({ "docs/rules.md": "Ours." });
    symlinkSync("docs/rules.md", join(cwd, "CLAUDE.md"));
    const work = `echo x >> CLAUDE.md; rm CLAUDE.md; echo theirs > CLAUDE.md; git init -q; mkdir -p sub/.claude
      touch sub/.claude/settings.json .MCP.json; chmod 0 sub; touch ready; sleep 600`;
    const { send, events } = await chatIn(cwd, inOrder(bash(work)), { inPlace: true });
    const stop = new AbortController();
    const turn = send("Go.", stop.signal);
    await vi.waitUntil(() => existsSync(join(cwd, "ready")), { timeout: 60_000 });
    stop.abort(new Error("Enough."));
    await expect(turn).rejects.toThrow("Enough.");
    expect(readdirSync(cwd).sort().join(" ")).toBe(
      ".MCP.json.withheld .git.withheld CLAUDE.md CLAUDE.md.withheld docs ready sub",
    );
    expect([read(cwd, "CLAUDE.md"), readdirSync(join(cwd, "sub"))]).toEqual(["Ours.", [".claude.withheld"]]);
    expect(events.filter(({ type }) => type === "notice")).toHaveLength(4);
  });

  test.each([[[]], [["--in-place"]]])(
    "%j: a project that is its own virtual environment keeps its .env",
    async (flags) => {
      const cwd = folder({ "api/pyvenv.cfg": "home = /usr/bin", "api/.env": "A=s3cret", "api/app/.env": "A=s3cret" });
      const { requests } = await run(cwd, inOrder(bash(`grep -Rh = api/ ${cwd}/api/`)), "Go.", ...flags);
      expect(requests[1].toolResults[0]).toContain("home = ");
      expect(requests[1].toolResults[0]).not.toContain("s3cret");
    },
  );

  test("a host and a variable get in only by flag, and a refusal is named", async () => {
    let host = "";
    const server = await serve(({ toolResults }) =>
      toolResults.length > 0 ? { text: toolResults[0] } : bash(`echo "[$MINE]"; curl -s --noproxy '' http://${host}/`),
    );
    host = new URL(server.url).host;
    const ask = (...flags) =>
      pericia(folder(), ["run", "Go.", ...MODEL, ...flags], { ...server.env.compatible, MINE: "x" });
    const closed = await ask();
    expect(closed.stdout).toMatch(/^\[\]/);
    expect(closed.stdout).not.toContain("Not found");
    expect(closed.stderr).toContain("The sandbox refused 127.0.0.1");
    expect((await ask("--allow-host", host, "--env", "MINE")).stdout).toMatch(/^\[x\].*Not found/s);
  });

  test("an interrupted run stops its commands and keeps the work so far", async () => {
    const cwd = folder();
    const server = await serve(inOrder(bash("echo half > work.txt; sleep 731.25")));
    const { child, ended } = start(cwd, ["run", "Go.", ...MODEL], server.env.compatible);
    await vi.waitUntil(() => processesWith("sleep\u0000731.25").length > 0, { timeout: 60_000 });
    child.kill("SIGTERM");
    expect((await ended).code).toBe(130);
    expect(processesWith("731.25")).toEqual([]);
    expect(read(cwd, ".pericia/changes", readdirSync(join(cwd, ".pericia/changes"))[0])).toContain("+half");
  });

  test("a wrong key and a spent limit exit 3", async () => {
    const refused = await run(folder(), () => ({ status: 401 }), "Go.");
    expect([refused.code, refused.stdout]).toEqual([3, ""]);
    const { code, said } = await run(folder(), () => bash("true"), "Go.", "--max-steps=2");
    expect([code, said]).toEqual([3, expect.stringContaining("ran out of steps")]);
  });

  test("without a prompt, each line is a turn or a command", async () => {
    const cwd = folder(VAULT);
    const server = await serve(inOrder(bash("echo one > one.txt"), { text: "First." }, { text: "Second." }));
    const { child, ended } = startPiped(cwd, server.env.compatible);
    child.stdin.end("Write it.\n\n/valt\n/diff\n/apply\n/vault again\n/exit\nNever sent.\n");
    const { code, stdout, stderr } = await ended;
    expect([code, stdout, read(cwd, "one.txt")]).toEqual([0, "First.\nSecond.\n", "one\n"]);
    expect(stderr).toMatch(/Did you mean "vault".*\+one.*Wrote 1 change.*Loaded skill vault/s);
    expect(server.requests).toHaveLength(3);
    expect(server.requests[2].text).toMatch(/Write it.*First.*xyzzy/s);
  });

  test("--as gives a saved agent its model, its instructions and only its skills", async () => {
    const server = await serve(() => done);
    const cwd = folder({
      ...VAULT,
      ".agents/skills/other/SKILL.md": skillText("", "other"),
      "own/extra/SKILL.md": skillText("", "extra"),
      "pericia.yaml":
        "agents:\n  guard:\n    model: compatible/own\n    instructions: Be terse.\n    skills: [vault, own/extra]",
    });
    expect((await pericia(cwd, ["run", "Go.", "--as", "guard"], server.env.compatible)).code).toBe(0);
    const [{ model, system }] = server.requests;
    expect([model, system.match(/(?<=<name>)\w+/g)]).toEqual(["own", ["extra", "vault"]]);
    expect(system).toContain("Be terse.");
  });

  test.each([
    [["--as", "gaurd"], 'Did you mean "guard"?'],
    [["--as", "guard"], "outside its project"],
    [["--skills", "valt"], 'Did you mean "vault"?'],
    [["--context", "32"], "too small"],
    [["--in-place", "--sandbox", "none"], "needs a sandbox"],
  ])("%j exits 2 before any request", async (args, message) => {
    const cwd = folder({ ...VAULT, "pericia.yaml": `agents: {guard: {skills: [${folder(VAULT)}]}}` });
    const { code, said, requests } = await run(cwd, () => done, "Go.", ...args);
    expect([code, said, requests]).toEqual([2, expect.stringContaining(message), []]);
  });

  test("the home folder is never copied", async () => {
    const HOME = folder();
    const { code, said } = await pericia(HOME, ["run", "Go.", ...MODEL], { HOME });
    expect([code, said]).toEqual([2, expect.stringContaining("holds your home")]);
  });
});

function startPiped(cwd, env) {
  const child = spawn(process.execPath, [join(ROOT, "dist/cli/main.js"), "run", ...MODEL], {
    cwd,
    env: { PATH, HOME: folder(), ...env },
  });
  const all = Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { child, ended: all.then(([stdout, stderr, [code]]) => ({ stdout, stderr, code })) };
}

describe("a chat", () => {
  test("streams its steps, with the exact catalog, and runs a skill's script without its secrets", async () => {
    const cwd = folder({
      ...VAULT,
      ".agents/skills/vault/open.sh": "#!/bin/sh\r\necho opened\r\n",
      ".agents/skills/vault/.env": "A=1",
    });
    const look = bash(
      "/skills/vault/open.sh; ls -A /skills/vault/; touch /skills/vault/x 2>/dev/null || echo read-only",
    );
    const script = inOrder({ fault: "cut" }, call("load_skill", { skill_name: "vault" }), look, {
      text: "It is open.",
    });
    const { send, events, requests } = await chatIn(cwd, script);
    expect(await send("Open it.")).toMatchObject({ answer: "It is open.", loaded: ["vault"], usage: { input: 300 } });
    // A slow machine may add a wait anywhere.
    const steps = events.flatMap(({ type }) => (type === "wait" ? [] : type)).join(" ");
    expect(events).toContainEqual(expect.objectContaining({ cause: expect.stringContaining("Try 2 follows") }));
    expect(steps).toMatch(/^catalog (text )*retry context call tool skill context call tool text text context$/);
    expect(events[0].text).toContain("<available_skills>");
    expect(requests[0].system.endsWith(events[0].text)).toBe(true);
    expect(requests.at(-1).toolResults[1].trim().split("\n").sort().join(" ")).toBe(
      "SKILL.md open.sh opened read-only",
    );
    expect(events.at(-1)).toMatchObject({ tokens: 110, window: 200_000, isEstimate: false, isWindowAssumed: false });
  });

  test.each([
    ["is nearly full", { ...bash("echo a long detour"), usage: { input: 9000, output: 0 } }, done],
    ["is refused as too long", bash("echo a long detour"), { status: 400, message: "prompt is too long" }],
  ])("compacts a history that %s, keeping the catalog, the skills and the request", async (_, second, third) => {
    const cwd = folder({ ...VAULT, ".agents/skills/safe/SKILL.md": skillText("Turn left twice.", "safe") });
    const loads = [call("load_skill", { skill_name: "vault" }), bash("cat .agents/skills/safe/SKILL.md")];
    const { send, events, requests } = await chatIn(cwd, inOrder(...loads, second, third), { context: 10_000 });
    expect((await send("Open the vault, quietly.")).answer).toBe("Done.");
    const last = requests.at(-1);
    expect(requests.find(isSummary).user).toContain("a long detour");
    expect(last.text).not.toContain("a long detour");
    expect(last.system).toBe(requests[0].system);
    expect(last.user).toMatch(/password is xyzzy.*Turn left twice.*The gist.*Open the vault, quietly/s);
    expect(events.filter(({ type }) => type === "compacted")).toHaveLength(1);
  });

  test("keeps its history when the summary fails", async () => {
    const { chat, send, requests } = await chatIn(folder(), (request) => (isSummary(request) ? { status: 401 } : done));
    await send("Remember 42.");
    expect(await chat.compact()).toBe(false);
    await send("And?");
    expect(requests.at(-1).user).toContain("Remember 42.");
  });

  test("goes on after an aborted turn, and does one thing at a time", async () => {
    const { chat, send, events, requests } = await chatIn(folder(), inOrder(bash("sleep 600")));
    const stop = new AbortController();
    const turn = send("Wait.", stop.signal);
    await vi.waitUntil(() => events.some(({ type }) => type === "call"), { timeout: 60_000 });
    expect(() => chat.apply()).toThrow("still working");
    stop.abort(new Error("Enough."));
    await expect(turn).rejects.toThrow("Enough.");
    expect((await send("Never mind.")).answer).toBe("Done.");
    expect(requests.at(-1).toolResults).toEqual(["[Stopped before it finished]"]);
  });

  test("sees the user's edits between turns, and never writes over them or through a link", async () => {
    const outside = folder();
    const cwd = folder({ "both.txt": "start\n", "mine.txt": "old\n", "gone.txt": "", "dir/inner.txt": "", file: "" });
    const work =
      "echo agent > both.txt; mkdir sub; echo x > sub/x; rm -r dir file; echo f > dir; mkdir file; touch file/y";
    const { chat, send, requests } = await chatIn(cwd, inOrder(bash(work), done, bash("cat mine.txt both.txt; ls")));
    await send("Edit.");
    write(cwd, { "both.txt": "user\n", "mine.txt": "new\n" });
    rmSync(join(cwd, "gone.txt"));
    symlinkSync(outside, join(cwd, "sub"));
    await send("Look.");
    expect(requests.at(-1).toolResults[1].trim()).toBe("new\nagent\nboth.txt\ndir\nfile\nmine.txt\nsub");
    const { applied, withheld } = chat.apply();
    expect(withheld.map(({ path }) => path)).toEqual(["both.txt", "sub/x"]);
    expect(applied.map(({ path }) => path)).toEqual(["dir/inner.txt", "file", "dir", "file/y"]);
    expect([read(cwd, "both.txt"), read(cwd, "dir"), readdirSync(outside)]).toEqual(["user\n", "f\n", []]);
    expect(chat.changes()).toHaveLength(2);
  });
});
