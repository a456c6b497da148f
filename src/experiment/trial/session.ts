import { join } from "node:path";
import { type Gateway, type GatewayOptions, openGateway } from "../../gateway/index.ts";
import type { SandboxSession } from "../../sandbox/sandbox.ts";
import type { TrialDirs } from "../../sandbox/trial-dirs.ts";
import type { TaskInput } from "../spec.ts";
import type { TrialContext } from "./context.ts";

/** A session in a trial's sandbox, with its way out through the gateway. */
export interface TrialSession {
  session: SandboxSession;
  gateway: Gateway | undefined;
  /** To be set for every command. */
  variables: Record<string, string>;
  /** Resolves once its processes are gone and its token is dead. */
  end(): Promise<void>;
}

type Access = Pick<GatewayOptions, "providers" | "skills"> & { hasServers?: boolean; isForGraders?: boolean };

export const NO_MODEL: Access = { providers: [], skills: [] };

/** With `watch`, there is a gateway even when nothing is allowed, so that refused hosts can be named. */
export async function openSession(
  dirs: TrialDirs,
  input: TaskInput,
  context: TrialContext,
  access: Access,
  watch = false,
): Promise<TrialSession> {
  const { sandbox, scratch, credentials, signal, onRateLimit, onWait } = context;
  const { hosts } = input;
  const { isForGraders } = access;
  const others = [input.serverVariables ?? [], isForGraders ? [] : (input.graderVariables ?? [])].flat();
  const given = Object.entries(input.variables).filter(([name]) => !others.includes(name));
  for (const [alias, name] of Object.entries(input.aliases ?? {})) {
    const value = input.variables[name];
    if (value) given.push([alias, value]);
  }
  const needsGateway =
    access.providers.length > 0 || access.hasServers || (sandbox.kind !== "none" && (watch || hosts.length > 0));

  const gateway = needsGateway
    ? await openGateway({ ...access, scratch, credentials, hosts, signal, onRateLimit, onWait })
    : undefined;
  let session: SandboxSession | undefined;
  const end = async () => {
    await Promise.resolve(session?.stop()).finally(() => gateway?.close());
  };
  try {
    session = sandbox.start(dirs, { gatewaySocket: gateway?.socket, isForGraders });
    const installs = input.setup.length > 0 ? await installVariables(session, context) : {};
    const routes = gateway && session.gatewayUrl ? gateway.variables(session.gatewayUrl, sandbox.localHosts) : {};
    return { session, gateway, variables: { ...installs, ...Object.fromEntries(given), ...routes }, end };
  } catch (error) {
    await end();
    throw error;
  }
}

/** System folders are read-only, so pip and `npm install -g` are pointed at the trial's home. */
async function installVariables(
  session: SandboxSession,
  { sandbox, signal }: TrialContext,
): Promise<Record<string, string>> {
  const prefix = join(session.home, ".local");
  const { stdout: path } = await session.exec('printf %s "$PATH"', { timeoutMs: 30_000, signal });
  return {
    PATH: `${prefix}/bin:${path}`,
    NPM_CONFIG_PREFIX: prefix,
    PYTHONUSERBASE: prefix,
    ...(sandbox.kind !== "none" && { PIP_BREAK_SYSTEM_PACKAGES: "1" }),
  };
}
