import type { ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { backoff, failureOf, isRateLimit, waitAfter } from "../models/failure.ts";
import type { Admitted, Denied } from "./admit.ts";
import { type Exchange, type ExchangeOptions, exchange } from "./exchange.ts";
import { asObjects } from "./json.ts";
import type { TrafficLog } from "./traffic-log.ts";

/**
 * Sends a request on and meters the reply. The gateway does the retrying, so that every agent gets the same policy
 * and none of the waiting counts as its time. Only a stream that breaks part-way is left to the agent to repeat.
 */
export async function relay(
  request: Admitted,
  client: ServerResponse,
  traffic: TrafficLog,
  options: Omit<ExchangeOptions, "onProgress">,
) {
  const { endpoint, format, json, isTurn } = request;
  const model = { id: `${endpoint.provider}/${request.model}`, keyVariable: endpoint.key?.variable };
  const conversation = isTurn ? format.conversation(json) : [];
  const tools = format.tools?.(json) ?? asObjects(json.tools);
  const turn = isTurn ? traffic.main.turnOf(model.id, conversation, tools) : undefined;
  const streak = isTurn ? traffic.streak : undefined;
  if (isTurn) traffic.see(conversation, json.tools);
  if (streak) traffic.waits.lose(streak.since);
  const wait = traffic.waits.begin();
  const onProgress = () => {
    wait.since = performance.now();
    traffic.replying.add(request);
  };
  const pauseUntil = (time: number, since: number) => {
    wait.since = since;
    const ms = Math.max(0, Math.ceil(time - performance.now()));
    return sleep(ms, undefined, { signal: options.signal }).finally(() => traffic.waits.lose(since));
  };

  try {
    if (streak) await pauseUntil(streak.retryAt, streak.since);
    for (let tries = (streak?.tries ?? 0) + 1; ; tries++) {
      const since = performance.now();
      wait.since = since;
      const result = await exchange(request, client, { ...options, onProgress });
      const { reading } = result;
      if (reading.complete || !options.signal.aborted) traffic.replying.delete(request);
      if (reading.usage || (isTurn && reading.complete))
        traffic.meter(reading.usage ?? null, model.id, isTurn ? reading.model : undefined);
      if (!turn || traffic.failure?.final || !(result.fault || reading.complete)) return finish(client, result);
      const { fault, limit } = result.fault
        ? { fault: result.fault, limit: undefined }
        : traffic.main.assess(turn, reading);
      if (!fault) {
        traffic.succeed(turn, reading, limit);
        return finish(client, result);
      }

      const pause = backoff(fault, tries);
      const cause = failureOf(model, fault, tries);
      if (cause.kind === "transient" && isRateLimit(fault.refusal)) options.onRateLimit?.();
      const { final, message } = traffic.fail(turn, cause, pause !== undefined);
      traffic.waits.lose(since);
      if (final && !client.headersSent) return deny(client, { status: 400, message });
      if (pause === undefined) return finish(client, result);
      options.onWait?.(waitAfter(model, fault, tries, pause));
      traffic.streak = { tries, since, retryAt: performance.now() + pause };
      if (result.hasBegun) return finish(client, result);
      await pauseUntil(traffic.streak.retryAt, since);
    }
  } finally {
    traffic.waits.end(wait);
  }
}

function finish(client: ServerResponse, { whole, held, fault }: Exchange): void {
  if (client.headersSent) client.end(held);
  else if (whole) client.writeHead(whole.status, whole.headers).end(whole.text);
  else deny(client, { status: 502, message: `The provider ${fault?.summary ?? "did not answer"}.` });
}

/** An error of the gateway's own, in a shape that every vendor's SDK can show. */
export function deny(client: ServerResponse, { status, message }: Denied): void {
  const error = { type: "invalid_request_error", code: status, message: `Pericia's gateway: ${message}` };
  client.writeHead(status, { "content-type": "application/json", "x-should-retry": "false", connection: "close" });
  client.end(JSON.stringify({ type: "error", error }));
}
