import { expect, test } from "vitest";
import { Commands } from "../../../src/report/commands.ts";
import { stepOf } from "../../../src/studio/review/steps.ts";

test.each(["skills/oak", "it's a \\ $kill", "-r", "año/技能", "."])(
  "each command of a review of %s has its step",
  (dir) => {
    const commands = new Commands({ cwd: "/p", folder: "/p" }, 2);
    const path = `/p/${dir === "." ? "" : dir}`;
    const step = (command) => stepOf({ command, dir, run: "r-123456" });
    const setup = { flags: ["--agent", "codex", "--model", "openai/a b", "--command", "go --fast"], rivals: [] };
    const preset = { agent: "codex", model: "openai/a b", rivals: false };
    expect([
      step(commands.evaluate(path)),
      step(commands.evaluate(path, setup, "--trials", "9")),
      step(commands.improve(path, setup)),
      step(commands.redescribe(path)),
      step(commands.remove([path, "/p/other"])),
      step(commands.read("r-123456")),
    ]).toEqual([
      { kind: "evaluate", target: dir, preset: { rivals: true } },
      { kind: "evaluate", target: dir, preset: { ...preset, trials: "9" } },
      { kind: "improve", target: dir, preset },
      { kind: "improve", target: dir, preset: { goal: "description", rivals: true } },
      { kind: "delete", skills: [dir, "other"] },
      { kind: "read", run: "r-123456" },
    ]);
    const others = [
      commands.resume(path),
      commands.on("init", path),
      commands.on("lint", path),
      commands.on("eval", path, "--list"),
    ];
    expect(others.map((command) => step(command).kind)).toEqual(["resume", "draft", "edit", "edit-suite"]);
  },
);
