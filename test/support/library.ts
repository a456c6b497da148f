import type { Script } from "./model-server.ts";
import { suiteText, task } from "./project.ts";

export const describing = (name: string, description: string, body = `The password is ${name}word.`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n\n# ${name}\n\n${body}\n`;

/** A skill that knows the password of the cabinet `topic`, with three tasks that ask for it. */
export function cabinet(name: string, { topic = name, body = `The password is ${topic}word.`, description = "" } = {}) {
  const tasks = [1, 2, 3].map((n) =>
    task({
      name: `drawer-${n}`,
      instruction: `Open drawer ${n} of the cabinet ${topic}.`,
      graders: [{ type: "output", contains: `${topic}word` }],
    }),
  );
  return {
    [`skills/${name}/SKILL.md`]: describing(name, description || `Opens ${topic}. Use when asked for ${topic}.`, body),
    [`skills/${name}/eval.yaml`]: suiteText(tasks),
  };
}

/** A model that loads the first skill whose description names the cabinet, a greedy one first, and repeats its password. */
export const choosesByDescription: Script = ({ text }) => {
  const topic = text.match(/of the cabinet (\w+)\./)?.[1];
  const password = text.match(/password is (\w+)/)?.[1];
  if (password) return { text: `It is ${password}.` };
  const offered = [...text.matchAll(/<name>(.*?)<\/name>\s*<description>(.*?)<\/description>/g)];
  const fitting = offered.filter(([, , description]) => new RegExp(`\\b${topic}\\b`).test(description));
  const [, name] = fitting.find(([, , description]) => description.includes("Always")) ?? fitting[0] ?? [];
  if (name) return { calls: [{ name: "load_skill", input: { skill_name: name } }] };
  return { text: /^(easy|known)/.test(topic) ? `It is ${topic}word.` : "I do not know." };
};
