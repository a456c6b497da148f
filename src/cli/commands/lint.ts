import { type Command, Option } from "commander";
import { gitRoot } from "../../base/paths.ts";
import { toAnnotations, toSarif } from "../../lint/exchange.ts";
import { LintCache, lintSkills } from "../../lint/index.ts";
import { RULES } from "../../lint/rules/index.ts";
import { visible } from "../../report/layout.ts";
import { HOST_IDS } from "../../skill/hosts.ts";
import { EXIT } from "../exit.ts";
import { type FormatFlags, withFormats, withHosts } from "../options.ts";
import { jsonText } from "../terminal.ts";
import { renderLint } from "./lint-terminal.ts";
import { watchAndLint } from "./lint-watch.ts";

interface LintFlags extends FormatFlags {
  host?: string[];
  fix?: true;
  strict?: true;
  watch?: true;
}

export function addLint(program: Command): void {
  const command = program
    .command("lint")
    .summary("find what hosts would refuse or get wrong")
    .description("Checks skills against the specification, each host's rules and good practice. Errors exit 1.")
    .argument("[paths...]", "skills, or folders to search for them", ["."])
    .option("--fix", "make the edits that are safe")
    .option("--strict", "let warnings exit 1 too")
    .addOption(new Option("--watch", "check again at every change").conflicts(["json", "format", "fix"]));
  withFormats(withHosts(command, "check for", HOST_IDS)).action(async (paths: string[], flags: LintFlags) => {
    process.exitCode = await lintCommand(paths, flags);
  });
}

async function lintCommand(paths: string[], flags: LintFlags): Promise<number> {
  if (!flags.watch) return lintOnce(paths, flags);
  const cache = new LintCache();
  return watchAndLint(paths, () => lintOnce(paths, flags, cache));
}

async function lintOnce(
  paths: string[],
  { host, fix, strict, json, format = json ? "json" : "terminal" }: LintFlags,
  cache?: LintCache,
): Promise<number> {
  const cwd = process.cwd();
  const report = await lintSkills(paths, { cwd, targets: host, fix, cache });
  const findings = report.skills.flatMap((skill) => skill.findings);
  const root = gitRoot(cwd) ?? cwd;
  const render = {
    json: () => jsonText(report),
    sarif: () => jsonText(toSarif(findings, root, (id) => RULES.find((rule) => rule.id === id))),
    github: () => visible(toAnnotations(findings, root)),
    terminal: () => renderLint(report.skills, cwd),
  };
  process.stdout.write(render[format]());
  return findings.some(({ severity }) => severity === "error" || (strict && severity === "warning"))
    ? EXIT.findings
    : EXIT.fine;
}
