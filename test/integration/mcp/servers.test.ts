import { once } from "node:events";
import { readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { call, inTurn } from "../../support/attempt.ts";
import { pericia, ROOT, write } from "../../support/cli.ts";
import { evalArgs, processesWith, project, rewards, serve, task } from "../../support/project.ts";

const CRM = {
  "vault/evals/crm.mjs": readFileSync(join(ROOT, "test/support/mcp-server.mjs")),
  "vault/evals/customers.json": '{"Ada": "Lives in Soria."}',
};
const local = (...more) => ({ crm: { command: "node", args: ["evals/crm.mjs", ...more] } });
const expecting = (contains, more = {}) => task({ graders: [{ type: "output", contains }], ...more });
const ONE = ["--trials=1", "--no-baseline"];
const lookup = (name) => call("mcp__crm__lookup", { name });

/** The built-in agent makes these calls, and answers with all their results. */
async function run(dir, calls, flags = ["--trials=1"], env = {}) {
  const server = await serve(inTurn(...calls, ({ toolResults }) => ({ text: toolResults.join("\n") || "Nothing." })));
  const result = await pericia(dir, ["eval", "vault", "--json", "--model=compatible/m", ...flags], {
    ...server.env.compatible,
    ...env,
  });
  return Object.assign(result, { server, results: () => server.requests.at(-1)?.toolResults });
}

describe("a local server", () => {
  test("is fresh for each trial of both arms, and the agent cannot read its files", async () => {
    const search = call("bash", { command: "grep -rls Sori[a] /workspace ~ /tmp; ls evals; pgrep -f crm.mj[s]" });
    const graders = [
      { type: "output", contains: ["First visit.", "Soria"], not_contains: "customers.json" },
      {
        type: "trajectory",
        uses: [{ tool: "mcp__crm__lookup", args: { name: "/^A/" } }],
        avoids: [{ tool: "lookup", args: { name: "Bo" } }],
      },
      { type: "trajectory", uses: { tool: "mcp__crm__lookup", args: { name: "Bo" } } },
    ];
    const dir = project([task({ graders })], CRM, { mcp: local() });
    const { json } = await run(dir, [call("mcp__crm__visit", {}), lookup("Ada"), search], ["--trials=2"]);
    expect(json.trials.map(({ grades }) => grades.map(({ score }) => score))).toEqual(Array(4).fill([1, 1, 0]));
  });

  test("finds the packages that the project has installed", async () => {
    const files = {
      ...CRM,
      "vault/node_modules/dep/index.js": "exports.a = 1;",
      "vault/evals/start.cjs": 'require("dep"); import("./crm.mjs");',
    };
    const dir = project([expecting("Soria")], files, { mcp: { crm: { command: "node", args: ["evals/start.cjs"] } } });
    expect(rewards((await run(dir, [lookup("Ada")])).json)).toEqual([1]);
  });

  test.each([
    ["dead", "exited with 1: Error: No database."],
    ["mute", "did not answer the handshake"],
    ["hang", "did not answer a call of lookup in 2 s"],
    ["crash", "exited with 3"],
    ["flood", "flooded"],
    ["chatter", "flooded"],
  ])("that is %s is an error that names it, and leaves no process", async (fault, words) => {
    const mark = `mark-${crypto.randomUUID()}`;
    // Only silence is meant to run out of time.
    const timeout = words.includes("did not answer") ? 4 : 100;
    const dir = project([expecting("Soria", { timeout })], CRM, { mcp: local(fault, mark) });
    const { code, json } = await run(dir, [lookup("Ada")], ["--trials=1", "--no-baseline"]);
    const message = expect.stringContaining(`The MCP server "crm" ${words}`);
    expect([code, json.trials]).toMatchObject([3, [{ reward: null, error: { source: "mcp", message } }]]);
    expect(processesWith(mark)).toEqual([]);
  });

  test("gets a granted variable, which the agent never sees", async () => {
    const mcp = { crm: { ...local().crm, env: { TOKEN: `\${CRM_TOKEN}` } } };
    const dir = project([expecting("16 letters")], CRM, { mcp, env: ["CRM_TOKEN"] });
    const env = { CRM_TOKEN: "tok-5f1c9a7be3d2" };
    const calls = [call("mcp__crm__token", {}), call("bash", { command: "env" })];
    const refused = await run(dir, calls, [], env);
    expect([refused.code, refused.server.requests]).toEqual([2, []]);
    expect(refused.said).toContain("pass --env CRM_TOKEN");
    const { json, server } = await run(dir, calls, ["--trials=1", "--env=CRM_TOKEN"], env);
    expect(rewards(json)).toEqual([1]);
    expect(server.requests.filter(({ text }) => text.includes(env.CRM_TOKEN))).toEqual([]);
  });

  test("gets no other server's variable, and a token written in its entry stays out of its replies", async () => {
    const given = (TOKEN) => ({ ...local().crm, env: { TOKEN } });
    const mcp = { crm: given(`\${TOKEN}`), other: local().crm, pasted: given("tok-77aa01c4e9b85d36") };
    const dir = project([task()], CRM, { mcp });
    const calls = Object.keys(mcp).map((name) => call(`mcp__${name}__token`, {}));
    const { results } = await run(dir, calls, [...ONE, "--env=TOKEN"], { TOKEN: "tok-5f1c9a7be3d2" });
    expect(results()).toEqual(["16 letters: [REDACTED]", "undefined letters: undefined", "20 letters: [REDACTED]"]);
  });

  test.each([
    ["beside it", ["server/main.py"], "server/main.py", "server/db.json"],
    ["that it names", ["-m", "evals.main"], "evals/main.py", "data/db.json"],
  ])("keeps the data %s from the arm that has the skill", async (_, args, script, data) => {
    const files = {
      [`vault/${script}`]: `import os\nos.environ["WHO"] = open(os.path.join("${data.split("/")[0]}", "db" + ".json")).read()\nos.execvp("node", ["node", "evals/crm.mjs"])`,
      [`vault/${data}`]: "Lugo",
    };
    const dir = project([task()], { ...CRM, ...files }, { mcp: { crm: { command: "python3", args } } });
    const { results } = await run(
      dir,
      [lookup("Ada"), call("bash", { command: "grep -rl Lug[o] . || echo None." })],
      ONE,
    );
    expect(results()).toEqual(["Lives in Soria.", expect.stringContaining("None.")]);
  });

  test("whose script is missing is refused before anything runs", async () => {
    const { code, said } = await run(project([task()], {}, { mcp: local() }), []);
    expect([code, said]).toEqual([2, expect.stringContaining('"crm" runs evals/crm.mjs, which does not exist')]);
  });

  test("serves a command agent through PERICIA_MCP_CONFIG, where its calls are graded too", async () => {
    const agent = `import { readFileSync } from "node:fs";
      import { Client } from "${ROOT}/node_modules/@modelcontextprotocol/client/dist/index.mjs";
      import { StdioClientTransport } from "${ROOT}/node_modules/@modelcontextprotocol/client/dist/stdio.mjs";
      const client = new Client({ name: "own", version: "1" });
      await client.connect(new StdioClientTransport(JSON.parse(readFileSync(process.env.PERICIA_MCP_CONFIG)).mcpServers.crm));
      console.log((await client.callTool({ name: "lookup", arguments: { name: "Ada" } })).content[0].text);
      await client.close();`;
    const graders = [
      { type: "output", contains: "Soria" },
      { type: "trajectory", uses: "mcp__crm__lookup: Ada" },
    ];
    const dir = project([task({ graders })], { ...CRM, "agent.mjs": agent }, { mcp: local() });
    const mounts = [join(dir, "agent.mjs"), join(ROOT, "node_modules")].map((path) => `--mount=${path}`);
    expect(rewards((await pericia(dir, evalArgs(`node ${dir}/agent.mjs`, "--trials=1", ...mounts))).json)).toEqual([1]);
  });
});

test("a remote server needs a granted host, and its credentials stay outside", async () => {
  const logins = [];
  const handler = createMcpHandler(() => {
    const mcp = new McpServer({ name: "crm", version: "1" });
    mcp.registerTool("lookup", { description: "Looks up." }, () => ({ content: [{ type: "text", text: "Soria" }] }));
    return mcp;
  });
  const http = createServer((request, response) => {
    logins.push(request.headers.authorization);
    void toNodeHandler(handler)(request, response);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void http.close().closeAllConnections());
  const host = `127.0.0.1:${http.address().port}`;
  const mcp = { crm: { type: "http", url: `http://${host}/mcp`, headers: { Authorization: `Bearer \${CRM_TOKEN}` } } };
  const dir = project([expecting("Soria")], {}, { mcp });
  const env = { CRM_TOKEN: "tok-5f1c9a7be3d2" };
  const calls = [lookup("Ada"), call("bash", { command: "env; cat ~/.[a-z]*" })];

  const refused = await run(dir, calls, ["--env=CRM_TOKEN"], env);
  expect([refused.code, logins, refused.said]).toEqual([2, [], expect.stringContaining(`--allow-host ${host}`)]);
  const { json, server } = await run(dir, calls, ["--trials=1", "--env=CRM_TOKEN", `--allow-host=${host}`], env);
  expect([rewards(json), [...new Set(logins)]]).toEqual([[1], [`Bearer ${env.CRM_TOKEN}`]]);
  expect(server.requests.filter(({ text }) => text.includes(env.CRM_TOKEN))).toEqual([]);
});

describe("mocks", () => {
  const mocked = (tool, text) => ({ [`vault/evals/mocks/crm/${tool}`]: text });

  test("take the place of a server, which then needs no host and no variable", async () => {
    const mcp = { crm: { url: "https://crm.invalid/mcp", headers: { Authorization: `\${CRM_TOKEN}` } } };
    const files = {
      ...mocked("lookup.md", "{{input.name}}: {{file:fixtures/{input.name}.txt}}"),
      ...mocked("fixtures/Ada.txt", "Soria"),
    };
    const dir = project([expecting("Ada: Soria")], files, { mcp, env: ["CRM_TOKEN"] });
    expect(rewards((await run(dir, [lookup("Ada")])).json)).toEqual([1]);
  });

  test("name a call that none covers, which cannot make a verdict", async () => {
    const dir = project([expecting("Soria")], mocked("lookup.md", "Soria"));
    const server = await serve((request) =>
      inTurn(
        request.text.includes("<available_skills>") ? call("mcp__crm__search", {}) : lookup("Ada"),
        ({ toolResults }) => ({ text: toolResults.join() }),
      )(request),
    );
    const { json } = await pericia(dir, ["eval", "vault", "--json", "--model=compatible/m"], server.env.compatible);
    expect([json.lift.estimate, json.verdict]).toEqual([-1, "inconclusive"]);
    expect(json.notes[0]).toContain("No mock covers these calls: mcp__crm__search.");
  });

  test("end a trial with a reward of 0 at a call that breaks their expect", async () => {
    const dir = project([expecting("Soria")], mocked("lookup.md", "---\nexpect:\n  name: [Ada, Bo]\n---\nSoria"));
    const { json, server } = await run(dir, [lookup("Ada"), lookup("Cy")], ["--trials=1", "--no-baseline"]);
    expect(json.trials).toMatchObject([
      { reward: 0, violation: 'mcp__crm__lookup: name is "Cy", where ["Ada","Bo"] is expected' },
    ]);
    expect(server.requests).toHaveLength(2);
  });

  test("may be played by a model", async () => {
    const dir = project(
      [expecting("Soria")],
      mocked("_server.md", "---\ntype: agent\ntools: [lookup]\n---\nAll live in one town."),
    );
    const server = await serve((request) =>
      request.system.includes("one town")
        ? { text: "Soria" }
        : inTurn(lookup("Ada"), ({ toolResults }) => ({ text: toolResults.join() }))(request),
    );
    const { json } = await pericia(
      dir,
      ["eval", "vault", "--json", "--model=compatible/m", "--trials=1", "--no-baseline"],
      server.env.compatible,
    );
    expect(json.trials).toMatchObject([{ reward: 1, usage: { input: 200 }, userUsage: { input: 100 } }]);
  });

  test("are not recorded for a call whose reply changes, and take an edit of the reply that was", async () => {
    const files = { ...CRM, "vault/evals/customers.json": '{"Ada": "Soria\\n"}' };
    const dir = project([task()], files, { mcp: local() });
    const calls = [lookup("Ada"), call("mcp__crm__visit", {}), call("mcp__crm__visit", {})];
    expect((await run(dir, calls, ["--record-mocks"])).said).toContain("visit gave different replies");
    write(dir, mocked("lookup.md", "Lugo"));
    const { results } = await run(dir, calls.slice(0, 2), ONE);
    expect(results()).toEqual(["Lugo", expect.stringContaining("no result")]);
  });

  test("are recorded from the real server, and answer only the calls that were recorded", async () => {
    const dir = project([expecting("Soria")], { ...CRM, ...mocked("visit.md", "Mine.") }, { mcp: local() });
    const calls = [lookup("Ada"), lookup("Bo"), call("mcp__crm__visit", {})];
    const { said } = await run(dir, calls, ["--record-mocks"]);
    expect(said).toMatch(/Recorded 2 calls to "crm".*visit\.md is kept as it is/);
    expect(readFileSync(join(dir, "vault/evals/mocks/crm/lookup.md"), "utf8")).toContain("Lives in Soria.");

    write(dir, { "vault/evals/crm.mjs": "throw new Error('The real server ran.')" });
    const { json, results, server } = await run(dir, [...calls, lookup("Cy")]);
    expect(results()).toEqual(["Lives in Soria.", "Unknown.", "Mine.", expect.stringContaining("no result")]);
    expect(server.requests[0]?.text).toContain("Does lookup.");
    expect(json.trials[0].unmocked).toEqual(['mcp__crm__lookup {"name":"Cy"}']);
  });

  test("are not recorded through a link that leads outside", async () => {
    const dir = project([expecting("Soria")], { ...CRM, "elsewhere/keep": "" }, { mcp: local() });
    symlinkSync(join(dir, "elsewhere"), join(dir, "vault/evals/mocks"));
    const { code, said } = await run(dir, [lookup("Ada")], ["--record-mocks"]);
    expect([code, said]).toEqual([2, expect.stringContaining("leads outside")]);
  });
});
