// A row is a feature, its input, and how each interface reaches it. To time another feature, add one.
import { setTimeout as sleep } from "node:timers/promises";
import { editOneSkill } from "../support/world.mjs";
import * as input from "./inputs.mjs";
import { cli, library, mcp, queue, studio, watch } from "./interfaces.mjs";

const MODEL = "--model compatible/m --json";
const EVAL = `eval vault --trials 2 ${MODEL}`;
const TRIGGERS = `triggers vault --trials 1 ${MODEL}`;
const IMPROVE = ({ size }) => `improve vault --shrink --no-holdout --max-trials ${20 * size} ${MODEL}`;

const skills = (result) => result.skills.length;
const passed = ({ trials }) => trials.filter(({ reward }) => reward === 1).length;
const probed = ({ queries }) => queries.length;
const tried = ({ trials }) => new Set(trials.flatMap(({ task, reward }) => (reward === 1 ? task : []))).size;
const trialsInPage = (html) => new Set(html.match(/"t\d+\/(with|baseline)\/\d+"/g)).size;

export const ROWS = [
  [
    "lint",
    input.skills,
    {
      cli: cli("lint --json", skills),
      library: library("pericia/lint", async (m, at) => (await m.lintSkills(["."], at)).skills.length),
      studio: studio(async (ask) => skills(await ask("skills"))),
    },
  ],
  [
    "lint after an edit",
    input.skills,
    {
      cli: watch((text) => Number(/^([\d,]+) skills: /m.exec(text)[1].replace(",", ""))),
      studio: studio(
        async (ask) => skills(await ask("skills")),
        async (ask, { first }) => {
          await ask("skills");
          editOneSkill(first);
        },
      ),
    },
  ],
  [
    "audit",
    input.skills,
    {
      cli: cli("audit --json", skills),
      library: library("pericia/audit", async (m, at) => (await m.auditSkills(["."], at)).skills.length),
    },
  ],
  [
    "site",
    input.skills,
    {
      cli: cli(({ env }) => `site skills --out ${env.HOME}/site --json`, skills),
      library: library(
        "pericia/site",
        async (m, at) => (await m.buildSite("skills", { ...at, out: `${at.env.HOME}/site` })).skills.length,
      ),
    },
  ],
  [
    "catalog",
    input.skills,
    {
      cli: cli("catalog skills --json", skills),
      library: library("pericia", async (m) => (await m.loadSkills("skills")).skills.length),
      studio: studio(async (ask) => (await ask("catalog", { skills: ["./skills"] })).count),
    },
  ],
  [
    "search 100 times",
    input.skills,
    {
      library: library("pericia", async (m, _, { names }) => {
        const loaded = await m.loadSkills("skills");
        const found = await Promise.all(names.slice(0, 100).map((name) => loaded.search(name)));
        return found.every((matches) => matches.length > 0) && loaded.skills.length;
      }),
      mcp: mcp(async (ask, { names }) => {
        for (const query of names.slice(0, 100))
          await ask("tools/call", { name: "search_skills", arguments: { query } });
        return names.length;
      }),
    },
  ],
  [
    "search once",
    input.skills,
    {
      cli: cli("search test skills --json", (found, { size }) => JSON.stringify(found).includes("test") && size),
    },
  ],
  [
    "load each skill",
    input.skills,
    {
      mcp: mcp(async (ask, { names }) => {
        for (const name of names) await ask("tools/call", { name: "load_skill", arguments: { skill_name: name } });
        return names.length;
      }),
    },
  ],
  [
    "doctor",
    input.offered,
    {
      cli: cli("doctor --json", ({ hosts }) => hosts[0].skills.length),
      library: library("pericia/doctor", async (m, at) => (await m.diagnose(at)).hosts[0].skills.length),
    },
  ],
  [
    "add",
    input.source,
    {
      cli: cli(
        ({ source, names }) => `add ${source} --all --host claude-code --yes --accept-risk ${names} --json`,
        skills,
      ),
      library: library(
        "pericia/install",
        async (m, at, { source }) =>
          (await m.addSkills(source, { ...at, hosts: ["claude-code"], acceptRisk: () => true })).skills.length,
      ),
    },
  ],
  [
    "install",
    input.locked,
    {
      cli: cli("install --yes --json", skills),
      library: library("pericia/install", async (m, at) => (await m.installSkills(at)).skills.length),
    },
  ],
  [
    "update",
    input.installed,
    {
      cli: cli("update --yes --json", skills),
      library: library("pericia/install", async (m, at) => (await m.updateSkills([], at)).skills.length),
    },
  ],
  [
    "list",
    input.installed,
    {
      cli: cli("list --json", skills),
      library: library("pericia/install", (m, at) => m.listInstalled(at).skills.length),
    },
  ],
  [
    "remove",
    input.installed,
    {
      cli: cli("remove --all --json", skills),
      library: library("pericia/install", (m, at) => m.removeSkills("all", at).skills.length),
    },
  ],
  [
    "pack",
    input.files,
    {
      cli: cli("pack vault --json", ({ zip, files }) => zip && files.length),
      library: library("pericia/distribute", async (m, at) => (await m.packSkill("vault", at)).files.length),
    },
  ],
  ["publish", input.files, { cli: cli("publish vault --to claude-api --dry-run --json", ({ files }) => files.length) }],
  [
    "eval --list",
    input.tasks,
    {
      cli: cli("eval vault --list --json", (list) => new Set(JSON.stringify(list).match(/"t\d+"/g)).size),
      studio: studio(async (ask) => (await ask("suites")).suites[0].tasks),
    },
  ],
  [
    "eval",
    input.trials,
    {
      cli: cli(EVAL, passed),
      library: library("pericia/eval", async (m, at) => {
        const { runs } = await m.evaluate({ path: "vault", trials: 2, models: ["compatible/m"] }, at);
        return runs[0].trials.filter(({ reward }) => reward === 1).length;
      }),
      studio: studio(async (ask) => {
        const id = await ask("startRun", { suite: "vault/eval.yaml", model: "compatible/m", trials: 2 });
        for (; ; await sleep(250)) {
          const run = await ask("run", { id });
          if (run.status !== "running") return passed(run);
        }
      }),
      queue: queue(EVAL, passed),
    },
  ],
  [
    "eval of one long trial",
    input.steps,
    {
      cli: cli(`eval vault --trials 1 --no-baseline ${MODEL}`, (run, { size }) => passed(run) * size),
    },
  ],
  [
    "triggers",
    input.queries,
    {
      cli: cli(TRIGGERS, probed),
      library: library(
        "pericia/eval",
        async (m, at) =>
          (await m.testTriggers({ path: "vault", trials: 1, models: ["compatible/m"] }, at)).runs[0].queries.length,
      ),
      queue: queue(TRIGGERS, probed),
    },
  ],
  [
    "improve",
    input.padded,
    {
      cli: cli(IMPROVE, tried),
      library: library("pericia/improve", async (m, at, { size }) => {
        const request = { path: "vault", goal: "shrink", holdout: false, maxTrials: 20 * size, model: "compatible/m" };
        return new Set((await m.improve(request, at)).trials.map(({ task }) => task)).size;
      }),
      queue: queue(IMPROVE, tried),
    },
  ],
  [
    "run",
    input.skills,
    {
      cli: cli(
        `run 3-steps --skills skills ${MODEL}`,
        (turn, { size }) => JSON.stringify(turn).includes("Done after 3.") && size,
      ),
      library: library("pericia/chat", async (m, at, { size }) => {
        const chat = await m.openChat({ ...at, skills: ["skills"], model: "compatible/m" });
        const turn = await chat.send("3-steps").finally(() => chat.close());
        return JSON.stringify(turn).includes("Done after 3.") && size;
      }),
      studio: studio(async (ask, { size }) => {
        const id = await ask("send", { message: "3-steps", model: "compatible/m" });
        for (let waits = 0; waits < 600; waits++, await sleep(100))
          if (JSON.stringify(await ask("chat", { id })).includes("Done after 3.")) return size;
      }),
    },
  ],
  [
    "report",
    input.stored,
    {
      cli: cli(
        ({ id }) => `report ${id} --json`,
        ({ trials }) => trials.length,
      ),
      library: library("pericia/eval", (m, at, { id }) => m.readEvaluation({ ...at, run: id }).runs[0].trials.length),
      studio: studio(async (ask, { id }) => (await ask("run", { id })).trials.length),
    },
  ],
  [
    "report as HTML",
    input.stored,
    {
      cli: cli(({ id }) => `report ${id} --format html`, trialsInPage),
      library: library(
        "pericia/studio",
        (m, at, { id }) => m.renderHtml({ ...at, run: id }).match(/"t\d+\/(with|baseline)\/\d+":/g).length,
      ),
    },
  ],
  [
    "review",
    input.measured,
    {
      cli: cli("review skills --json", skills),
      library: library("pericia/eval", async (m, at) => (await m.reviewLibrary({ path: "skills" }, at)).skills.length),
    },
  ],
  [
    "compare",
    input.stored,
    {
      cli: cli(
        ({ id }) => `compare ${id} ${id} --json`,
        ({ tasks }) => 10 * tasks.length,
      ),
    },
  ],
  [
    "report as ATIF",
    input.stored,
    {
      cli: cli(
        ({ id }) => `report ${id} --format atif`,
        (text) => text.match(/"schema_version"/g).length,
      ),
    },
  ],
  [
    "note",
    input.stored,
    {
      cli: cli(
        ({ id }) => `note t0/with/0 slow --run ${id} --json`,
        (note, { size }) => JSON.stringify(note).includes("slow") && size,
      ),
      studio: studio(
        async (ask, { id, size }) =>
          (await ask("saveNote", { run: id, name: "t1/with/0", text: "slow", editedFrom: "" })).text === "slow" && size,
      ),
    },
  ],
];
