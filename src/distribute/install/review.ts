import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, relative } from "node:path";
import { Worker } from "node:worker_threads";
import { type AuditedSkill, type AuditFinding, auditSkills, type Reach } from "../../audit/index.ts";
import { sha256 } from "../../base/hash.ts";
import { type Content, indexOf, isText, withLfEnds, writeContent } from "./content.ts";

/** A thread takes as long to start as auditing this many skills does. */
const SKILLS_A_THREAD = 40;

/** The audit of exactly the files that get installed. Paths are relative to the skill. */
export interface InstallReview {
  findings: AuditFinding[];
  unread: AuditedSkill["unread"];
  reach: Reach;
}

const REACH = {
  commands: "Commands",
  hosts: "Hosts",
  variables: "Variables",
  paths: "Outside paths",
  preapproved: "Pre-approved",
};

/** What a skill names, by kind. */
export function reachRows({ reach }: InstallReview): [label: string, names: string[]][] {
  return Object.entries(REACH)
    .map(([key, label]): [string, string[]] => [label, reach[key as keyof Reach].map(({ name }) => name)])
    .filter(([, names]) => names.length > 0);
}

/** `dir` is a folder known to hold these files and nothing else, which saves making a copy. */
export async function auditContents(
  all: readonly { files: Content; dir?: string }[],
  scratch: string,
  signal?: AbortSignal,
): Promise<InstallReview[]> {
  const dirs = all.map(({ files, dir }) => {
    const copy = dir ?? mkdtempSync(join(scratch, "audit-"));
    if (!dir) writeContent(copy, files);
    return copy;
  });
  const threads = Math.max(1, Math.min(availableParallelism(), 8, Math.floor(dirs.length / SKILLS_A_THREAD)));
  const job = { dirs, next: new Int32Array(new SharedArrayBuffer(4)) };
  const helpers = Array.from({ length: threads - 1 }, () => {
    return new Worker(new URL("../../../dist/distribute/install/review-worker.js", import.meta.url), {
      workerData: job,
      // A thread cannot start with some of the flags of the program, such as --input-type.
      execArgv: [],
    });
  });
  try {
    const theirs = helpers.map(async (worker) => (await once(worker, "message", { signal }))[0] as Audited);
    const done = (await Promise.all([auditShare(job), ...theirs])).flat();
    return done.sort(([a], [b]) => a - b).map(([, review]) => review);
  } finally {
    await Promise.all(helpers.map((worker) => worker.terminate()));
  }
}

type Audited = [index: number, review: InstallReview][];

/** Takes folders from a list that several threads share, until none is left. */
export async function auditShare({ dirs, next }: { dirs: readonly string[]; next: Int32Array }): Promise<Audited> {
  const done: Audited = [];
  for (let index = Atomics.add(next, 0, 1); index < dirs.length; index = Atomics.add(next, 0, 1)) {
    const dir = dirs[index] as string;
    const { findings, unread, reach } = (await auditSkills([dir], { cwd: dir })).skills[0] as AuditedSkill;
    done.push([index, { findings: findings.map((one) => ({ ...one, file: relative(dir, one.file) })), unread, reach }]);
  }
  return done;
}

/** Names findings so that they keep the name when lines move, and lose it when their line or binary changes. */
export function identifierFor(files: Content): (finding: AuditFinding) => string {
  const index = indexOf(files);
  const lines = new Map<string, string[]>();
  return ({ kind, severity, file, line }) => {
    const bytes = index.get(file.normalize())?.bytes ?? Buffer.alloc(0);
    if (!lines.has(file))
      lines.set(
        file,
        isText(bytes)
          ? withLfEnds(bytes)
              .toString()
              .split(/[\r\n]/)
          : [],
      );
    return JSON.stringify([kind, severity, file, lines.get(file)?.[line - 1] ?? sha256(bytes)]);
  };
}
