import type { Skill } from "../../skill/read.ts";
import { type Excerpt, quoted } from "./material.ts";
import { REGISTRIES } from "./network.ts";
import { heldOutOf, queriesOf, type SuiteBrief } from "./suite-checks.ts";

export const EXACT_GRADERS = `- { type: output, contains: TEXT } reads the agent's last message. Also not_contains, matches (a JavaScript pattern), equals and ignore_case.
- { type: file, path: PATH, contains: TEXT } reads a file that the agent wrote, with the same checks.
- { type: check, run: node graders/NAME.mjs } passes if it exits 0. It may be one of the skill's scripts.`;

export const SUITE_SYSTEM = `You write the test suite of an Agent Skill: instructions that an AI agent loads when a request calls for them.
A good task is one that a capable agent gets wrong without the skill, and right with it.

Tasks
- Write each instruction as a real user would. Never mention the skill, and never state the rules or facts that it supplies. Those are what the graders check.
- Vary the tasks: the plain case first, then the edge cases and each separate thing that the skill teaches. Held-out tasks test the same abilities on different data.
- Each task has a solution: a script that does it by hand and gets full marks. What it prints is its answer.
- Graders accept every right answer, and fail one that has the right shape and the wrong content. Where a likely mistake is subtle, add a script that makes it, named as the solution with .wrong before the extension.
- Scripts have bash and Node's standard library, and no network.

Graders, simplest first. Use assertions, which a model judges, only for what no script can check.
${EXACT_GRADERS}
- { type: assertions, assertions: [STATEMENT] }

A task that needs input files has workspace: [{ src: evals/files/NAME, dest: NAME }]. Send every file that eval.yaml names, and no other.

Trigger queries that should load the skill vary in wording and tone. Those that should not are near misses: they share words with its description, and need another kind of job. The same job with other names or figures should load it.

This example is for another skill, about late invoices:

=== FILE: eval.yaml ===
tasks:
  - name: late-fee
    instruction: What do we charge for an invoice that is 40 days late?
    solution: solutions/late-fee.sh
    graders: [{ type: output, contains: "12.50" }]
  - name: very-late-fee
    instruction: An invoice is 90 days late. What is the fee?
    solution: solutions/very-late-fee.sh
    graders: [{ type: output, contains: "37.00" }]
    holdout: true
triggers:
  - { query: "<a request that needs the skill>", should_trigger: true }
  - { query: "<a near miss>", should_trigger: false }
=== END ===
=== FILE: solutions/late-fee.sh ===
#!/bin/bash
echo "The fee is 12.50."
=== END ===
=== FILE: solutions/very-late-fee.sh ===
#!/bin/bash
echo "The fee is 37.00."
=== END ===`;

export interface SuiteMaterial {
  /** The skill's files, and those of the skills that it hands work to. */
  excerpts: readonly Excerpt[];
  /** What its author has said of it, and examples of the work. */
  notes: readonly Excerpt[];
  /** The paths that cannot be written. */
  taken: readonly string[];
}

/** The job comes last, where a small model still has it in mind. */
export function suitePrompt(skill: Skill, { excerpts, notes, taken }: SuiteMaterial, brief: SuiteBrief): string {
  const { tasks, packages, present, about } = brief;
  const queries = queriesOf(tasks);
  const job = present
    ? `The skill "${skill.name}" has a suite. Write an eval.yaml with only ${tasks === 1 ? "one new task" : `${tasks} new tasks`} and no trigger queries, ${about ? `about this: ${about}` : "on what its tasks leave untested."}`
    : `Write the eval.yaml of the skill "${skill.name}", and its solutions. It has two keys. Under "tasks" come ${tasks} tasks, ${heldOutOf(tasks)} of them held out. Under "triggers" come ${2 * queries} different queries in your own words: ${queries} with should_trigger: true, which ask for what it does, then ${queries} with should_trigger: false, which use a word of its description and ask for another job, such as writing, buying, repairing or explaining something.`;
  const instructions = present?.tasks.map(({ name, prompt }) => `${name}: ${prompt.slice(0, 300)}`).join("\n");
  return [
    quoted(excerpts),
    notes.length > 0 && `From the skill's author. Test what this says too. ${quoted(notes)}`,
    instructions && `The tasks that it has. ${quoted([{ path: "tasks", text: instructions }])}`,
    taken.length > 0 && `These files exist and cannot be used or replaced: ${taken.join(", ")}.`,
    packages.length > 0 &&
      `The skill's scripts import ${packages.join(", ")}. Install what the tasks need at the top of eval.yaml, as in "setup: pip install NAME", and name the hosts for that under "network", from ${REGISTRIES.join(", ")}.`,
    `${job} A task asks only what the text above settles: invent no fact. Write in the skill's own language.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
