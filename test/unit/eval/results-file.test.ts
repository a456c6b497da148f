import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { PericiaError } from "../../../src/base/error.ts";
import { parseResults, readResults } from "../../../src/eval/results-file.ts";
import { toBenchmark } from "../../../src/report/benchmark.ts";
import { compareRuns } from "../../../src/report/comparison.ts";
import { renderComparison } from "../../../src/report/comparison-terminal.ts";
import { renderJunit } from "../../../src/report/junit.ts";
import { compareEvaluations } from "../../../src/report/library-comparison.ts";
import { renderMarkdown } from "../../../src/report/markdown.ts";
import { toJson } from "../../../src/report/report.ts";
import { renderTerminal } from "../../../src/report/terminal.ts";
import { folder, ROOT } from "../../support/cli.ts";
import { fixedReport } from "../../support/reports.ts";

const RELEASED = JSON.parse(readFileSync(join(ROOT, "test/stores/results-0.1.0.json"), "utf8"));
const TERMINAL = { width: 80, color: false, cwd: "/" };
const run = fixedReport([
  [0, 1],
  [0, [1, 0, 1, null, 1]],
]);
const written = () => JSON.parse(JSON.stringify(toJson({ runs: [run], skipped: [] })));

test("fields that this version does not know survive at every depth", () => {
  const one = { ...written(), later: [1] };
  one.tasks[0].with.later = { a: 1 };
  one.trials[0].later = "b";
  expect(toJson(parseResults(one))).toEqual(one);
  const { schemaVersion, ...alone } = one;
  const many = { schemaVersion, runs: [alone], skipped: [], later: { rows: [] } };
  expect(toJson(parseResults(many))).toEqual(many);
});

test("a neighbour check beside a single run is read as the evaluation's", () => {
  const neighbours = [{ run: null, result: "failed", suspects: [], thefts: [], probes: 0, findings: ["It took one."] }];
  expect(renderMarkdown(parseResults({ ...written(), neighbours }), "/")).toContain("It took one.");
  expect(() => parseResults({ ...written(), neighbours: [{}] })).toThrow("damaged at neighbours[0].run");
});

test("a file of version 0.1.0 reads whole, and gets what that version did not work out", () => {
  const [old] = parseResults(RELEASED).runs;
  expect(old).toMatchObject({ ...RELEASED, z: 1.96, skills: [{ role: "subject" }], otherTasks: { high: 1 } });
  expect(parseResults(toJson({ runs: [old], skipped: [] })).runs).toEqual([old]);
  const stoppedEarly = { ...RELEASED, sequential: { trials: 6, cap: 30 } };
  expect(parseResults({ runs: [stoppedEarly], skipped: [] }).runs[0].z).toBe(3.152);
  const other = { ...old, suite: { ...old.suite, hash: "other" } };
  expect(compareRuns(old, other).tasks).toMatchObject(Array(2).fill({ status: "unverified", counted: true }));
});

test("a byte-order mark and CRLF change nothing, and a folder stands for its results.json", () => {
  const cwd = folder({ "out/results.json": `\ufeff${JSON.stringify(written(), null, 2).replaceAll("\n", "\r\n")}` });
  expect(toJson(readResults("out", { cwd }))).toEqual(written());
});

test.each([
  [/cannot be read as JSON/, ""],
  [/does not hold the results of an evaluation/, "[]"],
  [/pericia triggers/, '{"queries": [], "trials": 3}'],
  [/newer Pericia, in format 2/, '{"schemaVersion": 2}'],
  [/damaged at verdict/, JSON.stringify({ ...written(), verdict: "<b>" })],
  [/damaged at startedAt/, JSON.stringify({ ...written(), startedAt: "soon" })],
  [/damaged at z/, JSON.stringify({ ...written(), z: 0.1 })],
  [/damaged at id/, JSON.stringify({ ...written(), id: "two words" })],
  [/damaged at trials\[\d+\]\.reward/, JSON.stringify(written()).replace(/"reward":0}/, '"reward":7}')],
  [/nested more than 100 deep/, `{"runs": [], "skipped": [], "x": ${"[".repeat(9000)}${"]".repeat(9000)}}`],
])("a bad file is refused: %s", (message, text) => {
  expect(() => readResults("r.json", { cwd: folder({ "r.json": text }) })).toThrow(message);
});

test("a file past the limit is refused unread", () => {
  const cwd = folder({ "r.json": "" });
  truncateSync(join(cwd, "r.json"), 257 * 1024 * 1024);
  expect(() => readResults("r.json", { cwd })).toThrow("over the limit of 256 MB");
});

test("with any one value replaced, a file is refused or can be shown in every format", () => {
  const pathsIn = (value) =>
    Object.entries(value ?? {}).flatMap(([key, part]) => [
      [key],
      ...(typeof part === "object" ? pathsIn(part).map((rest) => [key, ...rest]) : []),
    ]);
  const odd = fc.constantFrom(undefined, null, [], {}, "", "\u001b[2J<b>", -1, 0, 1e308, true);
  const documents = [written(), RELEASED].map((document) =>
    fc.tuple(fc.constant(document), fc.constantFrom(...pathsIn({ ...document, trials: document.trials.slice(0, 1) }))),
  );
  const property = fc.property(fc.oneof(...documents), odd, ([original, path], value) => {
    const document = structuredClone(original);
    path.slice(0, -1).reduce((part, key) => part[key], document)[path.at(-1)] = value;
    try {
      const evaluation = parseResults(document);
      const shown = [
        renderTerminal(evaluation, TERMINAL),
        renderMarkdown(evaluation, "/"),
        renderJunit(evaluation),
        renderComparison(compareEvaluations(evaluation.runs, [run]), TERMINAL),
      ];
      evaluation.runs.map(toBenchmark);
      expect(shown.join()).not.toContain("\u001b");
    } catch (error) {
      if (!(error instanceof PericiaError)) throw error;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
