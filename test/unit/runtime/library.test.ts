import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadSkills } from "../../../src/index.ts";
import { tokensOf } from "../../../src/runtime/catalog.ts";
import { folder } from "../../support/cli.ts";
import { MANUAL, many, names, skill } from "../../support/skills.ts";

const load = (conversation, skill_name) => conversation.call("load_skill", { skill_name });
const read = (conversation, skill_name, path) => conversation.call("read_skill_file", { skill_name, path });

test("the project's skill wins over the user's, the loser is named, and a linked copy counts once", async () => {
  const home = folder({
    ".claude/skills/tea/SKILL.md": skill("tea", "Mine."),
    ".agents/skills/jam/SKILL.md": skill("jam"),
  });
  symlinkSync(join(home, ".agents/skills/jam"), join(home, ".claude/skills/jam"));
  const project = folder({ ".git/HEAD": "", "app/x": "", ".gemini/skills/tea/SKILL.md": skill("tea", "Ours.") });
  const skills = await loadSkills(undefined, { cwd: join(project, "app"), home });
  expect(skills.skills.map((one) => one.description)).toEqual(["Does jam.", "Ours."]);
  expect(skills.problems).toEqual([
    { file: join(home, ".claude/skills/tea/SKILL.md"), message: expect.stringContaining(project) },
  ]);
});

test("a folder that is a skill gives that skill alone", async () => {
  const dir = folder({ "SKILL.md": skill("tea"), ".claude/skills/jam/SKILL.md": skill("jam") });
  expect(names((await loadSkills([dir])).skills)).toEqual(["tea"]);
});

test("a skill from memory is listed, found and loaded", async () => {
  const skills = await loadSkills([{ name: "tea", description: "Brews <green> tea.", content: "Postage is $2" }]);
  expect(skills.catalog()).toContain("<description>Brews &lt;green&gt; tea.</description>");
  expect(names(await skills.search("tea"))).toEqual(["tea"]);
  expect(await skills.conversation().call("load_skill", { skill_name: "tea" })).toEqual({
    output: "Postage is $2",
    loaded: "tea",
  });
});

test("whatever is wrong is a problem, and hides no other skill", async () => {
  const dir = folder({
    "huge/SKILL.md": skill("huge", "Big.", "x".repeat(3e6)),
    "mail/SKILL.md": skill("mail", "Sorts mail: newest first"),
    "bake/SKILL.md": skill("bake", "Bakes.", "", "metadata:\n  requires: knead\n"),
  });
  const unfit = [{ name: "../up" }, { name: "out", files: { "../x": "" } }, { name: "typo", contents: "" }];
  const skills = await loadSkills([
    dir,
    join(dir, "gone"),
    ...unfit.map((one) => ({ description: "D.", content: "", ...one })),
  ]);
  expect(skills.skills.map(({ description }) => description)).toEqual(["Bakes.", "Sorts mail: newest first"]);
  expect(skills.problems.map(({ file }) => file.replace(dir, "")).sort()).toEqual([
    "/bake/SKILL.md",
    "/gone",
    "/huge",
    "/mail/SKILL.md",
    "memory:../up",
    "memory:out",
    "memory:typo",
  ]);
});

test.each([[{ budget: Number.NaN }], [{ scripts: true }], [{ scripts: { workspace: ".", sandbox: "dokcer" } }]])(
  "wrong options throw: %j",
  (options) => expect(loadSkills([], options)).rejects.toMatchObject({ code: "usage" }),
);

test("the catalog is the same bytes however the skills were saved or ordered, and is absent without skills", async () => {
  const clean = folder({ "a/SKILL.md": skill("a", "One two."), "b/SKILL.md": skill("b") });
  const saved = folder({
    "a/skill.md": `\uFEFF${skill("a", ">-\n  One\n  two.").replaceAll("\n", "\r\n")}`,
    "b/SKILL.md": skill("b"),
  });
  const [first, second] = [await loadSkills(clean), await loadSkills(["b", "a/skill.md"], { cwd: saved })];
  expect(second.catalog("b")).toBe(first.catalog());
  expect(await load(second.conversation(), "a")).toEqual(await load(first.conversation(), "a"));
  const none = await loadSkills([folder()]);
  expect([none.catalog(), none.conversation().prompt, none.conversation().tools]).toEqual(["", "", []]);
});

test("load_skill gives the body unchanged, the folder and the files; read_skill_file stays among those files", async () => {
  const body = "Postage is $2. !`date` <name>\n";
  const dir = folder({
    "outside.txt": "secret",
    "post/SKILL.md": skill("post", "Posts.", body),
    "post/references/cafe\u0301.md": "Rates",
    "post/.env": "secret",
    "post/eval.yaml": "secret",
    "post/solutions/a.sh": "secret",
  });
  symlinkSync(join(dir, "outside.txt"), join(dir, "post/link.txt"));
  const conversation = (await loadSkills(dir)).conversation();
  expect(names(conversation.tools)).toEqual(["load_skill", "read_skill_file"]);
  expect((await load(conversation, "post")).output).toBe(
    `${body}\n\nThis skill's folder is ${dir}/post, and its relative paths start there. It holds:\nreferences/cafe\u0301.md`,
  );
  for (const path of ["./references/café.md", `${dir}/post/references/café.md`])
    expect((await read(conversation, "post", path)).output).toBe("Rates");
  for (const path of ["../outside.txt", `${dir}/outside.txt`, "link.txt", ".env", "eval.yaml", "solutions/a.sh"])
    expect(await read(conversation, "post", path)).toEqual({
      failed: true,
      output: expect.stringContaining("no file"),
    });
  rmSync(join(dir, "post"), { recursive: true });
  expect(await load(conversation, "post")).toMatchObject({ failed: true });
  expect(conversation.reminder()).toContain(body);
});

test("the dispatcher takes JSON text, and answers a wrong call with a result", async () => {
  const conversation = (await loadSkills(many(1))).conversation();
  expect((await conversation.call("load_skill", '{"skill_name":"line-0"}')).loaded).toBe("line-0");
  expect(await conversation.call("load_skill", '{"skill_na')).toMatchObject({ failed: true });
  expect((await conversation.call("load_skil", {})).output).toContain('Did you mean "load_skill"?');
  expect((await load(conversation, "lime-0")).output).toContain('Did you mean "line-0"?');
});

test("a skill with disable-model-invocation is out of reach until the user writes /name in that conversation", async () => {
  const dir = folder({
    "deploy/SKILL.md": skill("deploy", "Deploys.", "Push it.", MANUAL),
    "deploy/hosts.txt": "alpha",
    "lore/SKILL.md": skill("lore", "Background.", "Long ago.", "user-invocable: false\n"),
  });
  const skills = await loadSkills(dir);
  const [conversation, other] = [skills.conversation(), skills.conversation()];
  expect(conversation.prompt).not.toContain("deploy");
  expect(await skills.search("deploy")).toEqual([]);
  for (const message of ["/lore", "/usr/bin is full", "do not /deploy"])
    expect(conversation.expand(message)).toBe(message);
  expect(await load(conversation, "deploy")).toMatchObject({ failed: true });
  expect(await read(conversation, "deploy", "SKILL.md")).toMatchObject({ failed: true });

  expect(conversation.expand("/deploy to staging")).toMatch(/Push it\..*\/deploy to staging$/s);
  expect((await read(conversation, "deploy", "hosts.txt")).output).toBe("alpha");
  expect(await read(other, "deploy", "hosts.txt")).toMatchObject({ failed: true });
  const resumed = skills.conversation({ loaded: conversation.loaded });
  expect((await read(resumed, "deploy", "hosts.txt")).output).toBe("alpha");
  expect([resumed.reminder().includes("Push it."), other.reminder()]).toEqual([true, ""]);
});

test("a router brings its siblings and opens the hidden ones, but not a hidden skill from elsewhere", async () => {
  const dir = folder({
    "pack/bake/SKILL.md": skill("bake", "Bakes.", "Knead first.", "metadata:\n  requires: knead deploy\n"),
    "pack/knead/SKILL.md": skill("knead", "Kneads dough.", "Fold.", `${MANUAL}metadata:\n  requires: bake\n`),
    "pack/fry/SKILL.md": skill("fry"),
    "mine/deploy/SKILL.md": skill("deploy", "Deploys.", "Push it.", MANUAL),
  });
  const skills = await loadSkills(["pack/bake", "mine"], { cwd: dir });
  expect(names(skills.skills)).toEqual(["bake", "deploy", "knead"]);
  const conversation = skills.conversation();
  expect(await load(conversation, "knead")).toMatchObject({ failed: true });
  expect((await load(conversation, "bake")).output).toMatch(/^Knead first\..*:\nknead: Kneads dough\.$/s);
  expect((await load(conversation, "knead")).loaded).toBe("knead");
  expect(await load(conversation, "deploy")).toMatchObject({ failed: true });
});

test("past the budget the catalog lists the best matches, and search_skills reaches every skill", async () => {
  const skills = await loadSkills(many(300), { budget: 400 });
  const request = "When does route217x stop for a passenger?";
  for (const catalog of [skills.catalog(), skills.catalog(request)]) {
    expect(tokensOf(catalog)).toBeLessThanOrEqual(400);
    expect(catalog).toMatch(/300 skills.*search_skills/);
  }
  const conversation = skills.conversation({ request });
  expect(conversation.prompt.match(/<name>(.*)</)[1]).toBe("line-217");
  for (let i = 0; i < 300; i++) {
    const { output } = await conversation.call("search_skills", { query: `route${i}x` });
    expect(output.match(/<name>(.*)</)[1]).toBe(`line-${i}`);
  }
});

test("a skill with no readable text is not offered, and no suite file is served", async () => {
  const skills = await loadSkills(
    folder({
      "blank/SKILL.md": "",
      "wide/SKILL.md": Buffer.from(`\uFEFF${skill("wide", "Wide.")}`, "utf16le"),
      "mail/SKILL.md": skill("mail", "Sorts mail."),
      "mail/evals.json": "{}",
      "mail/eval_queries.json": "[]",
    }),
  );
  expect(names(skills.skills)).toEqual(["mail"]);
  expect(skills.problems.filter(({ message }) => message.includes("not loaded"))).toHaveLength(2);
  expect(skills.get("mail").files()).toMatchObject([{ path: "SKILL.md" }]);
});
