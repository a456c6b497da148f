import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder, write } from "../../support/cli.ts";
import { project, skillText, suiteText } from "../../support/project.ts";
import { openStudio } from "../../support/studio.ts";

const MAIN = { skill: "vault", path: "SKILL.md" };
const read = (dir, path) => readFileSync(join(dir, path), "utf8");

test("it serves nothing outside the project's skills, and no secret inside them", async () => {
  const key = "dummy-anthropic-key";
  const outside = folder({ "secret.md": "TOP-SECRET", "far/SKILL.md": skillText("TOP-SECRET", "far") });
  const dir = project(undefined, {
    ".env": "A=TOP-SECRET",
    "notes.md": "TOP-SECRET",
    "vault/.env": "A=TOP-SECRET",
    "vault/leak.md": `The key is ${key}.`,
    "linked/keep": "",
  });
  symlinkSync(join(outside, "secret.md"), join(dir, "vault/out.md"));
  symlinkSync(".env", join(dir, "vault/env.md"));
  symlinkSync(join(outside, "far"), join(dir, "far"));
  symlinkSync("../.env", join(dir, "linked/SKILL.md"));
  const { ask, post, url } = await openStudio(dir, { ANTHROPIC_API_KEY: key });

  const listed = await ask("skills");
  expect(listed).toMatchObject({ skills: [{ id: "vault" }], hidden: [{ id: "far" }, { id: "linked" }] });
  expect((await ask("files", MAIN)).files).toEqual(["SKILL.md", "eval.yaml", "leak.md"]);
  const places = [
    ...[".env", "env.md", "out.md", "../notes.md", join(outside, "secret.md")].map((path) => ({
      skill: "vault",
      path,
    })),
    ...["far", "linked", join(outside, "far")].map((skill) => ({ skill, path: "SKILL.md" })),
    { skill: ".", path: "notes.md" },
  ];
  for (const place of places) {
    for (const name of ["file", "saveFile"])
      expect([place, (await post(name, { ...place, text: "", version: "" })).status]).toEqual([place, 400]);
  }

  const place = { skill: "vault", path: "leak.md" };
  const leak = await ask("file", place);
  expect(leak.text).toBe("The key is [REDACTED].");
  expect((await ask("saveFile", { ...place, ...leak })).next).toContain("holds a provider's key");
  const sent = JSON.stringify([listed, leak]) + (await (await fetch(url)).text());
  expect(sent).not.toMatch(new RegExp(`TOP-SECRET|${key}`));
});

test("saving keeps unknown frontmatter, comments, a byte-order mark and CRLF", async () => {
  const saved = (body) =>
    `\uFEFF${skillText(body).replace("---\n", "---\n# Ours\nx-team: [a,   b]\n").replaceAll("\n", "\r\n")}`;
  const dir = folder({ "vault/SKILL.md": saved("Old."), "vault/latin.txt": Buffer.from("caf\xe9", "latin1") });
  const { ask } = await openStudio(dir);
  const { text, version } = await ask("file", MAIN);
  await ask("saveFile", { ...MAIN, version, text: text.replace("Old.", "New.\nCafé.") });
  expect(read(dir, "vault/SKILL.md")).toBe(saved("New.\nCafé."));
  expect(await ask("file", { ...MAIN, path: "latin.txt" })).toMatchObject({
    text: null,
    locked: expect.stringContaining("not UTF-8"),
  });
});

test("a deleted skill comes back whole, never over another and never outside the project", async () => {
  const dir = project(undefined, { ".pericia/trash/0/from": "../escaped", ".pericia/trash/0/skill/SKILL.md": "" });
  const { ask } = await openStudio(dir);
  await ask("deleteSkill", MAIN);
  const [{ id }] = await ask("trash");
  await ask("addSkill", { name: "Vault", description: "Another.", content: "" });
  expect(existsSync(join(dir, "skills/vault/eval.yaml"))).toBe(true);
  await ask("restoreSkill", { id });
  expect([read(dir, "vault/SKILL.md"), read(dir, "vault/eval.yaml")]).toEqual([skillText(), suiteText()]);

  await ask("deleteSkill", MAIN);
  write(dir, { "vault/SKILL.md": "Newer." });
  expect((await ask("restoreSkill", (await ask("trash"))[0])).message).toBe("vault exists again.");
  expect((await ask("restoreSkill", { id: "0" })).message).toContain("is no place for");
});

test("an agent that would be damaged is left as it is", async () => {
  const config = "# Ours\nagents:\n  clerk:\n    instructions: Changed by hand.\n";
  const dir = project(undefined, { "pericia.yaml": config });
  const { ask } = await openStudio(dir);
  const stale = await ask("saveAgent", { name: "clerk", agent: {}, was: { instructions: "As it was." } });
  expect([stale.message, read(dir, "pericia.yaml")]).toEqual([expect.stringContaining("has changed"), config]);
});

test("saving a file with mixed line ends changes only the lines that were edited", async () => {
  const table = (name) => `id,note\r\n1,"two\nlines"\r\n2,${name}\r\n3,"10%\r90%"\r\n`;
  const dir = project(undefined, { "vault/rows.csv": table("Ann") });
  const { ask } = await openStudio(dir);
  const place = { ...MAIN, path: "rows.csv" };
  const { text, version } = await ask("file", place);
  await ask("saveFile", { ...place, version, text: text.replace("Ann", "Bea\n9,Cy") });
  expect(read(dir, "vault/rows.csv")).toBe(table("Bea\r\n9,Cy"));
});

test("saving an agent keeps its comments, and never changes another through an anchor", async () => {
  const config = `agents:
  2025:
    # Chosen for its price
    model: &cheap openai/gpt-5.5 # until June
    instructions: Old.
    skills:
      - ./vault # the one that matters
      - ./gone
  twin:
    model: *cheap
`;
  const dir = project(undefined, { "pericia.yaml": config });
  const { ask } = await openStudio(dir);
  async function save(name, part) {
    const was = (await ask("agents")).agents.find((one) => one.name === name).agent;
    return ask("saveAgent", { name, was, agent: part && { ...was, ...part } });
  }
  await save("2025", { instructions: "New.", skills: ["./vault", "./more"] });
  const edited = config.replace("Old.", "New.").replace("gone", "more");
  expect(read(dir, "pericia.yaml")).toBe(edited);
  for (const part of [{ model: "anthropic" }, null]) expect((await save("2025", part)).message).toContain("anchor");
  await save("twin", { model: "anthropic" });
  expect(read(dir, "pericia.yaml")).toBe(edited.replace("*cheap", "anthropic"));
});

test("no file is added, moved or deleted outside a skill, or among its secrets", async () => {
  const outside = folder({ "kept.md": "" });
  const dir = project(undefined, { "vault/.env": "A=1", "vault/a.md": "", "notes.md": "" });
  symlinkSync(outside, join(dir, "vault/out"));
  const { post } = await openStudio(dir);
  for (const path of [
    "../notes.md",
    join(dir, "notes.md"),
    "out/kept.md",
    "out/new.md",
    ".env",
    ".git/config",
    "a.md/b",
    "",
  ]) {
    const requests = {
      addFile: { path, content: "", replace: true },
      addFolder: { path },
      deleteFile: { path },
      renameFile: { path: "a.md", to: path },
    };
    for (const [name, input] of Object.entries(requests))
      expect([name, path, (await post(name, { skill: "vault", ...input })).status]).toEqual([name, path, 400]);
  }
  expect((await post("deleteFile", MAIN)).status).toBe(400);
  await post("addFile", { ...MAIN, content: btoa("New."), replace: true });
  expect(read(dir, "vault/SKILL.md")).toBe("New.");
  expect([readdirSync(outside), read(dir, "vault/.env")]).toEqual([["kept.md"], "A=1"]);
});
