// A draft's faulty trigger queries are asked for again on their own. That takes only the description, where a repair
// sends the whole skill again, and a small model that cannot sort queries inside a suite can write one kind at a time.
import { z } from "zod";
import { editYaml } from "../../config/edit.ts";
import { jsonIn, mendedJsonIn } from "../../graders/grader.ts";
import type { Skill } from "../../skill/read.ts";
import type { Suite } from "../../suite/suite.ts";
import type { Author } from "./author.ts";
import { quoted } from "./material.ts";
import { FEWEST_QUERIES, ownWords } from "./suite-checks.ts";

type Triggers = Suite["triggers"];

const SYSTEM = "You write requests that users might type to an AI agent. Reply with one JSON object and nothing else.";
const REPLY = z.object({ queries: z.array(z.string().trim().min(1)) });

/** `kept`, and `wanted` more queries of each kind that it has too few of. A reply that cannot be read gives none. */
export async function completedQueries(
  skill: Skill,
  kept: Triggers,
  wanted: number,
  author: Author,
): Promise<Triggers> {
  const all = [...kept];
  for (const shouldTrigger of [true, false]) {
    if (kept.filter((one) => one.shouldTrigger === shouldTrigger).length >= FEWEST_QUERIES) continue;
    author.pool.notice(`Asking for queries that should ${shouldTrigger ? "" : "not "}load the skill.`);
    const content = queriesPrompt(skill, shouldTrigger, wanted);
    const { text } = await author.ask(SYSTEM, [{ role: "user", content }]);
    const reply = [jsonIn(text), ...mendedJsonIn(text)].find((one) => REPLY.safeParse(one).success);
    for (const query of REPLY.safeParse(reply).data?.queries ?? [])
      if (!isPlaceholder(query) && all.every((one) => one.query !== query)) all.push({ query, shouldTrigger });
  }
  return all;
}

/** A small model that reads the word "skill" writes questions about skills, so this does without it. */
function queriesPrompt({ description }: Skill, shouldTrigger: boolean, wanted: number): string {
  const words = ownWords(description)
    .slice(0, 20)
    .map((word) => `"${word}"`);
  const kind = shouldTrigger
    ? "need this job done. Each asks about one concrete thing, in its own tone."
    : `do not need this job done, and ask to write, buy, repair or explain something instead. Each must hold one of the words ${words.join(", ")}.`;
  return `${quoted([{ path: "the description of a job", text: description }])}

In its language, write ${wanted} different messages from people who ${kind}
Reply as {"queries": ["<a message>", "<another>"]}.`;
}

/** As in the prompts' examples. */
export function isPlaceholder(query: string): boolean {
  return /^<.*>$/.test(query);
}

export function withQueries(suite: string, queries: Triggers): string {
  return editYaml(suite, (document) => {
    const entries = queries.map(({ query, shouldTrigger }) =>
      document.createNode({ query, should_trigger: shouldTrigger }, { flow: true }),
    );
    document.set("triggers", document.createNode(entries));
  });
}
