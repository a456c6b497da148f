// Which model and which skills a chat has. The order is option, saved agent, pericia.yaml, then what is at hand.
import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import type * as Prices from "@pydantic/genai-prices";
import type { Environment } from "../base/environment.ts";
import { PericiaError } from "../base/error.ts";
import { gitRoot, isFolder, isWithin } from "../base/paths.ts";
import { suggest } from "../base/suggest.ts";
import { configFileOf, readConfig } from "../config/project.ts";
import { modelFromCredentials, modelId, parseModel } from "../models/choose.ts";
import type { Credentials } from "../models/providers.ts";
import { loadSkills, type Skills } from "../runtime/skills.ts";
import { homeOf } from "../sandbox/toolchains.ts";
import type { SavedAgent } from "./saved-agents.ts";

const LOCAL_WINDOW = 16_384;
const LARGEST_CATALOG = 5000;

/** The model that pericia.yaml gives the built-in agent. A file's model was written for the file's agent. */
export function configuredModel(cwd: string): string | undefined {
  const { agent = "builtin", model } = readConfig([cwd], cwd);
  return agent === "builtin" ? model : undefined;
}

export function chooseModel(written: string | undefined, cwd: string, credentials: Credentials): string {
  const configured = configuredModel(cwd);
  const chosen = written ?? configured;
  return chosen === undefined ? modelFromCredentials(credentials, "--model") : modelId(parseModel(chosen));
}

/** In tokens, where it is known. A compatible server may run a model of any name with any window. */
export function windowOf(model: string): number | undefined {
  const { provider, name } = parseModel(model);
  if (provider === "local") return LOCAL_WINDOW;
  if (provider === "compatible") return undefined;
  const { calcPrice }: typeof Prices = createRequire(import.meta.url)("@pydantic/genai-prices");
  return calcPrice({ input_tokens: 1 }, name, { providerId: provider })?.model.context_window;
}

interface SkillChoice {
  cwd: string;
  env: Environment;
  /** Names or folders from the user, who is trusted. */
  given: readonly string[] | undefined;
  agent: SavedAgent;
  /** Without it, the catalog has its largest budget. */
  window?: number;
}

export async function chooseSkills({ window = Infinity, ...choice }: SkillChoice): Promise<Skills> {
  const budget = Math.min(LARGEST_CATALOG, Math.floor(window / 8));
  return loadSkills(await chooseFolders(choice), { cwd: choice.cwd, home: homeOf(choice.env), budget });
}

/** Undefined stands for the hosts' usual folders. */
export async function chooseFolders({ cwd, env, given, agent }: SkillChoice): Promise<string[] | undefined> {
  const wanted = given ?? agent.skills;
  if (!wanted) return undefined;
  const base = given ? cwd : dirname(configFileOf(cwd) ?? resolve(cwd, "pericia.yaml"));
  let installed: Skills | undefined;
  const folders: string[] = [];
  for (const written of wanted) {
    if (!written.includes("/")) installed ??= await loadSkills(undefined, { cwd, home: homeOf(env) });
    const named = installed?.get(written)?.dir;
    const path = named ?? resolve(base, written);
    if (!existsSync(path) || (!given && !isFolder(path))) {
      const names = installed?.skills.map(({ name }) => name) ?? [];
      const next = names.length > 0 ? suggest(written, names) : "Name an installed skill, or a folder of skills.";
      throw new PericiaError("usage", `There is no skill or folder "${written}".`, next);
    }
    if (!named && !given && !isWithin(realpathSync(gitRoot(base) ?? base), realpathSync(path))) {
      const message = `pericia.yaml names the folder "${written}", which lies outside its project.`;
      throw new PericiaError("usage", message, "Install the skill and name it, or pass the folder with --skills.");
    }
    folders.push(path);
  }
  return folders;
}
