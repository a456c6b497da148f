import { STATUS_LINE } from "./instructions.ts";

/** A suite of one task that passes `pericia eval --validate` as it is. */
export function suiteFiles(name: string): Record<string, string> {
  const topic = name.replaceAll("-", " ");
  const suite = `# \`pericia eval --validate\` checks this suite without a model. \`pericia eval\` runs it with and without the skill.
version: "1"

tasks:
  # TODO: replace this with real requests, which an agent gets wrong without the skill.
  - name: first-task
    instruction: Write a short note on ${topic} and save it as result.md.
    solution: solutions/first-task.sh
    graders:
      - type: file
        path: result.md
        contains: "${STATUS_LINE}"

# Requests that should and should not load the skill. The best negatives are near misses.
triggers:
  - query: Help me with ${topic}.
    should_trigger: true
  - query: What is the capital of Peru?
    should_trigger: false
`;
  const solution = `#!/usr/bin/env bash
# Does the task by hand, which shows that its graders can be satisfied. Agents never see this file.
printf '%s\\n' 'A short note.' '' '${STATUS_LINE}' > result.md
`;
  return { "eval.yaml": suite, "solutions/first-task.sh": solution };
}
