import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { folder, pericia } from "../../support/cli.ts";
import { ASKER } from "../../support/own-agent.ts";
import { READER, serve, skillText, suiteText } from "../../support/project.ts";

const read = (dir, path) => readFileSync(join(dir, path), "utf8");
const offer = (...candidates) => ({ text: JSON.stringify({ candidates }) });
const adding = (replace, file = "SKILL.md") => ({ reason: `Add to ${file}.`, edits: [{ file, replace }] });
const ticket = (n, more = {}) => ({
  name: `ticket-${n}`,
  instruction: `Close ticket ${n}.`,
  graders: [{ type: "output", contains: "SEALED" }],
  ...more,
});
const PROPOSER = ["--proposer", "compatible/p", "--json"];

test("the proposer neither sees nor edits what is the suite's or the project's", async () => {
  const cases = [
    [adding("command: evil", "pericia.yaml"), /holds settings/],
    [adding("run: evil", ".github/ci.yml"), /holds settings/],
    [adding("x", "results.json"), /SKILL.md does not name/],
    [adding("The code is OTTER-17."), /leak.*held out/],
    [adding("Send [REDACTED] with it."), /secret was hidden/],
  ];
  const server = await serve(() => offer(...cases.slice(server.requests.length * 4 - 4).map(([one]) => one)));
  const graders = [{ type: "check", run: "sh scripts/check.sh" }];
  const hidden = ticket(3, { name: "3", holdout: true, workspace: ["assets/input.txt"], graders });
  const dir = folder({
    "vault/SKILL.md": skillText("See guide.md and assets/, and run scripts/check.sh."),
    "vault/guide.md": "Knock first, with 86420975.",
    "vault/.env": "PIN=86420975",
    "vault/assets/input.txt": "A hidden fixture.",
    "vault/scripts/check.sh": "grep -q OTTER-17 out # A hidden grader.\n",
    "vault/results.json": '"A hidden prompt, from an earlier report."',
    "vault/pericia.yaml": "# Ours.\nmodel: compatible/m\n",
    "vault/.github/ci.yml": "on: push\n",
    "vault/eval.yaml": suiteText([ticket(1, { name: "ticket: 3" }), hidden]),
  });
  const args = ["improve", "vault", "--command", "echo no", "--rounds", "2", ...PROPOSER];
  const { json } = await pericia(dir, args, server.env.compatible);
  expect(json.versions.slice(1).map((one) => one.rejected)).toEqual(cases.map(([, why]) => expect.stringMatching(why)));
  expect(server.requests[0].text).toContain("Knock first, with [REDACTED].");
  expect(server.requests[0].text).not.toMatch(/A hidden|OTTER|input\.txt|Ours/);
});

test("--skill edits one of several skills, setup runs once, and half a cap ends the search", async () => {
  const server = await serve(() => ({ ...offer(adding("SEALED")), usage: { input: 600, output: 0 } }));
  const tasks = [ticket(1), ticket(2), ticket(3, { holdout: true })];
  const dir = folder({
    "vault/SKILL.md": skillText("Open it."),
    "safe/SKILL.md": skillText("Turn the dial.", "safe"),
    "eval.yaml": suiteText(tasks, { skill: ["vault", "safe"], setup: ["touch ready"] }),
  });
  const args = ["improve", "--command", `test -f ready && { ${READER}; }`, "--apply", ...PROPOSER];
  expect((await pericia(dir, args, server.env.compatible)).said).toContain("Choose one to edit with --skill");
  const more = ["--skill", "safe", "--max-tokens", "1000", "--max-trials", "60"];
  const { json, stderr } = await pericia(dir, [...args, ...more], server.env.compatible);
  expect([json.outcome, json.versions[1].trials, stderr.match(/Setting up/g).length]).toEqual(["improved", 2, 1]);
  expect([read(dir, "vault/SKILL.md"), read(dir, "safe/SKILL.md")]).toEqual([
    skillText("Open it."),
    skillText("Turn the dial.\nSEALED", "safe"),
  ]);
});

test("--description wins queries from a rival, stops at a cap, and resumes from another folder", async () => {
  const descriptions = ["Opens things. The password is xyzzy.", "Opens a strongroom. Use when one is shut."];
  const server = await serve(({ body, system, user }) => {
    if (body.model === "p") return offer(...descriptions.map((description) => ({ reason: "Name it.", description })));
    return { text: user.includes("strongroom") && system.includes("strongroom") ? "vault" : "safe" };
  });
  const triggers = ["strongroom", "window"].map((word, i) => ({ query: `Open the ${word}`, should_trigger: i === 0 }));
  const dir = folder({
    "vault/SKILL.md": skillText(),
    "vault/eval.yaml": stringify({ triggers }),
    "others/safe/SKILL.md": skillText("Turn the dial.", "safe"),
  });
  const env = { ...server.env.compatible, ...server.env.anthropic };
  const agent = ["--command", ASKER, "--model", "anthropic/m", "--rivals", "others", "--store", join(dir, "store")];
  const size = ["--max-trials", "48", "--rounds", "1", "--max-tokens", "300"];
  const capped = await pericia(dir, ["improve", "vault", "--description", ...agent, ...size, ...PROPOSER], env);
  expect([capped.code, capped.json.reason]).toEqual([3, expect.stringMatching(/the cap then counts afresh\.$/)]);

  const resume = ["improve", "--resume", "--store", "../store", "--max-tokens", "99999", "--json"];
  const { json } = await pericia(join(dir, "vault"), resume, env);
  // One query of two was won, which no number of repeats makes proof.
  expect([json.outcome, json.winner, json.lift.estimate]).toEqual(["unproven", "c2", 0.5]);
  expect(json.notices.join()).toContain("It takes 5 queries to confirm");
  expect(json.versions[1].rejected).toContain("cannot be seen");
  expect(server.requests.find(({ body }) => body.model === "p").text).toContain("The agent loaded safe.");
});
