// What can be found wrong with a drafted suite by reading it.
import { isDeepStrictEqual } from "node:util";
import { termsOf, wordsOf } from "../../runtime/search/terms.ts";
import { languageOf } from "../../skill/language.ts";
import type { Skill } from "../../skill/read.ts";
import type { Suite, SuiteTask } from "../../suite/suite.ts";
import { hostsFor, REGISTRIES } from "./network.ts";

export const FEWEST_QUERIES = 4;
/** So many words in a row from the skill are a quotation, not a coincidence. */
const QUOTATION = 10;
/** Who runs a suite, where and how often is for the user to say. */
const OWN_SETTINGS = ["pass_at", "timeout", "max_steps", "setup", "network"];
/** Words that most descriptions have, and that make no query a near miss. */
const STOCK_TERMS = termsIn("use user ask request skill usa úsalo úsala usuario cuando pide pida");

/** What a draft is asked to be. */
export interface SuiteBrief {
  tasks: number;
  /** What the skill's scripts import. */
  packages: readonly string[];
  /** The suite that the tasks are added to, and what they should test. */
  present?: Suite;
  about?: string;
}

export function heldOutOf(tasks: number): number {
  return Math.floor((tasks * 3) / 8 + 0.4);
}

/** Of each kind. */
export function queriesOf(tasks: number): number {
  return Math.min(2 * FEWEST_QUERIES, Math.max(FEWEST_QUERIES, tasks));
}

export function taskFaults(suite: Suite, skill: Skill, brief: SuiteBrief): string[] {
  const { tasks, triggers } = suite;
  const { tasks: wanted, present } = brief;
  const heldOut = tasks.filter((task) => task.holdout).length;
  const settings = [suite.defaults, ...tasks.map((task) => task.settings)].flatMap((one) => Object.entries(one));
  const foreign = [
    ...settings.flatMap(([key, value]) => (isSet(value) && !OWN_SETTINGS.includes(key) ? key : [])),
    ...tasks.flatMap(({ graders }) => (graders.some((one) => "judge" in one && one.judge) ? "a grader's model" : [])),
    ...[suite.surroundings, ...tasks].flatMap(({ servers, needs }) =>
      [isSet(servers) ? "mcp" : [], needs ? "env" : []].flat(),
    ),
  ];
  const prose = [...tasks.map((task) => task.prompt), ...triggers.map(({ query }) => query)];
  const isTaken = ({ name }: SuiteTask) => present?.tasks.some((task) => task.name === name);
  return [
    foreign.length > 0 && `Leave out ${[...new Set(foreign)].join(", ")}: that is for the user to set.`,
    (tasks.length < wanted || (present && tasks.length > wanted)) &&
      `There are ${tasks.length} tasks. Write ${wanted}.`,
    !present &&
      (heldOut < heldOutOf(wanted) || heldOut === tasks.length) &&
      `Set holdout: true on ${heldOutOf(wanted)} of the tasks, and on no others.`,
    ...tasks.filter(isTaken).map(({ name }) => `The suite has a task "${name}" already. Write another.`),
    isTranslated(prose.join(" "), skill) && "Write the instructions and queries in the skill's own language.",
    ...tasks.map((task) => repetition(task, tasks)),
    ...tasks.map((task) => giveaway(task, skill)),
    ...setupFaults(tasks, brief),
  ].filter((fault) => typeof fault === "string");
}

function isTranslated(prose: string, { description, body }: Skill): boolean {
  return ![description, body].map(languageOf).includes(languageOf(prose));
}

function setupFaults(tasks: readonly SuiteTask[], { packages }: SuiteBrief): (string | false)[] {
  const commandsOf = ({ setup, graders }: SuiteTask) => [...setup, ...graders.flatMap((grader) => grader.setup ?? [])];
  const foreign = tasks.flatMap(({ network }) => network.filter((host) => !REGISTRIES.includes(host)));
  const unnamed = tasks.flatMap((task) => hostsFor(commandsOf(task)).filter((host) => !task.network.includes(host)));
  return [
    packages.length > 0 &&
      tasks.every((task) => commandsOf(task).length === 0) &&
      `The skill's scripts import ${packages.join(", ")}, and nothing installs that. Add "setup" and "network".`,
    foreign.length > 0 &&
      `Leave ${[...new Set(foreign)].join(", ")} out of "network". It may name ${REGISTRIES.join(", ")}.`,
    unnamed.length > 0 && `The setup needs ${[...new Set(unnamed)].join(", ")}. List that under "network".`,
  ];
}

function isSet(value: unknown): boolean {
  return typeof value === "object" && value !== null ? Object.values(value).some(isSet) : value !== undefined;
}

/** A held-out task that repeats another would confirm an edit on the very request that it was written for. */
function repetition(task: SuiteTask, tasks: readonly SuiteTask[]): string | undefined {
  const inputOf = ({ prompt, followUps, user, workspace, setup }: SuiteTask) => [
    prompt,
    followUps,
    user,
    workspace,
    setup,
  ];
  const first = tasks.find((other) => isDeepStrictEqual(inputOf(other), inputOf(task)));
  return first && first !== task
    ? `"${task.name}" asks the same as "${first.name}". Remove it, or ask something else.`
    : undefined;
}

function giveaway({ name, prompt, graders }: SuiteTask, skill: Skill): string | undefined {
  const plain = (text: string) => ` ${wordsOf(text.normalize().toLowerCase()).join(" ")} `;
  const [said, taught, title] = [plain(prompt), plain(skill.body), plain(skill.name).trim()];
  if (said.includes(` ${title} skill `) || said.includes(` skill ${title} `))
    return `The instruction of "${name}" names the skill. Ask as a user who does not know of it.`;
  const words = said.trim().split(" ");
  const runs = words.slice(QUOTATION - 1).map((_, i) => words.slice(i, i + QUOTATION).join(" "));
  const quotation = runs.find((run) => taught.includes(` ${run} `));
  if (quotation)
    return `The instruction of "${name}" quotes the skill ("${quotation}"). Leave that for the skill to supply.`;
  const isToldOutright = graders.every((grader) => {
    if (!("text" in grader)) return false;
    const { contains, matches, notContains, notMatches, equals } = grader.text;
    const isLiteral = matches.length + notContains.length + notMatches.length === 0;
    const sought = [...contains, equals ?? "", "path" in grader ? grader.path : ""];
    return isLiteral && sought.every((text) => prompt.toLowerCase().includes(text.toLowerCase()));
  });
  if (!isToldOutright) return undefined;
  return `The graders of "${name}" check only what its instruction says. Check something that the skill alone supplies.`;
}

export function triggerFaults(triggers: Suite["triggers"], { name, description }: Skill): string[] {
  const negatives = triggers.filter((one) => !one.shouldTrigger);
  const own = termsIn(`${name} ${description}`);
  const near = negatives.filter(({ query }) => [...termsIn(query)].some((t) => own.has(t) && !STOCK_TERMS.has(t)));
  return [
    Math.min(negatives.length, triggers.length - negatives.length) < FEWEST_QUERIES &&
      `There are ${triggers.length - negatives.length} queries with should_trigger: true and ${negatives.length} with false. Write at least ${FEWEST_QUERIES} different ones of each.`,
    near.length < negatives.length / 2 &&
      "Most queries that should not load the skill share no word with its description. Make them near misses.",
  ].filter((fault) => typeof fault === "string");
}

/** The words of a description that a near miss may share with it. */
export function ownWords(description: string): string[] {
  const isOwn = (word: string) => termsOf(word).some((term) => !STOCK_TERMS.has(term));
  return [...new Set(wordsOf(description.toLowerCase()))].filter(isOwn);
}

function termsIn(text: string): Set<string> {
  return new Set(wordsOf(text).flatMap(termsOf));
}
