import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { CLIENTS_BIN } from "../../scripts/test-tools/clients.mjs";
import { CLIENTS } from "../../src/agents/clients/index.ts";
import { shellWord } from "../../src/base/text.ts";
import { openGateway } from "../../src/gateway/index.ts";
import { createTrialDirs } from "../../src/sandbox/trial-dirs.ts";
import { inTurn, surroundings } from "./attempt.ts";
import { ROOT, write } from "./cli.ts";
import { CLIENTS as DRIVERS } from "./drivers.ts";
import type { Reply } from "./model-server.ts";
import { serve } from "./project.ts";

export const HOST_OF = { claude: "claude-code", codex: "codex", gemini: "gemini-cli", opencode: "opencode" };

export const skill = (name: string, description = `About ${name}.`, more = "") =>
  `---\nname: ${name}\ndescription: ${description}\n${more}---\nThe body of ${name}.\n`;

/**
 * A machine with one real client and Pericia on it, in the sandbox, so that both see the same paths and nothing of the
 * developer's. Paths start at /workspace, or with `~/` at a fresh home.
 */
export async function machineWith(name: keyof typeof HOST_OF, cwd = ".", servers: object[] = []) {
  const { provider } = DRIVERS[name];
  let script = inTurn({ text: "Done." });
  const server = await serve((request) => script(request));
  const mounts = [dirname(CLIENTS_BIN), ...["dist", "node_modules", "package.json"].map((path) => join(ROOT, path))];
  const options = await surroundings(server.env[provider], mounts);
  const dirs = createTrialDirs(options.scratch);
  const gateway = await openGateway({ ...options, providers: [provider], hosts: [], skills: [] });
  const session = options.sandbox.start(dirs, { gatewaySocket: gateway.socket });
  onTestFinished(async () => {
    await session.stop();
    await gateway.close();
  });

  const outside = (path: string) =>
    path.startsWith("~/") ? join(dirs.home, path.slice(2)) : join(dirs.workspace, path);
  const put = (files: Record<string, string | Buffer>) =>
    write("/", Object.fromEntries(Object.entries(files).map(([path, content]) => [outside(path), content])));
  const model = { gemini: "gemini-2.5-flash", opencode: "scripted" }[name as string];
  const job = { provider, model, url: `${session.gatewayUrl}/${provider}`, token: gateway.token, home: session.home };
  const launch = CLIENTS[name].launch({ ...job, prompt: "", servers });
  put(Object.fromEntries(Object.entries(launch.files ?? {}).map(([path, text]) => [`~/${path}`, text])));
  mkdirSync(outside(cwd), { recursive: true });

  function exec(words: string[], env = {}, stdin = "") {
    const variables = { ...gateway.variables(session.gatewayUrl ?? ""), ...launch.env, ...env };
    const command = `cd ${shellWord(cwd)} && ${words.map(shellWord).join(" ")}`;
    return session.exec(command, { env: variables, stdin, timeoutMs: 100_000, signal: options.signal });
  }

  async function pericia(args: string[], env = {}) {
    const { stdout, stderr } = await exec(["node", join(ROOT, "dist/cli/main.js"), ...args, "--json"], env);
    if (!stdout) throw new Error(stderr);
    return JSON.parse(stdout);
  }

  return {
    put,
    exec,
    outside,
    /** What the client needs in its settings to reach the scripted model. */
    settings: Object.values(launch.files ?? {})[0] ?? "",
    link(path: string, target: string) {
      mkdirSync(dirname(outside(path)), { recursive: true });
      symlinkSync(target, outside(path));
    },
    /** Runs the client once, and gives all the text of its first request. `resumes` goes on with the last conversation. */
    async run({ prompt = "Hello.", args = [] as string[], env = {}, replies = [] as Reply[], resumes = false } = {}) {
      script = inTurn(...replies, ...(resumes ? [] : [{ text: "Done." }]));
      const before = server.requests.length;
      const usual = CLIENTS[name].launch({ ...job, prompt, servers, resumes }).args;
      const { stderr } = await exec([CLIENTS[name].program, ...usual, ...args], env, prompt);
      const request = server.requests[before];
      if (!request) throw new Error(`${name} asked no model: ${stderr}`);
      return request.text;
    },
    pericia,
    doctor: (args: string[] = [], env = {}) => pericia(["doctor", "--host", HOST_OF[name], ...args], env),
  };
}

const OWN_SKILLS = new Set(
  `dataviz update-config keybindings-help code-review simplify fewer-permission-prompts loop claude-api
  workflow-authoring run plugin-authoring init security-review imagegen openai-docs skill-creator skill-installer
  antigravity-support customize-opencode`.split(/\s+/),
);

const entry = (name: string, description = "") => `${name}: ${description.replace(/\s+/g, " ").trim()}`;

/** The catalog in a request as sorted "name: description" lines, without the client's own skills. */
export function catalogIn(name: keyof typeof HOST_OF, request: string) {
  const after = (start: string, end: string) => request.split(start)[1]?.split(end)[0] ?? "";
  const xml = /<name>(.*)<\/name>\s*<description>([\s\S]*?)<\/description>\s*<location>/g;
  const matches = {
    claude: after("with the Skill tool:\n", "\n\n")
      .replaceAll("&lt;", "<")
      .replaceAll("&gt;", ">")
      .matchAll(/^- (\S+?)(?: \(\S+\))?(?:: (.*))?$/gm),
    codex: request.matchAll(/^- (.+?): (.*)\(file: .*\)$/gm),
    gemini: request.matchAll(xml),
    opencode: request.matchAll(xml),
  }[name];
  return [...matches].flatMap(([, one, description]) => (OWN_SKILLS.has(one) ? [] : entry(one, description))).sort();
}

export function catalogPredicted({ hosts: [{ skills }] }) {
  return skills.flatMap(({ name, description }) => (description === null ? [] : entry(name, description))).sort();
}
