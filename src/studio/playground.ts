import { lstatSync, readFileSync } from "node:fs";
import { z } from "zod";
import { PericiaError } from "../base/error.ts";
import { oneLine } from "../base/text.ts";
import { newId } from "../store/store.ts";
import { fileView } from "./changed-files.ts";
import { ChatStore, chatId, type StoredChat } from "./chat-store.ts";
import { LiveChat } from "./live-chat.ts";
import { operation } from "./operation.ts";
import type { Project } from "./project.ts";

/** Each open chat holds a copy of the project. Past this many, the idle ones are closed until their next message. */
const MOST_OPEN = 4;
const LISTED = 200;
const CUT_OFF = "The studio ended during this turn, so the agent does not remember it.";

const id = chatId;

/** The chats behind the playground. An agent works on a copy, and nothing that it changes is written to the project. */
export class Playground {
  private readonly project: Project;
  private readonly store: ChatStore;
  /** The one that was used last comes last. */
  private readonly open = new Map<string, LiveChat>();

  constructor(project: Project) {
    this.project = project;
    this.store = new ChatStore(project);
  }

  readonly operations = {
    chats: operation({}, () =>
      this.store
        .ids()
        .slice(0, LISTED)
        .map((id) => this.summaryOf(id)),
    ),

    chat: operation({ id }, ({ id }) => {
      const { state, ...chat } = this.read(id);
      const live = this.open.get(id);
      const loaded = live?.loaded ?? state?.loaded ?? [];
      return { ...chat, loaded, answeredBy: state?.model, cost: state?.cost ?? null, waiting: live?.waiting };
    }),

    chatFiles: operation({ id }, ({ id }) => this.store.changedFiles(id).map(fileView)),

    /** In base64, for `git apply`. */
    chatPatch: operation({ id }, ({ id }) => {
      const file = this.store.patchOf(id);
      if (lstatSync(file, { throwIfNoEntry: false })?.isFile())
        return this.project.redactor.bytes(readFileSync(file)).toString("base64");
      throw new PericiaError("usage", "The chat's patch is no longer in .pericia/changes.", "Send a message first.");
    }),

    /** Begins a turn, which goes on if the page is closed, and gives the chat's id. Without one it is a new chat. */
    send: operation(
      {
        id: id.optional(),
        agent: z.string().optional(),
        model: z.string().min(1).optional(),
        message: z.string().min(1),
      },
      async ({ id, message, ...choice }) => {
        const before = id ? this.read(id) : { id: newId(), updatedAt: "", entries: [], isWorking: false };
        if (before.isWorking) throw new PericiaError("usage", "The agent is still working.", "Wait, or press Stop.");
        const live = this.open.get(before.id) ?? new LiveChat(this.project, this.store);
        live.begin({ ...before, agent: choice.agent, model: choice.model }, message);
        this.open.delete(before.id);
        this.open.set(before.id, live);
        const idle = [...this.open].slice(0, -MOST_OPEN).filter(([, one]) => !one.current);
        await Promise.all(idle.map(([old]) => this.end(old)));
        return before.id;
      },
    ),

    stopChat: operation({ id }, ({ id }) => this.open.get(id)?.stop()),

    deleteChat: operation({ id }, async ({ id }) => {
      await this.end(id);
      this.store.remove(id);
    }),
  };

  async close(): Promise<void> {
    await Promise.all([...this.open.keys()].map((id) => this.end(id)));
  }

  read(id: string): StoredChat {
    const current = this.open.get(id)?.current;
    if (current) return current;
    const chat = this.store.read(id);
    if (chat.isWorking) chat.entries.push({ type: "notice", text: CUT_OFF });
    return { ...chat, isWorking: false };
  }

  /** A damaged chat is listed too, so that it can be deleted. */
  private summaryOf(id: string): { id: string; title: string; agent?: string; updatedAt?: string } {
    try {
      const { entries, agent, updatedAt } = this.read(id);
      return { id, title: oneLine(entries.find((entry) => entry.type === "user")?.text ?? "", 100), agent, updatedAt };
    } catch (error) {
      if (error instanceof PericiaError) return { id, title: "A chat that cannot be read" };
      throw error;
    }
  }

  private async end(id: string): Promise<void> {
    const live = this.open.get(id);
    this.open.delete(id);
    await live?.close();
  }
}
