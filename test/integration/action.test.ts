import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { folder, git, PATH, pericia, ROOT, write } from "../support/cli.ts";
import { project, READER } from "../support/project.ts";

const STEPS = parse(readFileSync(join(ROOT, "action.yml"), "utf8")).runs.steps;

/** Runs a step as a runner would. An expression is filled in from `inputs` by its last word, or else is `fork`. */
async function runStep(dir, inputs, id = "eval") {
  const step = STEPS.find((one) => one.id === id);
  const temp = folder({ output: "", summary: "" });
  const fill = (_, expression) => inputs[expression.includes("!=") ? "fork" : expression.split(".").at(-1)] ?? "";
  const values = Object.entries(step.env).map(([name, value]) => [name, value.replace(/\$\{\{ (.*?) }}/g, fill)]);
  const runner = {
    GITHUB_ACTION_PATH: ROOT,
    RUNNER_TEMP: temp,
    GITHUB_OUTPUT: join(temp, "output"),
    GITHUB_STEP_SUMMARY: join(temp, "summary"),
  };
  const env = { PATH, HOME: temp, ...runner, ...inputs.env, ...Object.fromEntries(values) };
  const child = spawn("bash", ["-eo", "pipefail", "-c", step.run], {
    cwd: dir,
    env,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const [log, [status]] = await Promise.all([text(child.stdout), once(child, "close")]);
  const outputs = Object.fromEntries(
    readFileSync(runner.GITHUB_OUTPUT, "utf8")
      .trim()
      .split("\n")
      .map((line) => line.split("=")),
  );
  return { status, log, ...outputs, summary: readFileSync(runner.GITHUB_STEP_SUMMARY, "utf8") };
}

test("the action passes a skill that helps and fails one that does not work, with a summary and reports", async () => {
  const passed = await runStep(project(), { path: "vault", args: `--command=${READER}\n\n--trials=4\n` });
  expect(passed).toMatchObject({ status: 0, result: "passed", summary: expect.stringContaining("0/4 → 4/4") });
  expect(existsSync(join(passed.reports, "junit.xml"))).toBe(true);
  expect(await runStep(project(), { path: "vault", args: "--command=true" })).toMatchObject({
    status: 1,
    result: "failed",
  });
});

test("without keys, a fork is not green unless the workflow asks, and the repository's own branch fails", async () => {
  const unmeasured = { result: "not-measured", summary: expect.stringContaining("not measured") };
  expect(await runStep(project(), { path: "vault", fork: "true" })).toMatchObject({ ...unmeasured, status: 3 });
  const allowed = { path: "vault", fork: "true", "allow-unmeasured-forks": "true" };
  expect(await runStep(project(), allowed)).toMatchObject({ ...unmeasured, status: 0 });
  expect(await runStep(project(), { path: "vault", fork: "false" })).toMatchObject({ status: 2, result: "invalid" });
  expect(await runStep(project([]), { path: "vault", fork: "true" })).toMatchObject({ status: 2, result: "invalid" });
});

test("a fork that changes no skill passes without keys", async () => {
  const dir = project();
  for (const args of [["init"], ["add", "."], ["commit", "-m", "one"]]) git(dir, ...args);
  const inputs = { path: ".", fork: "true", "changed-since": "main" };
  expect(await runStep(write(dir, { "README.md": "Hello." }), inputs)).toMatchObject({ status: 0, result: "passed" });
});

test("each job has a store of its own, which outlives a failed gate in the one file that is cached", async () => {
  const job = (inputs) => runStep(folder(), { cache: "true", path: "vault", ...inputs }, "job");
  const [first, again, other] = [await job(), await job(), await job({ "toJSON(matrix)": "{}", cache: "false" })];
  expect([again.key === first.key, other.key === first.key, other.store]).toEqual([true, false, undefined]);

  const dir = project();
  const inputs = { path: "vault", args: "--command=true\n--trials=2" };
  expect(await runStep(dir, { ...inputs, store: first.store })).toMatchObject({ status: 1, stored: "true" });
  cpSync(join(first.store, "runs.db"), join(again.store, "runs.db"));
  await runStep(dir, { ...inputs, store: again.store });
  expect((await pericia(dir, ["report", "--list", "--json", "--store", again.store])).json.runs).toHaveLength(2);
});

const BOT = { id: 1, type: "Bot" };
const PERSON = { id: 2, type: "User" };

/** The part of GitHub's API that the comment needs, for pull request 7 of o/r, and the step that writes to it. */
async function pullRequest(comments, { user = BOT, canWrite = true } = {}) {
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, "http://localhost");
    const { body } = JSON.parse((await text(request)) || "{}");
    const send = (status, value = {}) => response.writeHead(status).end(JSON.stringify(value));
    const route = `${request.method} ${pathname.replace("/repos/o/r", "")}`;
    const [size, page] = ["per_page", "page"].map((name) => Number(searchParams.get(name)));
    if (request.headers.authorization !== "Bearer dummy") return send(401);
    if (route === "GET /user") return user === BOT ? send(403) : send(200, user);
    if (route === "GET /pulls/7") return send(200, { head: { sha: "abcdef012" } });
    if (route === "GET /issues/7/comments") return send(200, comments.slice((page - 1) * size, page * size));
    if (!canWrite) return send(403);
    if (body.length > 65_536) return send(422);
    if (route === "POST /issues/7/comments")
      return send(201, comments[comments.push({ id: comments.length, user, body }) - 1]);
    const edited = comments.find(({ id }) => route === `PATCH /issues/comments/${id}`);
    return edited ? send(200, Object.assign(edited, { body })) : send(404);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const address = `http://127.0.0.1:${server.address().port}`;
  const env = { GITHUB_API_URL: address, GITHUB_SERVER_URL: address, GITHUB_REPOSITORY: "o/r", GITHUB_RUN_ID: "5" };
  const usual = { env, "github-token": "dummy", key: "k", number: "7", sha: "abcdef012", result: "passed" };
  return (report, more = {}, results = { verdict: "helps" }) => {
    const reports = folder({ "report.md": report, "results.json": JSON.stringify(results) });
    return runStep(reports, { ...usual, reports, ...more }, "comment");
  };
}

test.each([BOT, PERSON])("a $type keeps one comment a job up to date, and edits nobody else's", async (user) => {
  const others = Array.from({ length: 150 }, (_, id) => ({
    id,
    user: { id: 9, type: "User" },
    body: "<!-- pericia k -->",
  }));
  const comments = structuredClone(others);
  const comment = await pullRequest(comments, { user });
  await comment("First");
  await comment("Second", { result: "failed" });
  await comment("Of an earlier commit", { sha: "0123456" });
  await comment("x".repeat(70_000), { key: "other" });
  expect(comments.slice(0, 150)).toEqual(others);
  expect(comments.slice(150).map(({ body }) => body)).toEqual([
    expect.stringMatching(/^<!-- pericia k -->\n\nSecond\n\nPericia: failed at abcdef0 .*\/o\/r\/actions\/runs\/5\)$/),
    expect.stringContaining("too long for a comment"),
  ]);
});

test("a pull request that changes no skill gets no comment, but an earlier one is corrected", async () => {
  const comments = [];
  const comment = await pullRequest(comments);
  const unchanged = () => comment("- 1 skill did not change.", {}, { runs: [], skipped: [{ why: "unchanged" }] });
  await unchanged();
  expect(comments).toEqual([]);
  await comment("It hurts.");
  await unchanged();
  expect(comments).toMatchObject([{ body: expect.stringContaining("did not change") }]);
});

test("a token that may not write gives a warning, and does not fail the job", async () => {
  const comment = await pullRequest([], { canWrite: false });
  expect(await comment("Fine")).toMatchObject({
    status: 0,
    log: expect.stringMatching(/^::warning.*pull-requests: write/),
  });
});
