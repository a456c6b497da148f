import { truncateSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { discoverSkills, discoverWithNested, requiredSiblings } from "../../../src/skill/discover.ts";
import { contentHash, listSkillFiles } from "../../../src/skill/files.ts";
import { readSkill } from "../../../src/skill/read.ts";
import { surveySkills } from "../../../src/skill/survey.ts";
import { skillText, tree } from "../../support/tree.ts";

describe("discovery", () => {
  test("finds each skill once, and one bad skill hides no neighbour", () => {
    const root = tree({
      "a/SKILL.md": "x".repeat(3 * 1024 * 1024),
      "b/SKILL.md": { link: "gone.md" },
      "group/c/skill.md": skillText("c"),
      "group/c/inner/SKILL.md": skillText("inner"),
      "group/c/evals/files/sample/SKILL.md": skillText("sample"),
      "group/loop": { link: ".." },
      "node_modules/d/SKILL.md": skillText("d"),
      "z-link": { link: "group/c" },
    });
    const { skills, problems } = discoverSkills([root]);
    expect(skills.map(({ name }) => name)).toEqual(["c"]);
    expect(problems.map(({ file }) => relative(root, file))).toEqual(["a", "b/SKILL.md"]);
    const nested = discoverWithNested([root]);
    expect(nested.skills.map(({ name }) => name)).toEqual(["c", "inner"]);
    expect(nested.problems).toEqual(problems);
  });

  test("follows requirements through siblings and circles, and names the missing", () => {
    const root = tree({
      "bake/SKILL.md": skillText("bake", "", "metadata:\n  requires: knead\n"),
      "knead/SKILL.md": skillText("knead", "", "metadata:\n  requires: [bake, mill, weigh]\n"),
      "weigh/SKILL.md": skillText("weigh"),
    });
    const { siblings, missing } = requiredSiblings(readSkill(join(root, "bake")));
    expect([siblings.map(({ name }) => name), missing]).toEqual([["knead", "weigh"], ["mill"]]);
  });

  test("a survey also finds what hosts would miss, but not a skill's test material", () => {
    const root = tree({
      ".claude/skills/loose.md": skillText("loose"),
      "skills/a/SKILL.md": skillText("a"),
      "skills/a/inner/SKILL.md": skillText("inner"),
      "skills/a/fixtures/broken/SKILL.md": "",
      "skills/b/SKILLS.md": skillText("b"),
    });
    const files = (path: string) => surveySkills([path], root).map(({ file = "" }) => relative(root, file));
    expect(files(".")).toEqual([
      ".claude/skills/loose.md",
      "skills/a/SKILL.md",
      "skills/a/inner/SKILL.md",
      "skills/b/SKILLS.md",
    ]);
    expect(files("skills/a/inner/SKILL.md")).toEqual(["skills/a/inner/SKILL.md"]);
  });
});

describe("a skill's files", () => {
  test("leave out secrets, evaluation material and links that lead out, by any route", () => {
    const root = tree({
      "outside.txt": "",
      "s/SKILL.md": skillText("s", "Put your key in `.env`."),
      "s/.env": "KEY=1",
      "s/.env.example": "KEY=",
      "s/.git/config": "",
      "s/answers/a.txt": "",
      "s/eval.yaml": "",
      "s/graders/check.sh": "",
      "s/key.txt": { link: ".env" },
      "s/out.txt": { link: "../outside.txt" },
      "s/same.md": { link: "SKILL.md" },
      "s/scripts/__pycache__/a.pyc": "",
      "s/scripts/loop": { link: ".." },
      "s/scripts/run.sh": { executable: "" },
    });
    const { files, leftOut } = listSkillFiles(join(root, "s"), { withheld: [join(root, "s/answers")] });
    expect(files.map(({ path, executable }) => path + (executable ? "*" : ""))).toEqual([
      ".env.example",
      "SKILL.md",
      "same.md",
      "scripts/run.sh*",
    ]);
    expect(Object.fromEntries(leftOut.map(({ path, reason }) => [path, reason]))).toEqual({
      ".env": "private",
      ".git": "private",
      answers: "evaluation",
      "eval.yaml": "evaluation",
      graders: "evaluation",
      "key.txt": "private",
      "out.txt": "link leads outside",
      "scripts/__pycache__": "generated",
      "scripts/loop": "not a file",
    });
  });

  test("are refused past 200 MB", () => {
    const root = tree({ "SKILL.md": "", "big.bin": "" });
    truncateSync(join(root, "big.bin"), 201 * 1024 * 1024);
    expect(() => listSkillFiles(root)).toThrow("200 MB");
  });

  test("hash by path, run bit and bytes, in any order and Unicode form", () => {
    const a = { path: "é.md", hash: "1", executable: false };
    const b = { path: "b.sh", hash: "2", executable: true };
    expect(contentHash([b, { ...a, path: a.path.normalize("NFD") }])).toBe(contentHash([a, b]));
    const changed = [{ path: "c.sh" }, { hash: "3" }, { executable: false }].map((change) =>
      contentHash([a, { ...b, ...change }]),
    );
    expect(new Set([contentHash([a, b]), contentHash([a]), ...changed]).size).toBe(5);
  });
});
