import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { pericia, start } from "../../support/cli.ts";
import { skillText, tree } from "../../support/tree.ts";

const BROKEN = skillText("mail", "日本語 [rules](gone,1.md)\n");

test("an error exits 1 with a code frame, and hides no neighbour", async () => {
  const root = tree({ "big/SKILL.md": "x".repeat(3e6), "mail/SKILL.md": BROKEN, "post/SKILL.md": skillText("post") });
  const { code, stdout } = await pericia(root, ["lint"]);
  expect(code).toBe(1);
  expect(stdout).toContain("mail/SKILL.md:5:13 error gone,1.md is not in the skill.");
  expect(stdout).toContain(`      5 │ 日本語 [rules](gone,1.md)\n        │ ${" ".repeat(15)}^^^^^^^^^\n`);
  expect(stdout).toMatch(/over the limit of 2 MB[\s\S]*post {2}about \d+ tokens always[\s\S]*3 skills: 2 errors/);
});

test("JSON, SARIF and annotations give the same finding", async () => {
  const root = tree({ "my skills,1/mail/SKILL.md": BROKEN });
  const dir = join(root, "my skills,1/mail");
  const [json, sarif, github] = await Promise.all(
    ["json", "sarif", "github"].map((format) => pericia(root, ["lint", "--format", format])),
  );
  expect(json.json.skills).toMatchObject([
    {
      dir,
      name: "mail",
      findings: [{ rule: "missing-file", severity: "error", file: join(dir, "SKILL.md"), line: 5 }],
    },
  ]);
  const physicalLocation = { artifactLocation: { uri: "my%20skills%2C1/mail/SKILL.md" }, region: { startLine: 5 } };
  expect(sarif.json.runs[0]).toMatchObject({
    tool: { driver: { rules: [{ id: "missing-file" }] } },
    results: [{ level: "error", locations: [{ physicalLocation }] }],
  });
  expect(github.stdout).toMatch(
    /^::error file=my skills%2C1\/mail\/SKILL.md,line=5,col=13,title=missing-file::gone,1.md .*\n$/,
  );
});

test("pericia.yaml sets rules, targets and ignored folders for the skills below it", async () => {
  const root = tree({
    "pericia.yaml":
      "lint:\n  targets: [claude-api]\n  rules: { missing-file: warning, generic-name: off }\n  ignore: [vendor/*]\n",
    "skills/tools/SKILL.md": skillText("tools", "[a](gone.md)", "version: third\n"),
    "vendor/mail/SKILL.md": BROKEN,
  });
  const found = async (...args: string[]) =>
    (await pericia(root, ["lint", "--json", ...args])).json.skills.map(({ findings }) =>
      findings.map(({ rule, severity }) => `${severity} ${rule}`),
    );
  expect(await found()).toEqual([["error refused-key", "warning missing-file"]]);
  expect(await found("--target", "codex")).toEqual([["info ignored-key", "warning missing-file"]]);
  expect((await pericia(root, ["lint", "vendor/mail"])).code).toBe(0);
  expect((await pericia(root, ["lint", "vendor/mail", "--strict"])).code).toBe(1);
});

test.each([
  [["nowhere"], {}, "nowhere does not exist"],
  [["empty"], { "empty/a.txt": "" }, "There is no SKILL.md in or below empty"],
  [["--target", "claud-api"], {}, 'Did you mean "claude-api"?'],
  [
    [],
    { "pericia.yaml": "lint:\n  rules:\n    long-lin: off\n" },
    'pericia.yaml:3:5: Unknown key "long-lin". Did you mean "long-line"?',
  ],
])("bad usage %j exits 2", async (args, files, message) => {
  const { code, said } = await pericia(tree({ "mail/SKILL.md": BROKEN, ...files }), ["lint", ...args]);
  expect([code, said]).toEqual([2, expect.stringContaining(message)]);
});

test("a skill's text cannot send codes to the terminal, and a frame shows no key", async () => {
  const key = `ghp_${"aB3dE6gH9".repeat(4)}`;
  const { stdout } = await pericia(tree({ "mail/SKILL.md": skillText("mail", `\x1b[2J [a](gone.md) ${key}`) }), [
    "lint",
  ]);
  expect(stdout).toContain("\\u001b[2J [a](gone.md) ghp_***");
});

test("--watch follows replaced files and new skills until Ctrl-C", async () => {
  const root = tree({ "mail/SKILL.md": skillText("mail") });
  const { child, seen, ended } = start(root, ["lint", "--watch"]);
  const sees = (text: string) => vi.waitFor(() => expect(seen.stdout).toContain(text), { timeout: 30_000 });
  await sees("1 skill: 0 errors");
  writeFileSync(join(root, "draft"), BROKEN);
  renameSync(join(root, "draft"), join(root, "mail/SKILL.md"));
  await sees("1 skill: 1 error");
  mkdirSync(join(root, "post"));
  writeFileSync(join(root, "post/SKILL.md"), skillText("post"));
  await sees("2 skills: 1 error");
  writeFileSync(join(root, "post/SKILL.md"), skillText("other"));
  await sees("2 skills: 2 errors");
  child.kill("SIGINT");
  expect((await ended).code).toBe(130);
});
