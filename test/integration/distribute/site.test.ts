import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { folder, git, write } from "../../support/cli.ts";
import { READER, skillFiles, skillText, task } from "../../support/project.ts";
import { withoutPrivilege } from "../skill/unprivileged.ts";
import { filesIn, RISKY, repository, serveFolder, skill, workspace } from "./install/world.ts";

test("a verdict is shown only for the content that was measured", async () => {
  const here = workspace({ ...skillFiles(), "cool/SKILL.md": skill("cool") });
  const run = (await here.run("eval", "vault", "--json", "--command", `${READER} # hunter2`)).json;
  await here.run("site");
  const page = here.read("site/skills/vault/index.html");
  for (const text of ["helps +1.00", "95% interval", "command on", run.startedAt.slice(0, 10)])
    expect(page).toContain(text);
  expect(here.read("site/badges/vault.svg")).toContain("helps +1.00");
  expect(here.read("site/badges/cool.svg")).toContain("not measured");
  for (const secret of ["hunter2", here.dir])
    expect(JSON.stringify(filesIn(join(here.dir, "site")))).not.toContain(secret);

  write(here.dir, { "vault/references/more.md": "New." });
  await here.run("site");
  expect(here.read("site/skills/vault/index.html") + here.read("site/badges/vault.svg")).not.toContain("helps");

  rmSync(join(here.dir, "vault/references"), { recursive: true });
  const old = folder({ "SKILL.md": skillText("The password is xyzzy, still.") });
  await here.run("eval", "vault", "--command", READER, "--baseline", old);
  expect((await here.run("site", "--json")).json.skills[1].evidence.verdict).toBe("helps");
});

test("a skill's text stays text", async () => {
  const markup = `</script><img src=x onerror="alert(1)">`;
  const body = `${markup}\n\n<!-- quiet -->\n\n[a](javascript:alert(1)) ![b](https://example.com/pixel.png) [c](references/a.html) [d](//example.com)\n\n${RISKY}`;
  const here = workspace({
    "bake/SKILL.md": `---\nname: bake\ndescription: '${markup}'\n---\n# Title\n${body}`,
    "bake/references/a.html": markup,
    'bake/"><b>.md': "x",
  });
  await here.run("site", "--title", markup);
  const files = filesIn(join(here.dir, "site"));
  const page = files["skills/bake/index.html"];
  expect(page + files["index.html"]).not.toMatch(/<img src=x|<b>\.md|<!--|href="(javascript|\/\/)|src="http/);
  for (const text of [
    "&lt;!-- quiet --&gt;",
    '<a href="#file-references_2f_a.html">',
    'id="file-references_2f_a.html"',
    "straight from the network",
  ])
    expect(page).toContain(text);
  expect(
    Object.keys(files)
      .filter((path) => path.endsWith(".html"))
      .sort(),
  ).toEqual(["index.html", "skills/bake/index.html"]);
});

test("the search ranks by what a skill does", async () => {
  const here = workspace({
    "bake/SKILL.md": skill("bake"),
    "sheets/SKILL.md": skill("sheets", "Reconciles invoices."),
  });
  await here.run("site");
  const names = runInNewContext(
    `${here.read("site/search.js")}; skillIndex.search("reconcile an invoice", 5).map((m) => m.name).join()`,
  );
  expect(names).toBe("sheets");
});

test("a skill with a key is withheld, and its neighbours are published", async () => {
  const key = `ghp_${"q7Rt2Lm9Xw4Z".repeat(3)}`;
  const here = workspace({ "bake/SKILL.md": skill("bake", `Use ${key}.`), "cool/SKILL.md": skill("cool") });
  expect(await here.run("site")).toMatchObject({ code: 1, said: expect.stringContaining("committed-secret") });
  expect(JSON.stringify(filesIn(join(here.dir, "site")))).not.toContain(key.slice(4));
  expect(JSON.parse(here.read("site/.well-known/agent-skills/index.json")).skills).toMatchObject([{ name: "cool" }]);
});

test("a rebuild gives the same bytes, drops what is gone, and touches no other file", async () => {
  const here = workspace({ "bake/SKILL.md": skill("bake"), "site/CNAME": "example.com", "docs/index.html": "Mine." });
  await here.run("site");
  const first = filesIn(join(here.dir, "site"));
  write(here.dir, { "cool/SKILL.md": skill("cool") });
  await here.run("site");
  expect(here.has("site/skills/cool/index.html")).toBe(true);
  rmSync(join(here.dir, "cool"), { recursive: true });
  await here.run("site");
  expect(filesIn(join(here.dir, "site"))).toEqual({ ...first, CNAME: "example.com" });
  expect((await here.run("site", "--out", "docs")).code).toBe(2);
  expect(filesIn(join(here.dir, "docs"))).toEqual({ "index.html": "Mine." });
});

test.each(["notes.md", "more"])("a skill whose %s cannot be read is left out, and no other", (path) => {
  const cwd = folder({
    "a/SKILL.md": skill("a"),
    "a/notes.md": "x",
    "a/more/b.md": "x",
    "b/SKILL.md": skill("b"),
  });
  chmodSync(join(cwd, "a", path), 0);
  const { stdout } = withoutPrivilege(cwd, "site", "--json");
  chmodSync(join(cwd, "a", path), 0o700);
  const { skills, notes } = JSON.parse(stdout);
  expect(skills.map(({ name }) => name)).toEqual(["b"]);
  expect(notes).toEqual([expect.stringMatching(`^a was skipped.*permission denied.*${path}`)]);
});

const orderIn = (page: string) => [...page.matchAll(/data-skill="(.*?)"/g)].map(([, slug]) => slug);

test("every agent's verdict is shown, so a later helps hides no hurts, and the list ranks by lift", async () => {
  const half = task({ graders: ["xyzzy", "never"].map((contains) => ({ type: "output", contains })) });
  const tasks = (one) => ["a", "b"].map((name) => ({ ...one, name }));
  const here = workspace({
    ...skillFiles(tasks(task())),
    ...skillFiles(tasks(half), {}, "some"),
    ...skillFiles(tasks(task()), {}, "whole"),
    "cool/SKILL.md": skill("cool"),
  });
  await here.run("eval", "vault", "--trials", "3", "--command", "test -d .agents/skills/vault || echo xyzzy");
  await here.run("eval", "--trials", "4", "--command", READER, "--rivals", "cool");
  const { skills } = (await here.run("site", "--json")).json;
  expect(skills.find(({ name }) => name === "vault")).toMatchObject({
    evidence: { verdict: "hurts" },
    measurements: [
      { verdict: "helps", rivals: 1 },
      { verdict: "hurts", rivals: 0 },
    ],
  });
  expect(here.read("site/badges/vault.svg")).toContain("hurts -1.00");
  for (const page of ["index.html", "skills/vault/index.html"])
    expect(here.read(`site/${page}`)).toMatch(/helps \+1\.00[\s\S]*hurts -1\.00/);
  expect(orderIn(here.read("site/index.html"))).toEqual(["whole", "some", "cool", "vault"]);
});

test("the token figure is lint's, and no page has a made-up address", async () => {
  const here = workspace({ "bake/SKILL.md": skill("bake") });
  await here.run("site");
  const [figure] = (await here.run("lint")).said.match(/about \d+ tokens always, \d+ more when loaded/);
  expect(here.read("site/index.html")).toContain(figure);
  for (const page of ["index.html", "skills/bake/index.html"]) expect(here.read(`site/${page}`)).not.toMatch(/https?:/);
});

test("each publisher has a page and an address, also for a name that another has taken", async () => {
  const theirs = repository({ "bake/SKILL.md": skill("bake", "Their way."), "cool/SKILL.md": skill("cool") });
  const here = workspace({ "team/skills/bake/SKILL.md": skill("bake", "Our way.") });
  const { skills } = (await here.run("site", "team/skills", `Café <&> Co=${theirs.url}`, "--json")).json;
  expect(skills.map(({ publisher, page }) => [publisher, page])).toEqual([
    ["team", "skills/bake/index.html"],
    ["Café <&> Co", "skills/café-co~bake/index.html"],
    ["Café <&> Co", "skills/cool/index.html"],
  ]);
  const page = here.read("site/publishers/café-co/index.html");
  expect([orderIn(page), page.includes("<h1>Café &lt;&amp;&gt; Co</h1>")]).toEqual([["café-co~bake", "cool"], true]);

  const { url } = await serveFolder(join(here.dir, "site"));
  const [, path] = here.read("site/skills/café-co~bake/index.html").match(/data-address><\/span>(\S*) --skill bake/);
  for (const [address, text] of [
    [url, "Our way."],
    [url + path, "Their way."],
  ]) {
    const user = workspace();
    await user.add(address, "--skill", "bake");
    expect(user.read(".claude/skills/bake/SKILL.md")).toContain(text);
  }
  await here.run("site", "team/skills");
  expect(here.has("site/publishers")).toBe(false);
  expect(await here.run("site", "team/skils")).toMatchObject({ code: 2, said: expect.stringContaining("no folder") });
});

test("installs are counted from the named locks: once a repository, in any version, and only for this skill", async () => {
  const source = repository({ "bake/SKILL.md": skill("bake"), "cool/SKILL.md": skill("cool") });
  git(source.dir, "remote", "add", "origin", "git@github.com:Team/skills.git");
  const [earlier, stranger] = [workspace(), workspace({ "own/bake/SKILL.md": skill("bake", "Another's.") })];
  await earlier.add(source.dir, "--skill", "cool");
  await stranger.add("./own", "--skill", "bake");
  source.commit({ "cool/SKILL.md": skill("cool", "Edited since.") });
  const entry = { source: "team/skills", sourceType: "github" };
  const fetched = repository({
    "skills-lock.json": `\ufeff${JSON.stringify({ version: 1, skills: { cool: entry } })}\r\n`,
  });

  const here = workspace({ "empty/README.md": "", "broken/pericia-lock.json": "{" });
  const named = [earlier.dir, join(earlier.dir, "pericia-lock.json"), stranger.dir, fetched.url, "empty"];
  const args = ["site", source.dir, "--json", ...named.flatMap((one) => ["--installs", one])];
  expect((await here.run(...args)).json).toMatchObject({
    skills: [{ installs: 0 }, { installs: 2 }],
    notes: [expect.stringContaining("empty has no pericia-lock.json")],
  });
  expect(orderIn(here.read("site/installs.html"))).toEqual(["cool", "bake"]);
  expect(here.read("site/skills/cool/index.html")).toContain("installed in 2 of 4 repositories");
  expect(JSON.stringify(filesIn(join(here.dir, "site")))).not.toContain(earlier.dir);
  expect((await here.run(...args, "--installs", "broken")).code).toBe(2);
});
