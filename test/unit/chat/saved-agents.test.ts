import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { saveAgent, savedAgents } from "../../../src/chat/index.ts";
import { folder, write } from "../../support/cli.ts";

const read = (...path) => readFileSync(join(...path), "utf8");

test("saving an agent keeps the rest of pericia.yaml, and a bad one changes nothing", () => {
  const cwd = folder({ "pericia.yaml": "# Ours\r\nmodel: openai/gpt-5.5 # cheap\r\nagents:\r\n" });
  const agent = { instructions: "Line one: yes\n# not a comment", skills: ["vault"] };
  saveAgent(cwd, "guard", agent);
  saveAgent(cwd, "spare", {});
  saveAgent(cwd, "spare", null);
  expect(() => saveAgent(cwd, "guard", { modle: "x" })).toThrow("cannot be saved");
  expect([...savedAgents(cwd)]).toEqual([["guard", agent]]);
  expect(read(cwd, "pericia.yaml")).toMatch(/^# Ours\r\nmodel: openai\/gpt-5.5 # cheap\r\n/);

  const empty = folder();
  for (const instructions of ["Plain", "-\nx", " \n", "007", "a\n b\n\n"]) {
    saveAgent(empty, "first", { instructions });
    expect(savedAgents(empty).get("first")).toEqual({ instructions });
  }
  expect([...savedAgents(empty).keys()]).toEqual(["first"]);
});

const UNTIDY = `# Ours

model:   openai/gpt-5.5     # cheap
lint: {targets: [claude-code],   ignore: ["old/**"]}


agents:   # by team
    # The front desk
    clerk:  # since May
        model: 'anthropic'   # for now
        instructions: >   # ask before changing
            Be brief,
            and kind.
        skills:   # in order of use
        # The main one
        - ./vault   # keep
        - ./mail
        # - ./retired

    # Nights
    guard: {skills: [./vault]}  # small
# The end
`;

test.each([
  [{ model: "openai" }, "'anthropic'", "openai"],
  [{ model: undefined }, "        model: 'anthropic'   # for now\n", ""],
  [
    { instructions: "Hi." },
    ">   # ask before changing\n            Be brief,\n            and kind.",
    "Hi.   # ask before changing",
  ],
  [
    { model: "google", description: "One\nTwo" },
    /'anthropic'(.*\.\/mail\n)/s,
    "google$1        description: |-\n          One\n          Two\n",
  ],
  [{ skills: ["./mail"] }, "        - ./vault   # keep\n", ""],
  [{ skills: ["./vault", "./mail", "./new"] }, "./mail\n", "./mail\n        - ./new\n"],
  [{ skills: [] }, /skills:(.*\n.*\n).*\n.*\n/, "skills: []$1"],
])("saving %j changes those lines alone", (part, from, to) => {
  const cwd = folder({ "pericia.yaml": UNTIDY });
  saveAgent(cwd, "clerk", { ...savedAgents(cwd).get("clerk"), ...part });
  expect(read(cwd, "pericia.yaml")).toBe(UNTIDY.replace(from, to));
});

test("whatever is saved reads back, and the comments around the agent stay", () => {
  const cwd = folder();
  const text = fc.string({ unit: fc.constantFrom(..."a #:-\n'\"|é7") });
  const skills = fc.uniqueArray(fc.constantFrom("./vault", "./mail", "./new", "007"));
  const agent = fc.option(fc.record({ instructions: text, skills }, { requiredKeys: [], noNullPrototype: true }));
  const property = fc.property(fc.constantFrom("clerk", "guard"), agent, fc.boolean(), (name, saved, isCrlf) => {
    const ends = (lines) => (isCrlf ? lines.replaceAll("\n", "\r\n") : lines);
    write(cwd, { "pericia.yaml": ends(UNTIDY) });
    saveAgent(cwd, name, saved);
    expect(savedAgents(cwd).get(name) ?? null).toEqual(saved);
    const after = read(cwd, "pericia.yaml");
    expect(after).toContain(ends(UNTIDY.slice(0, UNTIDY.indexOf("    clerk:"))));
    for (const kept of ["        # - ./retired\n\n    # Nights\n", "\n# The end\n"])
      expect(after).toContain(ends(kept));
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});
