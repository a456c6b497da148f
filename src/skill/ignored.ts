// What git ignores. Git alone decides, so that every rule of it holds, and tracked files stay whatever a rule says.
import { spawnSync } from "node:child_process";
import { platform } from "node:os";
import { dirname, join, relative } from "node:path";
import { disk } from "../base/disk.ts";
import { PericiaError } from "../base/error.ts";
import { isWithin } from "../base/paths.ts";
import { oneLine } from "../base/text.ts";

/** A repository's own settings can name programs, and a partial clone fetches what it lacks. */
const RUN_NOTHING = ["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"];
const VARIABLES = {
  GIT_ALLOW_PROTOCOL: "none",
  GIT_NO_LAZY_FETCH: "1",
  LC_ALL: "C",
  // Inside a git hook, these would point at another repository.
  GIT_DIR: undefined,
  GIT_COMMON_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_INDEX_FILE: undefined,
};
/** Git only warns of rules that it cannot read, and goes on without them. */
const UNREAD_RULES = /unable to access '(.*)(?:\.gitignore|\.git\/info\/exclude)': Permission denied/g;

/** What git keeps at or below `folder`. It is asked for that, so a file that it has not seen counts as ignored. */
interface KeptPaths {
  folder: string;
  /** Files, nested repositories, and the folders above them. */
  paths: Set<string>;
  /** The folders of which git cannot tell, and why. */
  failures: { folder: string; message: string }[];
}

export type Ignores = Pick<GitIgnores, "within">;

/** Git's answers at one moment. Share one among skills: git then runs a few times for a repository, however many. */
export class GitIgnores {
  private readonly roots = new Map<string, string | undefined>();
  private readonly kept = new Map<string, KeptPaths>();

  /**
   * The test for paths in the skill at `dir`, a real path. A skill that is ignored as a whole keeps its files. A folder
   * counts as ignored when git keeps nothing in it. Throws when git cannot tell.
   */
  within(dir: string): (path: string) => boolean {
    const own = this.rootOf(dir);
    const isWhollyIgnored = own !== undefined && !this.keptIn(own, dir).has(keyOf(dir));
    const isIgnored = (path: string): boolean => {
      const root = this.rootOf(dirname(path));
      if (root === undefined || (root === own && isWhollyIgnored)) return false;
      if (root === own) return !this.keptIn(root, dir).has(keyOf(path));
      return isIgnored(root) || !this.keptIn(root, root).has(keyOf(path));
    };
    return (path) => path !== dir && isIgnored(path);
  }

  private rootOf(folder: string): string | undefined {
    if (!this.roots.has(folder)) {
      const above = () => (dirname(folder) === folder ? undefined : this.rootOf(dirname(folder)));
      this.roots.set(folder, isRepository(folder) ? folder : above());
    }
    return this.roots.get(folder);
  }

  /** Each new question widens to the folder that it shares with the last, so one skill never costs a whole repository. */
  private keptIn(root: string, dir: string): Set<string> {
    let kept = this.kept.get(root);
    if (!kept || !isWithin(kept.folder, dir)) {
      let folder = kept?.folder ?? dir;
      while (!isWithin(folder, dir)) folder = dirname(folder);
      kept = askGit(root, folder);
      this.kept.set(root, kept);
    }
    const failure = kept.failures.find(({ folder }) => isWithin(folder, dir) || isWithin(dir, folder));
    if (!failure) return kept.paths;
    throw new PericiaError(
      "unavailable",
      `Git cannot tell which files of ${dir} are ignored: ${failure.message}`,
      `Check that git is installed and works in ${root}, or copy the skill out of that repository.`,
    );
  }
}

/** A worktree or a submodule has a file in place of the folder. */
function isRepository(folder: string): boolean {
  const data = join(folder, ".git");
  return disk.exists(data) && (disk.stat(data)?.isFile() || disk.exists(join(data, "objects")));
}

/** On macOS, git's spelling of a name may differ from the disk's in its accents and its letter case. */
const keyOf = platform() === "darwin" ? (path: string) => path.normalize().toLowerCase() : (path: string) => path;

function askGit(root: string, folder: string): KeptPaths {
  const place = ["-C", root, "--work-tree=.", "--literal-pathspecs"];
  const list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", relative(root, folder) || "."];
  const { status, stdout, stderr, error } = spawnSync("git", [...RUN_NOTHING, ...place, ...list], {
    // biome-ignore lint/style/noProcessEnv: It is only handed on, since git finds the user's global rules through it.
    env: { ...process.env, ...VARIABLES, GIT_CEILING_DIRECTORIES: dirname(root) },
    encoding: "utf8",
    maxBuffer: 2 ** 29,
    timeout: 120_000,
  });
  const paths = new Set<string>();
  if (status !== 0) return { folder, paths, failures: [{ folder, message: oneLine(error?.message ?? stderr, 400) }] };
  for (const listed of stdout.split("\0").filter(Boolean)) {
    let path = join(root, listed.replace(/\/$/, ""));
    for (; !paths.has(keyOf(path)); path = dirname(path)) paths.add(keyOf(path));
  }
  const failures = [...stderr.matchAll(UNREAD_RULES)].map(([message, above = ""]) => ({
    folder: join(root, above.replace(/\/$/, "")),
    message,
  }));
  return { folder, paths, failures };
}
