// A captured correction is a statement for a judge. A model can add graders that check it exactly.
import { dirname, join } from "node:path";
import { parseDocument, stringify } from "yaml";
import { describeWork } from "../../capture/example.ts";
import { type CapturePlan, type CaptureRequest, planCapture } from "../../capture/plan.ts";
import { type CapturedTask, refuseScripts } from "../../capture/suite-formats.ts";
import { valueIn } from "../../config/edit.ts";
import type { Context } from "../../experiment/context.ts";
import { readSkill } from "../../skill/read.ts";
import { readDotenv, readSuite } from "../../suite/read.ts";
import { type AuthorRequest, chooseAuthor, withAuthor } from "./author.ts";
import type { Files } from "./files.ts";
import { quoted } from "./material.ts";
import { rehearsal, runningFaults, SUITE_FILE } from "./rehearsal.ts";
import { whyNotInSuite } from "./suite.ts";
import { EXACT_GRADERS } from "./suite-prompt.ts";

const LIST = "graders.yaml";
const SYSTEM = `A user corrected an AI agent's work. You write graders that check whether a new attempt at the same request gets the corrected points right.
They accept every right answer, and check nothing that the user did not ask for. Scripts run in the agent's folder, with bash and Node's standard library, and no network.

${EXACT_GRADERS}`;

/** As `planCapture`, with validated graders beside the assertions. The conversation is sent to `model`. */
export async function sharpenCapture(
  request: CaptureRequest & AuthorRequest & { model: string },
  context: Context,
): Promise<CapturePlan> {
  const plan = await planCapture(request, context);
  const { task, suite, steps } = plan;
  if (!task) return plan;
  refuseScripts(suite);
  const skill = readSkill(plan.skill.dir);
  const [solution, wrong] = [`solutions/${task.name}.sh`, `solutions/${task.name}.wrong.sh`];
  const prompt = `${quoted([{ path: "conversation", text: describeWork(steps, task.fixtures) }])}

What must hold:
${task.assertions.join("\n")}

Write these files, and any script under graders/ that they name:
- ${LIST}: a YAML list of graders.
- ${solution}: does the request rightly by hand, and prints the answer.
- ${wrong}: does what the agent did before it was corrected.`;
  const credentials = { shell: context.env, file: readDotenv(skill.dir) };
  const id = chooseAuthor(request.model, credentials, skill.dir, context.cwd) ?? request.model;
  const gradersIn = (files: Files) => [valueIn(parseDocument(files.get(LIST) ?? "")) ?? []].flat();

  const files = await withAuthor(id, credentials, request, context, (author) => {
    const refusal = (path: string) => (path === LIST ? undefined : whyNotInSuite(dirname(suite), path));
    const faultsOf = async (files: Files): Promise<string[]> => {
      const missing = [LIST, solution, wrong].filter((path) => !files.has(path));
      if (missing.length > 0) return missing.map((path) => `${path} is missing.`);
      const graders = gradersIn(files);
      const isExact = (one: unknown) => /^(output|file|check)$/.test(Object(one).type) && !("setup" in Object(one));
      if (graders.length === 0 || !graders.every(isExact))
        return [`${LIST} must be a list of output, file and check graders.`];
      const dir = rehearsal(skill, new Map([...files, ...suiteOfOne(task, graders, solution)]), author.pool.scratch);
      return runningFaults(readSuite(join(dir, SUITE_FILE), dir), skill, author);
    };
    return author.draft(
      { subject: "the graders", system: SYSTEM, prompt, main: LIST, refusal, faultsOf },
      (sound) => sound,
    );
  });
  const kept = [...files].filter(([path]) => path !== LIST && path !== wrong);
  const check = { graders: gradersIn(files), solution, files: Object.fromEntries(kept) };
  return planCapture({ ...request, name: task.name, check }, context);
}

function suiteOfOne(
  { name, request, fixtures }: CapturedTask,
  graders: unknown[],
  solution: string,
): [string, string | Buffer][] {
  const workspace = fixtures.map(({ path }) => ({ src: `evals/files/${name}/${path}`, dest: path }));
  const text = stringify({ tasks: [{ name, instruction: request, workspace, solution, graders }] });
  return [
    [SUITE_FILE, text],
    ...fixtures.map(({ path, content }): [string, Buffer] => [`evals/files/${name}/${path}`, content]),
  ];
}
