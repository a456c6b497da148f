// What has changed since a skill's stored runs.
import { readFileSync, statSync } from "node:fs";
import { sha256 } from "../../base/hash.ts";
import { withheldBySuite } from "../../runtime/withheld.ts";
import { contentHash } from "../../skill/files.ts";
import type { GitIgnores } from "../../skill/ignored.ts";
import type { Skill } from "../../skill/read.ts";
import { listShippedFiles } from "../../skill/shipped.ts";
import { type ArmManifest, isPartial, type Manifest, type RunHeader } from "../../store/run.ts";
import type { Suite } from "../../suite/suite.ts";
import { writtenHash } from "../written-hash.ts";

type StoredSkill = ArmManifest["skills"][number];

export interface LibraryToday {
  /** Today's skill of this name, in the library or at the folder that it had. */
  today(name: string, dir: string): Skill | undefined;
  ignores: GitIgnores;
}

export class Changes {
  private readonly skill: Skill;
  private readonly suites: readonly Suite[];
  private readonly library: LibraryToday;
  private readonly hashes = new Map<string, string>();
  private written: string[] | undefined;

  constructor(skill: Skill, suites: readonly Suite[], library: LibraryToday) {
    this.skill = skill;
    this.suites = suites;
    this.library = library;
  }

  /** Why a run no longer speaks of the skill, if it does not. */
  since({ manifest, startedAt }: RunHeader<"eval">): string | undefined {
    const changed = manifest.arms[0]?.skills.find((then) => then.role !== "rival" && !this.isSame(then))?.name;
    if (changed === this.skill.name) return "It has changed since it was measured.";
    if (changed) return `${changed}, which it was measured with, has changed.`;
    if (isPartial(manifest.settings)) return "Only a part of its suite was run.";
    this.written ??= this.suites.map(writtenHash);
    // A run of format 1 has no such hash.
    const isSame = manifest.writtenHash
      ? this.written.includes(manifest.writtenHash)
      : this.suites.some(({ file }) => statSync(file).mtimeMs < Date.parse(startedAt));
    return isSame ? undefined : "Its suite has changed since it was measured.";
  }

  isSame(then: StoredSkill): boolean {
    const now = this.now(then);
    if (now && !this.hashes.has(now.dir)) this.hashes.set(now.dir, shippedHash(now, this.library.ignores));
    return now !== undefined && this.hashes.get(now.dir) === then.hash;
  }

  /** The first of these skills that is gone, or described otherwise than in a run. */
  redescribed({ arms }: Manifest, names: readonly (string | null | undefined)[]): string | undefined {
    return arms[0]?.skills.find((then) => names.includes(then.name) && this.now(then)?.description !== then.description)
      ?.name;
  }

  private now({ name, dir }: StoredSkill): Skill | undefined {
    return name === this.skill.name ? this.skill : this.library.today(name, dir);
  }
}

/** The hash that a run would give the skill now. */
export function shippedHash(skill: Skill, ignores: GitIgnores): string {
  const { files } = listShippedFiles(skill, withheldBySuite(skill.dir, skill.dir), { ignores });
  return contentHash(files.map((file) => ({ ...file, hash: sha256(readFileSync(file.source)) })));
}
