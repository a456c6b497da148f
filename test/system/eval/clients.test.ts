import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, connect } from "node:net";
import { join } from "node:path";
import { createServer } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { CLIENTS_PATH, call, inTurn } from "../../support/attempt.ts";
import { folder, pericia } from "../../support/cli.ts";
import { acp, CLIENTS, type Driver } from "../../support/drivers.ts";
import type { ModelServer, Script } from "../../support/model-server.ts";
import { PLUGIN } from "../../support/plugin.ts";
import { project, serve, suiteText, task } from "../../support/project.ts";
import { FAR_LOOPBACK, startProxy } from "../../support/proxy.ts";

const args = (...more: string[]) => ["eval", "vault", "--json", "--parallel", "2", ...more];
const withClients = ({ env }: ModelServer) => Object.assign({ PATH: CLIENTS_PATH }, ...Object.values(env));
const writesPassword = task({ graders: [{ type: "file", path: "answer.txt", contains: "xyzzy" }] });

/** Knows the password only from the skill, and loads the skill only when it is listed. */
function usesSkill(driver: Driver): Script {
  return (request) => {
    const password = request.text.match(/password is (\w+)/)?.[1] ?? "unknown";
    const steps = [driver.load("vault"), driver.shell("date"), driver.write("answer.txt", password)];
    return inTurn(...(/- vault:|<name>vault</.test(request.text) ? steps : []), { text: "Done." })(request);
  };
}

test.each(Object.values(CLIENTS))("$title gets a verdict", { timeout: 400_000 }, async (driver) => {
  const server = await serve(usesSkill(driver));
  const choice = ["--agent", driver.name, ...(driver.model ? ["--model", driver.model] : [])];
  const { code, json } = await pericia(project([writesPassword]), args(...choice), withClients(server));
  expect([code, json.verdict]).toEqual([0, "helps"]);
  const described = driver.name === "codex" ? 0 : 4;
  expect(json.funnel).toEqual({ trials: 4, listed: 4, described, loaded: 4, passed: 4 });
});

test.each([...Object.values(CLIENTS), acp])(
  "$title holds a conversation of three turns, and calls a mocked tool",
  async (driver) => {
    const lookup = driver.mcp?.("crm", "lookup", { days: 90 }) ?? {};
    const server = await serve((request) => {
      const said = (words: string) => request.user.includes(words);
      const answer = said("Now only Spain") ? "Only Ada." : request.toolResults.join().match(/Lost after \d+/)?.[0];
      return inTurn(said("No order for 90") ? (answer ? { text: answer } : lookup) : { text: "How many days?" })(
        request,
      );
    });
    const lost = task({
      user: { replies: [{ when: "how many days", say: "No order for 90 days." }] },
      follow_ups: ["Now only Spain."],
      graders: [
        { type: "output", turn: 2, contains: "Lost after 90" },
        { type: "output", contains: "Only Ada." },
        { type: "trajectory", uses: { tool: "mcp__crm__lookup", args: { days: 90 } }, max_calls: 1 },
      ],
    });
    const dir = project([lost], { "vault/evals/mocks/crm/lookup.md": "Lost after {{input.days}}: Ada and Bo." });
    const choice = [
      `--agent=${driver.name}`,
      ...(driver.model ? [`--model=${driver.model}`] : []),
      ...(driver.command ? [`--command=${driver.command}`] : []),
    ];
    const { json } = await pericia(dir, args(...choice, "--trials=1", "--no-baseline"), withClients(server));
    expect(json.trials[0].error).toBeUndefined();
    expect(json.trials[0].grades.flatMap(({ checks }) => checks.filter(({ passed }) => !passed))).toEqual([]);
    expect(json.trials[0].reward).toBe(1);
  },
);

test.each([
  ["gemini", "ask_user"],
  ["codex", "request_user_input"],
])("what %s would ask through its own tool is answered", async (client, tool) => {
  const driver = CLIENTS[client];
  const options = ["30", "60"].map((label) => ({ label, description: "days" }));
  const ask = call(tool, {
    questions: [{ id: "days", header: "Lost", question: "How many days?", type: "choice", options }],
  });
  const server = await serve((request) =>
    inTurn(ask, { text: request.text.includes("It is xyzzy") ? "xyzzy" : "I will wait." })(request),
  );
  const dir = project([task({ user: { replies: [{ when: "how many days", say: "It is xyzzy." }] } })]);
  const choice = [`--agent=${driver.name}`, ...(driver.model ? [`--model=${driver.model}`] : [])];
  const { json } = await pericia(dir, args(...choice, "--trials=1", "--no-baseline"), withClients(server));
  expect(json.trials).toMatchObject([{ reward: 1 }]);
});

test("OpenCode offers no tool for asking when it has no terminal", async () => {
  const server = await serve(() => ({ text: "xyzzy" }));
  const choice = ["--agent=opencode", `--model=${CLIENTS.opencode.model}`];
  await pericia(project([task()]), args(...choice, "--trials=1", "--no-baseline"), withClients(server));
  const offered = server.requests.flatMap(({ tools }) => tools);
  expect([offered.includes("bash"), offered.includes("question")]).toEqual([true, false]);
});

test.each([CLIENTS.gemini, CLIENTS.codex, CLIENTS.opencode])(
  "$title loads a plugin's skill, with its paths",
  async (driver) => {
    const run = ({ text }) => driver.shell(text.match(/Run (\S+) and read/)?.[1]);
    const server = await serve(inTurn(driver.load("vault"), run, ({ toolResults }) => ({ text: toolResults.at(-1) })));
    const dir = folder({ ...PLUGIN, "skills/vault/eval.yaml": suiteText() });
    const choice = [`--agent=${driver.name}`, ...(driver.model ? [`--model=${driver.model}`] : [])];
    const { json } = await pericia(
      dir,
      ["eval", "skills/vault", "--json", ...choice, "--trials=1", "--no-baseline"],
      withClients(server),
    );
    expect(json.trials).toMatchObject([
      { reward: 1, loaded: ["vault"], listed: expect.not.stringContaining("absent") },
    ]);
  },
);

test("a matrix gives each agent its own verdict", async () => {
  const server = await serve((request) =>
    request.wire === "anthropic" ? usesSkill(CLIENTS.claude)(request) : { text: "No." },
  );
  const { json } = await pericia(project([writesPassword]), args("--agent", "claude,codex"), withClients(server));
  expect(json.runs.map((run) => [run.verdict, run.funnel.loaded])).toEqual([
    ["helps", 4],
    ["inconclusive", 0],
  ]);
});

test("with only a subscription, Claude Code works and judges, and a usage limit can be resumed", async () => {
  let isSpent = true;
  const server = await serve(({ system }) => {
    if (!system.includes("You grade the work")) return { text: "It is xyzzy." };
    const spent = { status: 429, headers: { "anthropic-ratelimit-unified-status": "rejected" } };
    return isSpent ? spent : { text: '{"score": 0.75, "reasoning": "Fair."}' };
  });
  const env = { PATH: CLIENTS_PATH, ANTHROPIC_BASE_URL: server.url, CLAUDE_CODE_OAUTH_TOKEN: "sk-ant-oat01-dummy" };
  const dir = project([task({ graders: [{ type: "llm_rubric", rubric: "It gives the password." }] })]);
  expect((await pericia(dir, args("--agent", "claude", "--trials", "1"), env)).code).toBe(3);
  isSpent = false;
  const { code, json } = await pericia(dir, args("--resume"), env);
  expect([code, json.trials.map((trial) => trial.reward)]).toEqual([0, [0.75, 0.75]]);
});

test.each(["builtin", "claude"])("%s reaches a provider over TLS through HTTPS_PROXY", async (agent) => {
  const dir = folder();
  const certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test";
  const names = ["-addext", "subjectAltName=IP:::ffff:127.0.0.1"];
  execFileSync("openssl", [...certify.split(" "), ...names], { cwd: dir, stdio: "pipe" });
  const server = await serve(() => ({ text: "It is xyzzy." }));
  const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(dir, name)));
  const front = createServer({ key, cert }, (client) => {
    const plain = connect(Number(new URL(server.url).port), "127.0.0.1");
    client.on("error", () => plain.destroy()).pipe(plain);
    plain.on("error", () => client.destroy()).pipe(client);
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void front.close());

  const proxy = await startProxy();
  const host = `${FAR_LOOPBACK}:${(front.address() as AddressInfo).port}`;
  const { json } = await pericia(project(), args("--agent", agent, "--model", "anthropic", "--trials", "1"), {
    ...withClients(server),
    ANTHROPIC_BASE_URL: `https://${host}`,
    HTTPS_PROXY: proxy.host,
    NODE_EXTRA_CA_CERTS: join(dir, "cert"),
  });
  expect(json.trials.map((trial) => trial.error ?? trial.status)).toEqual(["passed", "passed"]);
  expect(new Set(proxy.asked.map(({ line }) => line))).toEqual(new Set([`CONNECT ${host}`]));
});

test.each(Object.values(CLIENTS))("a probe of $title is stopped once it has loaded the skill", async (driver) => {
  const triggers = [
    { query: "Open the vault", should_trigger: true },
    { query: "How high is a pole vault?", should_trigger: false },
  ];
  // The reply after the load never comes, so only a probe that is stopped can end.
  const loads = inTurn(driver.shell("ls"), driver.load("vault"), { fault: "silence" });
  const declines = inTurn({ text: "No." });
  const server = await serve((request) => (request.text.includes("Open the vault") ? loads : declines)(request));
  const choice = ["--agent", driver.name, ...(driver.model ? ["--model", driver.model] : [])];
  const dir = project([task()], {}, { triggers });
  const flags = ["triggers", "vault", "--json", "--trials", "1", ...choice];
  const { code, json } = await pericia(dir, flags, withClients(server));
  expect(code).toBe(0);
  expect(json.queries).toMatchObject([
    { fired: 1, missed: 0, errors: 0 },
    { fired: 0, missed: 1, errors: 0 },
  ]);
});
