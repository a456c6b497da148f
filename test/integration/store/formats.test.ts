import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Libsql from "libsql";
import { expect, test } from "vitest";
import { withBatch } from "../../../src/experiment/batch.ts";
import { withStore } from "../../../src/store/store.ts";
import { folder, PATH, pericia, ROOT } from "../../support/cli.ts";

function storeIn(format: number, more = "") {
  const dir = folder({ ".pericia/.gitignore": "*" });
  const db = new Libsql(join(dir, ".pericia/runs.db"));
  db.exec(readFileSync(join(ROOT, `test/stores/format-${format}.sql`), "utf8") + more);
  db.close();
  return dir;
}

test.each([1, 2])("a store in format %i opens whole", async (format) => {
  const dir = storeIn(format);
  const { json } = await pericia(dir, ["report", "--json"]);
  expect(json).toMatchObject({
    status: "finished",
    lift: { estimate: 1 },
    skills: [{ name: "vault" }],
    trials: { length: 2 },
  });
  expect((await pericia(dir, ["report", "--trial", "open/with/0"])).said).toMatch(/load_skill.*It is xyzzy/);
  expect((await pericia(dir, ["report", "--triggers", "--json"])).json).toMatchObject({
    skills: [{ name: "vault", description: expect.stringContaining("Opens the vault") }],
    queries: [{ query: "Open the vault", fired: 1, result: "right" }],
    probes: [{ outcome: "fired", tools: ["load_skill"], usage: { input: 100 } }],
  });
  expect((await pericia(dir, ["note"])).said).toContain("It read the skill first.");
  expect((await pericia(dir, ["improve", "--show", "latest"])).said).toMatch(/\+End with SEALED.*Improved: lift/);
  expect((await pericia(dir, ["improve", "--show", "latest", "--json"])).json.trials).toHaveLength(19);
  expect((await pericia(dir, ["improve", "--trial", "confirm/c1/two/0"])).said).toContain("End with SEALED.");
  expect([...withStore({ cwd: dir }, (store) => store.handGrades(json.id))]).toEqual([["open/with/0", true]]);
});

test("a sequential run of format 1 keeps the bounds by which it stopped", async () => {
  const asSequential = `UPDATE runs SET manifest = json_set(manifest, '$.sequential', json('true'), '$.tasks[0].trials', 10);`;
  const { json } = await pericia(storeIn(1, asSequential), ["report", "--json"]);
  expect(json).toMatchObject({ sequential: { trials: 2, cap: 10 }, k: null, trials: { length: 2 } });
  expect(json.lift.low).toBeCloseTo(Math.max(-1, 1 / 3 - 3.152 * Math.sqrt(2 / 9)), 6);
});

test("a read-only store in format 1 opens, and stays as it is", () => {
  const store = join(storeIn(1), ".pericia");
  const before = readFileSync(join(store, "runs.db"));
  const readOnly = (...args) => {
    const command = [process.execPath, join(ROOT, "dist/cli/main.js"), ...args, "--store", store];
    const options = { env: { PATH, HOME: folder() }, encoding: "utf8" } as const;
    return spawnSync("bwrap", ["--dev-bind", "/", "/", "--ro-bind", store, store, ...command], options);
  };
  expect(readOnly("report", "--triggers")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("1 of 1 query"),
  });
  expect(readOnly("note", "open/with/0", "Lost.")).toMatchObject({
    status: 3,
    stderr: expect.stringContaining("can be written"),
  });
  expect(readFileSync(join(store, "runs.db")).equals(before)).toBe(true);
});

test("a row that does not fit its schema is named, and is not shown as a result", async () => {
  const dir = storeIn(2, `UPDATE trials SET summary = json_set(summary, '$.reward', 'high');`);
  expect(await pericia(dir, ["report"])).toMatchObject({
    code: 3,
    said: expect.stringMatching(/1fce00.*damaged.*reward/),
  });
});

test("the store outlasts whatever may still report spending, and a later write throws", async () => {
  const cwd = storeIn(2);
  const [{ id }] = withStore({ cwd }, (store) => store.headers());
  const spent = () => withStore({ cwd }, (store) => store.spending(id).tokens);
  const before = spent();
  const store = await withBatch({}, { cwd, env: {} }, async ({ pool, store }) => {
    pool.onClose(() => new Promise(setImmediate).then(() => store.addSpending(id, 7, 0)));
    return store;
  });
  expect(spent()).toBe(before + 7);
  expect(() => store.addSpending(id, 1, 0)).toThrow("after it was closed");
});
