import { dirname, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { PericiaError } from "../base/error.ts";
import { gitRoot } from "../base/paths.ts";
import { chooseModel, chooseSkills, windowOf } from "../chat/choices.ts";
import { saveAgent, savedAgents } from "../chat/saved-agents.ts";
import { configFileOf, savedAgentSchema } from "../config/project.ts";
import { promptFor, tokensOf } from "../runtime/catalog.ts";
import type { RuntimeSkill } from "../runtime/skill.ts";
import type { Skills } from "../runtime/skills.ts";
import { operation } from "./operation.ts";
import type { Project } from "./project.ts";

export function agentOperations(project: Project) {
  const { root: cwd, env } = project;
  const skillsOf = (skills: string[] | undefined, window?: number) =>
    chooseSkills({ cwd, env, given: undefined, agent: { skills }, window });

  /** What one entry under an agent's `skills` stands for. It may be a folder of many. */
  async function resolveEntry(entry: string) {
    try {
      const { skills } = await skillsOf([entry]);
      return { entry, skills, problem: skills.length > 0 ? null : "There is no skill in that folder." };
    } catch (error) {
      if (!(error instanceof PericiaError)) throw error;
      return { entry, skills: [], problem: error.message };
    }
  }

  /** As a chat would take it. A model that is still being typed, or has no key, gets the usual budget. */
  function windowFor(model: string | undefined): number | undefined {
    try {
      return windowOf(chooseModel(model, cwd, { shell: env, file: {} }));
    } catch (error) {
      if (error instanceof PericiaError) return undefined;
      throw error;
    }
  }

  /** `all` are the agent's skills, as its chat would load them. */
  function cardOf({ name, description, dir, modelInvocable }: RuntimeSkill, all: Skills) {
    const id = dir && project.holds(dir) ? project.idOf(dir) : null;
    const offer =
      all.get(name)?.dir !== dir ? "shadowed" : !modelInvocable ? "hidden" : all.overflows ? "searched" : "listed";
    return { name, id, description: id ? description : "Installed outside this project.", offer } as const;
  }

  return {
    agents: operation({}, () => {
      const file = configFileOf(cwd);
      const base = file ? dirname(file) : (gitRoot(cwd) ?? cwd);
      return {
        agents: [...savedAgents(cwd)].map(([name, agent]) => ({ name, agent })),
        /** How pericia.yaml would name each of the project's skills. */
        entries: project.survey().skills.map(({ id, dir }) => ({ id, entry: `./${relative(base, dir)}` })),
      };
    }),

    catalog: operation({ skills: z.array(z.string()).optional(), model: z.string().optional() }, async (input) => {
      const resolved = await Promise.all((input.skills ?? []).map(resolveEntry));
      const sound = input.skills && resolved.filter(({ problem }) => !problem).map(({ entry }) => entry);
      const all = await skillsOf(sound, windowFor(input.model));
      const installed = input.skills
        ? []
        : all.skills.map((skill) => ({ entry: skill.name, skills: [skill], problem: null }));
      return {
        attached: [...resolved, ...installed].map((one) => ({
          ...one,
          skills: one.skills.map((skill) => cardOf(skill, all)),
        })),
        count: all.skills.filter((skill) => skill.modelInvocable).length,
        tokens: tokensOf(promptFor(all.catalog())),
        overflows: all.overflows,
      };
    }),

    /** `was` is the agent as the page read it, or null for a new one. A null `agent` removes it. */
    saveAgent: operation(
      { name: z.string(), agent: savedAgentSchema.nullable(), was: savedAgentSchema.nullable() },
      ({ name, agent, was }) => {
        if (isDeepStrictEqual(savedAgents(cwd).get(name) ?? null, was)) return saveAgent(cwd, name, agent);
        if (!was) throw new PericiaError("usage", `There is already an agent "${name}".`, "Choose another name.");
        const message = `"${name}" has changed in pericia.yaml since you opened it, so nothing was saved.`;
        throw new PericiaError("usage", message, "Discard your changes to see it as it is now.");
      },
    ),
  };
}
