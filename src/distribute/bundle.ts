import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { globSync, isDynamicPattern } from "tinyglobby";
import { secretsIn } from "../audit/secrets.ts";
import { PericiaError } from "../base/error.ts";
import { isWithin } from "../base/paths.ts";
import { type Finding, lintBundle } from "../lint/index.ts";
import type { LintPass } from "../lint/pass.ts";
import { RULES } from "../lint/rules/index.ts";
import { withheldBySuite } from "../runtime/withheld.ts";
import type { FileList } from "../skill/files.ts";
import { hostsNamed } from "../skill/hosts.ts";
import { isSkillFile, readSkill, SKILL_FILE } from "../skill/read.ts";
import { listShippedFiles } from "../skill/shipped.ts";
import { adaptSkillFile } from "./adapt.ts";

export interface BundleOptions {
  cwd: string;
  /** Ids of the hosts to check it for. The default is `lint.targets` in `pericia.yaml`. */
  targets?: readonly string[];
  /** Ships files that hold what looks like a vendor's key. */
  allowSecrets?: boolean;
  /** Paths or globs, from the skill's folder or from `cwd`, to ship although git ignores them. */
  include?: readonly string[];
}

export interface BundledFile {
  path: string;
  bytes: Buffer;
  executable: boolean;
}

/** What was found while a skill was made ready to ship. */
export interface Shipment {
  name: string;
  dir: string;
  files: string[];
  leftOut: FileList["leftOut"];
  /** How the shipped SKILL.md differs from the one on disk. */
  changes: string[];
  notes: string[];
  /** Any error among them stops the skill from being shipped. */
  findings: Finding[];
}

/** Gathers the files that a trial would be given, checked and adapted for the targets. No `files` after an error. */
export async function bundleSkill(
  path: string,
  options: BundleOptions & { out?: string; pass?: LintPass },
): Promise<{ shipment: Shipment; files?: BundledFile[] }> {
  hostsNamed(options.targets ?? []);
  const skill = readSkill(folderOf(path, options.cwd));
  const { name, dir } = skill;
  const notes = skill.requires.map((other) => `It requires the skill "${other}", which must be shipped too.`);
  const { failure, secret, material } = withheldBySuite(dir, options.cwd);
  if (failure) notes.push(`Its suite cannot be read, so each file that it names was taken for its own. ${failure}`);
  // An earlier zip of the skill is no part of it.
  const zips = [options.out ?? [], join(dir, `${name}.zip`), join(dir, `${name}.skill`)].flat();
  const included = (options.include ?? []).flatMap((pattern) => matchesOf(pattern, dir, options.cwd));
  const list = listShippedFiles(
    skill,
    { secret: [...secret, ...zips], material },
    { included, ignores: options.pass?.ignores },
  );
  for (const one of list.leftOut) if (zips.includes(join(dir, one.path))) one.reason = "generated";
  if (list.leftOut.some(({ reason }) => reason === "ignored by git"))
    notes.push('To ship a file that git ignores, name it with --include, or "git add -f" it.');
  const files = list.files.map(({ path, source, executable }) => ({ path, bytes: readFileSync(source), executable }));

  const linted = await lintBundle(skill, list, options);
  const findings = [...linted.findings.filter(mattersToShipping), ...refusals(dir, list, files, options)];
  const shipment = {
    name,
    dir,
    files: files.map((file) => file.path),
    leftOut: list.leftOut,
    changes: [],
    notes,
    findings,
  };
  const main = files.find((file) => file.path === SKILL_FILE);
  if (!main || findings.some(({ severity }) => severity === "error")) return { shipment };
  const { text, changes } = adaptSkillFile(main.bytes.toString(), hostsNamed(linted.targets));
  main.bytes = Buffer.from(text);
  return { shipment: { ...shipment, changes }, files };
}

/** The files and folders in the skill at `dir` that an `include` pattern names. */
function matchesOf(pattern: string, dir: string, cwd: string): string[] {
  const isGlob = isDynamicPattern(pattern);
  const options = { absolute: true, dot: true, followSymbolicLinks: false, ignore: ["**/node_modules/**"] };
  const named = [dir, cwd].map((from) => resolve(from, pattern)).filter(existsSync);
  // From `cwd`, only a pattern that leads into this skill is searched for.
  const prefix = relative(realpathSync.native(cwd), dir);
  const inner = prefix && pattern.startsWith(`${prefix}/`) ? [pattern.slice(prefix.length + 1)] : [];
  const found = isGlob ? globSync([pattern, ...inner], { ...options, cwd: dir }) : [];
  const real = named.flatMap((path) => [
    join(realpathSync.native(dirname(path)), basename(path)),
    realpathSync.native(path),
  ]);
  return [...real, ...found].filter((path) => isWithin(dir, path));
}

/** A pattern that names nothing is a slip, after which the skill would ship without the files that it needs. */
export function checkIncludes(paths: readonly string[], { include = [], cwd }: BundleOptions): void {
  const idle = include.find((pattern) =>
    paths.every((path) => matchesOf(pattern, folderOf(path, cwd), cwd).length === 0),
  );
  if (idle === undefined) return;
  const next = "Give a path or a glob from the skill's folder, and build those files first.";
  throw new PericiaError("usage", `--include ${idle} names no file of a skill.`, next);
}

function folderOf(path: string, cwd: string): string {
  const full = resolve(cwd, path);
  if (!existsSync(full)) throw new PericiaError("usage", `${path} does not exist.`, "Name the skill's folder.");
  if (statSync(full).isDirectory()) return realpathSync.native(full);
  if (isSkillFile(basename(full))) return realpathSync.native(dirname(full));
  throw new PericiaError("usage", `${path} is not a skill.`, "Name the skill's folder.");
}

const SHIPPING_ADVICE = new Set([
  ...["portability", "missing-file", "unshipped-file", "link-outside-skill", "needs-plugin", "unfinished"],
  ...RULES.filter((rule) => "checkFor" in rule).map(({ id }) => id),
]);

/** Keys are adapted and not refused, and advice on writing is for `lint` to give. */
function mattersToShipping({ rule, severity }: Finding): boolean {
  return rule !== "refused-key" && (severity === "error" || SHIPPING_ADVICE.has(rule));
}

function* refusals(
  dir: string,
  list: FileList,
  files: readonly BundledFile[],
  { allowSecrets }: BundleOptions,
): Generator<Finding> {
  const refuse = (rule: string, path: string, message: string, line = 1): Finding => {
    return { rule, severity: "error", file: join(dir, path), line, message, fixable: false };
  };
  for (const { path } of list.leftOut.filter(({ reason }) => reason === "link leads outside")) {
    yield refuse(
      "escaping-link",
      path,
      `${path} is a symbolic link that leads outside the skill. Put a copy in its place.`,
    );
  }
  if (list.leftOut.some(({ path, reason }) => path === SKILL_FILE && reason !== "link leads outside")) {
    yield refuse(
      "unshipped-file",
      SKILL_FILE,
      "It is a link to a file that is never shipped. Put a copy in its place.",
    );
  }
  const seen = new Set<string>();
  for (const { path, bytes } of files) {
    const folded = path.normalize().toLowerCase();
    if (seen.has(folded))
      yield refuse(
        "unportable-path",
        path,
        "Another file's name differs only in letter case, so one would overwrite the other. Rename it.",
      );
    if (/[\\\p{Cc}]/u.test(path))
      yield refuse("unportable-path", path, "Its name holds a backslash or a control character. Rename it.");
    seen.add(folded);
    if (allowSecrets) continue;
    for (const { what, line, isCertain } of secretsIn(bytes.toString("latin1"))) {
      if (isCertain)
        yield refuse(
          "committed-secret",
          path,
          `This looks like ${what}. Remove it, or pass --allow-secrets if it is not real.`,
          line,
        );
    }
  }
}
