import { Command } from "commander";
import { VERSION } from "../base/version.ts";
import { filled } from "./values.ts";

type AddCommand = (program: Command) => void;

/** Each command's module, in the order of the help. A module declares the flags and calls the library. */
const COMMANDS: [names: string[], load: () => Promise<AddCommand>][] = [
  [["new"], async () => (await import("./commands/new.ts")).addNew],
  [["lint"], async () => (await import("./commands/lint.ts")).addLint],
  [["audit"], async () => (await import("./commands/audit.ts")).addAudit],
  [["init"], async () => (await import("./commands/new.ts")).addInit],
  [["capture"], async () => (await import("./commands/capture.ts")).addCapture],
  [["eval"], async () => (await import("./commands/eval.ts")).addEval],
  [["triggers"], async () => (await import("./commands/triggers.ts")).addTriggers],
  [["improve"], async () => (await import("./commands/improve.ts")).addImprove],
  [["review"], async () => (await import("./commands/review.ts")).addReview],
  [["report", "preview"], async () => (await import("./commands/report.ts")).addReport],
  [["compare"], async () => (await import("./commands/compare.ts")).addCompare],
  [["note"], async () => (await import("./commands/improve.ts")).addNote],
  [["worker"], async () => (await import("./commands/worker.ts")).addWorker],
  [["prune"], async () => (await import("./commands/prune.ts")).addPrune],
  [["pack"], async () => (await import("./commands/pack.ts")).addPack],
  [["publish"], async () => (await import("./commands/publish.ts")).addPublish],
  [["site"], async () => (await import("./commands/site.ts")).addSite],
  [["add", "install", "update", "remove", "list"], async () => (await import("./commands/install.ts")).addInstalling],
  [["doctor"], async () => (await import("./commands/doctor.ts")).addDoctor],
  [["run"], async () => (await import("./commands/run.ts")).addRun],
  [["studio"], async () => (await import("./commands/studio.ts")).addStudio],
  [["catalog"], async () => (await import("./commands/load.ts")).addCatalog],
  [["search"], async () => (await import("./commands/load.ts")).addSearch],
  [["mcp"], async () => (await import("./commands/load.ts")).addMcp],
];

/** Given the first word of a command line, it loads only the code that this needs. */
export async function createProgram(word = ""): Promise<Command> {
  const program = new Command("pericia")
    .description("A workbench for Agent Skills: prove that a skill helps.")
    .version(VERSION, "-v, --version")
    .exitOverride();
  if (word === "-v" || word === "--version") return program;
  const named = COMMANDS.filter(([names]) => names.includes(word));
  for (const add of await Promise.all((named.length > 0 ? named : COMMANDS).map(([, load]) => load()))) add(program);
  // Only free text may be blank. An empty path would otherwise mean this folder.
  for (const option of program.commands.flatMap((command) => command.options))
    if (option.required && !option.parseArg && !option.flags.endsWith("<text>")) option.argParser(filled);
  // Set last, so that the commands do not inherit it.
  return program.showHelpAfterError('Start with a command, such as "pericia eval". "pericia --help" lists them.');
}
