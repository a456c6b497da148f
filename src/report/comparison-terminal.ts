import { count, someOf } from "../base/text.ts";
import { groupBy } from "./cells.ts";
import type { ComparedRun, RunComparison } from "./comparison.ts";
import type { ComparisonFinding } from "./comparison-finding.ts";
import type { Difference } from "./difference.ts";
import { Page, type Style, type TableCell, type Terminal } from "./layout.ts";
import type { LibraryComparison } from "./library-comparison.ts";
import { decimal, signed } from "./numbers.ts";
import type { Tally } from "./tally.ts";
import { describeAgent, describeLift, describeUnpaired, verdictLabel } from "./wording.ts";

const COLOURS: Partial<Record<ComparisonFinding, Style>> = {
  broken: "red",
  worse: "red",
  "no-longer-needed": "yellow",
  "needed-less": "yellow",
  "now-needed": "green",
  better: "green",
};

export interface ComparisonOptions extends Terminal {
  /** The command line that compares two runs, where there is one. */
  showPair?(comparison: RunComparison): string;
}

const labelOf = (finding: ComparisonFinding) => finding.replaceAll("-", " ");
const agentsOf = (runs: readonly ComparedRun[]) => [...new Set(runs.flatMap((run) => run.agents.map(describeAgent)))];
const header = (...names: string[]): TableCell[] => names.map((text) => ({ text, style: "dim" }));
const arrow = (...values: (number | null | undefined)[]) =>
  values.map((value) => (typeof value === "number" ? decimal(value) : "-")).join(" → ");

function differenceCells(difference: Difference | null): TableCell[] {
  if (!difference) return ["-", "-"];
  const { estimate, low, high, direction } = difference;
  return [{ text: signed(estimate), style: COLOURS[direction] }, `${signed(low)} to ${signed(high)}`];
}

/** One pair of runs task by task, or several skill by skill. */
export function renderComparison({ skills, unpaired }: LibraryComparison, options: ComparisonOptions): string {
  const page = new Page(options);
  const [first] = skills;
  if (first && skills.length === 1) addPair(page, first);
  else if (first) addLibrary(page, skills, options);
  else page.text("No skill was measured on both sides.");
  for (const side of ["before", "after"] as const) {
    const text = describeUnpaired(unpaired, side);
    if (text) page.gap().text(text);
  }
  return page.toString();
}

function addPair(page: Page, comparison: RunComparison): void {
  const { skill, before, after, finding, reason, changed, tasks, notes } = comparison;
  page.heading(skill);
  for (const [lead, run] of [
    ["Before  ", before],
    ["After   ", after],
  ] as const) {
    const lift = run.lift ? `, lift ${describeLift(run.lift)}` : "";
    page.text(`${agentsOf([run]).join(", ")} · ${run.id}\n${verdictLabel(run)}${lift}`, { lead });
  }
  page.text(changed.length > 0 ? changed.join(", ") : "nothing that a run records", { lead: "Changed " });
  page.gap().text(labelOf(finding).toUpperCase(), { style: COLOURS[finding] ?? "bold" });
  page.text(reason).gap();
  for (const [what, difference] of [
    ["the reward with the skill", comparison.difference],
    ["the baseline's reward", comparison.baselineDifference],
    ["the lift", comparison.liftDifference],
  ] as const) {
    if (difference) page.text(`Change in ${what}: ${describeLift(difference)}`);
  }

  const hasBaseline = tasks.some((task) => task.baselineDifference);
  const marks = tasks.map(({ status, difference }) => {
    if (status !== "same" && status !== "unverified") return status;
    return difference?.direction === "better" || difference?.direction === "worse" ? difference.direction : "";
  });
  const rows = tasks.map(({ name, before: was, after: is, difference }, i) => [
    marks[i] ? `${name} (${marks[i]})` : name,
    ...(hasBaseline ? [arrow(was?.baseline?.reward, is?.baseline?.reward)] : []),
    arrow(was?.with.reward, is?.with.reward),
    ...differenceCells(difference),
  ]);
  page.gap().text("Mean rewards, before → after", { style: "dim" });
  page.table([
    header("Task", ...(hasBaseline ? ["baseline"] : []), "with the skill", "change", "95% interval"),
    ...rows,
  ]);

  const tokens = ({ inputTokens, outputTokens }: Tally) =>
    inputTokens === null ? undefined : Math.round(inputTokens + (outputTokens ?? 0));
  const [spent, spends] = [tokens(before.arms.with), tokens(after.arms.with)];
  if (spent !== undefined && spends !== undefined)
    page
      .gap()
      .text(`A trial with the skill took ${count(spent, "token")} before, and ${count(spends, "token")} after.`);
  const standsOut = tasks.length > 1 && marks.some((mark) => mark === "better" || mark === "worse");
  addNotes(page, [...notes, ...(standsOut ? ["Up to one unchanged task in twenty is marked by chance."] : [])]);
}

function addLibrary(page: Page, skills: readonly RunComparison[], { showPair }: ComparisonOptions): void {
  page.heading(count(skills.length, "skill"));
  page.text(agentsOf(skills.map(({ before }) => before)).join(", "), { lead: "Before  " });
  page.text(agentsOf(skills.map(({ after }) => after)).join(", "), { lead: "After   " });
  const rows = skills.map(({ skill, finding, before, after, difference }) => [
    skill,
    { text: labelOf(finding), style: COLOURS[finding] },
    [before, after].map(({ lift }) => (lift ? signed(lift.estimate) : "-")).join(" → "),
    ...differenceCells(difference),
  ]);
  page.gap().table([header("Skill", "finding", "lift", "reward", "95% interval"), ...rows]);
  page.text('"reward" is the change in the mean reward with the skill.', { style: "dim" });

  for (const comparison of skills.filter(({ finding }) => finding in COLOURS && finding !== "better")) {
    const { skill, finding, reason, tasks } = comparison;
    const fell = tasks.filter((task) => task.counted && task.difference?.direction === "worse");
    page
      .gap()
      .text(`${skill}: ${labelOf(finding)}`, { style: COLOURS[finding] })
      .text(reason);
    if (fell.length > 0)
      page.text(
        `Clearly worse: ${someOf(
          fell.map(({ name }) => `"${name}"`),
          5,
        )}.`,
      );
    if (showPair) page.command(showPair(comparison));
  }
  const notes = groupBy(
    skills.flatMap(({ skill, notes }) => notes.map((note) => ({ skill, note }))),
    ({ note }) => note,
  );
  addNotes(page, [
    ...[...notes].map(
      ([note, of]) =>
        `${someOf(
          of.map(({ skill }) => skill),
          3,
        )}: ${note}`,
    ),
    "Each interval is for one skill. Among many, some stand out by chance, so run a surprise again.",
  ]);
}

function addNotes(page: Page, notes: readonly string[]): void {
  if (notes.length > 0) page.heading("Notes");
  for (const note of notes) page.text(note, { lead: "- " });
}
