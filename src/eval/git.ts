import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import type { Environment } from "../base/environment.ts";
import { PericiaError } from "../base/error.ts";
import { gitRoot, isWithin, realPathOf } from "../base/paths.ts";
import { oneLine } from "../base/text.ts";

const NO_HOOKS = ["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"];
const DEEPEN = 'Run "git fetch --unshallow", or give actions/checkout "fetch-depth: 0".';
const SUBMODULE_ENTRY = /^160000 (?:commit )?([0-9a-f]+)(?: \d)?\t(.*)$/s;

/** Reads a git repository's history, and that of its submodules. It changes nothing and runs no hook. */
export class Repository {
  readonly root: string;
  private readonly env: Environment;

  /** The repository whose refs the user means: that of `folder`, or the one around `cwd` that has it as a submodule. */
  static around(folder: string, env: Environment, cwd = folder): Repository | undefined {
    const root = gitRoot(folder);
    if (root === undefined) return undefined;
    const own = new Repository(root, env);
    const here = realPathOf(cwd);
    if (isWithin(root, here) || !own.attempt(["rev-parse", "--show-superproject-working-tree"])?.trim()) return own;
    const outer = Repository.around(dirname(root), env, cwd);
    return outer && isWithin(outer.root, here) ? outer : own;
  }

  private constructor(root: string, env: Environment) {
    this.root = root;
    // Inside a git hook, these would point at another index or work tree.
    this.env = { ...env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
  }

  commitOf(ref: string): string {
    const commit = this.resolve(ref);
    if (commit) return commit;
    if (this.isShallow()) throw new PericiaError("usage", `This clone is shallow, and "${ref}" is not in it.`, DEEPEN);
    const next = "Name a branch, tag or commit. A branch that was never checked out is origin/<name>.";
    throw new PericiaError("usage", `There is no "${ref}" in the git repository at ${this.root}.`, next);
  }

  /** The commit at which this branch left `ref`. */
  forkPoint(ref: string): string {
    const base = this.attempt(["merge-base", this.commitOf(ref), "HEAD"])?.trim();
    if (base) return base;
    const message = `${this.isShallow() ? "This clone is shallow, so HEAD" : "HEAD"} shares no history with "${ref}".`;
    throw new PericiaError("usage", message, this.isShallow() ? DEEPEN : "Name a ref that this branch came from.");
  }

  /**
   * The absolute paths that differ from `commit`, uncommitted and new files included. A submodule that cannot be
   * compared file by file is given as its folder.
   */
  changedSince(commit: string): string[] {
    const flags = ["--name-only", "--no-renames", "--no-ext-diff", "--ignore-submodules=none", "-z"];
    const tracked = this.run(["diff", ...flags, commit, "--"]);
    const added = this.run(["ls-files", "--others", "--exclude-standard", "-z"]);
    const pinned = this.submodules(["ls-tree", "-r", "-z", commit]);
    return `${tracked}${added}`.split("\0").flatMap((name) => {
      if (!name) return [];
      const path = join(this.root, name.replace(/\/$/, ""));
      const earlier = pinned.get(path);
      const submodule = earlier && this.submoduleAt(path, earlier);
      return submodule ? submodule.changedSince(earlier) : path;
    });
  }

  remoteUrls(): string[] {
    return this.attempt(["config", "--get-regexp", String.raw`^remote\..*\.url$`])?.match(/(?<=\.url ).+/g) ?? [];
  }

  /** The submodules whose files are not here. */
  absentSubmodules(): string[] {
    return [...this.submodules(["ls-files", "--stage", "-z"]).keys()].filter((path) => !existsSync(join(path, ".git")));
  }

  /** Writes `folder` as it was at `commit` below `scratch`, and gives the copy's path, if it existed then. */
  extract(commit: string, folder: string, scratch: string): string | undefined {
    const copy = join(mkdtempSync(join(scratch, "version-")), basename(this.root));
    this.write(commit, folder, copy, scratch);
    const path = join(copy, relative(this.root, folder));
    return existsSync(path) ? path : undefined;
  }

  private write(commit: string, folder: string, copy: string, scratch: string): void {
    const path = relative(this.root, folder);
    const tree = `${commit}:${path}`;
    if (this.attempt(["cat-file", "-t", tree])?.trim() === "tree") {
      const index = { GIT_INDEX_FILE: join(mkdtempSync(join(scratch, "index-")), "index") };
      mkdirSync(copy, { recursive: true });
      this.run(["read-tree", "--no-sparse-checkout", ...(path ? [`--prefix=${path}/`] : []), tree], index);
      this.run(["checkout-index", "--all", `--prefix=${copy}/`], index);
    }
    for (const [dir, pinned] of this.submodules(["ls-tree", "-r", "-z", commit])) {
      const holdsFolder = isWithin(dir, folder);
      if (!holdsFolder && !isWithin(folder, dir)) continue;
      const submodule = this.submoduleAt(dir, pinned);
      submodule?.write(pinned, holdsFolder ? folder : dir, join(copy, relative(this.root, dir)), scratch);
      if (submodule || !holdsFolder) continue;
      const message = `The submodule at ${dir} lacks its earlier commit, ${pinned.slice(0, 12)}.`;
      throw new PericiaError("usage", message, `Fetch it there. ${DEEPEN}`);
    }
  }

  /** The commit of each submodule in a listing, by its absolute path. */
  private submodules(listing: string[]): Map<string, string> {
    const entries = this.run(listing).split("\0");
    return new Map(
      entries.flatMap((entry) => {
        const [, commit, path] = entry.match(SUBMODULE_ENTRY) ?? [];
        return commit && path ? [[join(this.root, path), commit]] : [];
      }),
    );
  }

  /** Undefined unless it is checked out and has `commit`. */
  private submoduleAt(dir: string, commit: string): Repository | undefined {
    const submodule = new Repository(dir, this.env);
    return existsSync(join(dir, ".git")) && submodule.resolve(commit) ? submodule : undefined;
  }

  private resolve(ref: string): string | undefined {
    return this.attempt(["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`])?.trim();
  }

  private isShallow(): boolean {
    return this.run(["rev-parse", "--is-shallow-repository"]).trim() === "true";
  }

  private spawn(args: string[], variables = {}) {
    const env = { ...this.env, ...variables };
    return spawnSync("git", [...NO_HOOKS, ...args], { cwd: this.root, env, encoding: "utf8", maxBuffer: 2 ** 28 });
  }

  private attempt(args: string[]): string | undefined {
    const { status, stdout } = this.spawn(args);
    return status === 0 ? stdout : undefined;
  }

  private run(args: string[], variables = {}): string {
    const { status, stdout, stderr, error } = this.spawn(args, variables);
    if (status === 0) return stdout;
    const message = `git ${args[0]} failed: ${oneLine(error?.message ?? stderr)}`;
    throw new PericiaError("usage", message, `Check that git is installed and works in ${this.root}.`);
  }
}
