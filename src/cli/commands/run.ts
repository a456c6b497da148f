import { text } from "node:stream/consumers";
import type { Command } from "commander";
import { PericiaError } from "../../base/error.ts";
import type { ChatEvent, Turn } from "../../chat/events.ts";
import type { ChatOptions } from "../../chat/index.ts";
import { type Chat, openChat } from "../../chat/index.ts";
import { EXIT } from "../exit.ts";
import { Interrupted, interruptibly } from "../interrupt.ts";
import { type SandboxFlags, withSandbox } from "../options.ts";
import { ProgressDisplay } from "../progress.ts";
import { confirm, isInteractive, printJson } from "../terminal.ts";
import { listed, wholeUpTo } from "../values.ts";
import { converse } from "./run-chat.ts";
import { RunDisplay } from "./run-display.ts";

type ChatFlag = "as" | "model" | "skills" | "inPlace" | "context" | "maxSteps";

interface RunFlags extends Pick<ChatOptions, ChatFlag>, SandboxFlags {
  json?: true;
}

export function addRun(program: Command): void {
  const command = program
    .command("run")
    .summary("give a task to the built-in agent with your skills, or chat with it")
    .description("Runs the built-in agent in a sandbox, on a copy of this folder, and offers you its changes.")
    .argument("[prompt]", "the task, or - to read it from standard input (default: a chat)")
    .option("--as <name>", "a saved agent from pericia.yaml")
    .option("--model <provider/model>", "the model to use")
    .option("--skills <names or folders>", "only these skills (default: all that are installed)", listed)
    .option("--in-place", "work in this folder itself, with .git and the hosts' configuration read-only")
    .option("--context <tokens>", "the model's context window, where it is not known", wholeUpTo(100_000_000))
    .option("--max-steps <n>", "the most requests in one turn (default: 50)", wholeUpTo(10_000))
    .option("--json", "print one JSON document; needs a prompt");
  withSandbox(command, "the agent").action(async (prompt: string | undefined, flags: RunFlags) => {
    process.exitCode = await runCommand(prompt, flags);
  });
}

async function runCommand(written: string | undefined, flags: RunFlags): Promise<number> {
  const { mount: mounts, env: passEnv, allowHost: allowHosts, json, ...same } = flags;
  if (json && written === undefined)
    throw new PericiaError("usage", "--json needs a prompt.", 'Pass one, or "-" to read it from standard input.');
  const prompt = written === "-" ? await text(process.stdin) : written;
  const downloads = new ProgressDisplay(process.stderr);
  const options = { ...same, cwd: process.cwd(), env: { ...process.env }, mounts, passEnv, allowHosts };
  const chat = await interruptibly((signal) =>
    openChat({ ...options, signal, onDownload: (download) => downloads.show({ type: "download", ...download }) }),
  ).finally(() => downloads.close());

  const display = new RunDisplay({ isChat: prompt === undefined, printsAnswer: !json });
  const events: ChatEvent[] = [];
  let turn: Turn | undefined;
  let mayAsk = false;
  try {
    display.opened(chat, flags);
    if (prompt === undefined) {
      const code = await converse(chat, display);
      mayAsk = code !== EXIT.interrupted;
      return code;
    }
    const onEvent = (event: ChatEvent) => {
      if (json && !["text", "reasoning", "wait"].includes(event.type)) events.push(event);
      display.show(event);
    };
    turn = await interruptibly((signal) => chat.send(prompt, { signal, onEvent }));
    display.ended(turn);
    mayAsk = !json;
    return turn.error || turn.limit ? EXIT.unmeasured : EXIT.fine;
  } finally {
    const left = await settle(chat, display, mayAsk).finally(() => chat.close());
    if (json && turn) printJson({ model: chat.model, prompt, ...turn, ...left, events });
  }
}

/** However it ends, the agent's changes are either applied or kept as a patch. */
async function settle(chat: Chat, display: RunDisplay, mayAsk: boolean) {
  const offered = chat.changes();
  if (offered.length > 0) {
    const asks = mayAsk && isInteractive();
    display.changes(offered, asks ? chat.diff() : undefined);
    const isWanted =
      asks &&
      (await interruptibly((signal) => confirm("Apply them to this folder?", signal)).catch((error) => {
        if (!(error instanceof Interrupted)) throw error;
        display.print("");
        return false;
      }));
    if (isWanted) display.applied(chat.apply());
  }
  const changes = chat.changes();
  const patch = changes.length > 0 ? chat.savePatch() : null;
  if (patch) display.saved(changes, patch);
  return { changes, patch };
}
