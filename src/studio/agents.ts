import { dirname, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { PericiaError } from "../base/error.ts";
import { gitRoot, isWithin } from "../base/paths.ts";
import { chooseFolders, chooseModel, chooseSkills, windowOf } from "../chat/choices.ts";
import { saveAgent, savedAgents } from "../chat/saved-agents.ts";
import { configFileOf, savedAgentSchema } from "../config/project.ts";
import { promptFor, tokensOf } from "../runtime/catalog.ts";
import type { RuntimeSkill } from "../runtime/skill.ts";
import type { Skills } from "../runtime/skills.ts";
import { readSources } from "../runtime/sources.ts";
import { operation } from "./operation.ts";
import type { Project } from "./project.ts";

export function agentOperations(project: Project) {
  const { root: cwd, env } = project;
  const choiceOf = (skills: string[] | undefined) => ({ cwd, env, given: undefined, agent: { skills } });

  /** Where one entry under an agent's `skills` leads. It may be a folder of many. */
  async function resolveEntry(entry: string): Promise<{ entry: string; folder?: string; problem?: string }> {
    try {
      return { entry, folder: (await chooseFolders(choiceOf([entry])))?.[0] };
    } catch (error) {
      if (!(error instanceof PericiaError)) throw error;
      return { entry, problem: error.message };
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
      const sound = input.skills && resolved.filter(({ folder }) => folder).map(({ entry }) => entry);
      const all = await chooseSkills({ ...choiceOf(sound), window: windowFor(input.model) });
      const named = resolved.map(({ entry, folder, problem }) => {
        const skills = folder ? skillsIn(folder, all) : [];
        return { entry, skills, problem: problem ?? (skills.length > 0 ? null : "There is no skill in that folder.") };
      });
      const installed = input.skills
        ? []
        : all.skills.map((skill) => ({ entry: skill.name, skills: [skill], problem: null }));
      return {
        attached: [...named, ...installed].map((one) => ({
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

/** What a folder brings to `all`, with the skills that those require. Only the ones that `all` left out are read again. */
function skillsIn(folder: string, all: Skills): RuntimeSkill[] {
  const own = new Set(all.skills.filter(({ dir }) => dir && isWithin(folder, dir)));
  if (own.size === 0) return readSources([folder]).skills;
  const loaded = new Set([...own].map(({ file }) => file));
  const leftOut = new Set(
    all.problems.flatMap(({ file }) => (isWithin(folder, file) && !loaded.has(file) ? file : [])),
  );
  for (const { requires } of own) for (const other of requires.flatMap((name) => all.get(name) ?? [])) own.add(other);
  return [...own, ...[...leftOut].flatMap((file) => readSources([file]).skills.filter((one) => one.file === file))];
}
