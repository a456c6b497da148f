import { execFileSync } from "node:child_process";
import { chmodSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { PericiaError } from "../../../src/base/error.ts";
import { applyMode } from "../../../src/suite/mode.ts";
import {
  paths,
  readIn,
  refusalIn,
  refusalOf,
  skillText,
  skillWith,
  suiteOf,
  task,
  windows,
  writeFiles,
} from "../../support/suite.ts";

const SEEDED = { seed: 20261, numRuns: 150 };
const one = (more, files = {}) => ({ "eval.yaml": { tasks: [task(more)] }, ...files });
const taskOf = (more, files = {}) => suiteOf(one(more, files)).tasks[0];
const script = (run, more = {}) => ({ graders: [{ type: "deterministic", run, ...more }] });

const CLEAN = `tasks:
  - name: a
    instruction: Do it.
    graders:
      - type: check
        run: "true"
`;

describe("strict checking", () => {
  test.each([
    [`${CLEAN}        wieght: 2\n`, 'eval.yaml:7:9: Unknown key "wieght". Did you mean "weight"?'],
    [`${CLEAN}    trials: 0\n`, 'eval.yaml:7:5: "trials" must be at least 1.'],
    [`${CLEAN}defaults:\n  threshold: abc\n`, 'eval.yaml:8:3: "threshold" must be a number, but is "abc".'],
    [`${CLEAN}defaults:\n  threshold: 80\n`, 'eval.yaml:8:3: "threshold" must be at most 1.'],
    [`${CLEAN}skill: ../gone\n`, 'eval.yaml:7:1: The skill "../gone" does not exist.'],
    [`${CLEAN}    workspace: [fixtures/inptu.txt]\n`, /^eval.yaml:7:17: .* Did you mean "fixtures\/input.txt"\?/],
    [`${CLEAN}    workspace: [{ src: fixtures, dets: x }]\n`, /^eval.yaml:7:34: .* Did you mean "dest"\?/],
    [`${CLEAN}    workspace: [{ src: fixtures, dest: ../x }]\n`, /^eval.yaml:7:17: .* leads outside the workspace/],
    [`${CLEAN}    workspace: [{ src: fixtures, dest: /proc/x }]\n`, "Nothing can be placed"],
    [`${CLEAN}    workspace: [{ src: fixtures, chmod: run }]\n`, "must be a chmod mode"],
    [`${CLEAN}    workspace: [fixtures, { src: fixtures/input.txt, dest: fixtures }]\n`, "both a file and a folder"],
    [`${CLEAN}    solution: solve.sh\n`, 'eval.yaml:7:5: The solution "solve.sh" does not exist.'],
    [`${CLEAN}    network: [https://pypi.org]\n`, "with no scheme or path"],
    [`${CLEAN}    metadata: easy\n`, 'eval.yaml:7:5: "metadata" must be a mapping'],
    [`${CLEAN}    name: b\n`, 'eval.yaml:7:5: The key "name" is on line 2 too.'],
    [`${CLEAN}        weight: 0\n`, "eval.yaml:4:5: Every grader has weight 0"],
    [CLEAN + CLEAN.slice(7), 'eval.yaml:7:5: Two tasks are named "a"; the other is on line 2.'],
    [CLEAN.replace("Do it.", "prompts/a.md"), 'eval.yaml:3:5: The instruction file "prompts/a.md" does not exist.'],
    [CLEAN.replace("Do it.", "prompts/the first.md"), 'The instruction file "prompts/the first.md" does not exist.'],
    [CLEAN.replace("Do it.", "Note: do it"), /^eval.yaml:3:\d+: .* put it in quotes/],
    [CLEAN.replace("check", "chek"), 'eval.yaml:5:9: "type" cannot be "chek". Did you mean "check"?'],
    [CLEAN.replace("    instruction: Do it.\n", ""), 'eval.yaml:2:5: "instruction" is missing.'],
    [CLEAN.replace('"true"', "node graders/gone.js"), 'eval.yaml:5:9: The grader file "graders/gone.js" does not'],
    [`\`\`\`yaml\n${CLEAN}\`\`\`\n`, "Remove the Markdown fence"],
    [CLEAN.replace("name: ", "name:\u00a0"), /^eval.yaml:2:5: .* no-break space/],
    [`${CLEAN}---\n`, 'This "---" begins a second YAML document'],
    ["tasks: []\n", 'eval.yaml:1:1: "tasks" must not be empty.'],
    ["version: 1\n", '"tasks" is missing.'],
    ["", "The file must be a mapping"],
    ["tasks: &t [*t]\n", "aliases cannot be expanded"],
  ])("fault %#", (text, message) => {
    expect(refusalOf({ "eval.yaml": text, "fixtures/input.txt": "x" })).toMatch(message);
  });

  test.each([
    [{ type: "output" }, "checks nothing"],
    [{ type: "output", matches: "(" }, "not a JavaScript regular expression"],
    [{ type: "file", path: "/etc/hosts" }, "reads only the workspace"],
    [{ type: "file", path: "a", exists: false, contains: "x" }, "no text to check"],
    [{ type: "file", path: "*", min_count: 2, max_count: 1 }, "can never pass"],
    [{ type: "trajectory" }, "checks nothing"],
    [{ type: "trajectory", uses: "load_skill" }, "Loading the skill cannot be scored"],
    [{ type: "llm_rubric", rubric: "gone.md" }, 'The rubric file "gone.md" does not exist'],
    [{ type: "deterministic", run: "calificación.sh" }, 'The grader file "calificación.sh" does not exist'],
    [{ type: "check", run: "node .agents/skills/notes/gone.js" }, 'The skill has no file "gone.js"'],
  ])("a grader that cannot work: %j", (grader, message) => {
    expect(refusalOf(one({ graders: [grader] }))).toContain(message);
  });

  test("every fault is listed at once", () => {
    const faulty = one({ instruction: "a.md", workspace: ["b"], solution: "c.sh" });
    expect(refusalOf(faulty).split("\n")).toHaveLength(3);
  });

  test("a folder with no skill, or with no suite, says what to add", () => {
    expect(refusalOf({ ...one(), "SKILL.md": undefined })).toContain("There is no SKILL.md");
    expect(refusalOf({})).toContain("There is no eval.yaml");
  });

  test("input past a limit, or not UTF-8, is refused", () => {
    const bomb = Array.from({ length: 12 }, (_, i) => `x-${i}: &a${i} [${Array(9).fill(i ? `*a${i - 1}` : "x")}]`);
    expect(refusalOf({ "eval.yaml": bomb.join("\n") })).toContain("aliases cannot be expanded");
    expect(refusalOf({ "eval.yaml": `#${"x".repeat(9e6)}` })).toContain("limit of 8 MB");
    expect(refusalOf({ "eval.yaml": `tasks: ${"[".repeat(20_000)}` })).toMatch(/^eval.yaml/);
    expect(refusalOf(one({ expected: "x".repeat(110_000) }))).toContain("limit of 100 KB");
    expect(refusalOf({ "eval.yaml": Buffer.from(windows(CLEAN), "utf16le") })).toContain("not UTF-8");
  });

  test.each([
    ["scenarios:\n  - name: a\n    prompt: Do it.\n", ".NET skill-validator"],
    ["prompts: [Do it.]\nproviders: [echo]\n", "promptfoo"],
  ])("another tool's file is refused by name %#", (text, tool) => {
    expect(refusalOf({ "eval.yaml": text })).toMatch(new RegExp(`^eval.yaml:\\d+:1: .* written for .*${tool}[^\n]*$`));
  });

  test("a suite of trigger queries alone keeps its settings", () => {
    const triggers = [{ query: "Note this", should_trigger: true }];
    expect(suiteOf({ "eval.yaml": { defaults: { timeout: 7 }, triggers } }).defaults.timeout).toBe(7);
  });

  test("a key of the owner's is named and passed over", () => {
    const suite = suiteOf({ "eval.yaml": `owner: docs team\n${CLEAN}    ticket: 12\n` });
    expect(suite.tasks).toHaveLength(1);
    expect(suite.notices.map(({ message }) => message)).toEqual(['"owner" is not read.', '"ticket" is not read.']);
  });

  test("a workspace that is the skill's folder does not give the baseline its text", () => {
    const suite = suiteOf({ "eval.yaml": `${CLEAN}    workspace: [.]\n`, "references/style.md": "Be short." });
    expect(suite.tasks[0].workspace).toEqual([]);
    expect(suite.notices).toHaveLength(1);
  });

  test("a native file with a misplaced key is not taken for another tool's", () => {
    expect(refusalOf({ "eval.yaml": `${CLEAN}graders: []\n` })).toContain('Unknown key "graders"');
  });
});

describe("settings", () => {
  test("a task overrides the defaults, and merges docker, environment, network and setup", () => {
    const defaults = {
      trials: 3,
      timeout: 9,
      docker: { base: "b", setup: "s" },
      environment: { cpus: 1 },
      network: ["b.test"],
    };
    const own = {
      trials: 7,
      docker: { setup: "t" },
      environment: { memory_mb: 64 },
      network: ["c.test"],
      setup: "two",
    };
    const [read] = suiteOf({ "eval.yaml": { network: ["a.test"], setup: "one", defaults, tasks: [task(own)] } }).tasks;
    expect(read).toMatchObject({
      network: ["a.test", "b.test", "c.test"],
      setup: ["one", "two"],
      settings: { trials: 7, timeout: 9, docker: { base: "b", setup: "t" }, environment: { cpus: 1, memory_mb: 64 } },
    });
  });

  test.each([
    [{}, {}, "google/flash"],
    [{}, { model: "pro" }, "google/pro"],
    [{}, { provider: "openai" }, "openai"],
    [{ grader_provider: "anthropic" }, {}, "anthropic"],
    [{ grader_provider: "anthropic", grader_model: "haiku" }, {}, "anthropic/haiku"],
  ])("a judge's model stays with its provider %#", (own, grader, judge) => {
    const tasks = [task({ ...own, graders: [{ type: "llm_rubric", rubric: "Good?", ...grader }] })];
    const suite = suiteOf({ "eval.yaml": { defaults: { grader_provider: "gemini", grader_model: "flash" }, tasks } });
    expect(suite.tasks[0].graders[0].judge).toBe(judge);
  });

  test("text keeps its digits, data keeps its types, and anchors merge", () => {
    const text = `x-base: &base { graders: [{ type: output, contains: 1.50 }] }
tasks:
  - { <<: *base, name: 007, instruction: 42, expected: { name: 1.50 }, workspace: [{ src: a, chmod: 0600 }] }`;
    expect(suiteOf({ "eval.yaml": text, a: "" }).tasks[0]).toMatchObject({
      ...{ name: "007", prompt: "42", expected: { name: 1.5 } },
      graders: [{ text: { contains: ["1.50"] } }],
      workspace: [{ mode: 0o600 }],
    });
  });

  test("skills are found in the usual folders, or listed", () => {
    const skills = {
      "SKILL.md": undefined,
      "skills/a/SKILL.md": skillText("a"),
      ".agents/skills/b/SKILL.md": skillText("b"),
      ".claude/skills/a/SKILL.md": skillText("a"),
    };
    const found = suiteOf({ ...one(), ...skills });
    expect(found.skills.map((skill) => skill.name)).toEqual(["a", "b"]);
    expect(found.notices).toMatchObject([{ message: expect.stringContaining("has the same name") }]);
    const listed = suiteOf({
      "eval.yaml": { skill: [".agents/skills/b/SKILL.md", "skills/a"], tasks: [task()] },
      ...skills,
    });
    expect(listed.skills.map((skill) => skill.name)).toEqual(["b", "a"]);
  });
});

describe("files", () => {
  test.each(["Summarise docs/plan.md", "docs/a.md, then docs/b.md", "Is it README.md?", "Convert km/h in notes.txt"])(
    "the instruction %j is not taken for a file",
    (instruction) => expect(taskOf({ instruction }).prompt).toBe(instruction),
  );

  test("workspace entries go where they are told", () => {
    const workspace = [
      "fixtures/a.txt",
      { src: "fixtures/app", dest: "." },
      { src: "fixtures/a.txt", dest: "/workspace/in/" },
      { src: "bin/tool", dest: "/usr/local/bin/tool", chmod: "+x" },
    ];
    const files = { "fixtures/a.txt": "", "fixtures/app/run.sh": "#!/bin/sh\r\n", "bin/tool": windows("#!/bin/sh\n") };
    expect(taskOf({ workspace }, files).workspace.map(({ path, mode, text }) => [path, mode, text])).toEqual([
      ["a.txt", 0o644, undefined],
      ["run.sh", 0o755, undefined],
      ["in/a.txt", 0o644, undefined],
      ["/usr/local/bin/tool", 0o755, true],
    ]);
  });

  test("a suite reaches nothing outside its repository, and no secret inside it", () => {
    const dir = skillWith({
      "../shared.txt": "",
      "../../outside.txt": "",
      ".env": "A=1",
      "app/.env": "",
      "app/ok": "",
    });
    symlinkSync(join(dir, "../../outside.txt"), join(dir, "link"));
    const using = (...workspace) => writeFiles(dir, one({ workspace })) ?? dir;
    expect(refusalIn(using("../shared.txt"))).toContain("leads outside");

    execFileSync("git", ["init", "-q", join(dir, "..")]);
    writeFiles(dir, { ".gitignore": ".env\n" });
    expect(paths(readIn(using("../shared.txt", "app")).tasks[0].workspace)).toEqual(["app/ok", "shared.txt"]);
    for (const path of ["link", "../../outside.txt"]) expect(refusalIn(using(path))).toContain("leads outside");
    for (const path of [".env", "app/.env", "../.git"]) expect(refusalIn(using(path))).toContain("may hold secrets");
  });

  test("answers stay out of every workspace, even when a task lists them", () => {
    const tasks = [
      task({ workspace: ["data", "solve.sh", "graders/check.js"], ...script("node check.js") }),
      task({ name: "b", solution: "solve.sh", graders: [{ type: "llm_rubric", rubric: "data/rubric.md" }] }),
    ];
    const files = { "data/in.txt": "", "data/rubric.md": "Good?", "solve.sh": "", "graders/check.js": "" };
    const suite = suiteOf({ "eval.yaml": { tasks }, ...files });
    expect(paths(suite.tasks[0].workspace)).toEqual(["data/in.txt"]);
    expect(paths(suite.tasks[0].graderFiles)).toEqual(["check.js"]);
    expect(suite.notices).toHaveLength(3);
  });

  test.each([
    ["Write out/a.md.", "check", "diff out/a.md out/want.md", ["out/want.md"]],
    ["Write `a.md` to /workspace/out/.", "check", "diff out/a.md out/want.md", ["out/want.md"]],
    ["Write a.md, not out/a.md.bak or my/out/a.md.", "check", "diff a.md out/a.md", ["out/a.md", "out/want.md"]],
    ["Write solve.py.", "check", "solve.py", []],
    ["Write solve.py.", "check", "python3 solve.py | grep 42", []],
    ["solve.py will score you.", "deterministic", "python3 solve.py", ["solve.py"]],
    ["Make tests/t.sh pass.", "check", "bash tests/t.sh", ["tests/t.sh"]],
    ["Check it with scripts/v.py.", "check", "python3 scripts/v.py", ["scripts/v.py"]],
  ])("asked %j, the %s grader %s gets %j", (instruction, type, run, expected) => {
    const files = { "out/a.md": "", "out/want.md": "", "solve.py": "", "tests/t.sh": "", "scripts/v.py": "" };
    const skill = { "SKILL.md": "---\nname: notes\ndescription: Writes notes.\n---\nRun scripts/v.py.\n" };
    const read = taskOf({ instruction, graders: [{ type, run }] }, { ...files, ...skill });
    expect(paths(read.graderFiles)).toEqual(expected);
  });

  test.each([
    ["node graders/a.js", ["graders/a.js", "graders/data.json", "graders/my b.sh"]],
    ["node ./graders/a.js", ["graders/a.js", "graders/data.json", "graders/my b.sh"]],
    ['bash "graders/my b.sh"', ["graders/a.js", "graders/data.json", "graders/my b.sh"]],
    ["bash graders/my\\ b.sh", ["graders/a.js", "graders/data.json", "graders/my b.sh"]],
    ["python3 top.py README.md", ["lib/helper.py", "top.py"]],
    ["node app.js | grep score", []],
    ["node app.js", ["app.js"]],
    ["node .claude/skills/notes/lib/helper.py", [".claude/skills/notes/lib/helper.py"]],
  ])("the grader %s gets what it names, and leaves the agent's files alone", (run, expected) => {
    const files = { "graders/a.js": "", "graders/data.json": "", "graders/my b.sh": "", "README.md": "", "app.js": "" };
    const more = { "top.py": 'open("lib/helper.py")', "lib/helper.py": "" };
    expect(paths(taskOf({ workspace: ["app.js"], ...script(run) }, { ...files, ...more }).graderFiles)).toEqual(
      expected,
    );
  });

  test.each([
    ["check.sh", "echo", "bash 'check.sh'"],
    ["check.js", "", "node 'check.js'"],
    ["check", windows("#!/usr/bin/env python3\n"), "python3 'check'"],
    ["check.txt", "#!/bin/sh\n", "bash 'check.txt'"],
  ])("the script %s runs with its own interpreter", (name, text, run) => {
    expect(taskOf(script(name), { [name]: text })).toMatchObject({ graders: [{ run }], graderFiles: [{ text: true }] });
  });

  test("a byte-order mark, CRLF, accents and spaces change nothing", () => {
    const graders = [
      { type: "deterministic", run: "graders/cálculo final.sh" },
      { type: "llm_rubric", rubric: "la rúbrica.md" },
    ];
    const files = {
      "eval.yaml": stringify({ tasks: [{ $import: "más tareas" }, task({ instruction: "One\ntwo\n" })] }),
      "más tareas/b.yaml": stringify(
        task({ name: "b", instruction: "la petición.md", graders, solution: "solución.sh" }),
      ),
      "más tareas/la petición.md": "Línea\ndos\n",
      "la rúbrica.md": "Is it\ngood?\n",
      "graders/cálculo final.sh": "#!/bin/sh\necho\n",
      "solución.sh": "echo\n",
      ".env": "A=1\nB='two'\n",
    };
    const saved = Object.entries(files).map(([path, text]) => [path.normalize("NFD"), windows(text)]);
    const view = (dir) => JSON.stringify(readIn(dir)).replaceAll(dir, "").normalize();
    const clean = view(skillWith(files));
    expect(view(skillWith(Object.fromEntries(saved), "mis habilidades ñ"))).toBe(clean);
    expect(JSON.parse(clean)).toMatchObject({ dotenv: { A: "1", B: "two" }, tasks: [{ prompt: "Línea\ndos" }, {}] });
  });
});

describe("$import", () => {
  const names = (suite) => suite.tasks.map(({ name }) => name);

  test("files, lists, folders and globs are spliced in order", () => {
    const suite = suiteOf({
      "eval.yaml": {
        tasks: [{ $import: ["one.yaml", "more"] }, task({ name: "inline" }), { $import: "[x]/**/t*.yaml" }],
      },
      "one.yaml": [task({ name: "1" }), task({ name: "2" })],
      "more/b.yml": task({ name: "4" }),
      "more/a/z.yaml": task({ name: "3" }),
      "more/notes.md": "",
      "more/node_modules/c.yaml": "{",
      "[x]/t1.yaml": task({ name: "5" }),
      "[x]/u/t2.yaml": task({ name: "6" }),
      "[x]/other.yaml": "{",
    });
    expect(names(suite)).toEqual(["1", "2", "3", "4", "inline", "5", "6"]);
    expect(suite.secret).toContain(join(suite.dir, "more/b.yml"));
    expect(suite.inputs).toContain(join(suite.dir, "more"));
  });

  test("one mapping stays a mapping, and the keys beside it win", () => {
    const [read] = suiteOf({
      "eval.yaml": { defaults: { $import: "defaults.yaml", trials: 2 }, tasks: { $import: "tasks.yaml", timeout: 4 } },
      "defaults.yaml": { trials: 9, agent: "claude" },
      "tasks.yaml": [task({ timeout: 8, expected: { $import: "answer.yaml" }, metadata: { tags: ["x"] } })],
      "answer.yaml": "name: 5",
    }).tasks;
    expect(read).toMatchObject({
      settings: { trials: 2, agent: "claude", timeout: 4 },
      expected: { name: 5 },
      metadata: { tags: ["x"] },
    });
  });

  test("a task's paths are tried beside it, then in the suite's folder", () => {
    const [read] = suiteOf({
      "eval.yaml": { tasks: [{ $import: "t/task.yaml" }] },
      "t/task.yaml": task({ instruction: "ask.md", ...script("node graders/a.js") }),
      ...{ "t/ask.md": "Near", "ask.md": "Far", "t/graders/other.js": "", "graders/a.js": "", "graders/lib.js": "" },
    }).tasks;
    expect([read.prompt, paths(read.graderFiles)]).toEqual(["Near", ["graders/a.js", "graders/lib.js"]]);
  });

  const importing = (path, more = {}) => ({ "eval.yaml": { tasks: [{ $import: path, ...more }] } });
  const chain = (length, times) =>
    Object.fromEntries(
      Array.from({ length }, (_, i) => [
        `${i}.yaml`,
        i < length - 1 ? [{ $import: Array(times).fill(`${i + 1}.yaml`) }] : [],
      ]),
    );

  test.each([
    [{ ...importing("taks.yaml"), "task.yaml": "" }, /^eval.yaml:2:5: .* Did you mean "task.yaml"/],
    [importing("*.yml"), "matches no YAML file"],
    [importing(7), "must be a path or a list of paths"],
    [{ ...importing("../*.yaml"), "../x.yaml": task() }, "leads outside"],
    [{ ...importing(".env"), ".env": "A=1" }, "may hold secrets"],
    [
      { ...importing("a.yaml"), "a.yaml": { $import: "eval.yaml" } },
      "a.yaml:1:1: The imports go in a circle: eval.yaml → a.yaml → eval.yaml.",
    ],
    [
      { ...importing("a.yaml"), "a.yaml": task({ trails: 2 }) },
      'a.yaml:6:1: Unknown key "trails". Did you mean "trials"?',
    ],
    [{ ...importing("a.yaml", { trails: 2 }), "a.yaml": task() }, 'eval.yaml:3:5: Unknown key "trails"'],
    [{ ...importing("a.yaml", { trials: 2 }), "a.yaml": "words" }, "no key can be set on it"],
    [{ ...importing("a.yaml"), "a.yaml": "" }, /^a.yaml:1: An item of "tasks" must be a mapping/],
    [{ ...importing(["a.yaml", "a.yaml"]), "a.yaml": task() }, "included twice"],
    [{ ...importing("0.yaml"), ...chain(40, 1) }, "nested past the limit of 32"],
    [{ ...importing("0.yaml"), ...chain(20, 9) }, "limit of 10,000 imports"],
  ])("fault %#", (files, message) => expect(refusalOf(files)).toMatch(message));
});

describe("properties", () => {
  const words = fc.string({ unit: "grapheme", minLength: 1 }).map((text) => `Say ${text}!`);
  const data = fc.jsonValue({ maxDepth: 2 }).map((value) => JSON.parse(JSON.stringify(value)));
  const tasks = fc
    .array(fc.record({ instruction: words, expected: data, trials: fc.integer({ min: 1, max: 99 }) }), {
      minLength: 1,
      maxLength: 4,
    })
    .map((list) => list.map((more, i) => task({ ...more, name: `t${i}` })));

  test("tasks read the same inline, imported, or saved on Windows", () => {
    const dir = skillWith({});
    const read = (files) => writeFiles(dir, files) ?? readIn(dir).tasks;
    const property = fc.property(tasks, (written) => {
      const inline = read({ "eval.yaml": { tasks: written } });
      expect(inline.map(({ prompt, expected }) => [prompt, expected])).toEqual(
        written.map((one) => [one.instruction, one.expected]),
      );
      expect(read({ "eval.yaml": windows(stringify({ tasks: written })) })).toEqual(inline);
      expect(read({ "eval.yaml": { tasks: [{ $import: "t.yaml" }] }, "t.yaml": written })).toEqual(inline);
    });
    fc.assert(property, { ...SEEDED, numRuns: 60 });
  });

  test("any value under any key is read, or refused as bad input", () => {
    const dir = skillWith({ "a.sh": "", "d/b.md": "x" });
    const odd = fc.constantFrom(
      "",
      ".",
      "..",
      "/",
      "d",
      "d/",
      "a.sh",
      "a.sh/x",
      "d/b.md/y.md",
      "\0",
      "*",
      "a.sh/*",
      "x".repeat(300),
    );
    const value = fc.oneof(odd, odd, fc.array(odd), data);
    const edits = fc.constantFrom(
      ...["name", "instruction", "workspace", "solution", "metadata", "$import"].map((key) => (v) => ({ [key]: v })),
      ...["run", "files"].map((key) => (v) => script("true", { [key]: v })),
      (v) => ({ workspace: [{ src: "a.sh", dest: v }] }),
      (v) => ({ graders: [{ type: "file", path: v }] }),
      (v) => ({ graders: [{ type: "llm_rubric", rubric: v }] }),
    );
    const property = fc.property(edits, value, (edit, v) => {
      writeFiles(dir, one(edit(v)));
      try {
        expect(readIn(dir).tasks).toHaveLength(1);
      } catch (error) {
        expect(error).toBeInstanceOf(PericiaError);
      }
    });
    fc.assert(property, { ...SEEDED, numRuns: 600 });
  });

  test("chmod means what the system's chmod means", () => {
    const file = join(skillWith({ a: "" }), "a");
    const clause = fc.stringMatching(/^[ugoa]{1,2}[-+=][rwx]{1,3}$|^\+[xX]$/);
    const property = fc.property(
      fc.constantFrom(0o644, 0o755),
      fc.array(clause, { minLength: 1, maxLength: 3 }),
      (mode, clauses) => {
        chmodSync(file, mode);
        execFileSync("chmod", [clauses.join(), file]);
        expect(applyMode(mode, clauses.join())).toBe(statSync(file).mode & 0o777);
      },
    );
    fc.assert(property, { ...SEEDED, numRuns: 40 });
  });
});
