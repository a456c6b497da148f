// Trigger queries as tasks, which end at the first load of the subject.
import { PericiaError } from "../../base/error.ts";
import { showsInstructions } from "../../gateway/skill-detection.ts";
import { parseSkill } from "../../skill/parse.ts";
import { isSkillFile } from "../../skill/read.ts";
import { formatSkill } from "../../skill/write.ts";
import { type CommonSettings, queryName } from "../../store/run.ts";
import type { Suite, SuiteTask } from "../../suite/suite.ts";
import { stagedHash } from "../blobs.ts";
import type { Plan, Task } from "../experiment.ts";
import type { StagedSkill } from "../spec.ts";
import { type ExperimentOutline, type PartialPlan, type PlanOptions, planSuite } from "./index.ts";
import type { Snapshot } from "./skills.ts";

export const DEFAULT_MAX_CALLS = 8;

interface ProbeSettings extends CommonSettings {
  rivals?: string[];
  maxCalls?: number;
}

export async function planProbes<Settings extends ProbeSettings>(
  suite: Suite,
  outline: ExperimentOutline<Settings>,
  options: PlanOptions,
): Promise<PartialPlan<Settings>> {
  const { maxCalls = DEFAULT_MAX_CALLS } = outline.settings;
  const queries = suite.triggers.map(({ query, shouldTrigger }) => ({ query, shouldTrigger }));
  const suiteTasks = queries.map((query) => probeTask(queryName(query), query.query, suite.defaults, maxCalls));
  const plan = await planSuite(
    { ...suite, tasks: suiteTasks },
    { ...outline, rivalFolders: outline.settings.rivals },
    options,
  );
  const tasks = plan.tasks.map((task, i): Task => {
    const probe = { shouldLoad: queries[i]?.shouldTrigger ?? true, maxCalls, skills: suite.triggers[i]?.skills };
    return { ...task, manifest: { ...task.manifest, query: queries[i] }, spec: { ...task.spec, probe } };
  });
  const blind = await whyBlind(plan);
  if (blind) throw blind;
  return { ...plan, tasks, manifest: { ...plan.manifest, tasks: tasks.map((task) => task.manifest) } };
}

export function probeTask(name: string, prompt: string, settings: SuiteTask["settings"], maxCalls: number): SuiteTask {
  const nothing = {
    workspace: [],
    emptyFolders: [],
    graders: [],
    graderFiles: [],
    network: [],
    setup: [],
    loadChecks: [],
  };
  return { ...nothing, name, prompt, holdout: false, settings: { ...settings, max_steps: maxCalls } };
}

function reportsLoads({ agent }: Task): boolean {
  return agent.kind === "custom" || (agent.kind === "agent" && agent.name === "builtin");
}

/** Why probes could not tell which skill was loaded, if they could not. */
export async function whyBlind(plan: Pick<Plan, "tasks" | "arms" | "executor">): Promise<PericiaError | undefined> {
  const task = plan.tasks.find((one) => !reportsLoads(one));
  if (!task) return undefined;
  const twins = describeTwins(plan);
  if (twins)
    return new PericiaError("usage", twins, "Leave that rival out, or start one of them with a heading of its own.");
  const { agent } = await plan.executor.check(task.spec.requirements, task.agent);
  if (agent.providers.length === 0) {
    const next = "Give it a provider's key, so that loads are read from its model requests, or choose another agent.";
    return new PericiaError(
      "usage",
      `Pericia cannot see which skills this ${task.manifest.agent.name} agent loads.`,
      next,
    );
  }
  const subjects = plan.arms[0]?.skills.filter(({ role }) => role === "subject") ?? [];
  const why = subjects.map((skill) => whyUnseen(plan, skill)).find(Boolean);
  return why
    ? new PericiaError("usage", why, "Word that differently, or start its body with a heading of its own.")
    : undefined;
}

/** Names a rival whose loads would look like the subject's, if there is one. */
export function describeTwins({ tasks, arms }: Pick<Plan, "tasks" | "arms">): string | undefined {
  const having = (role: StagedSkill["role"]) => arms[0]?.skills.filter((skill) => skill.role === role) ?? [];
  for (const rival of tasks.every(reportsLoads) ? [] : having("rival")) {
    const twin = having("subject").find((skill) => showsInstructions(rival.body, skill));
    if (twin)
      return `The rival ${rival.name} holds the opening lines of ${twin.name}, so their loads cannot be told apart.`;
  }
  return undefined;
}

/**
 * Why a version of a skill would seem to load when it had not, or never. The loads of an agent in the
 * sandbox are known by the skill's opening lines reaching the model, so nothing else may hold those.
 */
export function whyUnseen({ tasks, arms }: Pick<Plan, "tasks" | "arms">, version: StagedSkill): string | undefined {
  if (tasks.every(reportsLoads)) return undefined;
  const others = arms[0]?.skills.filter(({ name }) => name !== version.name) ?? [];
  const places = [
    { where: "its description", text: version.description },
    ...tasks.map(({ spec }) => ({ where: "a query", text: spec.input.prompt })),
    ...others.map(({ name, description }) => ({ where: `the description of ${name}`, text: description })),
  ];
  const where = places.find(({ text }) => showsInstructions(text, version))?.where;
  const fault = version.body.trim() === "" ? "its body is empty" : where && `its opening lines are also in ${where}`;
  return fault && `A load of ${version.name} cannot be seen: ${fault}.`;
}

/** The skill with another description, in its SKILL.md too. Nothing on disk changes. */
export function withDescription(skill: StagedSkill, description: string, { blobs, keys }: Snapshot): StagedSkill {
  const files = skill.files.map((file) => {
    if (!isSkillFile(file.path)) return file;
    const { frontmatter, body } = parseSkill(blobs.read(file.hash).toString());
    const content = formatSkill({ name: skill.name, ...frontmatter, description }, body);
    return blobs.add({ ...file, source: "", content }, keys);
  });
  return { ...skill, description, files, hash: stagedHash(files) };
}
