import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { call } from "../../support/attempt.ts";
import { folder } from "../../support/cli.ts";
import { describing } from "../../support/library.ts";
import { serve } from "../../support/project.ts";
import { button, openStudio, shows, visit } from "../../support/studio.ts";

test("a chat is saved as a test of the right skill, with its files and every turn, and only as it was shown", async () => {
  const replies = [
    call("load_skill", { skill_name: "abacus" }),
    { text: "Four." },
    call("load_skill", { skill_name: "quarters" }),
    call("read_file", { path: "invoice.txt" }),
    { text: "It is in Q2." },
    { text: "It is in Q1." },
    { text: "Es del T1." },
  ];
  const server = await serve(() => replies.shift());
  const numerals = ["007", "1e3", "0x1F", "+44", "12345678901234567890123"];
  const graders = numerals.map((text) => `      - { type: output, contains: ${text} } # exactly\n`);
  const suite = `\uFEFFtasks:\n  - name: 01\n    instruction: Count.\n    graders:\n${graders.join("")}`;
  const dir = folder({
    "abacus/SKILL.md": describing("abacus", "Adds numbers."),
    "quarters/SKILL.md": describing("quarters", "Knows the fiscal calendar."),
    "quarters/eval.yaml": suite,
    "invoice.txt": "Dated 3 May.\n",
  });
  const [file, fixture] = [join(dir, "quarters/eval.yaml"), join(dir, "quarters/evals/files/may/invoice.txt")];
  const studio = await openStudio(dir, server.env.anthropic);
  const said = [
    "What is 2 + 2?",
    "Which quarter is invoice.txt in?",
    "No, our year starts in April.",
    "Now say it in Spanish.",
  ];
  let id: string | undefined;
  for (const message of said) {
    id = await studio.ask("send", { id, message });
    await expect.poll(async () => (await studio.ask("chat", { id })).isWorking, { timeout: 30_000 }).toBe(false);
  }

  const page = await visit(`${studio.url}#/playground/${id}`);
  const dialog = page.getByRole("dialog");
  await button(page, "Save as a test").nth(2).click();
  await dialog.getByLabel("Task name").fill("may");
  await button(dialog, "Preview").click();
  await shows(dialog, "quarters/evals/files/may/invoice.txt");
  await shows(dialog.locator(".diff"), "our year starts in April");
  expect([readFileSync(file, "utf8"), existsSync(fixture)]).toEqual([suite, false]);

  writeFileSync(file, `${suite}# Mine\n`);
  await button(dialog, "Save").click();
  await shows(dialog, "has changed since the preview");
  writeFileSync(file, suite);
  await button(dialog, "Preview").click();
  await button(dialog, "Save").click();
  await shows(page, "Saved in quarters/eval.yaml");
  const written = readFileSync(file, "utf8");
  expect(written.startsWith(suite)).toBe(true);
  expect(parse(written).tasks[1]).toMatchObject({ name: "may", instruction: said[1], follow_ups: [said[3]] });
  expect(readFileSync(fixture, "utf8")).toBe("Dated 3 May.\n");
});
