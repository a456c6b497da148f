import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder, pericia } from "../../support/cli.ts";
import { cabinet, choosesByDescription, describing } from "../../support/library.ts";
import { serve } from "../../support/project.ts";
import { button, expectAccessible, link, openStudio, shows, visit } from "../../support/studio.ts";

test("the home page reviews the library, and each next step is something to press", async () => {
  const server = await serve(choosesByDescription);
  const twin = (name) =>
    describing(name, "Folds paper cranes. Use when asked for origami.").replace(/# .*/s, "Fold twice.");
  const dir = folder({
    ...cabinet("oak"),
    "skills/it's odd/SKILL.md": describing("odd", "Counts sheep. Use at bedtime."),
    "skills/fold/SKILL.md": twin("fold"),
    "skills/fold-copy/SKILL.md": twin("fold-copy"),
    "skills/torn/SKILL.md": "No frontmatter.",
  });
  const page = await visit((await openStudio(dir, server.env.anthropic)).url);
  const dialog = page.getByRole("dialog");
  await shows(page, "5 skills: 1 to fix, 1 to retire, 3 to measure.");
  expect(await page.locator("main").innerText()).not.toMatch(/pericia |rm -r/);
  expect(await link(page, "Open the skill: torn").getAttribute("href")).toBe("#/skills/skills%2Ftorn");
  await page.getByRole("columnheader", { name: "Audit" }).waitFor();
  await expectAccessible(page);

  await button(page, "Delete: fold-copy").click();
  await shows(dialog, "It is a copy of fold");
  expect(existsSync(join(dir, "skills/fold-copy"))).toBe(true);
  await button(dialog, "Delete").click();
  await shows(page, "4 skills:");
  await button(page, "Restore skills/fold-copy").waitFor();

  await button(page, "Draft a suite: odd").click();
  await button(dialog, "Estimate").click();
  await shows(dialog, /1 draft/);
  await button(dialog, "Cancel").click();

  await button(page, "Evaluate: oak").click();
  expect(await dialog.getByLabel("Offer the other skills too (3)").isChecked()).toBe(true);
  await dialog.getByLabel("Trials", { exact: true }).fill("2");
  await button(dialog, "Estimate").click();
  await button(dialog, "Start").click();
  await shows(page, "95% interval");
  await button(page, "Stop").waitFor({ state: "detached" });
  expect(server.requests.every(({ text }) => text.includes("Folds paper cranes"))).toBe(true);
  await link(page, "Review").click();
  await shows(page.getByRole("row", { name: /^oak/ }), "+1.00");
});

test("two models are compared skill by skill, and two runs task by task", async () => {
  const server = await serve((request) =>
    request.body.model === "new" && request.text.includes("cabinet elm")
      ? { text: "No idea." }
      : choosesByDescription(request),
  );
  const dir = folder({ ...cabinet("oak"), ...cabinet("elm") });
  const args = ["eval", "skills", "--model", "anthropic/old,anthropic/new", "--trials", "2", "--no-baseline"];
  await pericia(dir, args, server.env.anthropic);
  const studio = await openStudio(dir);
  const page = await visit(`${studio.url}#/runs`);
  await link(page, "Compare").click();
  await link(page, "Two models").click();
  await shows(page, "Each suite's latest");
  await page.getByLabel("Before").selectOption("anthropic/new");
  await page.getByLabel("After").selectOption("anthropic/new");
  await shows(page, "Both sides are the same.");
  await page.getByLabel("Before").selectOption("anthropic/old");
  await shows(page.getByRole("row", { name: /^elm/ }), /^Worse$/);
  await link(page, "elm").click();
  await shows(page, "What differs: model.");
  await shows(page.getByRole("row", { name: /^drawer-1/ }), "1.00 → 0.00");
  await expectAccessible(page);
  const asFile = await studio.ask("compare", { by: "runs", before: "a.json", after: "b.json" });
  expect(asFile.message).toBe('There is no run "a.json".');
});
