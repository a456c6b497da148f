// Times `pericia lint` beside skill-check on a folder of skills: all of them, and again after one is edited.
// Usage, on Linux after `npm run build`: node bench/lint.mjs FOLDER [--rounds N]
import { spawnSync } from "node:child_process";
import { closeSync, cpSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { surveySkills } from "../dist/skill/survey.js";
import { ROWS } from "./features/rows.mjs";
import { Session } from "./features/session.mjs";
import { installPeer, median, PERICIA, target } from "./support/measure.mjs";

const PEER = "skill-check@1.2.0";
const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: "string", default: "5" } },
});
if (positionals.length !== 1) throw new Error("Name the folder that holds the skills.");
const scratch = mkdtempSync(join(tmpdir(), "pericia-bench-"));
const [cwd, env] = [join(scratch, "skills"), { PATH: process.env.PATH, HOME: scratch }];
const peer = [installPeer(scratch, PEER), "check", ".", "--no-security-scan", "--no-installs"];

/** A whole command, which gives what it printed. */
const command = (args) => (session) =>
  session.time(() => {
    // skill-check exits before a pipe has taken all of its output.
    const output = openSync(join(scratch, "output"), "w");
    const { status, stderr } = spawnSync(process.execPath, args, { cwd, env, stdio: ["ignore", output, "pipe"] });
    closeSync(output);
    const stdout = readFileSync(join(scratch, "output"), "utf8");
    if (status > 1 || stdout.length === 0) throw new Error(`${args.join(" ")} exited ${status}: ${stderr}`);
    return stdout;
  });

const [, , afterAnEdit] = ROWS.find(([feature]) => feature === "lint after an edit");
const contenders = {
  "pericia, JSON": command([PERICIA, "lint", "--json"]),
  "skill-check, JSON": command([...peer, "--format", "json"]),
  "pericia, text": command([PERICIA, "lint"]),
  "skill-check, text": command([...peer, "--no-open"]),
  "an edit under --watch": afterAnEdit.cli,
  "an edit in the studio": afterAnEdit.studio,
};

try {
  cpSync(positionals[0], cwd, { recursive: true });
  const [{ dir: first }] = surveySkills(["."], cwd);

  // They take turns, so that a busy machine slows them all alike.
  const runs = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < Number(values.rounds); round++) {
    for (const [name, run] of Object.entries(contenders)) {
      const session = new Session({ cwd, env, first });
      runs[name].push(await run(session).finally(() => session.close()));
    }
  }
  const [ours, theirs] = ["pericia, JSON", "skill-check, JSON"].map((name) => JSON.parse(runs[name][0].value));
  console.log(`Skills found: ${ours.skills.length} by Pericia, ${theirs.summary.skillCount} by ${PEER}.`);
  const seconds = (name, kind = "wall") => median(runs[name].map((one) => one[kind]));
  for (const name of Object.keys(runs))
    console.log(`${name.padEnd(24)} median ${seconds(name).toFixed(2)} s, ${seconds(name, "cpu").toFixed(2)} s of CPU`);
  for (const [name, base, most] of [
    ["pericia, JSON", "skill-check, JSON", 1],
    ["pericia, text", "skill-check, text", 1],
    ["an edit under --watch", "skill-check, text", 0.2],
    ["an edit in the studio", "skill-check, JSON", 0.2],
  ]) {
    target(`${name} / ${base}`, seconds(name) / seconds(base), { most });
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
