import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { call } from "../../support/attempt.ts";
import { folder, pericia } from "../../support/cli.ts";
import { paragraph, pdf, zip } from "../../support/documents.ts";
import { evalArgs, followsSkill, project, serve, skillText, task } from "../../support/project.ts";
import { button, downloaded, link, openStudio, reportOf, shows, visit } from "../../support/studio.ts";

const RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const relation = (id, type, target) => `<Relationship Id="${id}" Type="${RELATIONS}/${type}" Target="${target}"/>`;
const rels = (type, target, more = "") => `<Relationships>${relation("r1", type, target)}${more}</Relationships>`;
const cells = `<c r="A1" t="inlineStr"><is><t>Rent</t></is></c><c r="B1"><f>SUM(C1:D1)</f></c><c r="C1" s="1"><v>44620</v></c>
  <c r="D1"><f t="array" ref="D1:E1">F1:G1*2</f><v>0</v></c><c r="E1"><v>0</v></c>`;
const redline = `<w:p><w:del><w:r><w:delText>30 days</w:delText></w:r></w:del><w:r><w:commentReference w:id="1"/></w:r></w:p>`;
const dot = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>';

test("both arms' documents can be looked at and downloaded, in the studio and the report, and none runs", async () => {
  const made = {
    "bill.pdf": pdf("BT /F 30 Tf 50 700 Td (Invoice 17) Tj ET"),
    "memo.docx": await zip({
      "_rels/.rels": rels("officeDocument", "word/document.xml"),
      "word/document.xml": `<w:document xmlns:w="w"><w:body>${paragraph("Board memo")}${redline}</w:body></w:document>`,
      "word/_rels/document.xml.rels": rels("comments", "comments.xml"),
      "word/comments.xml": `<w:comments xmlns:w="w"><w:comment w:id="1" w:author="Legal">${paragraph("Too short")}</w:comment></w:comments>`,
    }),
    "costs.xlsx": await zip({
      "_rels/.rels": rels("officeDocument", "xl/workbook.xml"),
      "xl/workbook.xml": `<workbook><workbookPr date1904="1"/><sheets><sheet name="Lists" state="hidden" sheetId="1" r:id="r1"/>
        <sheet name="Costs" sheetId="2" r:id="r1"/></sheets><calcPr fullCalcOnLoad="1"/></workbook>`,
      "xl/_rels/workbook.xml.rels": rels("worksheet", "sheet.xml", relation("r2", "styles", "styles.xml")),
      "xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="yyyy-mm-dd"/></numFmts>
        <cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></styleSheet>`,
      "xl/sheet.xml": `<worksheet><sheetData><row r="1">${cells}</row></sheetData></worksheet>`,
    }),
    "page.html": Buffer.from(
      '<meta charset="latin1"><link rel="stylesheet" href="page.css"><h1>Café</h1><script>alert(1)</script><img src="/x.png">',
      "latin1",
    ),
    "page.css": "h1 { color: teal; background: url('50% [a].svg') } /* </style><h1>Out</h1> */",
    "50% [a].svg": dot,
    "notes.md": "| Item |\n| --- |\n| Lease |\n",
    "broken.xlsx": "Not a workbook.",
  };
  const files = Object.fromEntries(Object.entries(made).map(([name, bytes]) => [`vault/evals/in/${name}`, bytes]));
  const dir = project([task({ workspace: [{ src: "evals/in", dest: "in" }] })], files);
  const { json } = await pericia(
    dir,
    evalArgs("test -d .agents/skills/vault && cp in/* . || cp in/*.pdf .", "--trials", "1"),
  );

  const route = `#/runs/${json.id}/trial/open%2Fwith%2F0/open%2Fbaseline%2F0`;
  const frameIn = (page, name, nth = 0) => page.locator(`iframe[title="${name}"]`).nth(nth).contentFrame();
  const page = await reportOf(dir);
  await page.evaluate((hash) => location.assign(hash), route);
  const frame = (name, nth) => frameIn(page, name, nth);
  for (const arm of [0, 1]) await frame("bill.pdf", arm).getByRole("img", { name: "Page 1: Invoice 17" }).waitFor();
  const inked = (canvas) => canvas.getContext("2d").getImageData(0, 0, canvas.width, 300).data.includes(0);
  expect(await frame("bill.pdf").locator("canvas").evaluate(inked)).toBe(true);
  await shows(frame("memo.docx"), "Board memo");
  await shows(frame("costs.xlsx"), "=SUM(C1:D1)");
  await shows(frame("costs.xlsx"), "2026-03-01");
  expect(await frame("costs.xlsx").getByText("=F1:G1*2").count()).toBe(2);
  await shows(frame("costs.xlsx").getByRole("button", { pressed: true }), "Costs");
  await shows(frame("memo.docx").locator("del"), "30 days");
  await shows(frame("memo.docx"), "Too short");
  await page.getByRole("cell", { name: "Lease" }).waitFor();
  await shows(frame("broken.xlsx"), "It cannot be shown");
  const looksOf = (one) => [one.textContent, getComputedStyle(one).color, getComputedStyle(one).backgroundImage];
  expect(await frame("page.html").getByRole("heading").evaluate(looksOf)).toEqual([
    "Café",
    "rgb(0, 128, 128)",
    `url("data:image/svg+xml;base64,${btoa(dot)}")`,
  ]);
  expect(await downloaded(button(page, "Download memo.docx"))).toEqual({ name: "memo.docx", bytes: made["memo.docx"] });
  await page.close();

  const served = await visit(`${(await openStudio(dir)).url}#/runs/${json.id}/trial/open%2Fbaseline%2F0`);
  const drawn = frameIn(served, "bill.pdf").getByRole("img", { name: "Page 1: Invoice 17" });
  expect(await drawn.evaluate(() => origin)).toBe("null");
});

test("Resume goes on with the run that is open, also one spoilt by errors, and a note stays with its attempt", async () => {
  let isDown = true;
  const server = await serve((request) => (isDown ? { status: 400 } : followsSkill(request)));
  const dir = project();
  const run = async () => (await pericia(dir, ["eval", "vault", "--json", "--trials", "1"], server.env.anthropic)).json;
  const [older, newer] = [await run(), await run()];
  expect(older).toMatchObject({ status: "finished", trials: [{ status: "error" }, { status: "error" }] });
  await pericia(dir, ["note", "open/with/0", "The provider was down.", "--run", older.id]);

  isDown = false;
  const studio = await openStudio(dir, server.env.anthropic);
  const page = await visit(`${studio.url}#/runs/${older.id}`);
  await studio.ask("runs");
  await button(page, "Resume").click();
  await button(page, "Run the rest").click();
  await page.getByRole("link", { name: "open/with/0: passed" }).click();
  await shows(page, /which this one replaced.*Scripted error 400/);
  await shows(page, "The provider was down.");
  expect(await page.getByLabel("Note on open/with/0").inputValue()).toBe("");
  const lifts = async () => (await studio.ask("runs")).map(({ id, lift }) => [id, lift !== null]);
  await expect.poll(lifts, { timeout: 30_000 }).toEqual([
    [newer.id, false],
    [older.id, true],
  ]);
});

test("a trial shows its turns and MCP calls, and grading by hand shows the rubric and counts a double click once", async () => {
  const server = await serve(({ text }) => {
    if (text.includes("You grade the work")) return { text: '{"score": 1, "reasoning": "Fine."}' };
    if (text.includes("And now?")) return { text: "**Second** answer." };
    return text.includes("Acme") ? { text: "First answer." } : call("mcp__crm__find", { city: "Vigo" });
  });
  const graders = [{ type: "llm_rubric", rubric: "Does it name the customer?" }];
  const dir = project([task({ graders, expected: "One customer.", follow_ups: ["And now?"] })], {
    "vault/evals/mocks/crm/find.md": "Acme",
  });
  const { json } = await pericia(dir, ["eval", "vault", "--json", "--trials", "1"], server.env.anthropic);
  const page = await visit(`${(await openStudio(dir)).url}#/runs/${json.id}/trial/open%2Fwith%2F0`);
  await shows(page.locator("summary", { hasText: "Vigo" }), "MCP: crm");
  await shows(page.locator(".step.user"), "And now?");
  await shows(page.locator("strong"), "Second");
  await button(page, "Show as written").click();
  await shows(page, "**Second** answer.");

  await page.evaluate((id) => location.assign(`#/runs/${id}/grade`), json.id);
  for (const text of ["Does it name the customer?", "One customer.", "First answer.", "And now?"])
    await shows(page, text);
  await button(page, "Pass").hover();
  await page.mouse.down();
  await page.mouse.up();
  await shows(page, "1 of 2 graded");
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await link(page, "See the agreement").click();
  await shows(page, "1 of 1 agree");
});

test("init, triggers and improve start from the page, each after an estimate that spends nothing, and runs resume", async () => {
  const queries = (should_trigger, text) => [1, 2, 3, 4].map((n) => ({ query: `${text} ${n}`, should_trigger }));
  const triggers = [...queries(true, "Open vault"), ...queries(false, "Reset the password of mailbox")];
  const tasks = [task({ instruction: "How do I get in?", solution: "solutions/say.sh" })];
  const files = { "eval.yaml": stringify({ tasks, triggers }), "solutions/say.sh": "#!/bin/sh\necho xyzzy\n" };
  const draft = Object.entries(files).map(([path, text]) => `=== FILE: ${path} ===\n${text}=== END ===\n`);
  let isLimited = false;
  const server = await serve((request) => {
    if (isLimited) return { status: 429, headers: { "retry-after": "100" } };
    return request.text.includes("You write the test suite") ? { text: draft.join("") } : followsSkill(request);
  });
  const dir = folder({ "vault/SKILL.md": skillText() });
  const studio = await openStudio(dir, server.env.anthropic);
  const page = await visit(`${studio.url}#/skills/vault`);
  async function start(command, fields, estimate) {
    const before = server.requests.length;
    await button(page, command).click();
    for (const [label, value] of Object.entries(fields)) await page.getByLabel(label, { exact: true }).fill(value);
    await button(page, "Estimate").click();
    await shows(page.getByRole("dialog"), estimate);
    expect(server.requests.length).toBe(before);
    await button(page, "Start").click();
  }

  await start("Draft a suite", { Tasks: "1" }, /least: +1 draft, [\d,]+ tokens, \$/);
  await shows(page, "drafted 1 task and 8 trigger queries");
  expect(readFileSync(join(dir, "vault/eval.yaml"), "utf8")).toContain(files["eval.yaml"]);

  async function stopAndResume(proposer = "") {
    await shows(page.getByRole("region", { name: "Progress" }), "has met its rate limit");
    await button(page, "Stop").click();
    await button(page, "Resume").click();
    isLimited = false;
    if (proposer) await page.getByLabel("Proposer").fill(proposer);
    await button(page, "Run the rest").click();
    await page.getByRole("dialog").waitFor({ state: "detached" });
  }

  isLimited = true;
  await start("Test triggers", { Trials: "1" }, "It takes up to 8 trials");
  await stopAndResume();
  await shows(page, "95% interval");
  await button(page, "Stop").waitFor({ state: "detached" });
  await shows(page.getByRole("row", { name: "mailbox 4" }), "Wrong");

  isLimited = true;
  await page.goBack();
  await start("Improve", { "Most trials": "40" }, /at most \d+ trials/);
  await stopAndResume("anthropic/another");
  const state = async () => (await studio.ask("runState", { id: page.url().split("/").at(-1) })).status;
  await expect.poll(state, { timeout: 60_000 }).toBe("finished");
  const { stdout } = await pericia(dir, ["improve", "--list", "--json"]);
  expect(stdout).toMatch(/"proposer": ?"anthropic\/another"/);
});
