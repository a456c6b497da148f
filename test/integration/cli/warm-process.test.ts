import { expect, test } from "vitest";
import { folder, pericia, start } from "../../support/cli.ts";
import { evalArgs, project, rewards, skillText, task } from "../../support/project.ts";

const seen = ({ code, stdout, stderr }) => ({ code, stdout, stderr });

// It comes first, while there is only one warm process.
test.skipIf(process.env.PERICIA_TEST_COLD)(
  "an evaluation leaves no file open, so its process serves the next",
  async () => {
    const run = () => pericia(project(), evalArgs("true", "--trials", "1"));
    expect((await run()).pid).toBe((await run()).pid);
  },
);

test("commands in a warm process end as they do in new ones, in turn or at once", async () => {
  const [sound, broken] = [project(), folder({ "café/SKILL.md": skillText("See [it](none.md).", "Café") })];
  const commands = [
    [broken, ["lint"]],
    [sound, ["lint", "--json"]],
    [sound, ["nonsense"]],
    [sound, ["--version"]],
  ];
  const cold = [];
  for (const [cwd, args] of commands) {
    cold.push(seen(await start(cwd, args).ended));
    expect(seen(await pericia(cwd, args))).toEqual(cold.at(-1));
  }
  expect(cold.map(({ code }) => code)).toEqual([1, 0, 2, 0]);
  expect((await Promise.all(commands.map(([cwd, args]) => pericia(cwd, args)))).map(seen)).toEqual(cold);
});

test("a command sees neither an earlier command's variables nor the test runner's", async () => {
  const dir = project([task({ graders: [{ type: "output", contains: "plugh" }] })]);
  const passing = (name, env = {}) =>
    pericia(dir, evalArgs(`echo $${name}`, "--env", name, "--trials", "1", "--no-baseline"), env);
  expect(rewards((await passing("WORD", { WORD: "plugh" })).json)).toEqual([1]);
  expect(process.env).toHaveProperty("VITEST");
  for (const name of ["WORD", "VITEST"])
    expect(await passing(name)).toMatchObject({ code: 2, said: expect.stringContaining(name) });
});
