import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { messageOf } from "../base/error.ts";
import { oneLine } from "../base/text.ts";
import type { ModelWait } from "../models/failure.ts";
import { type Fault, stalledFor, UNFINISHED } from "../models/failure.ts";
import type { Redactor } from "../trial/redact.ts";
import type { Admitted } from "./admit.ts";
import { holdsOnlyUsage } from "./formats/chat.ts";
import type { ParsedReply } from "./formats/format.ts";
import { framingOf, type StreamEvent } from "./framing.ts";
import { asObject, asText, type Json, parseJson } from "./json.ts";

const RETURNED = /^(content-type|(x-)?request-id|anthropic-ratelimit-.*|openai-model|x-codex-.*)$/;

export interface ExchangeOptions {
  redactor: Redactor;
  stallMs: number;
  /** The agent has hung up, or the gateway has closed. */
  signal: AbortSignal;
  onProgress(): void;
  onRateLimit?(): void;
  onWait?(wait: ModelWait): void;
}

export interface Exchange {
  reading: ParsedReply;
  fault?: Fault;
  /** A reply that was not streamed. The agent has seen none of it yet. */
  whole?: { status: number; headers: Record<string, string>; text: string };
  /** The events of a stream that the agent has not been sent. */
  held?: Buffer;
  /** The agent has had part of the reply, so only it can ask again. */
  hasBegun?: boolean;
}

/** One try at a request. A stream goes on to the agent as it comes, and `client` is left open. */
export async function exchange(request: Admitted, client: ServerResponse, options: ExchangeOptions): Promise<Exchange> {
  const { redactor } = options;
  const reading: ParsedReply = {};
  const read = (data: Json) => {
    const news = Object.entries(request.format.read(data, reading)).filter(([, value]) => value);
    Object.assign(reading, Object.fromEntries(news));
  };
  const held: Buffer[] = [];
  let hasBegun = false;
  const stop = new AbortController();
  const abort = () => stop.abort();
  const stall = setTimeout(abort, options.stallMs);
  options.signal.addEventListener("abort", abort);
  try {
    options.signal.throwIfAborted();
    const { url, headers, body } = request;
    // A redirect would take the key to another address.
    const response = await request.endpoint.fetch(url, {
      method: "POST",
      headers,
      body,
      redirect: "error",
      signal: stop.signal,
    });
    const received = redactor.value(Object.fromEntries(response.headers));
    const returned = Object.fromEntries(Object.entries(received).filter(([name]) => RETURNED.test(name)));

    // Whole events are passed on, so that no key can slip through in two halves.
    const send = (...parts: Buffer[]) => {
      if (!client.headersSent) client.writeHead(200, returned);
      client.write(Buffer.concat(parts));
    };
    const onComment = (text: string) => framing && send(framing.comment(redactor.text(text)));
    function onEvent({ event, data }: StreamEvent) {
      const json = asObject(parseJson(data));
      read(json);
      if (!framing || (request.hidesUsage && holdsOnlyUsage(json))) return;
      if (!hasBegun && (json.type === "ping" || json.type === "keepalive")) return onComment("ping");
      // Until the reply proper begins, a stream that fails can be replaced by another.
      held.push(framing.encode({ event: event && redactor.text(event), data: redactor.text(data) }));
      hasBegun ||= !reading.error && !request.format.isOpening?.(json);
      send(...(hasBegun ? held.splice(0) : []));
    }
    const framing = response.ok ? await framingOf(received["content-type"] ?? "", { onEvent, onComment }) : undefined;
    const chunks: Uint8Array[] = [];
    for await (const chunk of response.body ?? []) {
      stall.refresh();
      if (response.ok) options.onProgress();
      if (framing) framing.feed(chunk);
      else chunks.push(chunk);
      if (client.writableNeedDrain) await once(client, "drain", { signal: stop.signal });
    }
    if (framing) {
      framing.feed();
      return { reading, held: Buffer.concat(held), hasBegun, fault: faultIn(reading, request, redactor) };
    }

    const text = new TextDecoder().decode(Buffer.concat(chunks));
    const whole = { status: response.status, headers: returned, text: redactor.text(text) };
    if (!response.ok) {
      const summary = `answered ${whole.status}: ${errorText(parseJson(whole.text) ?? whole.text)}`;
      return { reading, whole, fault: { refusal: { ...whole, headers: received }, summary } };
    }
    for (const data of [parseJson(text)].flat()) read(asObject(data));
    return { reading, whole, fault: faultIn(reading, request, redactor) };
  } catch (error) {
    if (reading.complete || options.signal.aborted) return { reading, hasBegun };
    if (stop.signal.aborted) return { reading, hasBegun, fault: stalledFor(options.stallMs) };
    // fetch says only "fetch failed", and keeps the reason in the cause.
    const text = redactor.text(messageOf(asObject(error).cause ?? error) || messageOf(error));
    return { reading, hasBegun, fault: { refusal: { text }, summary: `failed: ${oneLine(text, 300)}` } };
  } finally {
    clearTimeout(stall);
    options.signal.removeEventListener("abort", abort);
  }
}

function faultIn({ error, complete }: ParsedReply, { isTurn }: Admitted, redactor: Redactor): Fault | undefined {
  if (!error) return complete || !isTurn ? undefined : UNFINISHED;
  const redacted = redactor.value(error);
  return { refusal: { text: JSON.stringify(redacted) }, summary: `failed: ${errorText(redacted)}` };
}

function errorText(body: unknown): string {
  const error = asObject([body].flat()[0]).error ?? body;
  return oneLine(asText(asObject(error).message) || asText(error) || JSON.stringify(error), 300);
}
