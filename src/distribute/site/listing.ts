import { relative } from "node:path";
import { masked } from "../../audit/secrets.ts";
import { sha256 } from "../../base/hash.ts";
import { type Finding, type LintedSkill, lintSkills } from "../../lint/index.ts";
import type { LintPass } from "../../lint/pass.ts";
import { contentHash } from "../../skill/files.ts";
import type { Skill } from "../../skill/read.ts";
import { type BundleOptions, bundleSkill, type Shipment } from "../bundle.ts";
import type { Content } from "../install/content.ts";
import { folderNameOf } from "../install/lock.ts";
import type { InstallReview } from "../install/review.ts";
import type { Evidence, Measurable } from "./evidence.ts";

/** A skill as `pack` would ship it. One that `pack` refuses has no files. */
export interface SiteSkill extends Measurable {
  /** Its name in an index, and the folder that it is installed in. */
  folder: string;
  description: string;
  body: string;
  license: string | undefined;
  files: Content;
  /** Its own folder, if that holds these files and nothing else. */
  dir: string | undefined;
  /** For the publisher. The site does not show it. */
  leftOut: Shipment["leftOut"];
  tokens: LintedSkill["tokens"];
  /** Paths are relative to the skill. */
  lint: Finding[];
  /** Why it cannot be installed from the site. */
  refusals: Finding[];
}

/** All that the site says of one skill. */
export interface SiteEntry extends SiteSkill {
  /** Its name in addresses. That is its `folder`, unless an earlier publisher has a skill of that name. */
  slug: string;
  publisher: string;
  audit: InstallReview | undefined;
  measurements: Evidence[];
  /** In how many of the named repositories it is installed. Null where none was named. */
  installs: number | null;
}

/** A host that takes any key, so that SKILL.md is published as written whatever `pericia.yaml` packs for. */
const TARGETS = ["claude-code"];

export async function gather(
  skill: Skill,
  options: BundleOptions & { out: string; pass: LintPass },
): Promise<SiteSkill> {
  const { dir, name, requires, frontmatter } = skill;
  const { shipment, files = [] } = await options.pass.snapshot.run(() =>
    bundleSkill(dir, { ...options, targets: TARGETS }),
  );
  const [linted] = (await lintSkills([dir], options)).skills;
  const shipped = new Set(shipment.files);
  const local = (finding: Finding): Finding => ({
    ...finding,
    file: relative(dir, finding.file),
    message: masked(finding.message.replaceAll(`${dir}/`, "")),
  });
  const refusals = shipment.findings.filter(({ severity }) => severity === "error").map(local);
  // Whatever a refused skill holds may be the reason for the refusal.
  const isWithheld = refusals.some(
    ({ rule }) => rule === "committed-secret" || rule === "escaping-link" || rule === "unshipped-file",
  );
  return {
    name,
    folder: folderNameOf(name),
    requires,
    description: isWithheld ? "" : skill.description,
    body: isWithheld ? "" : skill.body,
    license: !isWithheld && typeof frontmatter.license === "string" ? frontmatter.license : undefined,
    files,
    dir: shipment.leftOut.length === 0 && shipment.changes.length === 0 ? shipment.dir : undefined,
    leftOut: shipment.leftOut,
    hash: contentHash(files.map((file) => ({ ...file, hash: sha256(file.bytes) }))),
    tokens: linted?.tokens ?? null,
    lint: isWithheld ? [] : (linted?.findings ?? []).map(local).filter(({ file }) => shipped.has(file)),
    refusals,
  };
}
