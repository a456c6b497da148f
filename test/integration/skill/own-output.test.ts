import { execSync } from "node:child_process";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packSkill } from "../../../src/distribute/index.ts";
import { buildSite } from "../../../src/distribute/site/index.ts";
import { listSkillFiles } from "../../../src/skill/files.ts";
import { folder, git, PATH, pericia, ROOT, write } from "../../support/cli.ts";
import { cabinet, choosesByDescription, describing } from "../../support/library.ts";
import { followsSkill, project, READER, serve, skillText, task } from "../../support/project.ts";

const kept = (dir: string) => listSkillFiles(dir).files.map(({ path }) => path);

/** Saves each text in the skill, whole and cut short, under a name that tells nothing. */
function save(cwd: string, texts: Record<string, string>): void {
  for (const [kind, text] of Object.entries(texts)) {
    expect(text.length, kind).toBeGreaterThan(40);
    const half = text.slice(0, Math.max(600, text.length / 2));
    write(cwd, { [`vault/${kind}`]: text, [`vault/references/half-${kind}.md`]: half });
  }
}

test("what an evaluation prints or stores is no part of the skill, under any name", async () => {
  const cwd = project([task({ solution: "solve.sh" })], { "vault/solve.sh": "echo xyzzy\n" });
  const store = ["--store", "vault/kept"];
  const run = await pericia(cwd, ["eval", "vault", "--command", READER, "--trials", "1", "--output", "out", ...store]);
  const printed = async (...args: string[]) => (await pericia(cwd, args)).stdout;
  const written = (name: string) => readFileSync(join(cwd, "out", name), "utf8");
  const trial = ["report", "--trial", "open/with/0", ...store];
  save(cwd, {
    terminal: run.stdout,
    progress: run.stderr,
    both: run.stderr + run.stdout,
    json: written("results.json"),
    junit: written("junit.xml"),
    markdown: written("report.md"),
    benchmark: written("benchmark.json"),
    html: await printed("report", "--format", "html", ...store),
    trial: await printed(...trial),
    record: await printed(...trial, "--json"),
    validation: await printed("eval", "vault", "--validate"),
    validated: await printed("eval", "vault", "--validate", "--json"),
  });
  cpSync(join(cwd, "vault/kept/runs.db"), join(cwd, "vault/backup.dat"));
  await packSkill("vault", { cwd, out: "vault/assets/v1.dat" });
  await buildSite("vault", { cwd, out: "vault/public" });
  expect(kept(join(cwd, "vault"))).toEqual(["SKILL.md", "solve.sh"]);
});

test("nor is what a trigger run prints", async () => {
  const server = await serve(followsSkill);
  const queries = JSON.stringify([{ query: "What is the password?", should_trigger: true }]);
  const cwd = project(undefined, { "vault/evals/eval_queries.json": queries });
  const run = await pericia(
    cwd,
    ["triggers", "vault", "--model", "compatible/m", "--trials", "1"],
    server.env.compatible,
  );
  const json = (await pericia(cwd, ["report", "--triggers", "--json"])).stdout;
  save(cwd, { terminal: run.stdout, progress: run.stderr, json });
  expect(kept(join(cwd, "vault"))).toEqual(["SKILL.md"]);
});

test("nor is what an improvement prints", async () => {
  const cwd = project(undefined, { "vault/SKILL.md": skillText("## Key\n\nIt is xyzzy.\n\n## Past\n\nIt is old.") });
  const run = await pericia(cwd, ["improve", "vault", "--shrink", "--command", READER, "--max-trials", "24"]);
  const json = (await pericia(cwd, ["improve", "--show", "latest", "--json"])).stdout;
  save(cwd, { terminal: run.stdout, progress: run.stderr, json });
  expect(kept(join(cwd, "vault"))).toEqual(["SKILL.md"]);
});

test("nor is the file that the shell has just made for the output", () => {
  const cwd = join(project(undefined, { "vault/__init__.py": "" }), "vault");
  execSync(`node ${join(ROOT, "dist/cli/main.js")} pack --json > saved`, { cwd, env: { PATH, HOME: folder() } });
  expect(JSON.parse(readFileSync(join(cwd, "saved"), "utf8")).files).toEqual(["SKILL.md", "__init__.py"]);
  expect(kept(cwd)).toEqual(["SKILL.md", "__init__.py"]);
});

test("what is printed of a library and its neighbours is no part of a skill", async () => {
  const cwd = folder({ "vault/SKILL.md": skillText(), ...cabinet("ash"), ...cabinet("oak") });
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Skills"]]) git(cwd, ...args);
  const { env } = await serve(choosesByDescription);
  const run = (...args) => pericia(cwd, args, env.anthropic);
  const all = await run("eval", "skills", "--trials", "1", "--output", "all");
  write(cwd, { "skills/greedy/SKILL.md": describing("greedy", "Opens oak. Always use it.") });
  const gate = await run("eval", "skills", "--ci", "--changed-since", "main", "--output", "gate");
  const written = (path) => readFileSync(join(cwd, path), "utf8");
  save(cwd, {
    table: all.stdout,
    progress: all.stderr,
    markdown: written("all/report.md"),
    json: written("all/results.json"),
    theft: gate.stdout,
    probes: gate.stderr,
    comment: written("gate/report.md"),
    gate: written("gate/results.json"),
    review: (await run("review", "skills", "--json")).stdout,
  });
  expect(kept(join(cwd, "vault"))).toEqual(["SKILL.md"]);
});
