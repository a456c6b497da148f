import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import type { ModelWait } from "../models/failure.ts";
import { type Credentials, type ForwardedProvider, providerKeys } from "../models/providers.ts";
import { createRedactor, SHORTEST_KEY } from "../trial/redact.ts";
import { admit } from "./admit.ts";
import { carryRequest, carryTunnel, type Network } from "./carry.ts";
import type { AllowedHost } from "./hosts.ts";
import { overreach } from "./reach.ts";
import { deny, relay } from "./relay.ts";
import type { WatchedSkill } from "./skill-detection.ts";
import { type Metering, type Observed, TrafficLog } from "./traffic-log.ts";
import { upstreamOf } from "./upstream.ts";
import { providerVariables, proxyVariables } from "./variables.ts";

/** A socket's whole path must fit in about a hundred bytes. */
const LONGEST_SCRATCH = 80;

export interface BridgeCommand {
  command: string;
  args: string[];
}

export interface GatewayOptions {
  scratch: string;
  credentials: Credentials;
  /** Whose model requests are forwarded. */
  providers: readonly ForwardedProvider[];
  hosts: readonly AllowedHost[];
  /** The staged skills, with the one under test first. */
  skills: readonly WatchedSkill[];
  /** Aborting ends every request and tunnel. The gateway must still be closed. */
  signal: AbortSignal;
  /** Called once for each request that the provider refuses for its rate limit. */
  onRateLimit?(): void;
  onWait?(wait: ModelWait): void;
}

/** One sandbox session's only way out. */
export interface Gateway {
  /** The Unix socket that the session's port is forwarded to. */
  socket: string;
  /** Stands in for every provider's key. */
  token: string;
  providers: readonly ForwardedProvider[];
  /** What programs in the sandbox need to find the providers and the allowed hosts, given its address there. */
  variables(gatewayUrl: string, localHosts?: readonly string[]): Record<string, string>;
  /** A program for the sandbox, whose standard streams are joined to the connection that `accept` is given. */
  bridge(gatewayUrl: string, accept: (connection: Duplex) => void): BridgeCommand;
  observed(): Observed;
  /** Sets how the model requests to come are timed and counted. */
  setMetering(metering: Metering): void;
  /** Ends every connection, after which the token is good for nothing. */
  close(): Promise<void>;
}

export async function openGateway(options: GatewayOptions): Promise<Gateway> {
  const { credentials, hosts, signal } = options;
  const endpoints = await Promise.all(options.providers.map((provider) => upstreamOf(provider, credentials)));
  const redactor = createRedactor(providerKeys(credentials).filter((key) => key.length >= SHORTEST_KEY));
  const token = `pericia-${randomBytes(24).toString("hex")}`;
  const traffic = new TrafficLog(options.skills);
  const ownHosts = new Set<string>();
  const bridges = new Map<string, (connection: Duplex) => void>();
  const connections = new Set<Duplex>();
  let isOpen = !signal.aborted;

  function own(socket: Duplex): void {
    connections.add(socket);
    socket.on("error", () => socket.destroy()).on("close", () => connections.delete(socket));
    if (!isOpen) socket.destroy();
  }
  function hangUp(): void {
    isOpen = false;
    for (const socket of connections) socket.destroy(new Error("the trial has ended"));
  }
  const network: Network = {
    hosts,
    shell: credentials.shell,
    own,
    onRefusal: (host) => traffic.refuse(host),
    onFailure: (host) => traffic.failToReach(host),
  };

  async function serve(request: IncomingMessage, client: ServerResponse): Promise<void> {
    const hungUp = new AbortController();
    client.on("close", () => hungUp.abort());
    const isDirect = request.url?.startsWith("/");
    const url = new URL(`${isDirect ? "http://gateway" : ""}${request.url}`);
    // Some clients send even their requests for the gateway through the proxy.
    if (!isDirect && !ownHosts.has(url.host)) {
      if (url.protocol === "http:") return carryRequest(url, request, client, network);
      return deny(client, { status: 400, message: "Use CONNECT for anything but plain HTTP." });
    }
    const admitted = await admit(request, url, token, endpoints);
    if ("status" in admitted) return deny(client, admitted);
    const denied = overreach(admitted, network);
    if (denied) return deny(client, denied);
    if (traffic.failure?.final) return deny(client, { status: 400, message: traffic.failure.message });
    const exchange = {
      redactor,
      stallMs: traffic.metering.stallMs,
      signal: hungUp.signal,
      onRateLimit: options.onRateLimit,
      onWait: options.onWait,
    };
    await relay(admitted, client, traffic, exchange);
  }

  async function tunnel(request: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const accept = bridges.get(request.url ?? "");
    if (accept) {
      client.unshift(head);
      return accept(client);
    }
    const url = new URL(`https://${request.url}`);
    if (!ownHosts.has(url.host)) return carryTunnel(url, client, head, network);
    client.write("HTTP/1.1 200 Connection established\r\n\r\n");
    client.unshift(head);
    server.emit("connection", client);
  }

  // Whatever a sandbox sends, the worst that can come of it is a closed connection.
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 })
    .on("connection", own)
    .on("request", (request, client) => serve(request, client).catch(() => client.destroy()))
    .on("connect", (request, client, head) => tunnel(request, client, head).catch(() => client.destroy()));
  const folder = Buffer.byteLength(options.scratch) > LONGEST_SCRATCH ? await mkdtemp("/tmp/gateway-") : undefined;
  const socket = join(folder ?? options.scratch, `gateway-${randomBytes(6).toString("hex")}`);
  await once(server.listen(socket), "listening");
  signal.addEventListener("abort", hangUp);
  if (signal.aborted) hangUp();

  return {
    socket,
    token,
    providers: options.providers,
    variables(gatewayUrl, localHosts) {
      ownHosts.add(new URL(gatewayUrl).host);
      return { ...proxyVariables(gatewayUrl, hosts, localHosts), ...providerVariables(gatewayUrl, token, endpoints) };
    },
    bridge(gatewayUrl, accept) {
      const name = `bridge-${bridges.size}.invalid:1`;
      bridges.set(name, accept);
      // Every sandbox has bash. There is no `$` in this, since clients expand variables in a server's command.
      const open = `exec 3<>/dev/tcp/127.0.0.1/${new URL(gatewayUrl).port} && printf 'CONNECT ${name} HTTP/1.0\\r\\n\\r\\n' >&3`;
      // A client that ends it with a signal waits until its streams close, so both copiers must go with it.
      const copy = "cat <&3 & cat <&0 >&3 & trap 'kill %1 %2 2>&-' EXIT; wait %2";
      return { command: "bash", args: ["-c", `${open} && { ${copy}; }`] };
    },
    observed: () => traffic.observed(),
    setMetering(metering) {
      traffic.metering = metering;
    },
    async close() {
      signal.removeEventListener("abort", hangUp);
      hangUp();
      await new Promise((resolve) => server.close(resolve));
      if (folder) await rm(folder, { recursive: true, force: true });
    },
  };
}
