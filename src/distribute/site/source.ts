// What a site is built from: folders here, and git repositories that are fetched for the length of a build.
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { PericiaError } from "../../base/error.ts";
import { gitRoot, isFolder, isWithin, realPathOf } from "../../base/paths.ts";
import { Repository } from "../../eval/git.ts";
import { isRemote, parseAddress, withoutSecrets } from "../install/sources/address.ts";
import type { FetchContext } from "../install/sources/context.ts";
import { checkOut } from "../install/sources/git.ts";

export interface SiteContext extends FetchContext {
  cwd: string;
}

interface LocalCopy {
  root: string;
  /** No link may lead outside this folder. */
  boundary: string;
  /** The address that it was fetched from. */
  url?: string;
}

export interface SiteSource extends LocalCopy {
  publisher: string;
  /** Where to look for its runs. A store that came with a fetched repository is never read. */
  storeFrom: string;
  /** The addresses by which a lock may know it. */
  urls: string[];
}

/** A folder, or a copy of a git repository. Only a whole address is fetched, so that a mistyped path never is. */
export async function localCopyOf(typed: string, context: SiteContext): Promise<LocalCopy> {
  const path = resolve(context.cwd, typed);
  if (isFolder(path)) return { root: realPathOf(path), boundary: gitRoot(realPathOf(path)) ?? realPathOf(path) };
  const address = isRemote(typed) ? parseAddress(typed, context.cwd, context.cwd) : undefined;
  if (address?.type !== "git") {
    const next = "Name a folder, or a git repository as github:OWNER/REPO or by an address that ends in .git.";
    throw new PericiaError("usage", `There is no folder ${withoutSecrets(typed)}.`, next);
  }
  const { dir, address: fetched } = await checkOut(address, context);
  const root = realPathOf(join(dir, fetched.path ?? ""));
  if (isFolder(root) && isWithin(dir, root)) return { root, boundary: dir, url: fetched.url };
  throw new PericiaError(
    "usage",
    `${withoutSecrets(fetched.url)} has no folder ${fetched.path}.`,
    "Check the address.",
  );
}

export async function openSiteSource(typed: string, context: SiteContext): Promise<SiteSource> {
  const { cwd, env } = context;
  const named = existsSync(resolve(cwd, typed)) ? null : /^([^=/:]+)=(.+)$/s.exec(typed);
  const copy = await localCopyOf(named?.[2] ?? typed, context);
  const { root, url } = copy;
  if (url !== undefined) {
    const owner = repositoryKey(url).split("/").at(-2);
    return { ...copy, publisher: named?.[1] ?? owner ?? basename(copy.boundary), storeFrom: cwd, urls: [url] };
  }
  return {
    ...copy,
    publisher: named?.[1] ?? basename(basename(root) === "skills" ? dirname(root) : root),
    storeFrom: gitRoot(root) || !isWithin(realPathOf(cwd), root) ? root : cwd,
    urls: [copy.boundary, ...(Repository.around(root, env)?.remoteUrls() ?? [])],
  };
}

/** The same for each way to write one address: with any protocol or login, in any letter case, with `.git` or without. */
export function repositoryKey(url: string): string {
  return url
    .replace(/^([\w+]+:\/\/)?([^/]*@)?/, "")
    .replace(/^([^/:]+):(\d+\/)?/, "$1/")
    .replace(/(\.git)?\/*(\?.*)?$/, "")
    .toLowerCase();
}
