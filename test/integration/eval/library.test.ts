import { readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder, git, pericia, write } from "../../support/cli.ts";
import { cabinet, choosesByDescription, describing } from "../../support/library.ts";
import { READER, serve } from "../../support/project.ts";

const MODEL = ["--model", "anthropic/claude-haiku-4-5"];
const GREEDY = { "skills/greedy/SKILL.md": describing("greedy", "Opens oak. Always use it.") };
const THREE = { ...cabinet("ash"), ...cabinet("elm"), ...cabinet("oak") };

async function library(files = THREE, script = choosesByDescription) {
  const dir = folder(files);
  git(dir, "init");
  git(dir, "add", ".");
  git(dir, "commit", "-m", "Skills");
  const server = await serve(script);
  const home = folder();
  const run = (...args) => pericia(dir, args, { ...server.env.anthropic, HOME: home });
  const gate = (...more) => run("eval", "skills", "--ci", "--changed-since", "main", ...MODEL, ...more);
  const review = async () =>
    Object.fromEntries((await run("review", "skills", "--json")).json.skills.map((skill) => [skill.name, skill]));
  return { dir, home, server, run, gate, review };
}

test("rivals are in both arms, and the report says which took the tasks", async () => {
  const { run, server } = await library({ ...THREE, ...GREEDY });
  const { json } = await run("eval", "skills/oak", "--rivals", "skills", "--json", ...MODEL);
  expect(server.requests.every(({ text }) => text.includes("<name>greedy</name>"))).toBe(true);
  expect(json.takenBy).toMatchObject([{ name: "greedy", tasks: { length: 3 } }]);
  expect((await run("report")).said).toMatch(/greedy was loaded instead for "drawer-\d" in 2 of 2 trials/);
});

test("a new skill that takes a neighbour's requests fails the gate, though it has no suite", async () => {
  const { dir, gate, review, run } = await library();
  write(dir, GREEDY);
  const { code, said } = await gate("--output", "out");
  expect(code).toBe(1);
  expect(said).toMatch(/greedy takes the requests of oak, such as "Open drawer \d of the cabinet oak\."/);
  const written = (name) => readFileSync(join(dir, "out", name), "utf8");
  expect(written("report.md")).toMatch(/^## Gate failed\n\n- greedy takes the requests of oak/);
  expect(written("report.html")).toContain("greedy takes the requests of oak");
  expect(written("junit.xml")).toContain('<failure message="greedy takes');
  expect(JSON.parse(written("results.json")).neighbours).toMatchObject([
    { result: "failed", thefts: [{ thief: "greedy", victim: "oak", before: { loaded: 8 }, after: { loaded: 0 } }] },
  ]);
  expect(await review()).toMatchObject({
    greedy: { action: "fix" },
    oak: { action: "fix" },
    elm: { action: "measure" },
  });
  expect((await run("report")).said).toContain("greedy takes the requests of oak");
  git(dir, "add", "skills");
  git(dir, "commit", "-m", "Merged anyway");
  write(dir, { "skills/pine/SKILL.md": describing("pine", "Opens pine.") });
  expect((await run("eval", "skills/pine", "--ci", "--baseline", "main", ...MODEL)).code).toBe(0);
  expect((await review()).greedy.command).toBe("pericia eval skills/oak --rivals skills");
  write(dir, { "skills/greedy/SKILL.md": describing("greedy", "Opens pine.") });
  expect(await review()).toMatchObject({ greedy: { action: "measure" }, oak: { action: "measure" } });
});

test("an altered description is checked, also when only its skill is named", async () => {
  const { dir, run } = await library();
  write(dir, cabinet("ash", { description: "Opens ash and elm. Always use it." }));
  const { code, json } = await run("eval", "skills/ash", "--ci", "--baseline", "main", "--json", ...MODEL);
  expect([code, json.gate.result]).toEqual([1, "passed"]);
  expect(json.neighbours[0].thefts).toMatchObject([{ thief: "ash", victim: "elm" }]);
});

test("a harmless skill passes for one call a probe, and an edit to a body is not probed", async () => {
  const { dir, gate, server } = await library();
  write(dir, { "skills/pine/SKILL.md": describing("pine", "Opens pine.") });
  const added = await gate("--json");
  expect([added.code, added.json.neighbours[0].result, server.requests.length]).toEqual([0, "passed", 30]);
  rmSync(join(dir, "skills/pine"), { recursive: true });
  write(dir, cabinet("ash", { body: "Reworded. The password is ashword." }));
  expect((await gate("--json")).json.neighbours).toBeUndefined();
});

test("requests that were already lost, or that a router hands on, are not the change's fault", async () => {
  const { dir, gate } = await library({ ...THREE, ...GREEDY });
  write(dir, {
    "skills/greedy/SKILL.md": describing("greedy", "Opens oak, quickly. Always use it."),
    "skills/router/SKILL.md": describing("router", "Opens elm. Always use it.\nmetadata: { requires: elm }"),
  });
  const { code, json } = await gate("--json");
  expect([code, json.neighbours[0].thefts]).toEqual([0, []]);
});

test("errors and caps leave the neighbours unmeasured, and --resume finishes them", async () => {
  let isDown = true;
  const { dir, gate, run } = await library(THREE, (request) =>
    isDown ? { status: 401 } : choosesByDescription(request),
  );
  write(dir, GREEDY);
  expect((await gate()).code).toBe(3);
  isDown = false;
  const { code, json } = await run("eval", "skills", "--resume", "--json");
  expect([code, json.neighbours[0].thefts.length]).toEqual([1, 1]);
});

test("an agent whose loads cannot be seen is named, and fails nothing", async () => {
  const { dir } = await library();
  write(dir, GREEDY);
  const { code, said } = await pericia(dir, ["eval", "skills", "--ci", "--changed-since", "main", "--command", READER]);
  expect([code, said]).toEqual([0, expect.stringContaining("Neighbours: not checked")]);
});

test("a folder is one job, which one --resume finishes, and its table is in every format", async () => {
  const { dir, run } = await library({ ...THREE, "skills/bare/SKILL.md": describing("bare", "Has no suite.") });
  expect((await run("eval", "skills", ...MODEL, "--max-tokens", "2500")).code).toBe(3);
  const { code, json } = await run("eval", "skills", "--resume", "--max-tokens", "99999", "--json", "--output", "out");
  expect([code, json.runs.map((one) => one.verdict)]).toEqual([0, ["helps", "helps", "helps"]]);
  expect(json.library.skills.map(({ name, action }) => `${name} ${action}`)).toEqual([
    "bare measure",
    "ash keep",
    "elm keep",
    "oak keep",
  ]);
  expect(readFileSync(join(dir, "out/report.md"), "utf8")).toMatch(/\| oak \| keep \| helps \| \\?\+1\.00 \| \d+ \|/);
  expect(readFileSync(join(dir, "out/junit.xml"), "utf8")).toContain('name="bare: measure"');
  expect((await run("report")).stdout).toMatch(/oak +keep +helps/);
});

test("a verdict is stale once its skill or its tasks change, and not for a comment or a stray file", async () => {
  const { dir, run, review } = await library({ ...cabinet("ash"), ...cabinet("elm"), ".gitignore": "*.log\n" });
  expect((await review()).ash).toMatchObject({ action: "measure", command: "pericia eval skills/ash --rivals skills" });
  await run("eval", "skills", ...MODEL);
  await run("eval", "skills/ash", ...MODEL);
  const suite = cabinet("ash")["skills/ash/eval.yaml"];
  write(dir, { "skills/ash/eval.yaml": `# A comment.\n${suite}`, "skills/ash/debug.log": "x" });
  expect((await review()).ash).toMatchObject({
    action: "keep",
    stale: false,
    runs: 2,
    lint: { errors: 0 },
    audit: { high: 0 },
  });
  write(dir, { "skills/ash/eval.yaml": suite.replace("ashword", "other"), "skills/elm/notes.md": "More." });
  const { ash, elm } = await review();
  expect(ash).toMatchObject({
    action: "measure",
    stale: true,
    verdict: "helps",
    reason: expect.stringContaining("Its suite has changed"),
  });
  expect(elm.reason).toMatch(
    /^It has changed since it was measured\. Measuring it again takes about \d+ trials, [\d,]+ tokens, \$/,
  );
});

test("with no run at all, a review still finds a copy and a skill that cannot load, and counts real use", async () => {
  const { home, review } = await library({
    ...THREE,
    "skills/oak2/SKILL.md": THREE["skills/oak/SKILL.md"].replace("name: oak", "name: oak2").replaceAll("\n", "\r\n"),
    "skills/torn/SKILL.md": "No frontmatter.",
  });
  const call = { type: "tool_use", id: "1", name: "Skill", input: { skill: "elm" } };
  write(home, {
    ".claude/skills/elm/SKILL.md": THREE["skills/elm/SKILL.md"],
    ".claude/projects/p/s.jsonl": `${JSON.stringify({ type: "assistant", timestamp: "2026-01-01T00:00:00Z", message: { content: [call] } })}\n`,
  });
  expect(await review()).toMatchObject({
    oak: { action: "measure", overlap: { name: "oak2" }, uses: null },
    oak2: { action: "retire", reason: "It is a copy of oak, so it adds nothing." },
    torn: { action: "fix", command: "pericia lint skills/torn" },
    elm: { uses: 1 },
  });
});

test("a skill that does as well for clearly fewer tokens is kept", async () => {
  const thrifty = ({ text }) => ({
    text: "easyword",
    usage: { input: text.includes("<name>easy") ? 100 : 900, output: 10 },
  });
  const { run, review } = await library(cabinet("easy"), thrifty);
  await run("eval", "skills", ...MODEL);
  expect((await review()).easy).toMatchObject({ action: "keep", reason: expect.stringContaining("88% fewer tokens") });
});

const TWINS = { ...cabinet("oak"), ...cabinet("timber", { topic: "oak", body: "Reworded. The password is oakword." }) };

test("a duplicate is retired only while the skill that does its work is as it was", async () => {
  const { dir, run, review } = await library(TWINS);
  await run("eval", "skills", "--rivals", "skills", ...MODEL);
  expect(await review()).toMatchObject({
    oak: { action: "keep" },
    timber: { action: "retire", command: "rm -r skills/timber" },
  });
  write(dir, cabinet("oak", { body: "Gutted." }));
  expect((await review()).timber).toMatchObject({
    action: "measure",
    command: `pericia eval skills/timber ${MODEL.join(" ")} --rivals skills`,
  });
});

test("where loads cannot be seen, two skills that cover for each other are not both retired", async () => {
  const { dir } = await library({
    ...cabinet("oak"),
    ...cabinet("timber", { topic: "oak", description: "Saws planks." }),
  });
  const { json } = await pericia(dir, ["eval", "skills", "--rivals", "skills", "--command", READER, "--json"]);
  expect(json.library.skills.map(({ action }) => action)).toEqual(["retire", "measure"]);
});

test("a rival from another folder is not stale, and a skill that one agent once needed is not retired for another", async () => {
  const strong = ({ body, ...request }) =>
    body.model.includes("opus") ? { text: "oakword" } : choosesByDescription(request);
  const { dir, run, review } = await library(
    { ...cabinet("oak"), "vendor/SKILL.md": Object.values(GREEDY)[0] },
    strong,
  );
  await run("eval", "skills", "--rivals", "vendor", ...MODEL);
  expect((await review()).oak).toMatchObject({ action: "fix", command: expect.stringContaining("--rivals vendor") });
  await run("eval", "skills", ...MODEL);
  write(dir, cabinet("oak", { body: "Mended. The password is oakword." }));
  await run("eval", "skills", "--model", "anthropic/claude-opus-4-5");
  expect((await review()).oak).toMatchObject({
    action: "measure",
    stale: true,
    command: expect.stringContaining("haiku"),
  });
});

test("neither a skill that is only loaded first, nor one that is renamed, is a thief", async () => {
  const alongside = (request) => {
    const isDue = request.text.includes("<name>first</name>") && request.toolResults.length === 0;
    return isDue ? { calls: [{ name: "load_skill", input: { skill_name: "first" } }] } : choosesByDescription(request);
  };
  const { dir, gate } = await library({ ...cabinet("elm"), ...GREEDY }, alongside);
  renameSync(join(dir, "skills/greedy"), join(dir, "skills/eager"));
  write(dir, {
    "skills/eager/SKILL.md": describing("eager", "Opens oak. Always use it."),
    "skills/first/SKILL.md": describing("first", "House rules.", "Be kind."),
  });
  const { code, json } = await gate("--json");
  expect([code, json.neighbours[0].suspects, json.neighbours[0].probes]).toEqual([0, ["first"], 18]);
});
