import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Validator } from "@cfworker/json-schema";
import { expect, test } from "vitest";
import { resultsSchema } from "../../../src/report/results-schema.ts";
import { folder, pericia, ROOT } from "../../support/cli.ts";
import { evalArgs, followsSkill, project, READER, serve, skillFiles, task } from "../../support/project.ts";

const SCHEMA = JSON.parse(readFileSync(join(ROOT, "schema/results.schema.json"), "utf8"));
const tasksOf = (skill) => ["a", "b", "c"].map((name) => task({ name, instruction: `Password of ${skill} ${name}?` }));

test("a library under two models: which skill is broken, and which is no longer needed", async () => {
  const server = await serve((request) => {
    if (request.model === "new" && request.text.includes("of learnt")) return { text: "It is xyzzy." };
    return request.model === "new" && request.text.includes("of lost") ? { text: "No." } : followsSkill(request);
  });
  const names = ["fine", "learnt", "lost"];
  const dir = folder(Object.assign({}, ...names.map((name) => skillFiles(tasksOf(name), {}, `skills/${name}`))));
  const args = ["eval", "skills", "--model", "anthropic/old,anthropic/new", "--output", "out"];
  expect(await pericia(dir, args, server.env.anthropic)).toMatchObject({ code: 0 });
  const findings = async (...args) =>
    (await pericia(dir, ["compare", "--json", ...args])).json.skills.map((one) => `${one.skill} ${one.finding}`);
  const expected = ["lost broken", "learnt no-longer-needed", "fine still-helps"];
  for (const args of [[], ["out/results.json"], ["--model", "old,new"]])
    expect(await findings(...args)).toEqual(expected);
  expect(await findings("out", "--model", "new,old")).toEqual(["learnt now-needed", "lost better", "fine still-helps"]);

  const { stdout } = await pericia(dir, ["compare", "--model", "old,new"]);
  const [, hint] = stdout.match(/ {2}pericia (compare .*)/);
  expect((await pericia(dir, hint.split(" "))).stdout).toMatch(/^lost\n[\s\S]*\nBROKEN\n[\s\S]*\na .* 1\.00 → 0\.00/);

  const results = JSON.parse(readFileSync(join(dir, "out/results.json"), "utf8"));
  expect(new Validator(SCHEMA, "7").validate(results).errors).toEqual([]);
  // Parsing drops what the schema does not name.
  expect(resultsSchema.parse(results)).toEqual(results);
  const { id } = results.runs[0];
  expect(await findings(id, "out", "--batch")).toHaveLength(6);
});

test("results travel: a file is shown and compared where there is no store", async () => {
  const dir = project();
  const first = (await pericia(dir, evalArgs(READER, "--trials", "4", "--output", "one"))).json;
  const second = (await pericia(dir, evalArgs("true", "--trials", "4", "--output", "two"))).json;
  const file = (name) => readFileSync(join(dir, name), "utf8");
  const elsewhere = folder({ "a.json": file("one/results.json"), "b.json": file("two/results.json") });
  expect(new Validator(SCHEMA, "7").validate(first).valid).toBe(true);
  expect(new Validator(SCHEMA, "7").validate({ ...first, lift: 1 }).valid).toBe(false);

  const stored = (await pericia(dir, ["compare", first.id, second.id.slice(-6), "--json"])).json;
  expect(stored).toMatchObject({ finding: "broken", difference: { estimate: -1 }, tasks: [{ name: "open" }] });
  expect((await pericia(elsewhere, ["compare", "a.json", "b.json", "--json"])).json).toEqual(stored);

  const report = async (...args) => (await pericia(elsewhere, ["report", "a.json", ...args])).stdout;
  for (const [format, name] of Object.entries({ json: "results.json", junit: "junit.xml", markdown: "report.md" }))
    expect(await report("--format", format)).toBe(file(`one/${name}`));
  expect(await report()).toMatch(/HELPS(?![\s\S]*--trial)/);
  const embedded = (html) => JSON.parse(html.match(/id="data">(.*?)<\/script>/)[1]).runs;
  expect(embedded(await report("--format", "html"))).toMatchObject([{ row: { id: first.id, verdict: "helps" } }]);
  expect(embedded(file("one/report.html"))).toMatchObject([
    { row: { id: first.id }, trials: { "open/with/0": { finalMessage: expect.stringContaining("xyzzy") } } },
  ]);

  for (const [args, message] of [
    [["compare"], "ran 1 agent or model, not two"],
    [["compare", first.id, "missing.json"], "There is no file missing.json"],
    [["compare", "--model", "one"], "--model takes two different names"],
    [["compare", "--model", "a,b"], "There is no finished run of a"],
    [["compare", "one", "two", "--skill", "valut"], 'Did you mean "vault"'],
    [["report", "one", "--trial", "open/with/0"], "no trial in full"],
  ])
    expect(await pericia(dir, args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
