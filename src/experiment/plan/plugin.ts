import { basename } from "node:path";
import { sha256 } from "../../base/hash.ts";
import { allOf } from "../../base/text.ts";
import { withMode } from "../../skill/files.ts";
import { declaringFiles, skillsOf } from "../../skill/plugin.ts";
import { sharedFiles } from "../../skill/plugin-files.ts";
import type { Suite, SuitePlugin, SuiteTask } from "../../suite/suite.ts";
import type { StagedPlugin } from "../spec.ts";
import { obstacleTo, type ServerGrants, snapshotServer } from "./servers.ts";
import type { Snapshot } from "./skills.ts";
import type { PlannedTask } from "./task.ts";

const MOST_EXPLAINED = 2;

export interface PluginSnapshot extends Snapshot {
  grants: ServerGrants;
  /** Whether one of its servers is to run, if it can. */
  starts(server: string): boolean;
}

/** A plugin's servers are the same for all tasks, so they go by what every task was granted. */
export function pluginSnapshotFor(
  suite: Suite,
  tasks: readonly PlannedTask[],
  snapshot: Snapshot,
  isReal: boolean,
): PluginSnapshot {
  const { variables = {}, hosts = [] } = tasks[0]?.grants ?? {};
  const isEverywhere = (host: string) => tasks.every(({ grants }) => grants.hosts.some((one) => one.host === host));
  return {
    ...snapshot,
    grants: { variables, hosts: hosts.filter(({ host }) => isEverywhere(host)) },
    starts(name) {
      const goesWithout = ({ mocks, servers = {} }: SuiteTask) =>
        servers[name] === null || mocks?.some((mock) => mock.name === name);
      if (suite.tasks.every(goesWithout)) return false;
      if (isReal || suite.surroundings.startsPluginServers !== false) return true;
      snapshot.notice({
        file: suite.file,
        message: `The server "${name}" is started only as a mock. --record-mocks writes one.`,
      });
      return false;
    },
  };
}

/** What an agent that does not load plugins by itself goes without. */
export function unusedParts(plugin: StagedPlugin | undefined): string[] {
  const parts = Object.entries({ hooks: "hooks", agents: "sub-agents", commands: "commands" }).flatMap(([key, name]) =>
    plugin && (key in plugin.manifest || plugin.files.some(({ path }) => path.startsWith(`${key}/`))) ? name : [],
  );
  return parts.length > 0 ? [`The plugin's ${allOf(parts)} work only with --agent claude, and were not measured.`] : [];
}

/** A plugin as trials get it. A server that cannot run is left out and named, since a plugin often lists many that a task does not need. */
export function snapshotPlugin(plugin: SuitePlugin, snapshot: PluginSnapshot): StagedPlugin {
  const { blobs, keys, withheld, grants, notice } = snapshot;
  const [file = plugin.manifestFile] = declaringFiles(plugin, "mcpServers");
  const wanted = plugin.servers
    .filter(({ name }) => snapshot.starts(name))
    .map((server) => ({ server, obstacle: obstacleTo(server, grants) }));
  const servers = wanted.flatMap(({ server, obstacle }) => (obstacle ? [] : snapshotServer(server, blobs, keys)));
  const leftOut = wanted.flatMap(({ server, obstacle }) => (obstacle ? { name: server.name, ...obstacle } : []));
  for (const message of describeLeftOut(leftOut)) notice({ file, message });

  const skills = skillsOf(plugin);
  const commands = plugin.servers.flatMap((server) =>
    server.kind === "local" ? [server.command, ...server.args] : [],
  );
  const isServers = (path: string) =>
    commands.some((word) => word.endsWith(`/${path}`) || word === path) &&
    !skills.some(({ body }) => body.includes(basename(path)));
  const files = sharedFiles(plugin, skills, withheld.secret)
    .filter(({ path }) => !isServers(path))
    .map((file) => blobs.add(withMode(file), keys));
  const { mcpServers, skills: listed, ...manifest } = plugin.manifest;
  const hash = sha256(JSON.stringify([manifest, files, servers.map((server) => ({ ...server, packages: undefined }))]));
  return {
    name: plugin.name,
    role: plugin.isSubject ? "subject" : "dependency",
    dir: plugin.dir,
    manifest,
    files,
    servers,
    hash,
  };
}

/** Some plugins list a dozen connectors, so the remedy is spelt out for the first few alone. */
function describeLeftOut(servers: readonly { name: string; why: string; next: string }[]): string[] {
  const [first, others] = [servers.slice(0, MOST_EXPLAINED), servers.slice(MOST_EXPLAINED)];
  const names = others.map(({ name }) => name).join(", ");
  return [
    ...first.map(({ name, why, next }) => `The server "${name}" is left out: it ${why}. ${next}`),
    ...(others.length > 0 ? [`Also left out, until granted or mocked: ${names}.`] : []),
  ];
}
