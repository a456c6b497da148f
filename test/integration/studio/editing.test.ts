import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { folder, write } from "../../support/cli.ts";
import { zip } from "../../support/documents.ts";
import { project, skillFiles, skillText } from "../../support/project.ts";
import { button, downloaded, expectAccessible, link, openStudio, shows, visit } from "../../support/studio.ts";

const read = (dir, path) => readFileSync(join(dir, path), "utf8");
const editorOf = (page, path = "SKILL.md") => page.getByRole("textbox", { name: path, exact: true });
const submit = async (page, name) => {
  await button(page.getByRole("dialog"), name).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
};

test("a change on disk is past undoing, and the caret and the findings follow it", async () => {
  const dir = project(undefined, { "vault/SKILL.md": skillText("First.\n\nMiddle\n\nLast.") });
  const page = await visit(`${(await openStudio(dir)).url}#/skills/vault`);
  const editor = editorOf(page);
  await editor.getByText("Middle").click();
  await page.keyboard.press("End");
  await page.keyboard.type("!");
  await page.keyboard.press("Control+s");
  await shows(page, /^Saved$/);

  const outside = skillText("Read [the terms](references/terms.md).\n\nFirst.\n\nMiddle!\n\nThe end.");
  write(dir, { "vault/SKILL.md": outside });
  const finding = page.getByRole("region", { name: "Findings" }).getByText(/references\/terms\.md.*line 6/);
  await finding.waitFor();
  await page.keyboard.press("Control+z");
  await page.keyboard.type("?");
  // As with Caps Lock.
  await page.keyboard.press("Control+S");
  await expect.poll(() => read(dir, "vault/SKILL.md")).toBe(outside.replace("Middle!", "Middle!?"));

  write(dir, { "vault/references/terms.md": "Terms." });
  await finding.waitFor({ state: "detached" });

  await button(page, "Find and replace").click();
  await page.keyboard.type("First");
  await page.getByRole("textbox", { name: "Replace" }).pressSequentially("Second");
  await button(page, "replace all").click();
  await shows(editor, "Second.");
  await button(page, "Discard").click();
  await shows(editor, "First.");
  await editor.press("Control+z");
  await shows(editor, "Second.");
});

test("edits to a deleted file or skill can be saved elsewhere or dropped, and skills within one are named", async () => {
  const dir = project(undefined, { "vault/a.md": "A.", "vault/inner/SKILL.md": skillText("In.", "inner") });
  const page = await visit(`${(await openStudio(dir)).url}#/skills/vault/edit/a.md`);
  await editorOf(page, "a.md").pressSequentially("Mine. ");
  rmSync(join(dir, "vault/a.md"));
  await button(page, "Save elsewhere").click();
  await page.getByLabel("Path").fill("notes/b.md");
  await submit(page, "Save");
  expect(read(dir, "vault/notes/b.md")).toBe("Mine. A.");

  await editorOf(page, "notes/b.md").pressSequentially("More. ");
  write(dir, { "vault/notes/b.md": Buffer.from("Caf\xe9", "latin1") });
  await shows(page, "cannot be edited here while you had unsaved edits");
  expect((await downloaded(button(page.getByRole("status"), "Download"))).bytes.toString()).toBe("More. Mine. A.");
  await button(page, "Drop").click();

  await link(page, "SKILL.md").first().click();
  await editorOf(page).pressSequentially("Stale");
  await button(page, "Delete").click();
  await shows(page.getByRole("dialog"), "vault/inner");
  expect(existsSync(join(dir, "vault/inner"))).toBe(true);
  await submit(page, "Delete all");
  await shows(page, "was deleted or moved");
  write(dir, { "vault/SKILL.md": skillText("Another.") });
  await page.evaluate(() => location.assign("#/skills/vault"));
  await shows(editorOf(page), "Another.");
  expect(await editorOf(page).textContent()).not.toContain("Stale");
  expect((await downloaded(button(page.getByRole("status"), "Download"))).bytes.toString()).toBe(`Stale${skillText()}`);
  await button(page, "Drop").click();
  await button(page, "Drop").waitFor({ state: "detached" });
});

test("Add reads a whole SKILL.md, and a name in Hindi", async () => {
  const dir = folder();
  const page = await visit(`${(await openStudio(dir)).url}#/skills`);
  const whole = skillText().replace("---\n", "---\n# Ours\nlicense:   MIT\n");
  for (const [name, folder, pasted] of [
    ["", "vault", `\`\`\`markdown\n${whole}\`\`\`\n`],
    ["हिंदी पत्र", "हिंदी-पत्र", `\uFEFF\n${whole}`],
  ]) {
    await link(page.getByRole("banner"), "Skills").click();
    await button(page, "Add skill").click();
    await page.getByLabel("Name", { exact: true }).fill(name);
    await page.getByLabel("Content").fill(pasted);
    await submit(page, "Add");
    await shows(page, "tokens when loaded");
    expect(await page.getByRole("img", { name: "error" }).count()).toBe(0);
    expect(read(dir, `skills/${folder}/SKILL.md`)).toBe(whole.replace("name: vault", `name: ${folder}`));
  }
});

test("frontmatter without a name is completed, and findings name no flag", async () => {
  const dir = folder();
  const { ask } = await openStudio(dir);
  const content = "---\nargument-hint: a door\n---\nOpen it.\n";
  const skill = await ask("addSkill", { name: "vault", description: "Opens doors.", content });
  const text = read(dir, `${skill}/SKILL.md`);
  expect(text).toBe(content.replace("door\n", "door\nname: vault\ndescription: Opens doors.\n"));
  const { findings } = await ask("lint", { skill, text });
  expect(findings).toContainEqual(expect.objectContaining({ rule: "refused-key", severity: "info", line: 2 }));
  expect(findings.map(({ message }) => message).join()).not.toMatch(/--[a-z]/);
});

test("files and folders are added, uploaded, renamed and deleted, and a skill travels as a zip", async () => {
  const dir = folder();
  const page = await visit(`${(await openStudio(dir)).url}#/skills`);
  const archive = await zip({ ...skillFiles(undefined, {}, "Vault main/vault"), "Vault main/vault/.env": "A=1" });
  await button(page, "Import").click();
  await page.getByLabel("Archive").setInputFiles({ name: "v.zip", mimeType: "application/zip", buffer: archive });
  await submit(page, "Import");
  await shows(page, "Left out: .env");
  await link(page, "skills/vault").click();

  await button(page, "New folder").click();
  await page.getByLabel("Path").fill("assets");
  await submit(page, "Create");
  await button(page, "Upload files").click();
  const bytes = Buffer.from([0, 255, 1]);
  await page.getByRole("dialog").getByLabel("Files").setInputFiles({ name: "é.bin", mimeType: "a/b", buffer: bytes });
  await page.getByLabel("Folder", { exact: true }).fill("assets/");
  await submit(page, "Upload");
  await button(page, "New file").click();
  await page.getByLabel("Path").fill("docs/terms.md");
  await submit(page, "Create");
  await editorOf(page, "docs/terms.md").pressSequentially("Unsaved.");
  await button(page, "Rename docs").click();
  await page.getByLabel("Path").fill("references");
  await submit(page, "Rename");
  await shows(editorOf(page, "references/terms.md"), "Unsaved.");
  await button(page, "Save").click();
  await shows(page, /^Saved$/);
  await button(page, "Delete eval.yaml").click();
  await button(page, "Undo").click();
  await link(page, "eval.yaml").click();
  await editorOf(page, "eval.yaml").pressSequentially("my");
  await button(page, "Save").click();
  await shows(page, '"tasks" is missing');
  await button(page, "Delete eval.yaml").dblclick();
  await link(page, "eval.yaml").waitFor({ state: "detached" });
  await expectAccessible(page);

  await button(page, "Download").click();
  const packed = await downloaded(button(page.getByRole("dialog"), "Download"));
  const files = Object.entries(unzipSync(packed.bytes)).map(([path, data]) => [path, Buffer.from(data)]);
  expect([packed.name, Object.fromEntries(files)]).toEqual([
    "vault.zip",
    {
      "vault/SKILL.md": Buffer.from(skillText()),
      "vault/assets/é.bin": bytes,
      "vault/references/terms.md": Buffer.from("Unsaved."),
    },
  ]);
  await link(page.getByRole("banner"), "Skills").click();
  await button(page, "Restore skills/vault/eval.yaml").click();
  await expect.poll(() => existsSync(join(dir, "skills/vault/eval.yaml"))).toBe(true);
});

test("an agent gets only the skill that was chosen, its file keeps its layout, and its cards match its catalog", async () => {
  const config = "agents:   # ours\n    clerk:\n        skills:  # few\n        - ./quiet  # by hand\n\n# End\n";
  const dir = project(undefined, {
    "pericia.yaml": config,
    "mail/SKILL.md": skillText("Post.", "mail"),
    "quiet/SKILL.md": skillText("Hush.", "quiet").replace("---\n", "---\ndisable-model-invocation: true\n"),
  });
  const page = await visit(`${(await openStudio(dir)).url}#/agents/clerk`);
  await shows(page, "Not in the catalog: only you can start it");
  for (let presses = 0; presses < 2; presses++) await page.getByLabel("Attach a skill").press("ArrowDown");
  await button(page, "Attach").click();
  await shows(page, "The catalog of 1 skill costs");
  await button(page, "Save").click();
  await shows(page, /^Saved$/);
  expect(read(dir, "pericia.yaml")).toBe(config.replace("hand\n", "hand\n        - ./vault\n"));

  await page.getByLabel("Instructions").fill("Mine.");
  write(dir, { "pericia.yaml": "" });
  await link(page.getByRole("banner"), "Agents").click();
  await button(page, "Save it again").click();
  await expect.poll(() => read(dir, "pericia.yaml")).toContain("Mine.");
});
