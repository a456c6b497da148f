import { execFile } from "node:child_process";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { folder, PATH, pericia, ROOT } from "../support/cli.ts";
import type { Script } from "../support/model-server.ts";
import { serve } from "../support/project.ts";

const TOPICS = { refund: "refunds", password: "logins", outage: "Outages" };

/** Loads the skill for a ticket and reads the queue from it. This tests the page's commands, not its skill. */
const readsQueue: Script = ({ text }) => {
  const asked = text.match(/(?:wants a|a forgotten|about an) (refund|password|outage)/)?.[1];
  const queue = asked && text.match(new RegExp(`${TOPICS[asked]} go to queue ([\\w-]+)`))?.[1];
  if (queue) return { text: queue };
  const loads = asked && text.includes("<name>ticket-queues</name>");
  return loads ? { calls: [{ name: "load_skill", input: { skill_name: "ticket-queues" } }] } : { text: "Who knows?" };
};

test("the tutorial's commands lead from an empty folder to a verdict and a zip", async () => {
  const page = readFileSync(join(ROOT, "docs/tutorial.md"), "utf8");
  const [choice, ...steps] = [...page.matchAll(/^```sh\n(.*?)^```$/gms)].map(([, block]) => block);
  expect(choice).toBe("MODEL=local\n");

  const [cwd, bin, server] = [folder(), folder(), await serve(readsQueue)];
  symlinkSync(join(ROOT, "dist/cli/main.js"), join(bin, "pericia"));
  const env = { ...server.env.anthropic, MODEL: "anthropic", PATH: `${bin}:${PATH}`, HOME: folder() };
  const { stdout } = await promisify(execFile)("bash", ["-euc", steps.join("")], { cwd, env });

  expect(stdout).not.toMatch(/\b(warning|error) .*\[[\w-]+\]/);
  const skill = join(cwd, "ticket-queues");
  const run = (await pericia(skill, ["report", "--json"])).json;
  expect(run.verdict).toBe("helps");
  expect(run.sequential).toEqual({ trials: 3, cap: 7 });
  expect((await pericia(skill, ["report", "--triggers", "--json"])).json.queries).toMatchObject([
    { shouldTrigger: true, fired: 2 },
    { shouldTrigger: false, fired: 0 },
  ]);
  const packed = unzipSync(readFileSync(join(cwd, "ticket-queues.zip")));
  expect(Object.keys(packed).filter((path) => !path.endsWith("/"))).toEqual(["ticket-queues/SKILL.md"]);
});
