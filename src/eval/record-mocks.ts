// Writes what real MCP servers replied in a run's trials as mocks, in Claude Code's layout.
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { PericiaError } from "../base/error.ts";
import { isWithin, realPathOf } from "../base/paths.ts";
import { count } from "../base/text.ts";
import { groupBy } from "../report/cells.ts";
import { replaceFile } from "../skill/write.ts";
import { mockFolders, RECORDINGS, recordingFiles, recordingIsOf, TOOL_LIST } from "../suite/mocks.ts";
import { mcpToolName } from "../suite/server-spec.ts";
import type { Suite } from "../suite/suite.ts";
import { isCut } from "../trial/cuts.ts";
import type { TrialRecord } from "../trial/record.ts";
import { toolEvents } from "../trial/trajectory.ts";

/** Gives what to tell the user. A mock that somebody wrote is never replaced. Stored trials hold no secret, so neither do these. */
export function recordMocks(suite: Suite, trials: readonly TrialRecord[], cwd: string): string[] {
  const folder = mockFolders(suite.file, suite.plugin).at(-1) ?? "";
  const sound = trials.filter(({ error }) => error?.source !== "mcp");
  const lists = new Map(sound.flatMap(({ toolLists = {} }) => Object.entries(toolLists)));
  const calls = groupBy(
    sound.flatMap(({ trajectory }) => toolEvents(trajectory)),
    ({ name }) => name,
  );

  function write(path: string, text: string): void {
    const file = join(folder, path);
    if (!isWithin(suite.dir, realPathOf(file)))
      throw new PericiaError(
        "usage",
        `${file} is reached through a link that leads outside the suite's folder.`,
        "Remove the link.",
      );
    mkdirSync(dirname(file), { recursive: true });
    replaceFile(file, text);
  }

  return [...lists].flatMap(([server, tools]) => {
    const notices: string[] = [];
    const recordings = join(RECORDINGS, server);
    const earlier = existsSync(join(folder, recordings)) ? readdirSync(join(folder, recordings)) : [];
    let recorded = 0;
    write(join(server, TOOL_LIST), `${JSON.stringify({ tools }, null, 2)}\n`);
    for (const tool of tools.map(({ name }) => String(name)).filter((name) => /^\w[\w.-]*$/.test(name))) {
      const made = calls.get(mcpToolName(server, tool)) ?? [];
      const whole = made.filter(({ output }) => !isCut(output));
      const byInput = [...groupBy(whole, ({ input }) => JSON.stringify(input)).values()];
      // One reply that stood for several would tell an agent of a state that the server was not in.
      const kept = byInput.flatMap((same) =>
        same.every(({ output }) => output === same[0]?.output) ? same.slice(0, 1) : [],
      );
      if (kept.length < byInput.length)
        notices.push(
          `${tool} gave different replies to the same arguments, which were not recorded. Write its mock yourself, or delete the mocks of "${server}".`,
        );
      const file = join(server, `${tool}.md`);
      const isNew = !existsSync(join(folder, file));
      if (whole.length < made.length) notices.push(`A reply of ${tool} was too long to record.`);
      if (kept.length > 0 && !isNew && !earlier.some((name) => recordingIsOf(name, tool))) {
        notices.push(`${relative(cwd, join(folder, file))} is kept as it is. Delete it to record ${tool}.`);
        continue;
      }
      for (const [path, text] of recordingFiles(server, tool, kept, isNew)) write(path, text);
      recorded += kept.length;
    }
    const where = relative(cwd, join(folder, server));
    return [
      `Recorded ${count(recorded, "call")} to "${server}" in ${where}. Later runs use these mocks. Read them before you commit them.`,
      ...notices,
    ];
  });
}
