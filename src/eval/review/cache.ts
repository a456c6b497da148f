// Auditing a skill and pooling its trials take far longer than seeing that neither has changed.
import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Environment } from "../../base/environment.ts";
import { sha256 } from "../../base/hash.ts";
import { cacheFolder } from "../../base/paths.ts";
import { VERSION } from "../../base/version.ts";
import { fingerprint } from "../../experiment/fingerprint.ts";
import { replaceFile } from "../../skill/write.ts";

interface CacheEntry<T> {
  /** A hash of its key and of what lies at the `watched` paths. */
  stamp: string;
  watched: string[];
  value: T;
}

/** Results for one folder's skills. It lies in the user's own cache, since one in a cloned project could be forged. */
export class ReviewCache<T> {
  private readonly file: string;
  private readonly old: Record<string, CacheEntry<T>>;
  private readonly kept = new Map<string, CacheEntry<T>>();
  private hasChanged = false;

  constructor(folder: string, env: Environment) {
    this.file = join(cacheFolder(env), "reviews", `${sha256(`${VERSION} ${folder}`)}.json`);
    this.old = unlessFailing(() => JSON.parse(readFileSync(this.file, "utf8"))) ?? {};
  }

  /** What `make` gave before, if `key` is the same and nothing has changed at the paths that it named. */
  async get(dir: string, key: unknown, make: () => Promise<{ value: T; watched: string[] }>): Promise<T> {
    const stampOf = (watched: string[]) => unlessFailing(() => sha256(JSON.stringify([key, fingerprint(watched)])));
    let entry = this.old[dir];
    if (!entry?.stamp || entry.stamp !== stampOf(entry.watched)) {
      const made = await make();
      entry = { ...made, stamp: stampOf(made.watched) ?? "" };
      this.hasChanged = true;
    }
    this.kept.set(dir, entry);
    return entry.value;
  }

  save(): void {
    if (!this.hasChanged) return;
    unlessFailing(() => {
      mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 });
      replaceFile(this.file, JSON.stringify(Object.fromEntries(this.kept)));
    });
  }
}

/** A cache that cannot be read or written only makes a review slower. */
function unlessFailing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
