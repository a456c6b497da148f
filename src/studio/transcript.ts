// A chat as the page shows it, built up from the agent's events.
import { z } from "zod";
import type { ChatEvent, Turn } from "../chat/events.ts";
import type { Limit } from "../trial/record.ts";
import { trajectorySchema } from "../trial/trajectory.ts";
import { inScreenWords } from "./screen-words.ts";

export const entrySchema = z.discriminatedUnion("type", [
  ...trajectorySchema.element.options,
  z.object({ type: z.literal("notice"), text: z.string() }),
  /** A call without a result. It is under way if it is the last entry of a chat that is working. */
  z.object({ type: z.literal("call"), name: z.string(), input: z.unknown() }),
  z.object({ type: z.literal("failure"), message: z.string(), next: z.string() }),
]);
export type ChatEntry = z.infer<typeof entrySchema>;

const LIMITS: Record<Limit, string> = {
  time: "It ran out of time.",
  steps: "It ran out of steps.",
  context: "It ran out of context.",
  output: "Its reply was cut off by the cap on its length.",
};

/** Adds one turn to `entries`. */
export class TurnWriter {
  private readonly entries: ChatEntry[];
  /** The entries from here on belong to a reply that has not ended. */
  private settled: number;

  constructor(entries: ChatEntry[], message: string) {
    this.entries = entries;
    this.settled = entries.push({ type: "user", text: message });
  }

  add(entry: ChatEntry): void {
    this.settled = this.entries.push(entry);
  }

  notice(text: string): void {
    this.add({ type: "notice", text: inScreenWords(text) });
  }

  record(event: ChatEvent): void {
    const { entries } = this;
    const last = entries.at(-1);
    switch (event.type) {
      case "text":
      case "reasoning":
        if (entries.length > this.settled && last?.type === event.type) last.text += event.text;
        else entries.push({ ...event });
        break;
      case "retry":
        entries.length = this.settled;
        break;
      case "context":
        this.settled = entries.length;
        break;
      case "tool":
        if (last?.type === "call") entries.pop();
        this.add(event);
        break;
      case "call":
        this.add(event);
        break;
      case "notice":
        this.notice(event.text);
        break;
      case "compacted":
        this.notice(`The history was summarised, from ${event.before} tokens to ${event.after}.`);
    }
  }

  end({ answer, error, limit }: Turn): void {
    const why = error ?? (limit && LIMITS[limit]);
    if (why) this.add({ type: "failure", message: "The agent gave no answer.", next: inScreenWords(why) });
    else if (answer.trim() === "") this.notice("The model's reply was empty.");
  }
}
