import { relative } from "node:path";
import { realPathOf } from "../../base/paths.ts";
import type { Problem } from "../../base/problem.ts";
import { invocation } from "../../runtime/skill.ts";
import { withheldBySuite } from "../../runtime/withheld.ts";
import { requiredSiblings } from "../../skill/discover.ts";
import { withMode } from "../../skill/files.ts";
import { GitIgnores } from "../../skill/ignored.ts";
import { type Plugin, skillsOf } from "../../skill/plugin.ts";
import type { Skill } from "../../skill/read.ts";
import { leftOutNotices, listShippedFiles, type WithheldPaths } from "../../skill/shipped.ts";
import type { Role } from "../../store/run.ts";
import { type Blobs, refuseKeys, stagedHash } from "../blobs.ts";
import type { StagedSkill } from "../spec.ts";

export interface Snapshot {
  blobs: Blobs;
  keys: readonly string[];
  withheld: WithheldPaths;
  notice(problem: Problem): void;
}

/**
 * The skills as trials get them, flaws and all: the subjects, the siblings that they require, and the rivals. A required
 * skill that no model is offered can be opened only through the subject, so it is part of that. The rest of their plugin is
 * there as well.
 */
export function snapshotSkills(
  subjects: readonly Skill[],
  snapshot: Snapshot,
  rivals: readonly Skill[] = [],
  plugin?: Plugin,
): StagedSkill[] {
  const all = new Map<string, [Skill, Role]>(subjects.map((skill) => [skill.name, [skill, "subject"]]));
  const add = (skill: Skill, role: Role) => all.has(skill.name) || all.set(skill.name, [skill, role]);
  for (const skill of subjects) {
    const { siblings, missing } = requiredSiblings(skill);
    for (const sibling of siblings)
      add(sibling, invocation(sibling.frontmatter).modelInvocable ? "dependency" : "subject");
    for (const name of missing.filter((one) => !all.has(one))) {
      snapshot.notice({ file: skill.file, message: `It requires the skill "${name}", which is not beside it.` });
    }
    skill.problems.forEach(snapshot.notice);
  }
  const members = plugin ? skillsOf(plugin) : [];
  for (const member of members) add(member, "dependency");
  for (const rival of rivals) for (const skill of [rival, ...requiredSiblings(rival).siblings]) add(skill, "rival");
  const ignores = new GitIgnores();
  const staged = [...all.values()].map(([skill, role]) => {
    const member = members.find(({ dir }) => dir === realPathOf(skill.dir));
    // What is left out of a rival, or of a skill that merely shares the plugin, is not this run's business.
    const own =
      role === "rival" || (member && role !== "subject") ? { ...snapshot, notice: () => undefined } : snapshot;
    return {
      ...snapshotSkill(skill, role, own, ignores),
      inPlugin: plugin && member && (relative(plugin.dir, member.dir) || "."),
    };
  });
  return staged.sort((a, b) => Number(b.role === "subject") - Number(a.role === "subject"));
}

function snapshotSkill(skill: Skill, role: Role, snapshot: Snapshot, ignores: GitIgnores): StagedSkill {
  const { blobs, keys, withheld, notice } = snapshot;
  const { dir, name, description, body } = skill;
  refuseKeys(body, keys, skill.file);
  const own = withheldBySuite(realPathOf(dir), dir);
  const paths = { secret: [...withheld.secret, ...own.secret], material: [...withheld.material, ...own.material] };
  const list = listShippedFiles(skill, paths, { ignores });
  for (const { path, reason } of list.leftOut.filter((one) => one.reason === "link leads outside")) {
    notice({ file: skill.file, message: `${path} is not staged: the ${reason} the skill's folder.` });
  }
  for (const message of leftOutNotices(list)) notice({ file: skill.file, message });
  const files = list.files.map((file) => blobs.add(withMode(file), keys));
  const hash = stagedHash(files);
  return { name, role, dir, description, body, files, emptyFolders: list.emptyFolders, hash };
}
