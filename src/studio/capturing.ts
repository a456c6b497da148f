// Saving a chat as a test: `pericia capture` from the page.
import { z } from "zod";
import { PericiaError } from "../base/error.ts";
import { sha256 } from "../base/hash.ts";
import { isWithin, realPathOf } from "../base/paths.ts";
import { oneLine } from "../base/text.ts";
import { openConversation } from "../capture/conversation.ts";
import { exchangesOf, fit } from "../capture/exchange.ts";
import { planCapture, previewCapture, writeCapture } from "../capture/index.ts";
import { isSkill, outlineOf } from "../capture/turns.ts";
import { Machine } from "../doctor/machine.ts";
import { discoverSkills } from "../skill/discover.ts";
import { chatId, type StoredChat } from "./chat-store.ts";
import { listingOf } from "./diff.ts";
import { operation } from "./operation.ts";
import type { Project } from "./project.ts";
import { inScreenWords } from "./screen-words.ts";

const turn = z.int().min(1);
const shape = {
  chat: chatId,
  skill: z.string(),
  turn,
  lastTurn: turn.optional(),
  name: z.string().optional(),
  expect: z.array(z.string().min(1)).optional(),
  shouldTrigger: z.boolean().optional(),
};

export function captureOperations(project: Project, readChat: (id: string) => StoredChat) {
  const { root: cwd, env } = project;

  function logOf(chat: string) {
    const trajectory = readChat(chat).entries.filter(
      (entry) => entry.type !== "notice" && entry.type !== "call" && entry.type !== "failure",
    );
    return { trajectory };
  }

  /** `digest` stands for all that would be written. */
  async function planOf({ chat, skill, ...request }: z.output<z.ZodObject<typeof shape>>) {
    const plan = await planCapture({ ...request, log: logOf(chat), into: project.skill(skill).dir }, { cwd, env });
    const outside = plan.files.find(({ path }) => !isWithin(cwd, realPathOf(path)));
    if (outside) {
      const message = `${project.idOf(outside.path)} leads out of the project.`;
      throw new PericiaError("usage", message, "Start the studio in a folder that holds the skill's suite.");
    }
    return { plan, digest: sha256(JSON.stringify(plan.files.map(({ path, content }) => [path, sha256(content)]))) };
  }

  return {
    /** `first` is the request that message `turn` belongs to, and `likely` the skill that it is about, if that can be told. */
    captureChoices: operation({ chat: chatId, turn }, async (input) => {
      const { turns } = await outlineOf(await openConversation(logOf(input.chat), new Machine(cwd, env)));
      const request = exchangesOf(turns).findLast((one) => one.request.number <= input.turn)?.request;
      const first = request?.number ?? 1;
      const skills = project
        .survey()
        .skills.flatMap(({ id, dir }) => discoverSkills([dir], 0).skills.map((skill) => ({ ...skill, id })));
      const loadedIn = (some: typeof turns) =>
        some.flatMap(({ loads }) => loads.flatMap((load) => skills.find((skill) => isSkill(load.skill, skill)) ?? []));
      const fitting = () =>
        skills
          .map((skill) => ({ ...skill, fit: fit(request?.text ?? "", skill) }))
          .filter((one) => one.fit > 0 || skills.length === 1)
          .sort((a, b) => b.fit - a.fit);
      const own = turns.filter(({ number }) => number >= first && number <= input.turn);
      const likely = loadedIn(own)[0] ?? fitting()[0] ?? loadedIn(turns.filter(({ number }) => number < first)).at(-1);
      return {
        first,
        likely: likely?.id,
        skills: skills.map(({ id }) => id),
        messages: turns.map(({ number, text }) => ({ number, text: oneLine(text, 60) })),
      };
    }),

    previewCapture: operation(shape, async (input) => {
      const { plan, digest } = await planOf(input);
      const files = previewCapture(plan).map(({ path, text, ...file }) => {
        return { ...file, path: project.idOf(path), listing: text === null ? null : listingOf(text) };
      });
      return { digest, files, messages: plan.messages, notices: plan.notices.map(inScreenWords) };
    }),

    /** Writes only what the preview with this digest showed, and gives the suite's path. */
    saveCapture: operation({ ...shape, digest: z.string() }, async ({ digest: shown, ...input }) => {
      const { plan, digest } = await planOf(input);
      if (digest === shown) return project.idOf(writeCapture(plan).suite);
      throw new PericiaError(
        "usage",
        "A file has changed since the preview, so nothing was saved.",
        "Press Preview again.",
      );
    }),
  };
}
