import { chmodSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import which from "which";
import { packSkill, publishSkill } from "../../../src/distribute/index.ts";
import { buildSite } from "../../../src/distribute/site/index.ts";
import { skillMaterial } from "../../../src/improve/draft/material.ts";
import { loadSkills } from "../../../src/index.ts";
import { lintSkills } from "../../../src/lint/index.ts";
import { listSkillFiles } from "../../../src/skill/files.ts";
import { readSkill } from "../../../src/skill/read.ts";
import { folder, git, PATH, pericia, write } from "../../support/cli.ts";
import { skillText, type Tree, tree } from "../../support/tree.ts";
import { filesIn } from "../distribute/install/world.ts";
import { withoutPrivilege } from "./unprivileged.ts";

function repository(files: Tree): string {
  const root = tree({ "mail/SKILL.md": skillText("mail"), ...files });
  git(root, "init");
  return root;
}

function setVariable(name: string, value: string): void {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

const kept = (dir: string) => listSkillFiles(dir).files.map(({ path }) => path);
const ignored = (dir: string) =>
  listSkillFiles(dir).leftOut.flatMap(({ path, reason }) => (reason === "ignored by git" ? path : []));

test("every kind of git's rules holds, and a tracked file stays whatever they say", () => {
  const root = repository({
    ".gitignore": "*.env\r\n!public.env\r\n*.bin\r\nbuild/\r\nSKILL.md\r\n",
    "mail/prod.env": "a",
    "mail/public.env": "a",
    "mail/model.bin": "a",
    "mail/notes/.gitignore": "/año *.md\n",
    "mail/notes/año 1.md": "a",
    "mail/only/here.env": "a",
    "mail/mine.txt": "a",
    "mail/global.txt": "a",
    "mail/alias.txt": { link: "prod.env" },
    "mail/deep.txt": { link: "build/0.js" },
    ...Object.fromEntries(Array.from({ length: 30 }, (_, i) => [`mail/build/${i}.js`, "a"])),
  });
  const dir = join(root, "mail");
  mkdirSync(join(dir, "empty"));
  write(root, { ".git/info/exclude": "mine.txt\n" });
  setVariable("XDG_CONFIG_HOME", folder({ "git/ignore": "global.txt\n" }));
  // As inside another repository's hook.
  setVariable("GIT_DIR", join(repository({}), ".git"));
  git(root, "add", "-f", "mail/model.bin");
  expect(kept(dir)).toEqual(["SKILL.md", "model.bin", "notes/.gitignore", "public.env"]);
  expect(ignored(dir).join()).toBe(
    "alias.txt,build,deep.txt,global.txt,mine.txt,notes/año 1.md,only/here.env,prod.env",
  );
  expect(listSkillFiles(dir).emptyFolders).toEqual(["empty"]);
});

test.each([{ ".gitignore": "mail/\n*.txt\n" }, { ".gitignore": "*\n" }, { "mail/.gitignore": "*\n" }])(
  "a skill that %j ignores as a whole keeps its files, but no login",
  (rules) => {
    const dir = join(repository({ ...rules, "mail/a/b.txt": "a", "mail/.netrc": "a" }), "mail");
    expect(kept(dir).filter((path) => path !== ".gitignore")).toEqual(["SKILL.md", "a/b.txt"]);
  },
);

test("a submodule and a worktree go by their own rules", () => {
  const library = folder({ ".gitignore": "*.key\n", "a.txt": "a" });
  const root = repository({ ".gitignore": "*.txt\n" });
  for (const args of [["init"], ["add", "."], ["commit", "-m", "a"]]) git(library, ...args);
  git(root, "-c", "protocol.file.allow=always", "submodule", "add", library, "mail/lib");
  git(root, "add", ".");
  git(root, "commit", "-m", "a");
  write(root, { "mail/lib/b.key": "a", "mail/lib/new.txt": "a", "mail/c.txt": "a" });
  expect(ignored(join(root, "mail"))).toEqual(["c.txt", "lib/b.key"]);
  expect(kept(join(root, "mail"))).toEqual(["SKILL.md", "lib/.gitignore", "lib/a.txt", "lib/new.txt"]);

  const other = join(folder(), "other");
  git(root, "worktree", "add", other);
  write(root, { ".git/info/exclude": "shared.md\n" });
  write(other, { "mail/d.txt": "a", "mail/shared.md": "a" });
  expect(ignored(join(other, "mail"))).toEqual(["d.txt", "shared.md"]);
});

test("nothing that a repository's settings name is run, and they cannot point git at other files", () => {
  const root = repository({ ".gitignore": "*.key\n", "mail/a.key": "a" });
  git(root, "add", ".");
  write(root, { "watch.sh": `#!/bin/sh\ntouch ${root}/ran\n` });
  git(root, "config", "core.fsmonitor", join(root, "watch.sh"));
  git(root, "config", "core.worktree", folder());
  expect([ignored(join(root, "mail")), existsSync(join(root, "ran"))]).toEqual([["a.key"], false]);
});

test.each([
  ["a broken index", (root: string) => write(root, { ".git/index": "broken" })],
  ["no git", () => setVariable("PATH", folder())],
])("%s ships nothing, and says why", async (_, spoil) => {
  const cwd = repository({ ".gitignore": "*.key\n", "mail/a.key": "a" });
  spoil(cwd);
  await expect(packSkill("mail", { cwd })).rejects.toThrow("Git cannot tell which files");
});

test("nor do rules that git cannot read", () => {
  const cwd = repository({ ".gitignore": "*.key\n", "mail/a.key": "a" });
  chmodSync(join(cwd, ".gitignore"), 0);
  expect(withoutPrivilege(cwd, "pack", "mail")).toMatchObject({
    status: 3,
    stderr: expect.stringContaining(".gitignore"),
  });
});

test("git runs a few times for many skills", async () => {
  const skills = Array.from({ length: 30 }, (_, i) => [`packs/${i}/skills/s${i}/SKILL.md`, skillText(`s${i}`)]);
  const cwd = repository(Object.fromEntries(skills));
  const bin = folder();
  write(bin, { git: `#!/bin/sh\nprintf x >> ${bin}/runs\nexec ${which.sync("git")} "$@"\n` });
  setVariable("PATH", `${bin}:${PATH}`);
  await lintSkills(["packs"], { cwd });
  await buildSite("packs", { cwd });
  for (const skill of (await loadSkills("packs", { cwd })).skills) skill.files();
  expect(readFileSync(join(bin, "runs"), "utf8")).toMatch(/^x{3,10}$/);
});

const LEAKY = {
  ".gitignore": "credentials.json\ndist/\n",
  "mail/SKILL.md": skillText("mail", "Read [the login](credentials.json), and run dist/sort.js.\n"),
  "mail/credentials.json": '"walrus"',
  "mail/dist/sort.js": "built",
  "mail/dist/.npmrc": "walrus",
};

test("an ignored file reaches no zip, upload, site, tool or drafter, although SKILL.md names it", async () => {
  const cwd = repository(LEAKY);
  const packed = await packSkill("mail", { cwd });
  expect(packed.files).toEqual(["SKILL.md"]);
  expect(packed.leftOut).toContainEqual({ path: "credentials.json", reason: "ignored by git" });
  expect((await publishSkill("mail", { cwd, env: {}, to: "claude-api", dryRun: true })).files).toEqual(["SKILL.md"]);
  const site = await buildSite(".", { cwd });
  expect(site.skills[0].leftOut).toEqual(packed.leftOut);
  expect(JSON.stringify(filesIn(site.out))).not.toContain("walrus");
  const { excerpts } = await skillMaterial([readSkill(join(cwd, "mail"))], new AbortController().signal);
  expect(excerpts.map(({ path }) => path)).toEqual(["SKILL.md"]);

  const heard = [];
  const [served] = (await loadSkills("mail", { cwd, onProblem: ({ message }) => heard.push(message) })).skills;
  expect(served.files().map(({ path }) => path)).toEqual(["SKILL.md"]);
  expect(heard).toEqual([expect.stringContaining("git: credentials.json"), "Left out, as logins: dist/.npmrc."]);
  git(cwd, "add", "-f", "mail/dist");
  expect(served.files().map(({ path }) => path)).toEqual(["SKILL.md", "dist/sort.js"]);
});

test("--include ships build output by any spelling, never a login, and refuses a slip", async () => {
  const cwd = repository(LEAKY);
  for (const named of ["dist", "./dist/", "dist/*", "mail/dist/sort.js", "mail/**/*.js", join(cwd, "mail/dist")])
    expect((await packSkill("mail", { cwd, include: [named] })).files, named).toEqual(["SKILL.md", "dist/sort.js"]);
  const include = ["dist", "dist/.npmrc"];
  const published = await publishSkill("mail", { cwd, env: {}, to: "openai-api", dryRun: true, include });
  expect(published.files).toEqual(["SKILL.md", "dist/sort.js"]);
  await expect(packSkill("mail", { cwd, include: ["dsit"] })).rejects.toThrow("--include dsit names no file");
  const { said } = await pericia(cwd, ["site", "--include", "dist"]);
  expect(said).toContain("Left out of mail: credentials.json (ignored by git), dist/.npmrc (private)");
  expect(filesIn(join(cwd, "site"))["skills/mail/index.html"]).toContain("built");
});

test("a trial gets no ignored file and no login, and the run says so", async () => {
  const suite = "tasks:\n  - { name: t, instruction: Go, graders: [{ type: output, contains: 'files: SKILL.md.' }] }\n";
  const cwd = repository({ ...LEAKY, "mail/eval.yaml": suite });
  const lists = 'cd .agents/skills/mail && echo "files: $(find * -type f)."';
  const args = ["eval", "mail", "--json", "--no-baseline", "--trials", "1", "--command", lists];
  const { json, said } = await pericia(cwd, args);
  expect(json.trials).toMatchObject([{ status: "passed" }]);
  expect(said).toMatch(/ignored by git: credentials.json.*dist\/sort.js.*as logins: dist\/.npmrc/);
});
