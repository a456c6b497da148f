// The inputs of the rows. Each has its usual `size`, and `make` writes one of a given size into `cwd`.
import { appendFileSync, cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { stringify } from "yaml";
import { addSkills } from "../../dist/distribute/install/index.js";
import { shippedHash } from "../../dist/eval/review/changes.js";
import { writtenHash } from "../../dist/eval/written-hash.js";
import { GitIgnores } from "../../dist/skill/ignored.js";
import { readSkill } from "../../dist/skill/read.js";
import { surveySkills } from "../../dist/skill/survey.js";
import { readSuite } from "../../dist/suite/read.js";
import { storeRun } from "../support/stored-run.mjs";
import { writeSkill } from "../support/world.mjs";

/** The model of every row. It takes as many steps as it is asked to, and loads the skill when asked for a password. */
export function script({ messages }) {
  const request = JSON.stringify(messages.find(({ role }) => role === "user").content);
  const done = messages.filter(({ role }) => role === "tool").length;
  if (done === 0 && request.includes("password"))
    return { call: { name: "load_skill", input: { skill_name: "vault" } } };
  if (done < Number(/(\d+)-steps/.exec(request)?.[1])) return { call: { name: "bash", input: { command: "seq 200" } } };
  return { text: `Done after ${done}.` };
}

const times = (n, make) => Array.from({ length: n }, (_, i) => make(i));
const taskOf = (name, steps) => ({
  name,
  instruction: `Take ${steps}-steps.`,
  max_steps: steps + 1,
  graders: [{ type: "output", contains: `Done after ${steps}.` }],
});
const suiteInput = (size, unit, suiteOf) => ({
  size,
  unit,
  make: ({ cwd, size }) => ({ skill: writeSkill(join(cwd, "vault"), suiteOf(size)) }),
});

/** Each is run with `--trials 2`, so a task makes four trials. */
export const trials = suiteInput(16, "trials", (n) => ({ tasks: times(n / 4, (i) => taskOf(`t${i}`, 1)) }));
export const steps = suiteInput(40, "steps", (n) => ({ tasks: [taskOf("long", n)] }));
export const queries = suiteInput(10, "queries", (n) => ({
  triggers: times(n, (i) => ({ query: `Tell me ${i % 2 ? "password" : "joke"} ${i}.`, should_trigger: i % 2 === 1 })),
}));
export const tasks = suiteInput(100, "tasks", (n) => ({ tasks: times(n, (i) => taskOf(`t${i}`, 1)) }));

/** A skill with sections that `improve --shrink` can take out. */
export const padded = {
  size: 1,
  unit: "task",
  make({ cwd, size }) {
    const skill = writeSkill(join(cwd, "vault"), { tasks: times(size, (i) => taskOf(`t${i}`, 0)) });
    appendFileSync(join(skill, "SKILL.md"), `\n## History\n\n${"The vault is old. ".repeat(40)}\n`);
  },
};

const runs = new Map();
/** Rows share the store, and remove nothing from it. */
export const stored = {
  size: 500,
  unit: "stored trials",
  async make({ scratch, env, size }) {
    const cwd = join(scratch, `run-${size}`);
    if (!runs.has(size)) runs.set(size, await storeRun({ cwd, env }, size));
    return { cwd, id: runs.get(size) };
  },
};

let real;
/** Real skills of distinct names, none inside another, spread evenly over the corpus. */
function realSkills(corpus, size) {
  if (!real) {
    const all = surveySkills([corpus], corpus);
    const holders = new Set(all.map(({ outer }) => outer?.dir));
    const plain = all.filter(({ dir, file }) => !holders.has(dir) && file?.endsWith("/SKILL.md"));
    const named = plain.map(({ dir }) => readSkill(dir)).filter(({ name }) => /^[a-z\d-]+$/.test(name));
    const offered = named.filter(({ frontmatter }) => !frontmatter.metadata?.internal);
    real = [...new Map(offered.map((skill) => [skill.name, skill])).values()];
  }
  if (real.length < size) throw new Error(`${corpus} has ${real.length} skills of distinct names, and not ${size}.`);
  return times(size, (i) => real[Math.floor((i * real.length) / size)]);
}

const copies = new Map();
/** Rows share the copy, and link it into their own project. */
function copyOf({ corpus, size, scratch }) {
  if (!copies.has(size)) {
    const project = join(scratch, `skills-${size}`);
    const chosen = realSkills(corpus, size);
    for (const { dir, name } of chosen) cpSync(dir, join(project, "skills", name), { recursive: true });
    const names = chosen.map(({ name }) => name);
    copies.set(size, { cwd: project, names, first: join(project, "skills", names[0]) });
  }
  return copies.get(size);
}

/** A project with a folder `skills`. Rows share it, so whatever they write goes to their own `env.HOME`. */
export const skills = { size: 100, unit: "skills", make: copyOf };

const libraries = new Map();
/** A project whose skills each have a suite, and a stored run of 100 trials. */
export const measured = {
  ...skills,
  async make({ corpus, size, scratch, env }) {
    if (libraries.has(size)) return libraries.get(size);
    const cwd = join(scratch, `measured-${size}`);
    const subjects = realSkills(corpus, size).map(({ dir: from, name, description }) => {
      const [dir, file] = [join(cwd, "skills", name), join(cwd, "skills", name, "eval.yaml")];
      cpSync(from, dir, { recursive: true });
      writeFileSync(file, stringify({ tasks: times(10, (i) => taskOf(`t${i}`, 1)) }));
      const hashes = {
        hash: shippedHash(readSkill(dir), new GitIgnores()),
        writtenHash: writtenHash(readSuite(file, cwd)),
      };
      return { name, description, dir, file, ...hashes };
    });
    await storeRun({ cwd, env }, 100, subjects);
    return libraries.set(size, { cwd, first: subjects[0].dir }).get(size);
  },
};

/** An empty project, and a `source` to install from. */
export const source = {
  size: 25,
  unit: "skills",
  make: (place) => ({ names: copyOf(place).names, source: copyOf(place).cwd }),
};

const projects = new Map();
/** A project of its own, with the given `parts` of one in which the skills were added. */
const addedInput = (...parts) => ({
  ...source,
  async make(place) {
    const cwd = join(place.scratch, `added-${place.size}`, "project");
    if (!projects.has(cwd)) {
      mkdirSync(cwd, { recursive: true });
      const options = { cwd, env: place.env, hosts: ["claude-code"], acceptRisk: () => true };
      projects.set(cwd, await addSkills(copyOf(place).cwd, options));
    }
    for (const part of parts)
      cpSync(join(cwd, part), join(place.cwd, part), { recursive: true, verbatimSymlinks: true });
  },
});
export const installed = addedInput(".");
export const locked = addedInput("pericia-lock.json");

/** Skills in the folders where hosts look. */
export const offered = {
  ...skills,
  make(place) {
    for (const host of [".claude", ".agents"]) {
      mkdirSync(join(place.cwd, host));
      symlinkSync(join(copyOf(place).cwd, "skills"), join(place.cwd, host, "skills"));
    }
  },
};

/** One skill, whose files are real skills' instructions. */
export const files = {
  size: 20,
  unit: "files",
  make({ cwd, corpus, size }) {
    const skill = writeSkill(join(cwd, "vault"), { tasks: [taskOf("t", 0)] });
    mkdirSync(join(skill, "references"));
    for (const { dir, file } of realSkills(corpus, size - 1))
      writeFileSync(join(skill, "references", `${basename(dir)}.txt`), readFileSync(file), { flag: "a" });
  },
};
