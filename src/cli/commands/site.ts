import { join, relative } from "node:path";
import type { Command } from "commander";
import { count } from "../../base/text.ts";
import { buildSite } from "../../distribute/site/index.ts";
import { EXIT } from "../exit.ts";
import { JSON_OUTPUT, STORE } from "../options.ts";
import { paint, printJson } from "../terminal.ts";
import { repeated } from "../values.ts";

interface SiteFlags {
  out?: string;
  url?: string;
  title?: string;
  store?: string;
  installs?: string[];
  include?: string[];
  allowSecrets?: true;
  json?: true;
}

export function addSite(program: Command): void {
  program
    .command("site")
    .summary("build a static directory of skills, with their evidence")
    .description(
      "Writes a searchable page, an archive and a badge for each skill. A skill that pack would refuse exits 1.",
    )
    .argument("[sources...]", "folders of skills or git addresses; NAME=SOURCE names the publisher (default: .)")
    .option("-o, --out <dir>", "where to write it (default: site)")
    .option("--url <address>", "where it will be served (default: taken from the browser)")
    .option("--title <text>", "its heading (default: the only publisher's name)")
    .option("--installs <repository>", "count installs in this folder's or git address's lock (repeatable)", repeated)
    .option(...STORE)
    .option("--include <path>", "publish this path or glob although git ignores it (repeatable)", repeated)
    .option("--allow-secrets", "publish text that looks like a key")
    .option(...JSON_OUTPUT)
    .action(async (sources: string[], flags: SiteFlags) => {
      process.exitCode = await siteCommand(sources.length > 0 ? sources : ["."], flags);
    });
}

async function siteCommand(sources: string[], { json, ...flags }: SiteFlags): Promise<number> {
  const cwd = process.cwd();
  const site = await buildSite(sources, { cwd, env: { ...process.env }, ...flags });
  const { out, skills, notes } = site;
  const refused = skills.filter(({ refusals }) => refusals.length > 0);
  const lines = [
    ...notes.map((note) => paint(note)),
    ...skills.flatMap(({ name, leftOut }) => {
      const listed = leftOut
        .filter(({ reason }) => reason !== "evaluation")
        .map(({ path, reason }) => `${path} (${reason})`);
      return listed.length > 0 ? paint(`Left out of ${name}: ${listed.join(", ")}`) : [];
    }),
    ...refused.flatMap(({ name, refusals }) => [
      `${paint(name, "bold")} has a page, but cannot be installed from the site:`,
      ...refusals.map(
        ({ file, line, message, rule }) => `  ${paint(`${file}:${line} ${message}`)} ${paint(`[${rule}]`, "dim")}`,
      ),
    ]),
    `${count(skills.length, "skill")}: ${skills.length - refused.length} installable, ${skills.filter(({ evidence }) => evidence).length} with a verdict on this exact content.`,
    `Open ${paint(relative(cwd, join(out, "index.html")))}, or serve that folder with its hidden files.`,
  ];
  if (json) printJson(site);
  else process.stdout.write(`${lines.join("\n")}\n`);
  return refused.length > 0 ? EXIT.findings : EXIT.fine;
}
