import { type ModelMessage, modelMessageSchema } from "ai";
import { z } from "zod";
import { usageSchema } from "../trial/trajectory.ts";

/** What another chat needs in order to go on from this one. It is plain JSON. */
export const chatStateSchema = z.object({
  model: z.string(),
  messages: z.array(modelMessageSchema),
  loaded: z.array(z.string()),
  usage: usageSchema.nullable(),
  cost: z.number().nullable(),
});
export type ChatState = z.infer<typeof chatStateSchema>;

/** The history as `model` can take it. Reasoning is signed by the model that wrote it, and others refuse it. */
export function historyFor(model: string, state: ChatState): ModelMessage[] {
  if (model === state.model) return state.messages;
  return state.messages.flatMap((message): ModelMessage[] => {
    if (message.role !== "assistant" || typeof message.content === "string") return [message];
    const content = message.content.flatMap((part) =>
      part.type === "text" || part.type === "tool-call" ? { ...part, providerOptions: undefined } : [],
    );
    return content.length > 0 ? [{ role: "assistant", content }] : [];
  });
}
