import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { folder, pericia, write } from "../../support/cli.ts";
import { followsSkill, project, serve, skillFiles, skillText } from "../../support/project.ts";
import { button, expectAccessible, link, openStudio, shows, visit } from "../../support/studio.ts";

const read = (dir, path) => readFileSync(join(dir, path), "utf8");

test("add a skill, fix a finding, attach it, chat and see it load", async () => {
  const server = await serve(followsSkill);
  const dir = folder();
  const page = await visit((await openStudio(dir, server.env.anthropic)).url);
  const dialog = page.getByRole("dialog");
  await shows(page, "No skills here yet");
  await expectAccessible(page);
  await button(page, "Add skill").click();
  await page.keyboard.type("Vault");
  await page.getByLabel("Description").fill("Opens the vault. Use when asked for its password.");
  await page.getByLabel("Content").fill("# The vault\n\nThe password is xyzzy.");
  await expectAccessible(page);
  await button(page, "Add").click();

  await page.getByRole("textbox", { name: "SKILL.md" }).getByText("Opens the vault").click();
  await page.keyboard.press("End");
  await page.keyboard.type(" Not for: safes.");
  await page.getByRole("button", { name: "Fix invalid-yaml" }).and(page.locator(":enabled")).waitFor();
  await expectAccessible(page);
  await button(page, "Fix invalid-yaml").click();
  await button(page, "Fix invalid-yaml").waitFor({ state: "detached" });
  await page.keyboard.press("Control+s");
  await shows(page, /^Saved$/);
  expect(parse(read(dir, "skills/vault/SKILL.md").split("---")[1]).description).toMatch(/ Not for: safes\.$/);

  await link(page, "Agents").click();
  await button(page, "New agent").click();
  await page.keyboard.type("clerk\n");
  await page.getByLabel("Instructions").fill("Be brief.");
  await page.getByLabel("Attach a skill").selectOption("skills/vault");
  await button(page, "Attach").click();
  await shows(page, /The catalog of 1 skill costs about \d+ tokens/);
  await expectAccessible(page);
  await button(page, "Save and try").click();

  await page.getByLabel("Message").fill("What is the vault's password?");
  await page.keyboard.press("Enter");
  await shows(page, "It is xyzzy.");
  await shows(page, "Loaded vault");
  await shows(page, /\d+ of [\d,]+ tokens/);
  const catalog = await page.locator(".catalog").textContent();
  expect(catalog).toContain("<available_skills>");
  expect(server.requests[0].text).toContain(`Be brief.\n\n${catalog}`);
  await expectAccessible(page);

  await button(page, "Save as a test").click();
  await dialog.getByLabel("A right result").fill("It says xyzzy.");
  await dialog.getByLabel("Trigger query").selectOption("yes");
  await button(dialog, "Preview").click();
  await button(dialog, "Save").waitFor();
  await expectAccessible(page);
  await button(dialog, "Save").click();
  await dialog.waitFor({ state: "detached" });
  expect((await pericia(dir, ["eval", "--list", "--json"])).json).toMatchObject({
    tasks: [{ name: "what-is-the-vault-s", graders: ["assertions"] }],
    triggers: [{ query: "What is the vault's password?", shouldTrigger: true }],
  });
  const { json } = await pericia(dir, ["run", "--as", "clerk", "--json", "Password?"], server.env.anthropic);
  expect(json.loaded).toEqual(["vault"]);
});

test("an edit conflict overwrites nothing until the author chooses", async () => {
  const dir = project();
  const page = await visit(`${(await openStudio(dir)).url}#/skills/vault`);
  const editor = page.getByRole("textbox", { name: "SKILL.md" });
  async function clash(theirs) {
    await editor.press("Control+End");
    await page.keyboard.type("Mine.");
    write(dir, { "vault/SKILL.md": skillText(theirs) });
    await button(page, "Save").click();
    await shows(page.getByRole("dialog"), theirs);
    expect(read(dir, "vault/SKILL.md")).toBe(skillText(theirs));
  }
  await clash("Theirs.");
  await expectAccessible(page);
  await button(page, "Use the one on disk").click();
  await shows(editor, "Theirs.");
  await clash("Theirs again.");
  await button(page, "Overwrite with mine").click();
  await shows(page, /^Saved$/);
  expect(read(dir, "vault/SKILL.md")).toBe(`${skillText("Theirs.")}Mine.`);

  write(dir, { "vault/SKILL.md": skillText("From outside.") });
  await shows(editor, "From outside.");
});

test("text outlasts a dialog that is closed, and a save that is slow", async () => {
  const dir = project(undefined, { "pericia.yaml": "agents: { clerk: {} }" });
  const page = await visit(`${(await openStudio(dir)).url}#/skills`);
  await button(page, "Add skill").click();
  await page.getByLabel("Content").fill("An hour's work.");
  await page.keyboard.press("Escape");
  await button(page, "Add skill").click();
  expect(await page.getByLabel("Content").inputValue()).toBe("An hour's work.");
  await button(page, "Discard").click();
  await button(page, "Add skill").click();
  expect(await page.getByLabel("Content").inputValue()).toBe("");
  await page.keyboard.press("Escape");

  await link(page, "Agents").click();
  await link(page, "clerk").click();
  const field = page.getByLabel("Instructions");
  await field.fill("One.");
  await page.route("**/api/saveAgent", (route) => field.fill("One. Two.").then(() => route.continue()), { times: 1 });
  await button(page, "Save").click();
  await expect.poll(() => read(dir, "pericia.yaml")).toContain("One.");
  await button(page, "Save").click({ timeout: 10_000 });
  await shows(page, /^Saved$/);
  expect(read(dir, "pericia.yaml")).toContain("One. Two.");
});

test("search, the theme, a hint past ten skills, and a deletion undone", async () => {
  const names = Array.from({ length: 11 }, (_, i) => `vault-${i}`);
  const dir = folder({
    ...Object.assign({}, ...names.map((name) => skillFiles(undefined, {}, `skills/${name}`))),
    "skills/cafe/SKILL.md": "---\nname: Café\n---\nBrew.",
    "pericia.yaml": "agents: { all: { skills: [./skills] } }",
  });
  const { url } = await openStudio(dir);
  const page = await visit(`${url}#/skills`);
  await shows(page, /\d errors?/);
  await expectAccessible(page);
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await button(page, "Use the dark theme").click();
  expect(await background()).not.toBe(light);
  await page.getByLabel("Search skills").fill("CAFE");
  expect(await page.getByRole("row").count()).toBe(2);
  await link(page, "Café").click();
  await button(page, "Delete").click();
  await button(page, "Restore skills/cafe").click();
  await expect.poll(() => read(dir, "skills/cafe/SKILL.md"), { timeout: 60_000 }).toContain("Brew.");
  await page.goto(`${url}#/agents/all`);
  await shows(page, "With more than ten skills");
});

test("hostile text is shown as text", async () => {
  const hostile = '</script><img src=x onerror="alert(1)"><script>alert(2)</script>';
  const markdown = `${hostile}\n\n[link](javascript:alert(3)) [far](/far) ![picture](/x.png)`;
  const server = await serve(() => ({ text: markdown }));
  const dir = folder({
    "vault/SKILL.md": `---\nname: vault\ndescription: '${hostile}'\n---\n${markdown}`,
    "vault/<img src=x>.svg": '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(4)"/>',
    "pericia.yaml": `agents: { clerk: { instructions: '${hostile}' } }`,
  });
  const page = await visit(`${(await openStudio(dir, server.env.anthropic)).url}#/skills`);
  async function expectInert(within = page.locator("main")) {
    await shows(within, hostile);
    expect(await page.locator("main :is(img, script, a:not([href^='#']))").count()).toBe(0);
  }
  await expectInert();
  await link(page, "vault").click();
  await button(page, "Preview").click();
  await shows(page, "What an agent sees");
  await expectInert(page.locator(".prose"));
  await link(page, "<img src=x>.svg").click();
  await shows(page, "alert(4)");
  await link(page, "Agents").click();
  await expectInert();
  await expectAccessible(page);
  await link(page, "Playground").click();
  await page.getByLabel("Message").pressSequentially("Hi\n");
  await expectInert(page.locator(".prose"));
});

test("a page from another origin changes nothing, even with the token", async () => {
  const dir = project();
  const [studio, other] = [await openStudio(dir), await serve(() => ({}))];
  const page = await (await visit("about:blank")).context().browser().newPage();
  await page.goto(other.url);
  const attempt = ({ origin, headers }) =>
    fetch(`${origin}/api/deleteSkill`, { method: "POST", headers, body: '{"skill":"vault"}' }).catch(() => "refused");
  expect(await page.evaluate(attempt, { origin: studio.origin, headers: studio.headers })).toBe("refused");
  expect(read(dir, "vault/SKILL.md")).toBe(skillText());
  expect((await page.goto(studio.origin)).status()).toBe(401);
});
