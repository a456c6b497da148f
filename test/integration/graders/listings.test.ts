// Real programs list a workspace with a staged skill and one without.
import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { blindMessage, blindTools } from "../../../src/graders/blind.ts";
import { tree } from "../../support/tree.ts";

const GIT = "git init -q; git add src a.txt; git commit -qm first";
const call = (command, output) => [{ type: "tool", name: "bash", input: { command }, output, failed: false }];

describe.each([".agents/skills", ".claude/skills"])("with skills in %s", (dir) => {
  const skill = { [`${dir}/notes/SKILL.md`]: "one\n", [`${dir}/notes/scripts/tidy.py`]: "one\n" };
  const env = { PATH: process.env.PATH, EMAIL: "a@example.com", GIT_AUTHOR_NAME: "A", GIT_COMMITTER_NAME: "A" };
  function print(command, files) {
    // One folder down, since a listing also shows the parent, and the temp folder keeps changing.
    const all = Object.entries({ "a.txt": "one\n", "src/b.txt": "one\n", ...files });
    const cwd = `${tree(Object.fromEntries(all.map(([path, text]) => [`work/${path}`, text])))}/work`;
    const output = execFileSync("bash", ["--norc", "-c", command], { cwd, env }).toString();
    return output.replaceAll(cwd, "/workspace").replace(/\d\d:\d\d/g, "");
  }

  test.each([
    "ls -aR",
    "ls -AR $PWD",
    "ls -laR",
    "ls -AF",
    "ls -Am",
    "find . | sort",
    "find $PWD -type f | sort",
    "grep -r one . | sort",
    "find . -type f -exec sha256sum {} + | sort -k2",
    `node -p 'JSON.stringify(fs.readdirSync(".", { recursive: true }).sort())'`,
    `${GIT}; git status; ls`,
    `${GIT}; touch new; git status; git status -s -uall; ls`,
    `${GIT}; echo two > a.txt; git add -A; git status; git diff --cached`,
  ])("%s reads the same in both arms", (command) => {
    const [withSkill, without] = [print(command, skill), print(command, {})];
    expect(withSkill).not.toBe(without);
    expect(blindTools(call(command, withSkill), dir)).toEqual(blindTools(call(command, without), dir));
    expect(blindMessage(withSkill, dir)).toBe(blindMessage(without, dir));
    expect(blindMessage(withSkill, dir)).toContain("a.txt");
  });
});
