import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { Environment } from "../../base/environment.ts";
import { messageOf, PericiaError } from "../../base/error.ts";
import { cacheFolder } from "../../base/paths.ts";

const MANIFEST = "weights.json";
const PARTIAL = ".partial-";
const ABANDONED_AFTER_MS = 24 * 60 * 60 * 1000;

const manifest = z.object({ file: z.string(), version: z.string() });

/** A GGUF file, and a name for its exact contents. */
export type Weights = z.infer<typeof manifest>;

/**
 * The cache entry `key`, made by `build` if there is none. `build` fills an empty folder and names its file relative
 * to it. The folder is renamed into place only when whole, so an interrupt leaves no entry and two runs need no lock.
 */
export async function cached(
  env: Environment,
  key: string,
  build: (folder: string) => Promise<Weights>,
): Promise<Weights> {
  const root = join(cacheFolder(env), "models");
  const entry = join(root, key);
  if (!existsSync(entry)) {
    const partial = await makePartial(root);
    try {
      await writeFile(join(partial, MANIFEST), JSON.stringify(await build(partial)));
      await rename(partial, entry);
    } catch (error) {
      // Another run may have finished first, and its entry is as good.
      if (!existsSync(entry)) throw error;
    } finally {
      await rm(partial, { recursive: true, force: true });
    }
  }
  try {
    const { file, version } = manifest.parse(JSON.parse(await readFile(join(entry, MANIFEST), "utf8")));
    await stat(join(entry, file));
    return { file: join(entry, file), version };
  } catch (cause) {
    throw new PericiaError("unavailable", "The cached model is damaged.", `Delete ${entry} and run again.`, { cause });
  }
}

async function makePartial(root: string): Promise<string> {
  try {
    await mkdir(root, { recursive: true });
    // A killed run leaves gigabytes behind, which nothing else would remove.
    for (const name of (await readdir(root)).filter((found) => found.startsWith(PARTIAL))) {
      const changed = await stat(join(root, name)).then(({ mtimeMs }) => mtimeMs, Date.now);
      if (Date.now() - changed > ABANDONED_AFTER_MS) await rm(join(root, name), { recursive: true, force: true });
    }
    return await mkdtemp(join(root, PARTIAL));
  } catch (cause) {
    const next = "Set XDG_CACHE_HOME to a folder that you can write to.";
    throw new PericiaError("unavailable", `Could not write the model cache: ${messageOf(cause)}.`, next, { cause });
  }
}
