import { z } from "zod";
import type { AgentConversation } from "../agents/agent.ts";
import { ROLE } from "../agents/builtin/index.ts";
import { type Ending, type LoopEvent, runLoop } from "../agents/builtin/loop.ts";
import { streaming } from "../agents/builtin/streaming.ts";
import { summarise } from "../agents/builtin/summary.ts";
import { type Shell, workspaceTools } from "../agents/builtin/workspace-tools.ts";
import { skillReadBy } from "../agents/skill-loads.ts";
import { PericiaError } from "../base/error.ts";
import type { Model } from "../models/open.ts";
import { Bill } from "../models/prices.ts";
import type { Conversation } from "../runtime/conversation.ts";
import type { Skills } from "../runtime/skills.ts";
import type { Tool } from "../runtime/tool.ts";
import type { Applied, ChatEvent, ContextUse, FileChange, Turn, TurnOptions } from "./events.ts";
import type { Memory } from "./memory.ts";
import { savePatch } from "./patch.ts";
import type { ChatSandbox } from "./sandbox.ts";
import { type ChatState, historyFor } from "./state.ts";
import type { WorkspaceCopy } from "./workspace.ts";

const STALL_MS = 180_000;
const LIMITS = "Background processes end with your answer. Git can read the history, but cannot commit.";

export interface ChatParts {
  model: Model;
  skills: Skills;
  sandbox: ChatSandbox;
  memory: Memory;
  instructions: string | undefined;
  maxSteps: number;
  from: ChatState | undefined;
  patch(workspace: WorkspaceCopy): Buffer;
  close(): Promise<void>;
}

type ActiveTurn = Required<TurnOptions>;

/** The built-in agent, over any number of turns. It does one thing at a time: a call made during a turn throws. */
export class Chat implements AgentConversation<Turn> {
  /** `provider/model`. */
  readonly model: string;
  readonly skills: Skills;
  private readonly parts: ChatParts;
  private readonly bill: Bill;
  private conversation: Conversation | undefined;
  private work: Promise<unknown> | undefined;
  private readonly closing = new AbortController();

  constructor(parts: ChatParts) {
    this.parts = parts;
    this.model = parts.model.id;
    this.skills = parts.skills;
    this.bill = new Bill(parts.from);
    if (parts.from) parts.memory.messages.push(...historyFor(this.model, parts.from));
  }

  get context(): ContextUse {
    return this.parts.memory.use;
  }

  get loaded(): string[] {
    return this.conversation?.loaded ?? this.parts.from?.loaded ?? [];
  }

  /** What `openChat` takes as `from.state`. */
  get state(): ChatState {
    const { model, loaded } = this;
    return { model, messages: [...this.parts.memory.messages], loaded, ...this.bill.total() };
  }

  /** One turn. A message that starts with `/name` loads that skill. A provider's failure is a result. */
  send(message: string, options: TurnOptions = {}): Promise<Turn> {
    return this.alone(options, async (turn) => {
      if (message.trim() === "")
        throw new PericiaError("usage", "The message is empty.", "Say what the agent should do.");
      const { sandbox } = this.parts;
      const notice = (text: string) => turn.onEvent({ type: "notice", text });
      sandbox.workspace?.refresh();
      const unreadable = [...(sandbox.workspace?.unreadable ?? [])];
      if (!this.conversation && unreadable.length > 0) notice(`Not copied, being unreadable: ${unreadable.join(", ")}`);
      let written: Applied | undefined;
      const work = (shell: Shell) => this.answer(message, workspaceTools(shell), turn);
      const { answer, limit, error } = await sandbox.withShell(turn.signal, work, {
        refused: (hosts) => notice(`The sandbox refused ${hosts.join(", ")}. --allow-host opens a host.`),
        written(result) {
          written = result;
          if (turn.signal.aborted)
            for (const { path, why } of result.withheld) notice(`Not written: ${path}, because ${why}.`);
        },
      });
      const state = { loaded: this.loaded, context: this.context, ...this.bill.total() };
      return { answer, limit, error: error?.message, ...state, written };
    });
  }

  /** Replaces the history with a summary, and says whether it did. The catalog and the loaded skills stay whole. */
  compact(options: TurnOptions = {}): Promise<boolean> {
    return this.alone(options, (turn) => this.shorten(undefined, turn));
  }

  /** What the agent has changed in its copy, and the folder does not have yet. In place, that is nothing. */
  changes(): FileChange[] {
    this.checkIdle();
    return this.parts.sandbox.workspace?.changes() ?? [];
  }

  diff(): string {
    this.checkIdle();
    const { workspace } = this.parts.sandbox;
    return workspace ? this.parts.patch(workspace).toString() : "";
  }

  apply(): Applied {
    this.checkIdle();
    return this.parts.sandbox.workspace?.apply() ?? { applied: [], withheld: [] };
  }

  /** Keeps the changes in `.pericia/changes`, for `git apply`, and gives the file. A `name` is used again and again. */
  savePatch(name?: string): string {
    this.checkIdle();
    const { workspace } = this.parts.sandbox;
    if (!workspace) throw new PericiaError("usage", "The agent works in place, so there is no patch.", "Use git diff.");
    return savePatch(this.parts.patch(workspace), workspace.folder, name);
  }

  /** Writes the changed files into a new folder, which `openChat` takes as `from.changes`. */
  exportChanges(dir: string): void {
    this.checkIdle();
    this.parts.sandbox.workspace?.exportChanges(dir);
  }

  /** Stops any turn and removes the copy, with the changes that were neither applied nor saved. */
  async close(): Promise<void> {
    this.closing.abort(new PericiaError("usage", "The chat is closed.", "Open another."));
    await Promise.allSettled([this.work]);
    await this.parts.close();
  }

  private async answer(message: string, own: Tool[], turn: ActiveTurn): Promise<Ending & { answer: string }> {
    const { model, skills, memory, sandbox, instructions, maxSteps } = this.parts;
    const { signal, onEvent } = turn;
    const isFirst = !this.conversation;
    this.conversation ??= skills.conversation({ request: message, loaded: this.loaded, dirOf: sandbox.stage });
    const { conversation } = this;
    const system = [`${ROLE} ${LIMITS}`, instructions, conversation.prompt].filter(Boolean).join("\n\n");
    const tools = [...conversation.tools, ...own];
    if (isFirst) {
      for (const skill of conversation.loaded.flatMap((name) => skills.get(name) ?? [])) sandbox.stage(skill);
      memory.begin([system, tools.map(({ name, description, schema }) => [name, description, z.toJSONSchema(schema)])]);
      onEvent({ type: "catalog", text: conversation.prompt });
    }
    const content = conversation.expand(message);
    if (content !== message) onEvent({ type: "skill", name: message.match(/\/(\S+)/)?.[1] ?? "", by: "user" });
    memory.messages.push({ role: "user", content });

    let answer = "";
    let isAwaited = false;
    const record = (event: LoopEvent): void => {
      if (event.type === "reply") [answer, isAwaited] = [event.answer, false];
      else if (event.type === "usage") {
        this.bill.add(event.usage, model.id);
        memory.count(event.usage);
        onEvent({ type: "context", ...memory.use });
      } else {
        const loaded = event.type === "tool" && this.loadedBy(event, conversation);
        onEvent(loaded ? { ...event, loaded } : event);
        if (loaded) onEvent({ type: "skill", name: loaded, by: "model" });
      }
    };
    const ending = await runLoop({
      model: streaming({ ...model, onWait: (wait) => onEvent({ type: "wait", ...wait }) }, (piece) => {
        if (piece.type !== "request") onEvent(piece);
        else if (isAwaited) onEvent({ type: "retry" });
        isAwaited = true;
      }),
      system,
      tools,
      messages: memory.messages,
      maxSteps,
      clock: { spentMs: 0, limitMs: Infinity },
      stallMs: STALL_MS,
      signal,
      onEvent: record,
      compact: async (isOver) => {
        isAwaited = false;
        return (isOver || memory.isFull) && memory.messages.length > 1 && this.shorten(message, turn);
      },
    });
    return { answer: ending.error ? "" : answer, ...ending };
  }

  /** A skill that was read as a file is loaded too, so that compaction keeps it. */
  private loadedBy(event: ChatEvent & { type: "tool" }, conversation: Conversation): string | undefined {
    const name = event.loaded ?? skillReadBy(event, this.skills.skills);
    const skill = name === undefined ? undefined : this.skills.get(name);
    if (skill && !conversation.loaded.includes(skill.name)) conversation.invoke(skill);
    return name;
  }

  /** `request` is the message that the agent is working on, which is kept word for word. */
  private async shorten(request: string | undefined, { signal, onEvent }: ActiveTurn): Promise<boolean> {
    const { model, memory } = this.parts;
    if (!this.conversation || memory.messages.length < 2) return false;
    const before = memory.use.tokens;
    const result = await summarise(model, memory.messages, memory.window, { stallMs: STALL_MS, signal });
    if (result.kind === "reply") this.bill.add(result.usage, model.id);
    if (result.kind !== "reply" || result.text.trim() === "") {
      const why = result.kind === "failed" ? result.message : "The model gave no summary.";
      onEvent({ type: "notice", text: `The history was not compacted. ${why}` });
      return false;
    }
    const parts = [
      this.conversation.reminder(),
      `<summary_of_conversation>\n${result.text}\n</summary_of_conversation>`,
      request && `Go on from there with the user's latest message, which was:\n\n${request}`,
    ];
    memory.replace(parts.filter(Boolean).join("\n\n"));
    onEvent({ type: "compacted", before, after: memory.use.tokens });
    return true;
  }

  private async alone<T>({ signal, onEvent }: TurnOptions, work: (turn: ActiveTurn) => Promise<T>): Promise<T> {
    this.checkIdle();
    const either = AbortSignal.any([this.closing.signal, signal ?? []].flat());
    // It starts a moment later, so that a listener finds the chat busy from the first event on.
    const running = Promise.resolve().then(() => work({ signal: either, onEvent: (event) => onEvent?.(event) }));
    this.work = running;
    try {
      return await running;
    } catch (error) {
      throw either.reason ?? error;
    } finally {
      this.work = undefined;
    }
  }

  private checkIdle(): void {
    this.closing.signal.throwIfAborted();
    if (this.work)
      throw new PericiaError("usage", "The agent is still working.", "Wait for its turn to end, or abort it.");
  }
}
