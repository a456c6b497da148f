import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder, pericia } from "../../support/cli.ts";
import { project, READER, serve, skillText, suiteText, task } from "../../support/project.ts";

const skillIn = (dir) => readFileSync(join(dir, "vault/SKILL.md"), "utf8");
const NEEDED = "# Vault\n\n## Password\n\nThe password is xyzzy.";
const USELESS = "## History\n\nThe vault was built long ago.\n\n```sh\n## not a heading\n```";
const shrink = (dir, ...more) =>
  pericia(dir, ["improve", "vault", "--shrink", "--apply", "--command", READER, "--max-trials", "40", ...more]);
const withBody = (body) => project([task()], { "vault/SKILL.md": skillText(body) });

test("--shrink removes a useless section and keeps a needed one", async () => {
  const dir = withBody(`${NEEDED}\n\n${USELESS}`);
  const { code, json } = await shrink(dir, "--margin", "0.3", "--json");
  expect([code, json.outcome, skillIn(dir)]).toEqual([0, "shrunk", skillText(NEEDED)]);
  expect(json.shrinking.sections).toMatchObject([
    { title: "Password", status: "needed", isCut: false, worth: { estimate: 1 } },
    { title: "History", status: "unseen", isCut: true, worth: { estimate: 0 } },
  ]);
  expect((await pericia(dir, ["improve", "--show", "latest"])).said).toContain('The suite cannot see "History"');
});

test("--shrink keeps one of two sections that cover for each other, and cuts nothing on too few trials", async () => {
  const body = `${NEEDED}\n\n## Again\n\nOnce more, and at greater length: the password is xyzzy.`;
  const dir = withBody(body);
  const { json } = await shrink(dir, "--json", "--max-trials", "24");
  expect([json.outcome, json.winner, skillIn(dir)]).toEqual(["unproven", "s2", skillText(body)]);
  expect(json.reason).toContain("does not rule out a loss of 0.10");
  expect(json.shrinking.sections[1]).toMatchObject({ status: "unclear", isCut: false });
  expect(json.notices).toEqual([expect.stringContaining("takes --max-trials 70 to confirm")]);
  expect((await shrink(dir, "--json", "--max-trials", "70")).json.outcome).toBe("shrunk");
});

test("--shrink calls no section unseen when every trial fails", async () => {
  const { json } = await shrink(withBody(NEEDED), "--json", "--command", "echo no", "--max-trials", "20");
  expect([json.reason, json.shrinking.sections[0].status]).toEqual([
    expect.stringContaining("next to nothing"),
    "unclear",
  ]);
});

test("--shrink cuts nothing when the suite cannot see the skill at all", async () => {
  const dir = withBody(NEEDED);
  const { said } = await shrink(dir, "--command", "echo xyzzy", "--max-trials", "20", "--margin", "0.9");
  expect([said, skillIn(dir)]).toEqual([expect.stringContaining("cannot see any of them"), skillText(NEEDED)]);
});

test("--description confirms a better description on held-out queries, and changes no other line", async () => {
  const skill = (description) =>
    `---\nname: vault # ours\n${description}\n\n# Terms\nlicense: MIT\n---\n\nThe password is xyzzy.\n`;
  const queries = (word, should) =>
    ["north", "south", "east", "west", "red", "blue", "big", "small"].map((way) => ({
      query: `Please open the ${word} by the ${way} door`,
      should_trigger: should,
    }));
  const server = await serve(({ text, body }) => {
    if (body.model === "m") {
      const word = text.match(/open the (\w+) by/)[1];
      const fits = text.match(/<description>(.*?)</s)[1].includes(word);
      return fits ? { calls: [{ name: "load_skill", input: { skill_name: "vault" } }] } : { text: "No." };
    }
    const [, missed, word] = text.match(/Request: (Please open the (\w+).*)\nThe skill should load\. It was not/);
    const descriptions = [`Use for: ${missed}`, `Opens things. Use when: a ${word} is shut.`];
    return {
      text: JSON.stringify({ candidates: descriptions.map((description) => ({ reason: "Name it.", description })) }),
    };
  });
  const dir = folder({
    "vault/SKILL.md": skill("description: >\n  Opens things.\n\n  Use for a window."),
    "vault/eval.yaml": suiteText([task()], { triggers: [...queries("safe", true), ...queries("window", false)] }),
  });
  const flags = ["--model", "compatible/m", "--proposer", "compatible/p", "--max-trials", "84", "--rounds", "1"];
  const { json } = await pericia(
    dir,
    ["improve", "vault", "--description", "--apply", "--json", ...flags],
    server.env.compatible,
  );
  expect([json.outcome, json.versions[1].rejected]).toEqual(["improved", expect.stringContaining("leak")]);
  expect(json.confirmation).toMatchObject({ isHeldOut: true, original: 0, winner: 1 });
  expect(skillIn(dir)).toBe(skill('description: "Opens things. Use when: a safe is shut."'));
  const prompt = server.requests.find(({ body }) => body.model === "p").text;
  expect(json.confirmation.tasks.map(({ name }) => prompt.includes(name.slice(6)))).toEqual(Array(6).fill(false));
});
