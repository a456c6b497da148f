import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, renameSync, rmSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { LintCache, lintSkills } from "../../../src/lint/index.ts";
import { skillText, tree } from "../../support/tree.ts";

// A file that was written a moment ago is never trusted, so the clock is put forward.
beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 3_600_000 }));
afterEach(() => void vi.useRealTimers());

const BODY =
  "Follow [the rules](references/rules.md), [the notes](notes.md) and [the tool](node_modules/tool/index.js).\n\nRun `scripts/sort.sh`.\n\nAsk office:clerk.\n";

function project() {
  const root = tree({
    "skills/mail/SKILL.md": skillText("mail", BODY, "metadata:\n  requires: spam\n"),
    "skills/mail/references/rules.md": "See [more](more.md).\n",
    "skills/mail/references/more.md": "Newest first.\n",
    "skills/mail/notes.md": { link: "references/more.md" },
    "skills/mail/node_modules/tool/other.js": "",
    "skills/spam/SKILL.md": skillText("spam"),
    "skills/post/SKILL.md": skillText("post"),
    ".claude-plugin/plugin.json": '{"name": "office"}',
    "agents/clerk.md": "A clerk.\n",
  });
  execFileSync("git", ["init", "-q"], { cwd: root });
  return root;
}

const put = (path, text) => (root) => {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), text);
};
const remove = (path) => (root) => rmSync(join(root, path), { recursive: true, force: true });

const EDITS = {
  "its SKILL.md": put("skills/mail/SKILL.md", skillText("mail", "See [this](gone.md).\n")),
  "a file that it leads to": put("skills/mail/references/rules.md", "See [more](gone.md).\n"),
  "a new file": put("skills/mail/references/extra.md", "Nobody names this.\n"),
  "a removed file": remove("skills/mail/references/more.md"),
  "a file in a folder that is not searched": put("skills/mail/node_modules/tool/index.js", ""),
  "where a link leads"(root) {
    remove("skills/mail/notes.md")(root);
    symlinkSync("../post/SKILL.md", join(root, "skills/mail/notes.md"));
  },
  "a required skill's name": put("skills/spam/SKILL.md", skillText("junk")),
  "a removed neighbour": remove("skills/spam"),
  "a file of the repository": put("scripts/sort.sh", "sort\n"),
  "the plugin's name": put(".claude-plugin/plugin.json", '{"name": "bureau"}'),
  "the plugin's sub-agent": remove("agents"),
  "git's rules": put(".gitignore", "rules.md\n"),
  "git's own rules": put(".git/info/exclude", "more.md\n"),
  "the settings": put("pericia.yaml", "lint:\n  rules:\n    missing-file: off\n"),
};

const lint = async (cwd, cache?) => (await lintSkills(["skills"], { cwd, cache })).skills;

test.each(Object.entries(EDITS))("a kept result follows %s", async (_, edit) => {
  const [root, cache] = [project(), new LintCache()];
  const [before] = await lint(root, cache);
  expect((await lint(root, cache))[0]).toBe(before);
  edit(root);
  const after = await lint(root, cache);
  expect(after[0]).not.toEqual(before);
  expect(after).toEqual(await lint(root));
});

test("after any series of edits, the results are those of a new check", async () => {
  const series = fc.shuffledSubarray(Object.values(EDITS), { minLength: 6 });
  const property = fc.asyncProperty(series, async (edits) => {
    const [root, cache] = [project(), new LintCache()];
    for (const edit of edits) {
      edit(root);
      expect(await lint(root, cache)).toEqual(await lint(root));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 3 });
});

test("only the skill that changed is checked again, however it is saved", async () => {
  const [root, cache] = [project(), new LintCache()];
  const before = await lint(root, cache);
  put("skills/post/draft", skillText("post", "Post it.\n"))(root);
  renameSync(join(root, "skills/post/draft"), join(root, "skills/post/SKILL.md"));
  put("skills/wrap/SKILL.md", skillText("wrap"))(root);
  const redone = (await lint(root, cache)).filter((skill) => !before.includes(skill));
  expect(redone.map(({ name }) => name)).toEqual(["post", "wrap"]);
});

test("an edit that keeps the size and the time of a file is seen", async () => {
  const [root, cache] = [tree({ "skills/mail/SKILL.md": skillText("mail") }), new LintCache()];
  const file = join(root, "skills/mail/SKILL.md");
  utimesSync(file, 1000, 1000);
  await lint(root, cache);
  const { ctimeMs } = statSync(file);
  await vi.waitFor(() => {
    writeFileSync(file, skillText("nail"));
    utimesSync(file, 1000, 1000);
    expect(statSync(file).ctimeMs).not.toBe(ctimeMs);
  });
  expect((await lint(root, cache))[0]?.name).toBe("nail");
});

test("a file that may still change within one tick of the disk's clock is read again", async () => {
  const [root, cache] = [tree({ "skills/mail/SKILL.md": skillText("mail") }), new LintCache()];
  vi.setSystemTime(statSync(join(root, "skills/mail/SKILL.md")).ctimeMs + 1);
  const [first] = await lint(root, cache);
  expect((await lint(root, cache))[0]).not.toBe(first);
});

test("a check reads the disk only through base/disk.ts, where the cache sees it", () => {
  const src = join(import.meta.dirname, "../../../src");
  const modules = new Set([join(src, "lint/index.ts")]);
  const direct = {};
  for (const file of modules) {
    for (const [, names, from] of readFileSync(file, "utf8").matchAll(/^import (?!type )([^;]*) from "(.*)";/gm)) {
      if (from.startsWith(".")) modules.add(resolve(dirname(file), from));
      else if (/^(node:(fs|child_process)|tinyglobby)/.test(from) && basename(file) !== "disk.ts")
        direct[relative(src, file)] = names.match(/(?<!type )\b(?!type\b)\w+/g)?.join(" ");
    }
  }
  expect(direct).toEqual({
    // Descriptors, from disk.open or of the process.
    "skill/files.ts": "closeSync readSync",
    "skill/own-output.ts": "fstatSync",
    // The cache asks git anew each time.
    "skill/ignored.ts": "spawnSync",
    // Only for --fix, which uses no cache.
    "lint/fix.ts": "renameSync",
    "skill/write.ts": "chmodSync existsSync realpathSync renameSync rmSync statSync writeFileSync",
  });
});
