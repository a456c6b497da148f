import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { PericiaError } from "../base/error.ts";
import { gitRoot, isTaken, isWithin, realPathOf } from "../base/paths.ts";
import { replaceFile } from "../skill/write.ts";
import type { Query } from "../store/run.ts";
import { homeOf } from "../suite/discover.ts";
import { readSuite } from "../suite/read.ts";
import type { CapturePlan } from "./plan.ts";

export interface Captured {
  /** The new task's name. Null where only a trigger query was added. */
  task: string | null;
  /** Every file that was made or edited. */
  files: string[];
  suite: string;
  trigger: Query | null;
  notices: string[];
}

/** Writes all of a plan, or none of it if a file has changed since or the suite would not read. */
export function writeCapture(plan: CapturePlan): Captured {
  const { suite, files, task } = plan;
  const home = homeOf(suite);
  for (const { path, before } of files) {
    if (!isWithin(gitRoot(home) ?? home, realPathOf(path)))
      throw new PericiaError(
        "usage",
        `${path} is reached through a link that leads outside the suite's folder.`,
        "Remove the link.",
      );
    if (before === undefined ? isTaken(path) : !existsSync(path) || readFileSync(path, "utf8") !== before)
      throw new PericiaError(
        "usage",
        `${path} is not as it was in the preview. Nothing was changed.`,
        "Capture again.",
      );
  }
  const undo: (() => void)[] = [];
  try {
    for (const { path, content, before } of files) {
      const folder = mkdirSync(dirname(path), { recursive: true });
      if (folder) undo.unshift(() => rmSync(folder, { recursive: true }));
      const mode = content.toString("utf8", 0, 2) === "#!" ? 0o755 : 0o644;
      if (before === undefined) writeFileSync(path, content, { flag: "wx", mode });
      else replaceFile(path, content);
      undo.unshift(() => (before === undefined ? rmSync(path) : replaceFile(path, before)));
    }
    const { tasks, leftOut } = readSuite(suite, home);
    if (task && !tasks.some(({ name }) => name === task.name)) {
      const message = `${suite} does not take the task. ${leftOut.at(-1)?.message ?? ""}`;
      throw new PericiaError("usage", message.trim(), "Nothing was changed.");
    }
  } catch (error) {
    for (const step of undo) step();
    throw error;
  }
  return summaryOf(plan);
}

export function summaryOf({ task, files, suite, trigger, notices }: CapturePlan): Captured {
  return { task: task?.name ?? null, files: files.map(({ path }) => path), suite, trigger, notices };
}
