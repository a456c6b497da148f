import { execFile } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { NO_TELEMETRY, SKILLS_CLIENT } from "../../../scripts/test-tools/skills-client.mjs";
import {
  filesIn,
  repository,
  requiring,
  serveFolder,
  skill,
  workspace,
} from "../../integration/distribute/install/world.ts";
import { folder, PATH, write } from "../../support/cli.ts";

const MAIN = ".claude/skills/bake/SKILL.md";

/** Runs the real `skills` installer. */
function skillsClient(cwd: string, ...args: string[]) {
  const [node, script] = SKILLS_CLIENT;
  return promisify(execFile)(node, [script, ...args], { cwd, env: { PATH, HOME: folder(), ...NO_TELEMETRY } });
}

test("the real skills installer and pericia add both install from a site, below a path too", async () => {
  const bake = {
    "SKILL.md": skill("bake", "Run scripts/go.sh.", `version: 3\n${requiring("knead")}`),
    "scripts/go.sh": "#!/bin/sh\n",
  };
  const author = workspace({
    "skills/knead/SKILL.md": skill("knead"),
    ".claude/skills/theirs/SKILL.md": skill("theirs"),
  });
  write(join(author.dir, "skills/bake"), { ...bake, ".env": "A=hunter2", "evals/answers.md": "hunter2" });
  expect((await author.run("site", "--out", "public/team")).said).toMatch(
    /theirs lies in a host's folder.*2 installable/,
  );
  expect(JSON.stringify(filesIn(join(author.dir, "public")))).not.toContain("hunter2");
  const url = `${(await serveFolder(join(author.dir, "public"))).url}/team`;

  const [theirs, ours] = [folder(), workspace()];
  await skillsClient(theirs, "add", url, "--skill", "bake", "--agent", "codex", "--yes");
  expect(filesIn(join(theirs, ".agents/skills/bake"))).toEqual(bake);
  expect((await ours.add(url, "--skill", "bake")).said).toContain("Added bake, knead.");
  expect(filesIn(join(ours.dir, ".claude/skills/bake"))).toEqual(bake);
});

test("the real skills installer installs from a publisher's address", async () => {
  const author = workspace({ "a/bake/SKILL.md": skill("bake", "First."), "b/bake/SKILL.md": skill("bake", "Second.") });
  await author.run("site", "a", "b");
  const [theirs, { url }] = [folder(), await serveFolder(join(author.dir, "site"))];
  await skillsClient(theirs, "add", `${url}/publishers/b`, "--skill", "bake", "--agent", "codex", "--yes");
  expect(filesIn(join(theirs, ".agents/skills/bake"))["SKILL.md"]).toContain("Second.");
});

test("it starts from the lock that the real skills installer wrote", async () => {
  const source = repository({ "skills/bake/SKILL.md": skill("bake"), "skills/bake/metadata.json": "{}" });
  const site = folder();
  await workspace({ "knead/SKILL.md": skill("knead") }).run("site", "--out", site);
  const here = workspace({ "vendor/cool/SKILL.md": skill("cool"), "vendor/cool/Zed.md": "z", "vendor/cool/a.md": "a" });
  for (const from of [source.url, "./vendor", (await serveFolder(site)).url])
    await skillsClient(here.dir, "add", from, "--agent", "claude-code", "codex", "--yes");
  const clone = workspace({ ...filesIn(here.dir) });
  rmSync(join(clone.dir, ".agents"), { recursive: true });

  here.edit(".agents/skills/cool/SKILL.md", "Mix.", "Mix well.");
  expect(await here.run("install")).toMatchObject({ code: 0 });
  expect((await here.run("list", "--json")).json.skills).toMatchObject([
    { name: "bake", state: "intact", source: { commit: source.first }, unlinked: [] },
    { name: "cool", state: "edited", changes: [{ path: "SKILL.md" }] },
    { name: "knead", state: "intact", source: { type: "site" } },
  ]);

  source.commit({ "skills/bake/SKILL.md": skill("bake", "Changed.") });
  expect(await clone.run("install")).toMatchObject({ code: 3, said: expect.stringContaining("--allow-changed") });
  expect(readdirSync(clone.dir)).toEqual(["skills-lock.json", "vendor"]);
  await clone.run("install", "--allow-changed");
  expect(clone.read(MAIN)).toContain("Changed.");
});
