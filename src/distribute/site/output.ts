import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { DiskSnapshot } from "../../base/disk.ts";
import { PericiaError } from "../../base/error.ts";
import { isTaken, isWithin, realPathOf } from "../../base/paths.ts";
import { SITE_RECORD } from "../../skill/own-output.ts";
import { replaceFile } from "../../skill/write.ts";

/** All that a build can have written. The record may have come with a cloned repository, so it is held to this. */
const OURS =
  /^((index|installs)\.html|site\.(css|js)|search\.js|\.nojekyll|badges\/[^/]+\.svg|(skills|publishers)\/[^/]+\/index\.html|publishers\/[^/]+\/\.well-known\/agent-skills\/index\.json|\.well-known\/agent-skills\/(index\.json|[^/]+\.zip))$/;

/** Writes `files` in their order below `out`, a real path, and deletes those that only an earlier build had. */
export function writeSite(out: string, files: ReadonlyMap<string, string | Uint8Array>): void {
  const refuse = (message: string) =>
    new PericiaError("usage", message, "Move it away, or choose another folder with --out.");
  if (existsSync(out) && !statSync(out).isDirectory()) throw refuse(`${out} is not a folder.`);
  const record = join(out, SITE_RECORD);
  const recorded = existsSync(record) ? readFileSync(record, "utf8").split(/\r?\n/) : [];
  const earlier = new Set(recorded.filter((path) => OURS.test(path)));
  const all = [...new Set([...earlier, ...files.keys()])];
  const snapshot = new DiskSnapshot();
  for (const path of [SITE_RECORD, ...all]) {
    const file = join(out, path);
    const [real, isThere] = snapshot.run(() => [realPathOf(file), isTaken(file)] as const);
    if (!isWithin(out, real)) throw refuse(`${file} leads outside the site.`);
    if (real !== file || (isThere && !existsSync(file))) throw refuse(`${file} lies behind a link.`);
    const isTheirs = files.has(path) && !earlier.has(path) && isThere && statSync(file).size > 0;
    if (isTheirs) throw refuse(`${file} exists, and "pericia site" did not write it.`);
  }

  mkdirSync(out, { recursive: true });
  replaceFile(record, `${all.join("\n")}\n`);
  for (const [path, content] of files) {
    mkdirSync(dirname(join(out, path)), { recursive: true });
    replaceFile(join(out, path), content);
  }
  for (const file of all.filter((path) => !files.has(path)).map((path) => join(out, path))) {
    rmSync(file, { force: true });
    for (let dir = dirname(file); dir !== out && existsSync(dir) && readdirSync(dir).length === 0; dir = dirname(dir))
      rmdirSync(dir);
  }
  replaceFile(record, `${[...files.keys()].join("\n")}\n`);
}
