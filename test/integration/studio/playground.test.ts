import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../../support/attempt.ts";
import { git, write } from "../../support/cli.ts";
import { followsSkill, project, serve } from "../../support/project.ts";
import {
  button,
  downloaded,
  expectAccessible,
  isInView,
  link,
  openStudio,
  shows,
  visit,
} from "../../support/studio.ts";

const log = (page) => page.getByRole("log");
const unfold = (page, path) => page.locator(".path", { hasText: path }).click();

async function say(page, message: string) {
  await button(page, "Send").waitFor();
  await page.getByLabel("Message").fill(message);
  await button(page, "Send").click();
  await shows(log(page), message);
}

/** A model that gives these replies in turn. */
const scripted = (...replies) => serve(() => replies.shift());

test("a chat outlasts a reload, Try it, another model, its agent and the studio, and its patch is the agent's alone", async () => {
  const lines = (first, last) => [first, ..."bcdefghij", last, ""].join("\n");
  const dir = project(undefined, {
    "list.txt": lines("a", "k"),
    "pericia.yaml": "agents: { clerk: { skills: [./vault] } }",
  });
  const server = await scripted(
    call("bash", { command: "sed -i s/^a/agent/ list.txt" }),
    { reasoning: "Signed thoughts.", text: "Edited." },
    { text: "Still here." },
    call("bash", { command: "head -1 list.txt; echo '<h1>Made</h1>' > new.html" }),
    { text: `${"And on.\n\n".repeat(30)}Back again.` },
  );
  const env = { ...server.env.anthropic, ...server.env.compatible };
  const studio = await openStudio(dir, env);
  const page = await visit(`${studio.url}#/playground/new/clerk`);
  await page.getByLabel("Model").fill("anthropic");
  await say(page, "Edit the list");
  await unfold(page, "list.txt");
  await shows(page.locator(".added"), "agent");
  write(dir, { "list.txt": lines("a", "user") });
  await page.reload();
  await shows(log(page), "Edited.");

  await link(page, "Agents").click();
  await link(page, "clerk").click();
  await button(page, "Try it").click();
  await shows(page, "Ask for something");
  write(dir, { "pericia.yaml": "" });
  await page.getByRole("link", { name: "Edit the list" }).click();
  await shows(log(page), "Edited.");
  await page.getByLabel("Model").fill("compatible/m");
  await say(page, "Are you there");
  await shows(log(page), "Still here.");
  await shows(log(page), 'The agent "clerk" is gone');
  expect(server.requests[2]).toMatchObject({ model: "m", text: expect.stringContaining("Edited.") });
  expect(server.requests[2].text).not.toContain("Signed thoughts.");

  await studio.stop();
  await page.close();
  const again = await visit(`${(await openStudio(dir, env)).url}#/playground`);
  await again.getByRole("link", { name: "Edit the list" }).click();
  await shows(log(again), "Still here.");
  await say(again, "Go on");
  const made = again.locator(".path", { hasText: "new.html" });
  await made.waitFor();
  await expect.poll(() => isInView(made), { timeout: 30_000 }).toBe(true);
  await unfold(again, "new.html");
  await shows(again.frameLocator("iframe"), "Made");
  expect(server.requests[4].text).toMatch(/Still here\..*\nagent\n/s);
  await expectAccessible(again);
  write(dir, { "chat.patch": (await downloaded(button(again, "Download the patch"))).bytes });
  git(dir, "apply", "chat.patch");
  expect(readFileSync(join(dir, "list.txt"), "utf8")).toBe(lines("agent", "user"));
  expect(readFileSync(join(dir, "new.html"), "utf8")).toBe("<h1>Made</h1>\n");

  await again.getByRole("button", { name: "Delete the chat" }).click();
  await button(again.getByRole("dialog"), "Delete").click();
  await shows(again, "Ask for something");
});

test("a wait shows its cause, an empty or filtered reply says so, and Stop keeps the call and its changes", async () => {
  const server = await scripted(
    { status: 429, headers: { "retry-after": "2" } },
    { fault: "silence" },
    call("bash", { command: "echo half > half.txt; sleep 600" }),
    { text: "" },
    { text: "", finish: "filter" },
  );
  const page = await visit(`${(await openStudio(project(), server.env.anthropic)).url}#/playground`);
  await say(page, "One");
  await shows(page, /has met its rate limit\. Try 2 follows after 2 s/);
  await shows(page, /has sent nothing for \d+ s/);
  await button(page, "Stop").click();
  await shows(page, "Stopped.");

  await say(page, "Two");
  await shows(page, /Running bash\. \(/);
  await button(page, "Stop").click();
  await unfold(page, "half.txt");
  await shows(page.locator(".added"), "half");
  await shows(page.locator("summary", { hasText: "sleep 600" }), "Stopped");

  await say(page, "Three");
  await shows(page, "The model's reply was empty.");
  await say(page, "Four");
  await shows(page.getByRole("alert"), "stopped by a filter");
});

test("a first visit with no key gets steps that work", async () => {
  const server = await serve(followsSkill);
  const { ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL } = server.env.anthropic;
  const dir = project();
  const page = await visit(`${(await openStudio(dir, { ANTHROPIC_BASE_URL })).url}#/playground`);
  await button(page, "Use the embedded model").click();
  expect(await page.getByLabel("Model").inputValue()).toBe("local");
  await page.getByLabel("Model").fill("");
  await say(page, "The password?");
  await shows(page.getByRole("alert"), "a file named .env in the skill's folder");
  expect(await page.locator("main").textContent()).not.toMatch(/--[a-z]/);

  write(dir, { "vault/.env": `ANTHROPIC_API_KEY=${ANTHROPIC_API_KEY}\n` });
  await button(page, "Send again").click();
  await shows(page, "It is xyzzy.");
  expect(server.requests[0].key).toBe(ANTHROPIC_API_KEY);
});

test("among several skills, none chooses where a chat is sent", async () => {
  const server = await serve(followsSkill);
  const variables = Object.entries(server.env.compatible).map((pair) => pair.join("="));
  const dir = project(undefined, {
    "other/SKILL.md": "---\nname: other\ndescription: Other.\n---\n",
    "other/.env": variables.join("\n"),
  });
  const { ask } = await openStudio(dir);
  const id = await ask("send", { message: "Hi", model: "compatible/m" });
  await expect
    .poll(async () => (await ask("chat", { id })).entries.at(-1).message, { timeout: 30_000 })
    .toContain("is not set");
  expect(server.requests).toEqual([]);
});
