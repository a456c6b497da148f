import { join } from "node:path";
import { expect, test } from "vitest";
import { folder, git, pericia, write } from "../../support/cli.ts";
import {
  evalArgs,
  processesWith,
  project,
  READER,
  rewards,
  skillText,
  suiteText,
  task,
} from "../../support/project.ts";

const HAS_SKILL = "test -d .agents/skills/vault";
const ONCE = ["--trials", "1", "--no-baseline"];
const trialOf = async (dir) => (await pericia(dir, ["report", "--trial", "open/with/0", "--json"])).json;

test("a skill that fixes every trial helps, with the documented JSON", async () => {
  const { code, json } = await pericia(project(), evalArgs(READER));
  expect(code).toBe(0);
  expect(json).toMatchObject({ id: expect.any(String), verdict: "helps", lift: { estimate: 1, high: 1 } });
  expect(json).toMatchObject({ sequential: { trials: 4, cap: 7 }, k: null });
  expect(json.lift.low).toBeCloseTo(2 / 3 - 2.5 * Math.sqrt(1 / 18), 5);
  expect(json.trials[0]).toMatchObject({
    task: "open",
    arm: "with",
    index: 0,
    status: "passed",
    reward: 1,
    loaded: null,
  });
});

test.each([
  ["--trials", project, ["--trials", "5"]],
  ["a suite's trials", () => project([task()], {}, { defaults: { trials: 5 } }), []],
])("%s fixes their number, and the interval is the plain one", async (_, make, flags) => {
  const { json } = await pericia(make(), evalArgs(READER, ...flags));
  expect(json).toMatchObject({ sequential: null, k: 3, trials: { length: 10 } });
  expect(json.lift.low).toBeCloseTo(0.714286 - 1.96 * 0.202031, 5);
});

test("without a baseline there is no verdict", async () => {
  expect(await pericia(project(), evalArgs(READER, ...ONCE))).toMatchObject({
    code: 0,
    json: { verdict: null, lift: null },
  });
});

test("a missing package makes the result inconclusive and is named", async () => {
  const { json } = await pericia(project(), evalArgs("python3 -c 'import vaultlib'; true", "--trials", "30"));
  expect(json).toMatchObject({ verdict: "inconclusive", reason: expect.stringContaining("vaultlib") });
  expect(json.reason).not.toMatch(/delete/i);
});

test("a skill that fixes one task and breaks another has the broken one named", async () => {
  const dir = project([task({ name: "fixed", instruction: "yes" }), task({ name: "broken", instruction: "no" })]);
  const { json } = await pericia(
    dir,
    evalArgs(`[ "$(cat)" = "$(${HAS_SKILL} && echo yes || echo no)" ] && echo xyzzy; true`),
  );
  expect(json).toMatchObject({ verdict: "inconclusive", harmed: ["broken"] });
  expect((await pericia(dir, ["report"])).said).toContain('clearly harms "broken"');
});

test("no-effect is earned when both arms pass many trials", async () => {
  expect((await pericia(project(), evalArgs("echo xyzzy", "--trials", "30"))).json.verdict).toBe("no-effect");
});

test("an agent past its limit is stopped with its children, and its output is kept", async () => {
  const dir = project([task({ timeout: 1 })]);
  const { json } = await pericia(dir, evalArgs("echo xyzzy; sleep 600.101 & sleep 600.101", ...ONCE));
  expect(json.trials).toMatchObject([{ status: "failed", reward: 0, limit: "time" }]);
  expect([(await trialOf(dir)).finalMessage, processesWith("600.101")]).toEqual(["xyzzy\n", []]);
});

test.each(["os", "none"])(
  "an agent that leaves a background job is finished, and the job is gone before grading (%s)",
  async (sandbox) => {
    const dir = project([task({ graders: [{ type: "check", run: "rm -f beat; sleep 0.3; test ! -e beat" }] })]);
    const agent = "setsid bash -c 'while sleep 0.0501; do touch beat; done' &";
    expect(rewards((await pericia(dir, evalArgs(agent, "--sandbox", sandbox, ...ONCE))).json)).toEqual([1]);
  },
);

test("a crashed agent is an error and never a zero", async () => {
  const { code, json } = await pericia(
    project(),
    evalArgs(`${HAS_SKILL} && { echo boom >&2; exit 9; }; true`, "--trials", "2"),
  );
  expect([code, json.verdict, json.lift, rewards(json)]).toEqual([3, null, null, [null, null]]);
  expect(json.causes[0]).toMatchObject({
    status: "error",
    with: 2,
    baseline: 0,
    detail: expect.stringContaining("boom"),
  });
});

test("a grader that crashes in some trials scores 0 there, and one that always does leaves no verdict", async () => {
  const dir = project([task({ graders: [{ type: "deterministic", run: `cat answer >&2 && echo '{"score": 1}'` }] })]);
  const some = await pericia(dir, evalArgs(`${HAS_SKILL} && touch answer; true`));
  expect([some.json.verdict, some.json.trials.at(-1).grades[0].crashed]).toEqual(["helps", true]);
  expect(await pericia(dir, evalArgs("true"))).toMatchObject({ code: 3, json: { verdict: null } });
});

test("huge output is bounded, Japanese stays whole and a long prompt arrives whole", async () => {
  const instruction = `${"ñ word ".repeat(16_000)}end`;
  const dir = project([task({ instruction, graders: [{ type: "file", path: "prompt", equals: instruction }] })]);
  const flood = await pericia(dir, evalArgs("cat > prompt; head -c 600000000 /dev/zero | tr '\\0' x", ...ONCE), {
    // Half of the output. Storing the 16 MB that are kept takes up to 200 MB for a moment.
    NODE_OPTIONS: "--max-old-space-size=300",
  });
  expect(rewards(flood.json)).toEqual([1]);
  expect((await trialOf(dir)).finalMessage.length).toBeLessThan(17_000_000);
  await pericia(dir, evalArgs("yes 日本語 | head -n 90000", ...ONCE));
  expect((await trialOf(dir)).finalMessage === "日本語\n".repeat(90_000)).toBe(true);
});

test.each(["folder", "git ref"])("against an earlier version in a %s, lift is new minus old", async (kind) => {
  const run = `echo "{\\"score\\": $(cat score)}"`;
  const dir = project([task({ graders: [{ type: "deterministic", run }] })], { "vault/SKILL.md": skillText("0.4") });
  for (const args of [["init"], ["add", "."], ["commit", "-m", "old"]]) git(dir, ...args);
  const old = folder({ "SKILL.md": skillText("0.4"), "solutions/a.sh": "" });
  write(dir, { "vault/SKILL.md": skillText("0.9") });
  const agent = "cd .agents/skills/vault; test $(ls | wc -l) = 1 && tail -1 SKILL.md > /workspace/score";
  const { json } = await pericia(dir, evalArgs(agent, "--baseline", kind === "folder" ? old : "HEAD"));
  expect([json.verdict, json.lift.estimate]).toEqual(["helps", expect.closeTo(0.5)]);
  expect(git(dir, "status", "--short")).toBe(" M vault/SKILL.md\n");
});

test("--validate passes a sound task, and fails a wrong solution, a lax grader and a missing solution", async () => {
  const dir = project([task({ solution: "solutions/right.sh" })], {
    "vault/solutions/right.sh": "\uFEFFecho xyzzy\r\n",
    "vault/solutions/wrong.sh": "echo plugh",
  });
  expect((await pericia(join(dir, "vault"), ["eval", "--validate"])).code).toBe(0);
  const lax = [{ type: "output", not_contains: "error" }];
  const faults = {
    "does not pass": { solution: "solutions/wrong.sh" },
    "Doing nothing passes": { solution: "solutions/right.sh", graders: lax },
    "no reference solution": {},
  };
  for (const [message, more] of Object.entries(faults)) {
    write(dir, { "vault/eval.yaml": suiteText([task(more)]) });
    expect(await pericia(dir, ["eval", "vault", "--validate", "--ci"])).toMatchObject({
      code: 1,
      said: expect.stringContaining(message),
    });
  }
});

test.each([
  [["--trials=0"], "--trials"],
  [["--threshold=abc"], "--threshold"],
  [["--trails=3"], "Did you mean --trials"],
  [["--agent", "cladue"], 'Did you mean "claude"'],
  [["--eval", "opne"], 'Did you mean "open"'],
  [["--filter", "tier=1"], 'metadata key "tier"'],
  [["--filter-pattern", "("], "regular expression"],
  [["--sequential", "--trials", "25"], "--trials 30"],
  [["--no-baseline", "--min-lift", "0.1"], "two arms"],
  [["--baseline", "nowhere"], "not a folder"],
  [["--mount", "vault"], "would show the suite"],
  [["--allow-host", "https://example.com/"], "is not a host"],
  [["--resume"], "no unfinished run"],
  [["--baseline", ""], "must not be empty"],
  [["--output", "vault/SKILL.md"], "Give --output a folder"],
])("%j exits 2 before anything runs", async (more, message) => {
  const dir = project();
  expect(await pericia(dir, evalArgs("true", ...more))).toMatchObject({
    code: 2,
    stdout: "",
    said: expect.stringContaining(message),
  });
  expect((await pericia(dir, ["report"])).said).toContain("There is no run");
});

test("a faulty suite exits 2 with its file and line", async () => {
  const dir = project([task({ graders: [{ type: "output", contains: "a", wieght: 2 }] })]);
  expect(await pericia(dir, evalArgs("true"))).toMatchObject({
    code: 2,
    said: expect.stringMatching(/vault\/eval.yaml:7.*"weight"/),
  });
});

test("--list and the filters select tasks with no agent or model", async () => {
  const dir = project([
    task({ name: "café, hot", metadata: { tier: 1, tags: ["a", "b"] } }),
    task({ name: "tea", metadata: { tier: 2, tags: ["b"] }, graders: [{ type: "check", run: "true" }] }),
  ]);
  const names = async (...more) =>
    (await pericia(dir, ["eval", "vault", "--list", "--json", ...more])).json.tasks.map((one) => one.name);
  expect((await pericia(dir, ["eval", "vault", "--list"])).stdout.trim().split("\n")).toHaveLength(2);
  expect(await names("--eval=cafe\u0301, hot")).toEqual(["café, hot"]);
  expect(await names("--filter=tier=1,2", "--filter=tags=a")).toEqual(["café, hot"]);
  expect(await names("--not-filter=tags=a")).toEqual(["tea"]);
  expect(await names("--grader=check")).toEqual(["tea"]);
  expect(await names("--filter-pattern=^x")).toEqual([]);
});

test("a design too small for any verdict is warned of first", async () => {
  const { stderr } = await pericia(project(), evalArgs(READER, "--trials", "2"));
  expect(stderr).toMatch(/^This run is too small/);
  expect((await pericia(project(), evalArgs(READER, "--trials", "4"))).stderr).not.toContain("too small");
});

test("a flag that would do nothing is named", async () => {
  const { code, said } = await pericia(
    project(),
    evalArgs("true", "--list", "--agent=codex", "--threshold=1", "--output=o"),
  );
  expect(code).toBe(0);
  for (const flag of ["--threshold", "--output", "--command"]) expect(said).toContain(`${flag} has no effect`);
});

test("a folder in which no skill has a suite does not pass the gate", async () => {
  const dir = project([], { "skills/bare/SKILL.md": skillText("Text.", "bare") });
  expect(await pericia(dir, ["eval", "skills", "--ci", "--command", "true"])).toMatchObject({
    code: 2,
    said: expect.stringContaining("No skill in skills has a suite"),
  });
});

test("a trial that printed one huge line can be read", async () => {
  const dir = project();
  await pericia(dir, evalArgs("head -c 900000 /dev/zero | tr '\\0' a", "--trials", "1", "--no-baseline"));
  const { stdout } = await pericia(dir, ["report", "--trial", "open/with/0"]);
  expect(stdout.includes("a".repeat(900_000))).toBe(true);
});
