// Each pinned client has a conversation with a scripted model, and the log that it wrote is captured.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { CLIENTS as ADAPTERS } from "../../../src/agents/clients/index.ts";
import { call } from "../../support/attempt.ts";
import { ROOT } from "../../support/cli.ts";
import { CLIENTS } from "../../support/drivers.ts";
import { HOST_OF, machineWith, skill } from "../../support/installed.ts";

const SALES = "who,sum\nana,10\n\nbo,20\n";
const CORRECTION = "No, that is wrong. Leave out VAT.";
const SUMMARY = "<state_snapshot>Earlier work, in brief.</state_snapshot>";

const READ = {
  claude: call("Read", { file_path: "/workspace/data/sales.csv" }),
  codex: CLIENTS.codex.shell("sed -n '1,200p' data/sales.csv"),
  gemini: call("read_file", { file_path: "data/sales.csv" }),
  opencode: call("read", { filePath: "data/sales.csv" }),
};

/** Settings under which a client compacts the conversation when it next goes on, and how its log then shows that. */
const COMPACTING = {
  claude: { files: () => ({}), mark: "compact_boundary" },
  codex: {
    files: (base) => ({ "~/.codex/config.toml": `${base}\nmodel_auto_compact_token_limit = 5000\n` }),
    mark: '"type":"compacted"',
  },
  gemini: {
    files: (base) => ({
      "~/.gemini/settings.json": JSON.stringify({ ...JSON.parse(base), model: { compressionThreshold: 0.00001 } }),
    }),
    mark: "<state_snapshot>",
  },
  opencode: {
    files: () => ({
      "opencode.json":
        '{"provider": {"compatible": {"models": {"scripted": {"limit": {"context": 50000, "output": 100}}}}}}',
    }),
    mark: '"type":"compaction"',
  },
};

test.each(["claude", "codex", "gemini", "opencode"] as const)("%s: resumed, compacted, and captured", async (name) => {
  const machine = await machineWith(name, ".", [{ name: "crm", command: "node", args: ["/workspace/crm/server.mjs"] }]);
  const [client, dir] = [CLIENTS[name], `${ADAPTERS[name].skillsDir}/report`];
  machine.put({
    [`${dir}/SKILL.md`]: skill("report"),
    "data/sales.csv": SALES,
    "crm/server.mjs": readFileSync(join(ROOT, "test/support/mcp-server.mjs")),
    "crm/customers.json": '{"ana": "Ana is in Spain."}',
  });
  await machine.exec(["git", "init", "-q"]);
  const work = [
    client.load("report"),
    READ[name],
    client.mcp("crm", "lookup", { name: "ana" }),
    client.write("report.md", "Total 30"),
    client.shell("cat report.md; echo eva,5 > data/sales.csv"),
  ];
  const question = { text: "Which currency?", usage: { input: 90_000, output: 10 } };
  await machine.run({ prompt: "Write the report for /workspace/data/sales.csv.", replies: [...work, question] });
  machine.put(COMPACTING[name].files(machine.settings));
  if (name === "claude") await machine.run({ prompt: "/compact", resumes: true, replies: [{ text: SUMMARY }] });
  const reply = ({ text, user }) => ({
    text: /state_snapshot/.test(text) && !user.endsWith("Euros.") ? SUMMARY : "30 EUR.",
  });
  await machine.run({ prompt: "Euros.", resumes: true, replies: [reply] });
  machine.put(name === "gemini" ? { "~/.gemini/settings.json": machine.settings } : {});
  await machine.run({ prompt: CORRECTION, resumes: true, replies: [{ text: "25 EUR." }] });

  const { conversations } = await machine.pericia(["capture"]);
  expect(conversations).toMatchObject([
    { client: HOST_OF[name], signs: [{ kind: "corrected", skill: "report", detail: CORRECTION }] },
  ]);
  const [{ id, file }] = conversations;
  const { stdout: marked } = await machine.exec([
    "sh",
    "-c",
    'cat "$0"* | grep -acF "$1"',
    file,
    COMPACTING[name].mark,
  ]);
  expect(Number(marked)).toBeGreaterThan(0);

  const { task, trigger } = await machine.pericia(["capture", id, "--into", "report", "--yes"]);
  const read = (path) => readFileSync(machine.outside(`${dir}/${path}`), "utf8");
  expect(trigger).toBeNull();
  expect(parse(read("eval.yaml")).tasks).toEqual([
    {
      name: task,
      instruction: "Write the report for data/sales.csv.",
      workspace: [{ src: `evals/files/${task}/data/sales.csv`, dest: "data/sales.csv" }],
      user: { knows: 'Asked "Which currency?", you say: Euros.' },
      graders: [{ type: "assertions", assertions: [expect.stringContaining(CORRECTION)] }],
    },
  ]);
  expect(read(`evals/files/${task}/data/sales.csv`)).toBe(SALES);
  expect(read("evals/mocks/crm/lookup.md")).toBe("---\ntype: fixed\n---\n\nAna is in Spain.\n");
});
