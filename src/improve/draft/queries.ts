// Trigger queries that a draft lacks are asked for on their own. That takes only the description, where a repair
// sends the whole skill again, and a small model that cannot sort queries inside a suite can write one kind at a time.
import { isSeq } from "yaml";
import { z } from "zod";
import { editYaml } from "../../config/edit.ts";
import { jsonIn, mendedJsonIn } from "../../graders/grader.ts";
import type { Skill } from "../../skill/read.ts";
import type { Suite } from "../../suite/suite.ts";
import type { Author } from "./author.ts";
import { quoted } from "./material.ts";
import { FEWEST_QUERIES } from "./suite-checks.ts";

type Triggers = Suite["triggers"];

const SYSTEM = "You write requests that users might type to an AI agent. Reply with one JSON object and nothing else.";
const REPLY = z.object({ queries: z.array(z.string().trim().min(1)) });
const WANTED = {
  needing: "ask for what this skill does. Vary their wording and tone.",
  near: "use a word of this description, but ask for quite another job, such as to write, buy, repair or explain something. The skill must be of no use for them.",
};

/** New queries of each kind that `present` has too few of. A reply that cannot be read gives none. */
export async function missingQueries(skill: Skill, present: Triggers, author: Author): Promise<Triggers> {
  const all = [...present];
  for (const shouldTrigger of [true, false]) {
    if (present.filter((one) => one.shouldTrigger === shouldTrigger).length >= FEWEST_QUERIES) continue;
    author.pool.notice(`Asking for queries that should ${shouldTrigger ? "" : "not "}load the skill.`);
    const content = `${quoted([{ path: "a skill's description", text: `${skill.name}: ${skill.description}` }])}

Write ${FEWEST_QUERIES + 1} different requests, in its language, that ${shouldTrigger ? WANTED.needing : WANTED.near}
Reply as {"queries": ["<a request>", "<another>"]}.`;
    const { text } = await author.ask(SYSTEM, [{ role: "user", content }]);
    const reply = [jsonIn(text), ...mendedJsonIn(text)].find((one) => REPLY.safeParse(one).success);
    for (const query of REPLY.safeParse(reply).data?.queries ?? [])
      if (!isPlaceholder(query) && all.every((one) => one.query !== query)) all.push({ query, shouldTrigger });
  }
  return all.slice(present.length);
}

/** As in the prompts' examples. */
export function isPlaceholder(query: string): boolean {
  return /^<.*>$/.test(query);
}

export function withQueries(suite: string, queries: Triggers): string {
  return editYaml(suite, (document) => {
    if (!isSeq(document.get("triggers"))) document.set("triggers", document.createNode([]));
    for (const { query, shouldTrigger } of queries)
      document.addIn(["triggers"], document.createNode({ query, should_trigger: shouldTrigger }, { flow: true }));
  });
}
