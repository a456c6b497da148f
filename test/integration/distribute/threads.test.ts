import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { skillText, tree } from "../../support/tree.ts";

test("enough skills for a second thread are audited from a program that Node was given as text", () => {
  const names = Array.from({ length: 80 }, (_, i) => `mail-${i}`);
  const cwd = tree(Object.fromEntries(names.map((name) => [`skills/${name}/SKILL.md`, skillText(name)])));
  const program = `import { buildSite } from "${new URL("../../../dist/distribute/site/index.js", import.meta.url)}";
    console.log((await buildSite("skills", { cwd: process.cwd() })).skills.length);`;
  const options = { cwd, env: { HOME: cwd }, encoding: "utf8" } as const;
  expect(execFileSync(process.execPath, ["--input-type=module", "--eval", program], options)).toBe("80\n");
});
