import { asText } from "../../../gateway/json.ts";
import { type Trajectory, trajectorySchema } from "../../../trial/trajectory.ts";
import type { LogEntry, LogFormat } from "../entries.ts";

/** What `pericia run --json` prints, or any JSON document with a `prompt` and a `trajectory`, such as a trial. */
export const pericia: LogFormat = {
  id: "pericia",
  recognises: ({ prompt, trajectory, events }) => typeof prompt === "string" && Array.isArray(trajectory ?? events),
  mark: /"loaded"/,
  reader: () =>
    function* ({ prompt, trajectory, events, answer, cwd }) {
      const known = [trajectory ?? events].flat().flatMap((one) => trajectorySchema.element.safeParse(one).data ?? []);
      const last: Trajectory = answer ? [{ type: "text", text: asText(answer) }] : [];
      yield* entriesOf([{ type: "user", text: asText(prompt) }, ...known, ...last], asText(cwd));
    },
};

/** A conversation with one of Pericia's agents, which works in /workspace on a copy of `cwd`. */
export function* entriesOf(trajectory: Trajectory, cwd: string): Iterable<LogEntry> {
  yield { type: "start", cwd };
  for (const event of trajectory) {
    if (event.type === "tool" && event.loaded) yield { type: "load", skill: event.loaded, id: "" };
    yield event;
  }
}
