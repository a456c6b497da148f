import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { AgentContext, AgentResult } from "../../agents/agent.ts";
import { sha256 } from "../../base/hash.ts";
import type { TrialServers } from "../../mcp/servers.ts";
import { withMcpCalls } from "../../mcp/trajectory.ts";
import { inspect } from "../../sandbox/confined.ts";
import type { TrialDirs } from "../../sandbox/trial-dirs.ts";
import type { TrialRecord } from "../../trial/record.ts";
import { serversOf, type TrialSpec } from "../spec.ts";
import { changesBetween, survey } from "./changes.ts";
import type { TrialContext } from "./context.ts";
import { converse } from "./conversation.ts";
import { keepOriginals } from "./originals.ts";
import { openServers } from "./servers.ts";
import { openSession } from "./session.ts";
import { type StagedArm, stageArm } from "./skills.ts";
import { discardWithFolders, locate, place } from "./stage.ts";
import { UserModel } from "./user-model.ts";

const MOST_UNMOCKED = 20;
const WORKSPACE_BYTES = 25 * 1024 * 1024;
const OUTSIDE_BYTES = 256 * 1024;

/** What an agent did, before it is graded. */
export interface AgentWork
  extends AgentResult,
    Pick<TrialRecord, "changes" | "outside" | "refused" | "alsoLoaded" | "attempt" | "reusedFrom">,
    Pick<TrialRecord, "unanswered" | "unmocked" | "violation" | "userUsage" | "userCost" | "toolLists"> {}

export const NO_WORK: AgentWork = {
  trajectory: [],
  finalMessage: "",
  changes: [],
  outside: [],
  refused: [],
  ms: 0,
  loaded: null,
  listed: null,
  usage: null,
  cost: null,
  modelVersion: null,
};

/** Lets the agent work in a trial's staged folders. Afterwards its processes and the skills are gone, and its files remain. */
export async function attempt(dirs: TrialDirs, spec: TrialSpec, context: TrialContext): Promise<AgentWork> {
  const model = new UserModel(context, spec.prices);
  const servers = await openServers(serversOf(spec), spec.task.input, context, model);
  try {
    if (servers.error) return { ...NO_WORK, error: servers.error };
    const work = await attemptWith(dirs, spec, context, servers, model);
    if (work.limit === "time") servers.noteTimeout();
    const { trajectory, unknown } = withMcpCalls(work.trajectory, servers.calls, servers.offered);
    const unmocked = [...new Set([...servers.uncovered, ...unknown])].slice(0, MOST_UNMOCKED);
    const real = spec.task.input.keepsToolLists ? servers.offered.filter(({ isMock }) => !isMock) : undefined;
    return {
      ...work,
      ...model.spent(),
      trajectory,
      error: servers.error ?? work.error,
      violation: servers.violation,
      unmocked: unmocked.length > 0 ? unmocked : undefined,
      toolLists: real && Object.fromEntries(real.map(({ name, tools }) => [name, tools])),
    };
  } finally {
    await servers.close();
  }
}

async function attemptWith(
  dirs: TrialDirs,
  spec: TrialSpec,
  context: TrialContext,
  servers: TrialServers,
  model: UserModel,
): Promise<AgentWork> {
  const { skills, prices } = spec;
  const { input, probe } = spec.task;
  const scriptFiles = spec.agent.kind === "script" ? spec.agent.files : [];
  const isSubject = (name: string) =>
    probe?.skills?.includes(name) ?? skills.some((skill) => skill.name === name && skill.role === "subject");
  const { agent, blobs, redactor, signal } = context;
  const before = [survey(dirs.workspace), survey(dirs.root, "/")] as const;
  const withOriginals = keepOriginals(dirs.workspace, before[0], input, context);
  const added = scriptFiles.filter(({ path }) => !before[0].has(path));
  await place(dirs, added, blobs);

  const hasServers = servers.offered.length > 0;
  const access = { providers: agent.providers, skills, hasServers };
  const { session, gateway, variables, end } = await openSession(dirs, input, context, access, true);
  // A skill that is only loaded first has taken nothing, so a probe that confirms a theft goes on.
  const endsOn = spec.slot.confirmation ? undefined : probe?.endsOn;
  const hasProbed = (loaded: readonly string[], calls: number) =>
    probe !== undefined &&
    (calls >= probe.maxCalls || loaded.some((name) => isSubject(name) || endsOn?.includes(name)));
  let staged: StagedArm;
  let result: Awaited<ReturnType<typeof converse>>;
  try {
    staged = await stageArm(dirs, spec, agent, session, blobs);
    const given: AgentContext = {
      session,
      gateway,
      skills: staged.skills,
      plugin: staged.plugin,
      servers: servers.offered,
      variables: { ...variables, ...staged.variables },
      timeoutMs: input.timeoutMs,
      maxSteps: input.maxSteps,
      isSettled: probe || hasServers ? (loaded, calls) => servers.isOver || hasProbed(loaded, calls) : undefined,
      prices,
      spend: (usage, id) => context.onUsage(usage, id, "agent"),
      signal,
    };
    // A solution does the whole task at once.
    result = await converse(
      agent,
      given,
      spec.agent.kind === "script" ? { prompt: input.prompt } : input,
      model,
      () => servers.isOver,
    );
  } finally {
    await end();
  }

  const untouched = added.filter(
    ({ path, hash }) =>
      inspect(...locate(dirs, path))?.isFile() && sha256(readFileSync(join(...locate(dirs, path)))) === hash,
  );
  for (const path of [...staged.paths, ...untouched.map((file) => file.path)]) discardWithFolders(dirs, path);
  // Setup steps may have changed any of the task's files.
  const comparison = { dirs, staged: context.setup ? [] : input.workspace, redactor };
  return {
    ...result,
    loaded: result.loaded?.filter(isSubject) ?? null,
    alsoLoaded: result.loaded?.filter((name) => !isSubject(name)),
    listed: skills.some(({ name }) => isSubject(name)) ? result.listed : result.listed && "absent",
    refused: gateway?.observed().refused ?? [],
    changes: withOriginals(
      changesBetween(before[0], survey(dirs.workspace), { ...comparison, maxBytes: WORKSPACE_BYTES }),
    ),
    outside: changesBetween(before[1], survey(dirs.root, "/"), { ...comparison, maxBytes: OUTSIDE_BYTES }),
  };
}
