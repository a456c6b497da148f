// Times `pericia review` beside `pericia lint`, on 1,000 real skills that have 100 stored trials each.
// Usage, on Linux after `npm run build`: node bench/review.mjs FOLDER
import { spawnSync } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { measured } from "./features/inputs.mjs";
import { median, PERICIA, target } from "./support/measure.mjs";
import { editOneSkill } from "./support/world.mjs";

const [SKILLS, ROUNDS] = [1000, 5];
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "pericia-bench-")));
const env = { PATH: process.env.PATH, HOME: scratch };

try {
  const { cwd, first } = await measured.make({ corpus: process.argv[2], size: SKILLS, scratch, env });
  function seconds(command) {
    const start = performance.now();
    const options = { cwd, env, encoding: "utf8", maxBuffer: 2 ** 30 };
    const { stdout, stderr } = spawnSync(process.execPath, [PERICIA, command, "skills", "--json"], options);
    const took = (performance.now() - start) / 1000;
    const { skills } = JSON.parse(stdout || "{}");
    const found = command === "lint" ? skills : skills?.filter(({ verdict }) => verdict === "helps");
    if (!(found?.length >= SKILLS)) throw new Error(`${command} gave ${found?.length} skills: ${stderr}`);
    return took;
  }
  const firstTime = seconds("review");
  const rounds = Array.from({ length: ROUNDS }, () => {
    editOneSkill(first);
    return [seconds("lint"), seconds("review")];
  });
  const [lint, again] = [0, 1].map((i) => median(rounds.map((round) => round[i])));
  console.log(
    `lint ${lint.toFixed(2)} s; review ${firstTime.toFixed(2)} s at first, ${again.toFixed(2)} s after an edit`,
  );
  target("the first review / lint", firstTime / lint, { most: 2 });
  target("a review after an edit / lint", again / lint, { most: 2 });
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
