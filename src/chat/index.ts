import { resolve } from "node:path";
import type { Environment } from "../base/environment.ts";
import { PericiaError } from "../base/error.ts";
import { type Download, type Model, openModel } from "../models/open.ts";
import { createScratch } from "../sandbox/scratch.ts";
import { Chat } from "./chat.ts";
import { chooseModel, chooseSkills, windowOf } from "./choices.ts";
import { Memory } from "./memory.ts";
import { findGit, patchOf } from "./patch.ts";
import { type ChatSandboxOptions, openChatSandbox } from "./sandbox.ts";
import { savedAgent } from "./saved-agents.ts";
import type { ChatState } from "./state.ts";
import type { WorkspaceCopy } from "./workspace.ts";

export type { Chat } from "./chat.ts";
export type * from "./events.ts";
export { type SavedAgent, saveAgent, savedAgents } from "./saved-agents.ts";
export type { ChatState } from "./state.ts";

export interface ChatOptions extends ChatSandboxOptions {
  /** A saved agent's name. `model`, `instructions` and `skills` replace its own. */
  as?: string;
  model?: string;
  instructions?: string;
  /** Names of installed skills, or folders. The default is every skill in the hosts' usual folders. */
  skills?: readonly string[];
  /** The model's context window in tokens, where Pericia does not know it. */
  context?: number;
  /** The most requests in one turn. The default is 50. */
  maxSteps?: number;
  /** Goes on from an earlier chat's `state`, and from the folder that its `exportChanges` wrote. */
  from?: { state: ChatState; changes?: string };
  /** The variables of a `.env`. They give a key where the shell has none, and none enters the sandbox. */
  dotenv?: Environment;
  /** Aborts the opening alone. */
  signal?: AbortSignal;
  /** Called for an embedded model's download. */
  onDownload?(download: Download): void;
}

const LEAST_WINDOW = 1000;

/** Makes every check and starts nothing that costs money. The chat must be closed. */
export async function openChat(options: ChatOptions): Promise<Chat> {
  const { env, dotenv = {}, from, context, maxSteps = 50, signal = new AbortController().signal } = options;
  const cwd = resolve(options.cwd);
  if (context !== undefined && !(context >= LEAST_WINDOW))
    throw new PericiaError(
      "usage",
      `A context of ${context} tokens is too small.`,
      "Give it in tokens, such as 32000.",
    );
  const agent = options.as === undefined ? {} : savedAgent(cwd, options.as);
  const credentials = { shell: env, file: dotenv };
  const id = chooseModel(options.model ?? agent.model, cwd, credentials);
  const memory = new Memory(context ?? windowOf(id));
  const skills = await chooseSkills({ cwd, env, given: options.skills, agent, window: memory.window });
  const git = findGit(env);

  const scratch = createScratch();
  let model: Model | undefined;
  const close = async () => void (await Promise.all([model?.close?.(), scratch.remove()]));
  try {
    const sandbox = await openChatSandbox({ ...options, cwd }, skills, scratch.dir);
    if (from?.changes) sandbox.workspace?.importChanges(from.changes);
    const onProgress = (download: Download) => options.onDownload?.(download);
    model = await openModel(id, { credentials, cwd, signal, onProgress });
    const instructions = options.instructions ?? agent.instructions;
    const patch = (workspace: WorkspaceCopy) => patchOf(workspace, git, scratch.dir);
    return new Chat({ model, skills, sandbox, memory, instructions, maxSteps, from: from?.state, patch, close });
  } catch (error) {
    await close();
    throw error;
  }
}
