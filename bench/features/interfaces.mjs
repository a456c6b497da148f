// The ways to reach a feature. Each takes what to do, and gives a function that times it in a session.
// What it does must give the number of things that it dealt with, which is checked against the input's size.
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { editOneSkill, printed } from "../support/world.mjs";

const textOf = (line, session) => (typeof line === "string" ? line : line(session));

/** A whole command, with its start-up. `line` is its words, or a function from the session to them. */
export const cli = (line, count) => (session) => {
  const args = textOf(line, session).split(" ");
  return session.time(async () => count(await session.run(args), session));
};

/** The same command with one worker, which is up before the clock starts. */
export const queue = (line, count) => async (session) => {
  const url = await session.redis();
  await session.serve(["worker", "--queue", url], /Taking trials/);
  return cli(`${textOf(line, session)} --queue ${url}`, count)(session);
};

/** Sends a child a line, and gives the next line that it prints. */
function talkTo(child) {
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const errors = text(child.stderr);
  return async (message) => {
    child.stdin.write(`${JSON.stringify(message)}\n`);
    const { value } = await lines.next();
    if (value === undefined) throw new Error(await errors);
    return JSON.parse(value);
  };
}

/**
 * The first call in a new process, after the import. `use(module, { cwd, env }, session)` is sent there as text, so it
 * can use nothing else of its file.
 */
export const library = (entry, use) => async (session) => {
  const program = `import { createInterface } from "node:readline";
    import * as module from ${JSON.stringify(import.meta.resolve(entry))};
    for await (const line of createInterface({ input: process.stdin })) {
      const session = JSON.parse(line);
      console.log(JSON.stringify((session && (await (${use})(module, { cwd: session.cwd, env: session.env }, session))) ?? null));
    }`;
  const say = talkTo(session.node(["--input-type=module", "--eval", program]));
  await say(null);
  return session.time(() => say(session));
};

/** The page's requests to a running studio, without a browser. `prepare` comes before the clock starts. */
export const studio = (use, prepare) => async (session) => {
  const address = /(http:\S+)\/\?token=(\S+)\s/;
  const { stdout, stderr } = await session.serve(["studio", "--no-open"], address);
  const [, origin, token] = address.exec(stdout + stderr);
  async function ask(name, input = {}) {
    const request = { method: "POST", headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(input) };
    const response = await fetch(`${origin}/api/${name}`, request);
    const body = await response.text();
    if (!response.ok) throw new Error(body);
    // A reply in the playground is a line for each event.
    return JSON.parse(body.trimEnd().split("\n").at(-1));
  }
  await prepare?.(ask, session);
  return session.time(() => use(ask, session));
};

/** A client of `pericia mcp`, from the server's start. */
export const mcp = (use) => (session) =>
  session.time(async () => {
    const say = talkTo(session.pericia(["mcp", "skills"]));
    let id = 0;
    async function ask(method, params = {}) {
      const { result, error } = await say({ jsonrpc: "2.0", id: ++id, method, params });
      if (error || result.isError) throw new Error(JSON.stringify(error ?? result));
      return result;
    }
    const clientInfo = { name: "bench", version: "1" };
    await ask("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
    return use(ask, session);
  });

/** From an edit of one skill until `lint --watch` has printed again, with its wait for further edits. */
export const watch = (count) => async (session) => {
  const server = await session.serve(["lint", "--watch"], /Watching/);
  Object.assign(server, { stdout: "", stderr: "" });
  return session.time(async () => {
    editOneSkill(session.first);
    await printed(server, /info\.[^\n]*\n[\s\S]*Watching/);
    return count(server.stdout);
  });
};
