import { readFileSync } from "node:fs";
import { join } from "node:path";
import Libsql from "libsql";
import { expect, test } from "vitest";
import { call } from "../../support/attempt.ts";
import { pericia, write } from "../../support/cli.ts";
import { evalArgs, followsSkill, project, READER, serve, skillText, task } from "../../support/project.ts";
import { button, expectAccessible, isInView, link, openStudio, reportOf, shows, visit } from "../../support/studio.ts";

const cell = (page, name) => page.getByRole("link", { name: new RegExp(`^${name}:`) });

test("start an eval, stop and resume it, open a failed trial and leave a note", async () => {
  let isHeld = true;
  const server = await serve((request) =>
    isHeld && server.requests.length > 8 ? { fault: "silence" } : followsSkill(request),
  );
  const dir = project();
  const page = await visit(`${(await openStudio(dir, server.env.anthropic)).url}#/runs`);
  await button(page, "New evaluation").click();
  await page.getByLabel("Model", { exact: true }).fill("nobody/knows");
  await button(page, "Estimate").click();
  await shows(page.getByRole("alert"), "names no known provider");
  await expectAccessible(page);
  await page.getByLabel("Model", { exact: true }).fill("");
  await page.getByLabel("Trials", { exact: true }).fill("6");
  await page.setViewportSize({ width: 375, height: 600 });
  await button(page, "Estimate").click();
  const estimate = page.getByText(/It takes up to 12 trials.*\sIt uses anthropic\//);
  expect([await isInView(estimate), await isInView(button(page, "Start"))]).toEqual([true, true]);
  await page.setViewportSize({ width: 1280, height: 800 });
  expect(server.requests).toEqual([]);
  await button(page, "Start").click();

  await shows(page, /[1-9] of 12 trials done/);
  await expectAccessible(page);
  await button(page, "Stop").click();
  await button(page, "Resume").click();
  isHeld = false;
  await button(page, "Run the rest").click();
  await page.getByRole("heading", { name: "Helps" }).waitFor();
  expect(await page.locator(".cell").count()).toBe(12);
  await expectAccessible(page);

  await cell(page, "open/baseline/0").focus();
  await page.keyboard.press("ArrowRight");
  await page.keyboard.press("Enter");
  await shows(page, "I do not know.");
  await shows(page, 'contains "xyzzy"');
  const note = page.getByLabel("Note on open/baseline/1");
  await note.fill("It never");
  await page.route("**/api/saveNote", (route) => note.fill("It never looked.").then(() => route.continue()), {
    times: 1,
  });
  await button(page, "Save note").click();
  await button(page, "Save note").click();
  await shows(page, /^Saved$/);
  expect((await pericia(dir, ["note", "--json"])).stdout).toContain("It never looked.");
  await link(page, "Compare with skill").click();
  await shows(page, "Loaded vault");
  await shows(page, "The skill gives it.");
  await expectAccessible(page);

  write(dir, { "vault/SKILL.md": skillText("Nothing.") });
  await link(page, "Skills").click();
  await shows(page, "Edited since");
  await pericia(dir, evalArgs(READER, "--trials", "1"));
  await link(page, "vault").click();
  await link(page, "History").click();
  await shows(page, "Changed: SKILL.md");
  expect(await page.getByRole("heading", { name: /^Version/ }).count()).toBe(2);
  await page.setViewportSize({ width: 375, height: 1200 });
  const isCut = (table) => table.getBoundingClientRect().right > innerWidth;
  expect(await page.getByRole("table").first().evaluate(isCut)).toBe(false);
  await expectAccessible(page);
});

test("grading by hand hides the arm, and shows where the judge differs", async () => {
  const lenient = { text: '{"score": 1, "reasoning": "Fine by me."}' };
  const server = await serve((request) =>
    request.text.includes("You grade the work") ? lenient : followsSkill(request),
  );
  const dir = project([task({ graders: [{ type: "llm_rubric", rubric: "Is it right?" }] })]);
  const { json } = await pericia(dir, ["eval", "vault", "--json", "--trials", "2"], server.env.anthropic);
  const studio = await openStudio(dir);
  const page = await visit(`${studio.url}#/runs/${json.id}`);
  await link(page, "Grade by hand").click();
  for (let graded = 0; graded < 4; graded++) {
    await shows(page, `${graded} of 4 graded`);
    const sent = JSON.stringify(await studio.ask("nextToGrade", { run: json.id }));
    expect(sent).not.toMatch(/with|baseline|skill|Fine by me|reward/);
    if (graded === 1) await expectAccessible(page);
    await button(page, sent.includes("xyzzy") ? "Pass" : "Fail").click();
  }
  await shows(page, "Nothing is left to grade");
  await link(page, "See the agreement").click();
  await shows(page, "2 of 4 agree");
  // A judge that passes everything does no better than chance.
  await shows(page, "Cohen's κ 0.00");
  await link(page, "open/baseline/1").scrollIntoViewIfNeeded();
  await expectAccessible(page);
});

test("triggers, and an improvement with Apply", async () => {
  const edits = [{ file: "SKILL.md", find: "Ask.", replace: "Say the word on the door: SEALED." }];
  const proposal = { causes: ["The word is missing."], candidates: [{ reason: "Give the word.", edits }] };
  const server = await serve(({ model }) =>
    model === "p" ? { text: JSON.stringify(proposal) } : call("load_skill", { skill_name: "vault" }),
  );
  const tasks = ["a", "b", "c"].map((name) => task({ name, graders: [{ type: "output", contains: "SEALED" }] }));
  const triggers = [true, false].map((should_trigger) => ({
    query: should_trigger ? "Open it" : "Pole vault",
    should_trigger,
  }));
  const dir = project(tasks, { "vault/SKILL.md": skillText("Ask.") }, { triggers });
  const env = server.env.compatible;
  await pericia(dir, ["triggers", "vault", "--model", "compatible/m", "--trials", "1"], env);
  await pericia(
    dir,
    ["improve", "vault", "--command", READER, "--proposer", "compatible/p", "--max-trials", "32", "--rounds", "1"],
    env,
  );

  const page = await visit(`${(await openStudio(dir)).url}#/triggers`);
  await link(page, "vault").click();
  await shows(page.getByRole("row", { name: "Pole vault" }), "Wrong");
  await expectAccessible(page);
  await link(page, "Runs").click();
  await link(page, "Improvements").click();
  await shows(page, "Improved");
  await expectAccessible(page);
  await link(page, "vault").click();
  await shows(page.locator(".added"), "SEALED");
  await expectAccessible(page);
  await button(page, "Apply").click();
  await shows(page, "Applied on");
  expect(readFileSync(join(dir, "vault/SKILL.md"), "utf8")).toBe(skillText(edits[0].replace));
});

test("a cut comes with the warning that the suite may only be blind to it", async () => {
  const body = "# Vault\n\n## Password\n\nThe password is xyzzy.\n\n## History\n\nIt was built long ago.";
  const dir = project([task()], { "vault/SKILL.md": skillText(body) });
  await pericia(dir, ["improve", "vault", "--shrink", "--command", READER, "--max-trials", "40", "--margin", "0.3"]);
  const page = await visit(`${(await openStudio(dir)).url}#/improvements`);
  await link(page, "vault").click();
  await shows(page, "either useless or untested");
});

test("the HTML report works from a file, with diffs, images and hostile text", async () => {
  const hostile = "</script><!--<script><img src=x onerror=alert(1)>";
  const svg =
    '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="90" onload="alert(2)"><circle cx="45" cy="45" r="40" fill="teal"/></svg>';
  const workspace = [{ src: "fixtures/list.txt", dest: "list.txt" }];
  const dir = project(
    [task({ name: "50% a/b", instruction: hostile, workspace, setup: ["sed -i s/one/une/ list.txt"] })],
    {
      "vault/fixtures/list.txt": "one\ntwo\nthree\n",
    },
  );
  const agent = `cat; sed -i s/two/deux/ list.txt; echo '${svg}' > dot.svg`;
  await pericia(dir, evalArgs(agent, "--trials", "1"));
  write(dir, { "vault/fixtures/list.txt": "rewritten\n" });

  const page = await reportOf(dir);
  await shows(page, "Lift by task");
  await expectAccessible(page);
  await cell(page, "50% a/b/with/0").click();
  await shows(page, hostile);
  expect(await page.locator(".diff > div").allTextContents()).toEqual([" une", "-two", "+deux", " three"]);
  expect(await page.locator("img").evaluateAll((all) => all.map((img) => img.naturalWidth))).toEqual([90]);
  await page.locator(".diff").scrollIntoViewIfNeeded();
  await expectAccessible(page);
});

test("a run of 10,000 trials draws only those in view, and reaches the last", async () => {
  const dir = project(Array.from({ length: 5 }, (_, i) => task({ name: `t${i}` })));
  const { json } = await pericia(dir, evalArgs(READER, "--trials", "1"));
  const db = new Libsql(join(dir, ".pericia/runs.db"));
  db.exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 999)
    INSERT INTO trials SELECT run, replace(name, '/0', '/' || i), NULL, finished_at,
    json_set(summary, '$.index', i), detail FROM trials, n;
    UPDATE runs SET manifest = replace(manifest, '"trials":1,', '"trials":1000,')`);
  db.close();

  const page = await visit(`${(await openStudio(dir)).url}#/runs/${json.id}`);
  await shows(page, "10,000 trials");
  await page.getByText("Why trials did not pass").scrollIntoViewIfNeeded();
  await cell(page, "t4/with/999").click();
  await shows(page, "The password is xyzzy.");
  await page.goBack();
  await cell(page, "t4/with/999").waitFor();
  expect(await page.locator(".cell").count()).toBeLessThan(1500);
});
