// Each chat is a folder in .pericia/chats: a JSON file, and the files that its agent has changed.
import { mkdirSync, readdirSync, readFileSync, readlinkSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { PericiaError } from "../base/error.ts";
import { isTaken, isWithin, realPathOf } from "../base/paths.ts";
import { exportedChanges } from "../chat/copies.ts";
import type { Chat } from "../chat/index.ts";
import { chatStateSchema } from "../chat/state.ts";
import { inspect } from "../sandbox/confined.ts";
import { replaceFile } from "../skill/write.ts";
import { locateStore, prepareStore } from "../store/location.ts";
import type { ChangedFile } from "../trial/record.ts";
import { textOf } from "./content.ts";
import type { Project } from "./project.ts";
import { entrySchema } from "./transcript.ts";

export const chatId = z.string().regex(/^\d{8}-\d{6}-[\da-f]{6}$/);

/** As in a trial. The patch holds a larger file too. */
const LARGEST_SHOWN = 10 * 1024 * 1024;

const text = z.string();
const storedChatSchema = z.object({
  id: chatId,
  updatedAt: text,
  agent: text.optional(),
  /** As the user chose it. `state` has the one that answered. */
  model: text.optional(),
  entries: z.array(entrySchema),
  /** A turn has begun and not ended. */
  isWorking: z.boolean(),
  /** Exactly as it was sent, with the names of the agent's skills that it does not list. */
  catalog: z.object({ text, unlisted: z.array(text) }).optional(),
  context: z
    .object({
      tokens: z.number(),
      window: z.number(),
      share: z.number(),
      isEstimate: z.boolean(),
      isWindowAssumed: z.boolean(),
      isCrowded: z.boolean(),
    })
    .optional(),
  state: chatStateSchema.optional(),
});
export type StoredChat = z.infer<typeof storedChatSchema>;

export class ChatStore {
  private readonly project: Project;
  private readonly dir: string;

  constructor(project: Project) {
    this.project = project;
    this.dir = join(project.root, ".pericia", "chats");
  }

  /** Newest first. */
  ids(): string[] {
    const names = this.project.holds(this.dir) ? readdirSync(this.dir) : [];
    return names.filter((name) => chatId.safeParse(name).success).sort((a, b) => b.localeCompare(a));
  }

  read(id: string): StoredChat {
    const file = join(this.folder(id), "chat.json");
    if (!this.project.holds(file)) throw new PericiaError("usage", "There is no such chat.", "Start a new one.");
    try {
      return { ...storedChatSchema.parse(JSON.parse(readFileSync(file, "utf8"))), id };
    } catch (cause) {
      throw new PericiaError("usage", `${this.project.idOf(file)} is damaged.`, "Start a new chat.", { cause });
    }
  }

  write(chat: StoredChat): void {
    const folder = this.folder(chat.id);
    // The store tells git to ignore all of its folder only while nothing else is in it.
    prepareStore(locateStore(undefined, this.project.root));
    mkdirSync(folder, { recursive: true });
    // A chat can come with a cloned repository, so nothing is written through a link that it holds.
    if (!isTaken(join(folder, ".gitignore"))) writeFileSync(join(folder, ".gitignore"), "*\n");
    replaceFile(join(folder, "chat.json"), JSON.stringify(this.project.redactor.value(chat)));
  }

  /** Keeps the agent's changes so far, for the page and the next turn, and as a patch in .pericia/changes. */
  keepChanges(id: string, chat: Chat): void {
    const draft = join(this.folder(id), "changes.new");
    rmSync(draft, { recursive: true, force: true });
    chat.exportChanges(draft);
    rmSync(this.changesOf(id), { recursive: true, force: true });
    renameSync(draft, this.changesOf(id));
    if (exportedChanges(this.changesOf(id)).length > 0) chat.savePatch(id);
    else rmSync(this.patchOf(id), { force: true });
  }

  changesOf(id: string): string {
    return join(this.folder(id), "changes");
  }

  patchOf(id: string): string {
    return join(locateStore(undefined, this.project.root).dir, "changes", `${id}.patch`);
  }

  changedFiles(id: string): ChangedFile[] {
    const dir = this.changesOf(id);
    const bytesOf = (path: string) => {
      const stats = inspect(dir, path);
      return stats?.isFile() && stats.size <= LARGEST_SHOWN ? readFileSync(join(dir, path)) : undefined;
    };
    return exportedChanges(dir).map(({ path, change }): ChangedFile => {
      const stats = inspect(dir, join("b", path));
      if (stats?.isSymbolicLink())
        return { path, change, kind: "link", size: 0, target: readlinkSync(join(dir, "b", path)) };
      const [before, after] = [bytesOf(join("a", path)), bytesOf(join("b", path))];
      const content = after && this.project.redactor.bytes(after).toString("base64");
      return { path, change, kind: "file", size: stats?.size ?? 0, content, original: before && textOf(before) };
    });
  }

  /** Its patch stays. */
  remove(id: string): void {
    rmSync(this.folder(id), { recursive: true, force: true });
  }

  private folder(id: string): string {
    const folder = join(this.dir, id);
    if (isWithin(this.project.root, realPathOf(folder))) return folder;
    throw new PericiaError("usage", ".pericia leads out of the project.", "Make it a plain folder.");
  }
}
