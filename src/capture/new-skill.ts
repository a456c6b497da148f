// A skill and its suite from a job that was done once, with no model: an outline to fill in, and the job as its first task.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { oneLine } from "../base/text.ts";
import type { Context } from "../experiment/context.ts";
import { vacantFolder } from "../scaffold/index.ts";
import { SKILL_FILE } from "../skill/read.ts";
import { formatSkill } from "../skill/write.ts";
import type { LoggedExample } from "./example.ts";
import { NO_CORRECTION, nameOfRequest, planCapture } from "./plan.ts";
import { READ_IT } from "./scrub.ts";
import { writeCapture } from "./write.ts";

/** `folder` is new or empty. By default it is named after the request. */
export async function skillFromExample(
  example: LoggedExample,
  log: string,
  folder: string | undefined,
  context: Context,
) {
  const dir = folder ?? vacantFolder(nameOfRequest(example.request), context.cwd);
  const name = basename(dir);
  const made = mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, SKILL_FILE), outline(name, example), { flag: "wx" });
  try {
    const plan = await planCapture({ log, into: dir, turn: 1, prompt: example.request, shouldTrigger: true }, context);
    // A job that went well needs no correction.
    const notices = [...plan.notices.filter((text) => text !== NO_CORRECTION), READ_IT];
    for (const text of notices) context.onProgress?.({ type: "notice", text });
    const { files } = writeCapture(plan);
    return { name, dir, files: [SKILL_FILE, ...files.map((file) => relative(plan.skill.dir, file))] };
  } catch (error) {
    rmSync(made ?? join(dir, SKILL_FILE), { recursive: true });
    throw error;
  }
}

function outline(name: string, { request, commands, corrections }: LoggedExample): string {
  const description = `TODO: say what it does, in the third person. Use for requests such as: ${oneLine(request, 300)}`;
  const steps = [
    "1. TODO: say what to do, one action a step. Leave out what an agent already knows.",
    commands.length > 0 && `These commands were used:\n\n\`\`\`\`sh\n${[...new Set(commands)].join("\n")}\n\`\`\`\``,
  ];
  const rules = corrections.map((text) => `- ${oneLine(text, 1000)}`).join("\n");
  const parts = [
    `# ${name}`,
    "## Steps",
    ...steps,
    ...(rules ? ["## Rules", "TODO: reword these corrections as rules.", rules] : []),
  ];
  return formatSkill({ name, description }, `\n${parts.filter(Boolean).join("\n\n")}\n`);
}
