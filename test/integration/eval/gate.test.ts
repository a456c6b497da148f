import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import sax from "sax";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { folder, git, pericia, write } from "../../support/cli.ts";
import { evalArgs, project, READER, serve, skillFiles, skillText, task } from "../../support/project.ts";

const HURTS = "test -d .agents || echo xyzzy";

test.each([
  ["a skill that helps", READER, ["--ci"], 0, 8],
  ["an inconclusive result", "echo xyzzy", ["--ci", "--trials", "5"], 0, 10],
  ["a task below the threshold", "true", ["--ci"], 1, 9],
  ["a skill that hurts", HURTS, ["--ci", "--threshold", "0"], 1, 16],
  ["a skill that hurts, on fixed trials", HURTS, ["--ci", "--threshold", "0", "--trials", "5"], 1, 20],
  ["a skill that hurts, with no gate", HURTS, [], 0, 8],
  ["an unproven gain", "echo xyzzy", ["--ci", "--min-lift", "0.1"], 1, 19],
  ["a proven gain", READER, ["--ci", "--min-lift", "0.1"], 0, 10],
  ["a loss that is not ruled out", "echo xyzzy", ["--ci", "--max-drop", "0.1"], 1, 19],
  ["a loss that is ruled out", "echo xyzzy", ["--ci", "--max-drop", "0.5"], 0, 20],
  ["a run that measured nothing", "exit 1", ["--ci"], 3, 8],
])("the gate on %s", async (_, agent, flags, exit, trials) => {
  const { code, json } = await pericia(project(), evalArgs(agent, "--parallel", "1", ...flags));
  expect([code, json.trials.length]).toEqual([exit, trials]);
});

test("a bad first look passes when fresh trials do not bear it out", async () => {
  const server = await serve(() => ({ text: server.requests.length <= 3 ? "No." : "xyzzy" }));
  const args = ["eval", "vault", "--json", "--ci", "--no-baseline", "--model", "compatible/m"];
  const { code, json } = await pericia(project(), args, server.env.compatible);
  expect([code, json.arms.with.reward, json.gate.findings[0].result]).toEqual([0, 0.4, "cleared"]);
});

test("--sequential stops early with that look's wider interval, and gives no pass@k", async () => {
  const { json } = await pericia(project(), evalArgs(READER, "--sequential", "--parallel", "1"));
  expect(json).toMatchObject({ verdict: "helps", sequential: { trials: 6, cap: 30 }, k: null, trials: { length: 12 } });
  expect(json.lift.low).toBeCloseTo(0.75 - 3.152 * Math.sqrt((2 * 7) / 64 / 7), 6);
});

function repository() {
  const router = "---\nname: router\ndescription: Routes.\nmetadata: {requires: bare}\n---\n";
  const dir = folder({
    ...skillFiles([task()], {}, "skills/plain"),
    ...skillFiles([task({ workspace: ["../../data/año.txt"] })], {}, "skills/shared"),
    ...skillFiles([task()], {}, "skills/router"),
    "skills/router/SKILL.md": router,
    "skills/bare/SKILL.md": skillText(undefined, "bare"),
    "data/año.txt": "1",
  });
  for (const args of [["init"], ["add", "."], ["commit", "-m", "one"], ["commit", "--allow-empty", "-m", "two"]])
    git(dir, ...args);
  return dir;
}

const MANY = ["eval", "skills", "--json", "--command", READER, "--trials", "1"];
const ran = (json) => json.runs.map((run) => run.skills[0].name);
const skipped = (json, why) => json.skipped.filter((one) => one.why === why).map((one) => basename(one.dir));

test("a folder of many runs each suite, lists a skill without one, and is not hidden by a bad one", async () => {
  const dir = repository();
  const all = await pericia(dir, MANY);
  expect([all.code, ran(all.json), skipped(all.json, "no-suite")]).toEqual([
    0,
    ["plain", "router", "shared"],
    ["bare"],
  ]);
  write(dir, { "skills/plain/eval.yaml": "tasks: oops" });
  const { code, json } = await pericia(dir, MANY);
  expect([code, ran(json), skipped(json, "invalid")]).toEqual([3, ["router", "shared"], ["plain"]]);
});

test("the suite of a skill inside another's folder runs too", async () => {
  const dir = write(repository(), skillFiles([task()], {}, "skills/bare/parts/inner"));
  expect(ran((await pericia(dir, MANY)).json).sort()).toEqual(["inner", "plain", "router", "shared"]);
});

test.each([[[]], [["--changed-since", "HEAD"]]])(
  "a skill's own suite gives one run's JSON, whatever skills are installed beside it %j",
  async (flags) => {
    const dir = write(project(), { "vault/.claude/skills/other/SKILL.md": skillText(undefined, "other") });
    for (const args of [["init"], ["add", "."], ["commit", "-m", "one"]]) git(dir, ...args);
    write(dir, { "vault/notes.md": "New." });
    expect((await pericia(dir, evalArgs(READER, ...flags))).json.verdict).toBe("helps");
  },
);

test.each([
  ["nothing", {}, []],
  ["a skill", { "skills/plain/SKILL.md": skillText("New.", "plain") }, ["plain"]],
  ["a fixture outside the skill", { "data/año.txt": "2" }, ["shared"]],
  ["a required sibling", { "skills/bare/notes.md": "New." }, ["router"]],
])("--changed-since after a change to %s", async (_, files, expected) => {
  const { code, json } = await pericia(write(repository(), files), [...MANY, "--changed-since", "HEAD~1"]);
  expect([code, ran(json)]).toEqual([0, expected]);
});

test("a new skill gets the no-skill baseline, and a shallow clone gets its fix", async () => {
  const dir = write(repository(), skillFiles([task()], {}, "skills/young"));
  const { json } = await pericia(dir, [...MANY, "--changed-since", "HEAD~1", "--baseline", "HEAD~1"]);
  expect(json.runs).toMatchObject([{ baseline: { version: null }, lift: { estimate: 1 } }]);
  const clone = folder();
  git(clone, "clone", "--depth=1", `file://${dir}`, ".");
  for (const flag of ["--changed-since", "--baseline"]) {
    expect(await pericia(clone, [...MANY, flag, "HEAD~1"])).toMatchObject({
      code: 2,
      said: expect.stringContaining("fetch-depth: 0"),
    });
  }
});

test("suite health names a check that always passes, but not one that only guards another", async () => {
  const graders = [{ type: "output", contains: ["xyzzy", "Done"], not_contains: "plugh" }];
  const { json } = await pericia(project([task({ graders })]), evalArgs(`echo Done; ${READER}`, "--trials", "2"));
  expect(json.health.alwaysPass).toEqual([{ task: "open", check: 'output: contains "Done"' }]);
});

test("benchmark.json keeps the ids of evals.json", async () => {
  const evals = [7, 3].map((id) => ({ id, prompt: "Open it.", assertions: [{ type: "contains", value: "xyzzy" }] }));
  const dir = folder({ "vault/SKILL.md": skillText(), "vault/evals/evals.json": JSON.stringify({ evals }) });
  expect((await pericia(dir, evalArgs(READER, "--trials", "1"))).json.lift.estimate).toBe(1);
  const { json } = await pericia(dir, ["report", "--format", "benchmark"]);
  expect([json.metadata.evals_run, json.run_summary.delta.pass_rate]).toEqual([[7, 3], "+1.00"]);
});

test("every report shows an agent's output and a task's name as text", async () => {
  const name = "it's <b>|`x` @team 日本語 a-task-with-a-rather-long-name";
  const dir = project([task({ name }), task({ name: "always", graders: [{ type: "check", run: "true" }] })]);
  const { stdout } = await pericia(dir, [
    "eval",
    "vault",
    "--command",
    "printf '</script><b>x\\033[2J\\0'",
    "--output",
    "out",
  ]);
  const written = (file) => readFileSync(join(dir, "out", file), "utf8");

  expect(stdout).toContain("</script><b>x\\u001b[2J");
  expect(stdout.replace(/\s+/g, " ")).toMatch(/Passes in both arms.*always.*Fails in both arms/);
  expect(stdout.split("\n").filter((line) => stringWidth(line) > 80 && !line.includes("pericia report"))).toEqual([]);
  expect(written("report.md")).not.toMatch(/(?<!\\)<\/?(script|b)>/);
  const names = [];
  const parser = sax.parser(true);
  parser.onopentag = (tag) => tag.name === "testcase" && names.push(tag.attributes.name);
  parser.write(written("junit.xml")).close();
  expect(names).toContain(name);
  expect(JSON.parse(written("benchmark.json")).run_summary.with_skill.pass_rate).toMatchObject({
    mean: 0.5,
    min: 0,
    max: 1,
  });
  expect((await pericia(dir, ["report", "--format", "junit"])).stdout).toBe(written("junit.xml"));
  expect((await pericia(dir, ["report", "--trial", `${name}/with/0`])).stdout).not.toContain("\x1b");
});
