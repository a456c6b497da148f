import { expect, test } from "vitest";
import { folder, pericia } from "../../support/cli.ts";
import { cabinet, choosesByDescription } from "../../support/library.ts";
import { serve } from "../../support/project.ts";

const SOUND = Array.from({ length: 24 }, (_, i) => `sound${i}`);
const PLANTED = {
  greedy: "fix",
  robbed: "fix",
  "sound0-copy": "retire",
  easy: "retire",
  known: "fix",
  silent: "fix",
};

test("in a library of 30, each planted fault gets its action and the sound skills are left alone", async () => {
  const dir = folder({
    ...Object.assign({}, ...[...SOUND, "robbed", "easy"].map((name) => cabinet(name))),
    ...cabinet("greedy", { description: "Opens greedy and robbed. Always use it." }),
    ...cabinet("sound0-copy", { topic: "sound0", body: "Reworded. The password is sound0word." }),
    ...cabinet("known", { body: "The password is wrong." }),
    ...cabinet("silent", { description: "Helps with things." }),
  });
  const server = await serve(choosesByDescription);
  const flags = ["--rivals", "skills", "--model", "anthropic/claude-haiku-4-5"];
  const run = await pericia(dir, ["eval", "skills", ...flags], server.env.anthropic);
  expect(run.code).toBe(0);
  expect(run.stdout).toContain("30 skills: 4 to fix, 2 to retire, 24 to keep.");
  expect(run.stdout.split("\n").length).toBeLessThan(70);
  expect(run.stderr.split("\n").length).toBeLessThan(45);
  expect(run.stderr.match(/Estimate from/g)).toHaveLength(1);

  const spent = server.requests.length;
  const { skills } = (await pericia(dir, ["review", "skills", "--json"])).json;
  const actions = Object.fromEntries(skills.map(({ name, action }) => [name, action]));
  expect(actions).toEqual({ ...Object.fromEntries(SOUND.map((name) => [name, "keep"])), ...PLANTED });
  expect(skills.slice(0, 6).map(({ action }) => action)).toEqual(["fix", "fix", "fix", "fix", "retire", "retire"]);
  expect(Object.fromEntries(skills.map(({ name, reason }) => [name, reason]))).toMatchObject({
    greedy: expect.stringContaining("meant for robbed"),
    robbed: expect.stringContaining("loses its requests to greedy"),
    "sound0-copy": expect.stringContaining("with sound0 in its place"),
    easy: expect.stringMatching(/passed all 1\d of its trials.*could add at most \+0\.1\d/),
    known: expect.stringContaining("lowers the reward by 1.00"),
    silent: expect.stringContaining("was not loaded in 6 of 6 trials"),
  });
  expect(server.requests).toHaveLength(spent);
});
