// A conversation as an example of the work, short enough for a model to draft from.
import { isUtf8 } from "node:buffer";
import { abridge } from "../base/text.ts";
import type { Log } from "../doctor/history/log.ts";
import type { Machine } from "../doctor/machine.ts";
import { sourceOf } from "./conversation.ts";
import { detailsOf } from "./details.ts";
import { chooseExchange } from "./exchange.ts";
import type { Fixture } from "./fixtures.ts";
import { outlineOf, withoutCommand } from "./turns.ts";

const LONGEST = { conversation: 30_000, file: 2000, files: 10 };

export interface LoggedExample {
  request: string;
  text: string;
  commands: string[];
  corrections: string[];
  notices: string[];
}

/** The whole conversation, without secrets or home paths. Undefined if the user says nothing in it. */
export async function exampleOf(log: Log, name: string, machine: Machine): Promise<LoggedExample | undefined> {
  const source = sourceOf(log, name);
  const outline = await outlineOf(source);
  if (outline.turns.length === 0) return undefined;
  const exchange = chooseExchange(outline.turns, undefined, outline.turns[0]?.number);
  const { request, steps, commands, fixtures, scrubber } = await detailsOf(source, outline, outline.turns, machine);
  const corrections = scrubber.value(exchange.corrections.map(({ text }) => text));
  const asked = withoutCommand(request, exchange.request) || request;
  return { request: asked, text: describeWork(steps, fixtures), commands, corrections, notices: [...source.notices] };
}

export function describeWork(steps: readonly string[], fixtures: readonly Fixture[]): string {
  const files = fixtures.slice(0, LONGEST.files).map(({ path, content }) => {
    const text = isUtf8(content) ? abridge(content.toString(), LONGEST.file) : "[not text]";
    return `The file ${path}, before the work:\n${text}`;
  });
  return [...files, abridge(steps.join("\n\n"), LONGEST.conversation)].join("\n\n");
}
