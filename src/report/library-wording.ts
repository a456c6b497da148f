// The library's table and advice, for every format.
import { count, someOf } from "../base/text.ts";
import { total } from "../stats/lift.ts";
import type { LibraryReview, ReviewedSkill } from "./actions.ts";
import { groupBy } from "./cells.ts";
import { percent, signed, whole } from "./numbers.ts";

const COLUMNS: [heading: string, cell: (skill: ReviewedSkill) => string | null][] = [
  ["verdict", ({ verdict, stale }) => verdict && `${verdict.replace("-", " ")}${stale ? "*" : ""}`],
  ["lift", ({ lift }) => lift && signed(lift.estimate)],
  ["tokens", ({ tokens }) => (tokens === null ? null : whole(tokens))],
  ["uses", ({ uses }) => (uses === null ? null : whole(uses))],
  [
    "lint",
    ({ lint }) => lint && (lint.errors > 0 ? `${lint.errors} err` : lint.warnings > 0 ? `${lint.warnings} warn` : "ok"),
  ],
  [
    "audit",
    ({ audit }) => audit && (audit.high > 0 ? `${audit.high} high` : audit.medium > 0 ? `${audit.medium} med` : "ok"),
  ],
  ["overlap", ({ overlap }) => overlap && `${someLetters(overlap.name)} ${percent(overlap.similarity)}`],
];

function someLetters(name: string): string {
  return name.length > 16 ? `${name.slice(0, 15)}…` : name;
}

/** A column that is empty in every row is left out. */
export function libraryRows({ skills }: LibraryReview): string[][] {
  const columns = COLUMNS.filter(([, cell]) => skills.some((skill) => cell(skill) !== null));
  const byName = groupBy(skills, ({ name }) => name);
  const label = ({ name, dir }: ReviewedSkill) => (byName.get(name)?.length === 1 ? name : dir);
  return [
    ["Skill", "action", ...columns.map(([heading]) => heading)],
    ...skills.map((skill) => [label(skill), skill.action, ...columns.map(([, cell]) => cell(skill) ?? "-")]),
  ];
}

export function describeLibrary({ skills }: LibraryReview): string {
  const counts = [...groupBy(skills, ({ action }) => action)].map(
    ([action, { length }]) => `${whole(length)} to ${action}`,
  );
  const tokens = total(skills.map((skill) => skill.tokens ?? 0));
  const subject = skills.length === 1 ? "Its description puts" : "Their descriptions put";
  const weight = tokens > 0 ? ` ${subject} about ${count(tokens, "token")} in every conversation.` : "";
  return `${count(skills.length, "skill")}: ${counts.join(", ")}.${weight}`;
}

export const STALE_NOTE = "* Stale: something has changed since it was measured.";

/** What to do, for each skill whose row does not say it all. Those with one reason are told together. */
export function adviceOf({
  skills,
}: LibraryReview): { action: ReviewedSkill["action"]; text: string; command: string }[] {
  const isPlain = ({ action, reason }: ReviewedSkill) =>
    action === "keep" && /^It (raises .* [\d.]+|was not found .*)\.$/.test(reason);
  const several = new Set(skills.flatMap(({ agent }) => agent ?? [])).size > 1;
  const textOf = ({ reason, agent }: ReviewedSkill) => `${reason}${several && agent ? ` (${agent})` : ""}`;
  const groups = groupBy(
    skills.filter((skill) => !isPlain(skill)),
    (skill) => (skill.action === "measure" ? textOf(skill) : skill),
  );
  return [...groups.values()].flatMap(([first, ...others]) => {
    const names = someOf(
      [first, ...others].map((skill) => skill?.name ?? ""),
      6,
    );
    return first ? { action: first.action, text: `${names}: ${textOf(first)}`, command: first.command } : [];
  });
}
