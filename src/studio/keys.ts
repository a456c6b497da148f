// Where the studio finds a provider's key: in the shell, or else in a .env, as `eval` does.
import { join } from "node:path";
import type { Environment } from "../base/environment.ts";
import { PericiaError } from "../base/error.ts";
import { configuredModel } from "../chat/choices.ts";
import { parseModel } from "../models/choose.ts";
import { HOSTED, hasCredential, PROVIDERS, URL_VARIABLES } from "../models/providers.ts";
import { readDotenv } from "../suite/read.ts";
import { operation } from "./operation.ts";
import type { Project } from "./project.ts";

/** A file that cannot be read is reported by the run that needs it. */
function dotenvIn(project: Project, dir: string): Environment {
  try {
    const variables = readDotenv(dir);
    project.hideKeysOf(variables);
    return variables;
  } catch (error) {
    if (error instanceof PericiaError) return {};
    throw error;
  }
}

/**
 * The one .env that a chat with these skills needs, if the shell has no key for its model: the project's, or else a
 * skill's. Among several skills, none may name the address that the whole chat is sent to.
 */
export function dotenvFor(project: Project, skillDirs: readonly string[], written: string | undefined) {
  const model = written ?? configuredModel(project.root);
  const wanted = HOSTED.filter((provider) => model === undefined || provider === parseModel(model).provider);
  const serves = (shell: Environment, file: Environment) => wanted.some((one) => hasCredential(one, { shell, file }));
  if (serves(project.env, {})) return undefined;
  for (const dir of [project.root, ...skillDirs.filter((one) => project.holds(one))]) {
    const variables = dotenvIn(project, dir);
    const mayRedirect = dir === project.root || skillDirs.length === 1;
    if (serves({}, variables) && (mayRedirect || !URL_VARIABLES.some((name) => variables[name])))
      return { file: project.idOf(join(dir, ".env")), variables };
  }
  return undefined;
}

export function keyOperations(project: Project) {
  return {
    /** The hosted models that there is a key for, and whether anything at all would answer without a choice. */
    models: operation({}, () => {
      const files = [project.root, ...project.survey().skills.map(({ dir }) => dir)].map((dir) =>
        dotenvIn(project, dir),
      );
      const keyed = HOSTED.filter((one) => files.some((file) => hasCredential(one, { shell: project.env, file })));
      return {
        hosted: keyed.map((provider) => `${provider}/${PROVIDERS[provider].defaultModel ?? ""}`),
        hasDefault: keyed.length > 0 || configuredModel(project.root) !== undefined,
      };
    }),
  };
}
