import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { evaluate } from "../../dist/eval/index.js";
import { locateStore } from "../../dist/store/location.js";
import { Store } from "../../dist/store/store.js";

const TRIALS = 5;

/**
 * Stores a run of so many trials in `cwd` for each of `skills`, and gives the last one's id. One task really runs, and the
 * others are its copies.
 */
export async function storeRun({ cwd, env }, trials, skills = [{}]) {
  mkdirSync(join(cwd, "s"), { recursive: true });
  writeFileSync(join(cwd, "s/SKILL.md"), "---\nname: s\ndescription: A skill.\n---\nyes\n");
  writeFileSync(
    join(cwd, "s/eval.yaml"),
    "tasks: [{ name: t, instruction: Go., graders: [{ type: output, contains: 'yes' }] }]",
  );
  const command = "cat .agents/skills/*/SKILL.md; true";
  const [seed] = (await evaluate({ path: "s", command, trials: TRIALS }, { cwd, env })).runs;

  const store = Store.existing(locateStore(undefined, cwd));
  const [{ manifest }] = store.headers({ kind: "eval", id: seed.id });
  const records = seed.trials.map((slot) => store.trial(seed.id, slot));
  const tasks = Array.from({ length: trials / records.length }, (_, i) => ({ ...manifest.tasks[0], name: `t${i}` }));
  const [own, baseline] = manifest.arms;
  let id;
  for (const { file = manifest.suite.file, writtenHash, ...skill } of skills) {
    const arms = [{ ...own, skills: [{ ...own.skills[0], ...skill }] }, baseline];
    const suite = { ...manifest.suite, file };
    ({ id } = store.begin(String(trials), { ...manifest, suite, arms, tasks, writtenHash }));
    store.db.transaction(() => {
      for (const { name } of tasks)
        for (const record of records)
          store.saveTrial(id, { ...record, task: name, attempt: `${id} ${name} ${record.attempt}` });
    });
    store.end(id, "finished");
  }
  store.close();
  return id;
}
