import { existsSync, type FSWatcher, statSync, watch } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { globSync } from "tinyglobby";
import { PericiaError } from "../../base/error.ts";
import { gitRoot, isFolder } from "../../base/paths.ts";
import { visible } from "../../report/layout.ts";
import { NEVER_SEARCHED } from "../../skill/discover.ts";
import { interruptibly } from "../interrupt.ts";

/** An editor saves in several steps. */
const SETTLE_MS = 30;

/** Runs `lint` now and after every change, until it is interrupted. */
export function watchAndLint(paths: readonly string[], lint: () => Promise<unknown>): Promise<never> {
  return interruptibly(async (signal) => {
    let changed = new AbortController();
    let watchers: FSWatcher[] = [];
    let haveFoldersChanged = true;
    const onChange = (isOfFolder: boolean) => {
      haveFoldersChanged ||= isOfFolder;
      changed.abort();
    };
    try {
      for (let isFirst = true; ; isFirst = false) {
        changed = new AbortController();
        if (haveFoldersChanged) {
          haveFoldersChanged = false;
          for (const watcher of watchers) watcher.close();
          watchers = watchAll(paths, onChange);
        }
        if (process.stdout.isTTY) console.clear();
        await lint().catch((error) => {
          // A file that is half-written or moved away is no reason to stop watching.
          if (isFirst || !(error instanceof PericiaError)) throw error;
          process.stderr.write(visible(`error: ${error.message}\n${error.next}\n`));
        });
        process.stderr.write("Watching for changes. Press Ctrl-C to stop.\n");
        const either = AbortSignal.any([changed.signal, signal]);
        if (!either.aborted) await new Promise((wake) => either.addEventListener("abort", wake));
        await sleep(SETTLE_MS, undefined, { signal });
      }
    } finally {
      for (const watcher of watchers) watcher.close();
    }
  });
}

/** Each folder is watched by itself: a recursive watch enters node_modules, and loses files that editors replace. */
function watchAll(paths: readonly string[], onChange: (isOfFolder: boolean) => void): FSWatcher[] {
  const watched = new Map<string, (name: string) => boolean>();
  const ignore = [...NEVER_SEARCHED].map((name) => `**/${name}`);
  for (const path of paths.map((one) => resolve(one))) {
    const root = statSync(path, { throwIfNoEntry: false })?.isFile() ? dirname(path) : path;
    const top = gitRoot(root);
    // Above it, only the settings and the folder itself matter.
    for (let below = root; below !== top && below !== dirname(below); below = dirname(below)) {
      const [above, child] = [dirname(below), below];
      const before = watched.get(above);
      watched.set(
        above,
        (name) => name === "pericia.yaml" || resolve(above, name) === child || Boolean(before?.(name)),
      );
    }
    const folders = existsSync(root) ? globSync("**", { cwd: root, onlyDirectories: true, dot: true, ignore }) : [];
    for (const folder of [".", ...folders]) watched.set(resolve(root, folder), (name) => !NEVER_SEARCHED.has(name));
  }
  const mayBeFolder = (path: string) => watched.has(path) || isFolder(path);
  return [...watched].flatMap(([folder, matters]) => {
    try {
      return watch(folder, (_, name) => {
        if (name === null) onChange(true);
        else if (matters(name)) onChange(name === basename(folder) || mayBeFolder(resolve(folder, name)));
      }).on("error", () => onChange(true));
    } catch (error) {
      if (error instanceof Error && "code" in error && /^(ENOENT|EACCES)$/.test(String(error.code))) return [];
      throw error;
    }
  });
}
