// What a drafted suite must install, and the hosts that it may ask for to do so.
import { readFileSync } from "node:fs";
import { needsOf } from "../../lint/needs.ts";
import { listSkillFiles } from "../../skill/files.ts";
import type { Skill } from "../../skill/read.ts";

/** A model names no other host, so a yes to its question can open no private one. */
export const REGISTRIES = ["pypi.org", "files.pythonhosted.org", "registry.npmjs.org"];

/** The packages that the skills' scripts import. */
export function packagesOf(skills: readonly Skill[]): string[] {
  const files = skills.flatMap(({ dir }) => listSkillFiles(dir).files);
  const own = new Set(files.flatMap(({ path }) => path.replace(/\.\w+$/, "").split("/")));
  const scripts = files.filter(({ path }) => !/^assets\/|(^|\/)(tests?\/|test_)|\.(ba)?sh$/.test(path));
  const needs = scripts.flatMap(({ path, source }) => [...needsOf(path, () => readFileSync(source, "utf8"))]);
  return [...new Set(needs.map(({ name }) => name))].filter((name) => !own.has(name));
}

/** The hosts from which these commands install. */
export function hostsFor(setup: readonly string[]): string[] {
  const commands = setup.join("\n");
  return REGISTRIES.filter((host) => (host.includes("npm") ? /\b(npm|pnpm|yarn)\b/ : /\b(pip3?|uv)\b/).test(commands));
}
