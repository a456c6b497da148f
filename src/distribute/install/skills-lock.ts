// Starts from the lock of the `skills` installer, which has a hash for each skill but no commit.

import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { PericiaError } from "../../base/error.ts";
import { isTaken } from "../../base/paths.ts";
import { candidateOf } from "./candidate.ts";
import { changesBetween, fingerprintOf, readCopy } from "./content.ts";
import { folderNameOf, type Origin, readChecked } from "./lock.ts";
import { failureOf, type InstallOutcome } from "./outcome.ts";
import type { InstallPlan } from "./plan.ts";
import { Scope } from "./scope.ts";
import type { InstallSession } from "./session.ts";
import { folderIn, parseAddress } from "./sources/address.ts";
import type { Step } from "./transaction.ts";

export const SKILLS_LOCK = "skills-lock.json";

export interface ImportOptions {
  /** The default is the hosts in whose folders each skill lies, or else all. */
  hosts?: readonly string[];
  /** Takes a skill whose source has changed since that lock was written. */
  allowChanged?: boolean;
}

const optional = z.string().optional();
const entrySchema = z.object({
  source: z.string(),
  sourceType: z.string(),
  computedHash: optional.nullable(),
  sourceUrl: optional,
  ref: optional,
  skillPath: optional,
});
const lockSchema = z.object({ version: z.literal(1), skills: z.record(z.string(), entrySchema) });
type SkillsLockEntry = z.output<typeof entrySchema>;

export async function planImport(
  session: InstallSession,
  options: ImportOptions,
): Promise<{ plans: InstallPlan[]; failures: InstallOutcome[] }> {
  const { scope, context } = session;
  const { skills } = readChecked(join(scope.root, SKILLS_LOCK), lockSchema, scope.machine.cwd);
  Scope.hostsNamed(options.hosts ?? []);
  context.note(`Starting from ${SKILLS_LOCK}, which is left as it is.`);
  const plans: InstallPlan[] = [];
  const failures: InstallOutcome[] = [];
  for (const [skill, entry] of new Map(Object.entries(skills).map(([name, one]) => [folderNameOf(name), one]))) {
    try {
      if (entry.sourceType === "node_modules") context.note(`${skill} comes with an npm package, and is left to it.`);
      else plans.push(await planOne(skill, entry, session, options));
    } catch (error) {
      failures.push(failureOf(skill, error));
    }
  }
  return { plans, failures };
}

/** Where each skill in a folder's lock came from. One that comes with an npm package has no such place. */
export function readSkillsLock(root: string, cwd: string): Origin[] {
  const { skills } = readChecked(join(root, SKILLS_LOCK), lockSchema, cwd);
  return Object.entries(skills).flatMap(([name, entry]) =>
    entry.sourceType === "node_modules" ? [] : originOf(name, entry, root, root),
  );
}

async function planOne(
  name: string,
  locked: SkillsLockEntry,
  { scope, sources }: InstallSession,
  options: ImportOptions,
): Promise<InstallPlan> {
  const offer = await sources.find(originOf(name, locked, scope.root, scope.machine.home), false);
  const candidate = await candidateOf(offer, name);
  const hasChanged = Boolean(locked.computedHash) && computedHash(candidate.skill.dir) !== locked.computedHash;
  if (hasChanged && !options.allowChanged) {
    const message = `Its source has changed since ${SKILLS_LOCK} was written, and that file names no commit.`;
    throw new PericiaError(
      "unavailable",
      message,
      "To take what the source has now, pass --allow-changed. Your copy is then kept.",
    );
  }

  const all = Scope.hostsNamed(["all"]);
  const having = all.filter((id) => isTaken(scope.pathsOf(name, [id])[0]));
  const hosts = options.hosts ? Scope.hostsNamed(options.hosts) : having.length > 0 ? having : all;
  const copy = readCopy(scope.pathsOf(name, hosts)[0]);
  const entry = { source: offer.origin, hash: candidate.hash, hosts };
  const step: Step = {
    name,
    entry,
    seen: { entry: undefined, copy: fingerprintOf(copy) },
    original: candidate.files,
    action: "replace",
  };
  const notes = locked.computedHash ? [] : [`It is unverified: ${SKILLS_LOCK} has no hash for it.`];
  const plan = { status: "added", name, entry, candidate, step, notes } satisfies InstallPlan;
  if (copy.state !== "present") return plan;
  if (hasChanged) return { ...plan, notes: ["Its source has changed. The copy that is here is replaced, and kept."] };

  const changes = changesBetween(copy.files, candidate.files);
  // That installer leaves this file out, which is no edit of the user's.
  const edits = changes.filter(({ path, before }) => !before && /(^|\/)metadata\.json$/.test(path));
  if (changes.length > edits.length) notes.push("The copy that is here has edits, which stay.");
  return {
    ...plan,
    step: { ...step, action: edits.length > 0 ? "edit" : "link", edits, disposable: copy.hash },
  };
}

function originOf(
  skill: string,
  { source, sourceType, sourceUrl, ref, skillPath }: SkillsLockEntry,
  root: string,
  home: string,
): Origin {
  const path = folderIn(skillPath);
  if (sourceType === "local") return { type: "folder", url: source.startsWith("/") ? source : `./${source}`, skill };
  const typed =
    sourceUrl ?? (/^git(hub|lab)$/.test(sourceType) && !source.includes(":") ? `${sourceType}:${source}` : source);
  const { type, url } = parseAddress(typed, resolve(root), home);
  if (sourceType === "well-known") return { type: "site", url: url.replace(/\/\.well-known\/.*/, ""), skill };
  return { type: sourceType.startsWith("git") ? "git" : type, url, ref, path, skill };
}

/** That installer's hash of a source's folder. */
function computedHash(dir: string): string {
  const filesIn = (folder: string): string[] =>
    readdirSync(join(dir, folder), { withFileTypes: true }).flatMap((entry) => {
      if (entry.isDirectory())
        return /^(\.git|node_modules)$/.test(entry.name) ? [] : filesIn(join(folder, entry.name));
      return entry.isFile() ? join(folder, entry.name) : [];
    });
  const hash = createHash("sha256");
  for (const path of filesIn("").sort((a, b) => a.localeCompare(b)))
    hash.update(path).update(readFileSync(join(dir, path)));
  return hash.digest("hex");
}
