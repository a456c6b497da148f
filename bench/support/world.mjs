// What several benchmarks share: the command line as a child, and a scripted provider.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { stringify } from "yaml";
import { PERICIA } from "./measure.mjs";

export function writeSkill(dir, suite) {
  mkdirSync(dir, { recursive: true });
  const description = "Opens the vault. Use when asked for its password.";
  writeFileSync(
    join(dir, "SKILL.md"),
    `---\nname: vault\ndescription: ${description}\n---\n\nThe password is xyzzy.\n`,
  );
  writeFileSync(join(dir, "eval.yaml"), stringify(suite));
  return dir;
}

export function editOneSkill(dir) {
  appendFileSync(join(dir, "SKILL.md"), "\nSay what you did.\n");
}

/** With no variables but PATH and `env`. */
export function launch(args, cwd, env, nodeFlags = []) {
  const options = { cwd, env: { PATH: process.env.PATH, ...env }, stdio: ["ignore", "pipe", "pipe"] };
  const child = spawn(process.execPath, [...nodeFlags, PERICIA, ...args], options);
  const one = { child, stdout: "", stderr: "", isOver: false };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      one[name] += text;
    });
  }
  one.ended = once(child, "close").then(([code]) => Object.assign(one, { code, isOver: true }));
  return one;
}

/** Waits until what a launched command has printed, its output and then its errors, matches `pattern`. */
export async function printed(one, pattern) {
  while (!pattern.test(one.stdout.slice(-1000) + one.stderr)) {
    if (one.isOver) throw new Error(one.stderr);
    await sleep(5);
  }
}

/** Chat Completions on loopback. `script(body)` gives `{ text }` or `{ call }`, with any `fault`, or `{ status }`. */
export async function startProvider(script) {
  async function serve(request, response) {
    const body = await json(request);
    const { text, call, fault, status } = await script(body);
    if (fault === "silence") return;
    const type = body.stream && !status ? "text/event-stream" : "application/json";
    response.writeHead(status ?? 200, { "content-type": type, ...(status === 429 && { "retry-after": "1" }) });
    if (status) return response.end(JSON.stringify({ error: { message: `Scripted error ${status}` } }));
    const fn = call && { name: call.name, arguments: JSON.stringify(call.input) };
    const calls = call && [{ index: 0, id: `call_${body.messages.length}`, type: "function", function: fn }];
    const message = { role: "assistant", content: text ?? "", tool_calls: calls };
    const reason = call ? "tool_calls" : "stop";
    const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 };
    const reply = (choice, more) =>
      JSON.stringify({ id: "1", model: "m", choices: [{ index: 0, ...choice }], ...more });
    const whole = reply({ message, finish_reason: reason }, { usage });
    const [start, rest] = body.stream
      ? [
          `data: ${reply({ delta: message })}\n\n`,
          `data: ${reply({ delta: {}, finish_reason: reason }, { usage })}\n\ndata: [DONE]\n\n`,
        ]
      : [whole.slice(0, 40), whole.slice(40)];
    if (fault === "cut") response.write(start, () => response.destroy());
    else response.end(start + rest);
  }
  const server = createServer((request, response) => serve(request, response).catch(() => response.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    env: { OPENAI_COMPATIBLE_BASE_URL: `http://127.0.0.1:${server.address().port}/v1` },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
