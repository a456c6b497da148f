import { chooseSkills } from "../chat/choices.ts";
import type { ChatEvent } from "../chat/events.ts";
import { type Chat, openChat, savedAgents } from "../chat/index.ts";
import { catalogEntry } from "../runtime/catalog.ts";
import type { ChatStore, StoredChat } from "./chat-store.ts";
import { dotenvFor } from "./keys.ts";
import { failureFrom } from "./operation.ts";
import type { Project } from "./project.ts";
import { TurnWriter } from "./transcript.ts";
import { downloading, type Waiting, waitingFor } from "./waiting.ts";

/** A stored chat with its agent at hand. The agent is opened anew, with the history, whenever a choice has changed. */
export class LiveChat {
  /** Both are set while a turn is under way. */
  current: StoredChat | undefined;
  waiting: Waiting | undefined;
  private readonly project: Project;
  private readonly store: ChatStore;
  /** `key` holds all that it was opened with, and `at` the time of the last turn that it has heard. */
  private agent: { chat: Chat; key: string; at: string } | undefined;
  private turn: { stop: AbortController; ended: Promise<void> } | undefined;

  constructor(project: Project, store: ChatStore) {
    this.project = project;
    this.store = store;
  }

  get loaded(): string[] | undefined {
    return this.current && this.agent?.chat.loaded;
  }

  /** The message is on disk when this returns. */
  begin(before: StoredChat, message: string): void {
    const stored = { ...before, entries: [...before.entries], isWorking: true };
    const writer = new TurnWriter(stored.entries, message);
    this.store.write({ ...stored, updatedAt: before.updatedAt || new Date().toISOString() });
    this.current = stored;
    const stop = new AbortController();
    const ended = this.answer(stored, message, writer, stop.signal)
      .catch((error: unknown) =>
        stop.signal.aborted ? writer.notice("Stopped.") : writer.add({ type: "failure", ...failureFrom(error) }),
      )
      .then(() => this.end(stored, writer));
    this.turn = { stop, ended };
  }

  async stop(): Promise<void> {
    this.turn?.stop.abort();
    await this.turn?.ended;
  }

  async close(): Promise<void> {
    await this.stop();
    await this.closeAgent();
  }

  private async answer(stored: StoredChat, message: string, writer: TurnWriter, signal: AbortSignal): Promise<void> {
    this.waiting = waitingFor("Getting ready.");
    const chat = await this.agentFor(stored, writer, signal);
    const usual = `Waiting for ${chat.model}.`;
    this.waiting = waitingFor(usual);
    const onEvent = (event: ChatEvent) => {
      writer.record(event);
      if (event.type === "context") stored.context = event;
      if (event.type === "catalog") stored.catalog = catalogOf(chat, event.text);
      if (event.type === "wait")
        this.waiting = { ...waitingFor(event.cause), since: this.waiting?.since ?? Date.now() };
      else if (event.type !== "retry")
        this.waiting = waitingFor(event.type === "call" ? `Running ${event.name}.` : usual);
    };
    writer.end(await chat.send(message, { signal, onEvent }));
  }

  private async agentFor(stored: StoredChat, writer: TurnWriter, signal: AbortSignal): Promise<Chat> {
    const { project } = this;
    const { root: cwd, env, grants } = project;
    const agent = stored.agent === undefined ? undefined : savedAgents(cwd).get(stored.agent);
    if (stored.agent !== undefined && !agent) {
      writer.notice(`The agent "${stored.agent}" is gone, so the chat goes on with the project's skills.`);
      stored.agent = undefined;
    }
    const skills = agent ? undefined : project.survey().skills.map(({ dir }) => dir);
    const own = agent && (await chooseSkills({ cwd, env, given: undefined, agent }));
    const dirs = skills ?? own?.skills.flatMap(({ dir }) => dir ?? []) ?? [];
    const dotenv = dotenvFor(project, dirs, stored.model ?? agent?.model);
    const key = JSON.stringify([agent, stored.model, dirs, dotenv]);
    if (this.agent?.key === key && this.agent.at === stored.updatedAt) return this.agent.chat;

    await this.closeAgent();
    const chat = await openChat({
      ...grants,
      ...{ cwd, env, signal, skills, as: stored.agent, model: stored.model, dotenv: dotenv?.variables },
      from: stored.state && { state: stored.state, changes: this.store.changesOf(stored.id) },
      onDownload: (download) => {
        this.waiting = downloading(download);
      },
    });
    this.agent = { chat, key, at: stored.updatedAt };
    if (stored.state && stored.state.model !== chat.model) writer.notice(`From here on the model is ${chat.model}.`);
    if (dotenv) writer.notice(`The key comes from ${dotenv.file}.`);
    return chat;
  }

  /** However the turn ended, what the agent has said and changed is kept. */
  private end(stored: StoredChat, writer: TurnWriter): void {
    const { agent } = this;
    // An agent that has not heard the latest turn knows less than the store does.
    const chat = agent?.at === stored.updatedAt ? agent.chat : undefined;
    Object.assign(stored, { isWorking: false, updatedAt: new Date().toISOString() });
    this.waiting = undefined;
    try {
      if (agent && chat) {
        Object.assign(stored, { state: chat.state, context: chat.context });
        agent.at = stored.updatedAt;
      }
      this.store.write(stored);
      if (chat) this.store.keepChanges(stored.id, chat);
      this.current = undefined;
    } catch (error) {
      // It stays in memory, and the next turn tries again.
      writer.add({ type: "failure", message: "The chat could not be saved.", next: failureFrom(error).message });
    }
  }

  private async closeAgent(): Promise<void> {
    const { agent } = this;
    this.agent = undefined;
    await agent?.chat.close();
  }
}

function catalogOf({ skills }: Chat, text: string): StoredChat["catalog"] {
  const unlisted = skills.skills.filter((skill) => !text.includes(catalogEntry(skill)));
  return { text, unlisted: unlisted.map(({ name }) => name) };
}
