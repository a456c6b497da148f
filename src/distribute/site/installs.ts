// Installs, counted from the locks of the repositories that the site's maker names. Nothing reports to anyone.
import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isWithin, realPathOf } from "../../base/paths.ts";
import { groupBy } from "../../report/cells.ts";
import { lockHash } from "../install/content.ts";
import { folderNameOf, LOCK_FILE, type Origin, readLock } from "../install/lock.ts";
import { readSkillsLock, SKILLS_LOCK } from "../install/skills-lock.ts";
import { isRemote, withoutSecrets } from "../install/sources/address.ts";
import type { SiteSkill } from "./listing.ts";
import { localCopyOf, repositoryKey, type SiteContext } from "./source.ts";

interface LockedSkill {
  name: string;
  /** A web address, or a real path. */
  from: string;
  hash?: string;
}

/** What one repository has installed, by each skill's name at its source. */
export type RepositoryLock = Map<string, LockedSkill[]>;

/** One for each repository, however often it is named. One that cannot be read is an error, and never a zero. */
export async function readInstalls(named: readonly string[], context: SiteContext): Promise<RepositoryLock[]> {
  const locks = new Map<string, RepositoryLock>();
  for (const typed of named) {
    const path = resolve(context.cwd, typed);
    const isLock =
      [LOCK_FILE, SKILLS_LOCK].includes(basename(path)) && statSync(path, { throwIfNoEntry: false })?.isFile();
    const { root, boundary, url } = await localCopyOf(isLock ? dirname(path) : typed, context);
    const locked = ({ url: from, skill }: Origin, hash?: string): LockedSkill => {
      return { name: folderNameOf(skill), from: isRemote(from) ? from : realPathOf(resolve(root, from)), hash };
    };
    const [ours, theirs] = [join(root, LOCK_FILE), join(root, SKILLS_LOCK)];
    if (!existsSync(ours) && !existsSync(theirs))
      context.note(`${withoutSecrets(typed)} has no ${LOCK_FILE} or ${SKILLS_LOCK}, so it counts no install.`);
    const skills = [
      ...[...readLock(ours, context.cwd).values()].map(({ source, hash }) => locked(source, hash)),
      ...(existsSync(theirs) ? readSkillsLock(root, context.cwd).map((origin) => locked(origin)) : []),
    ];
    locks.set(
      url === undefined ? root : repositoryKey(url) + root.slice(boundary.length),
      groupBy(skills, ({ name }) => name),
    );
  }
  return [...locks.values()];
}

/**
 * How many repositories have this skill: its very content, or any version from one of `origins`, which are the addresses
 * and folders that it is published at. Another's skill of the same name does not count.
 */
export function installsOf(skill: SiteSkill, origins: readonly string[], locks: readonly RepositoryLock[]): number {
  const hash = lockHash(skill.files);
  const isOurs = ({ from }: LockedSkill) =>
    origins.some((origin) =>
      isRemote(origin) || isRemote(from) ? repositoryKey(origin) === repositoryKey(from) : isWithin(origin, from),
    );
  return locks.filter((lock) => lock.get(skill.folder)?.some((one) => one.hash === hash || isOurs(one))).length;
}
