import { Play } from "lucide-react";
import { useState } from "react";
import { count } from "../../src/base/text.ts";
import { call, type Input, type Output, useQuery } from "../api.ts";
import { hasUnsavedFiles } from "../drafts.ts";
import { go } from "../route.ts";
import { nameOf } from "../run/overview.tsx";
import { Dialog, Field, ModelField, Select } from "../ui/form.tsx";
import { Callout, Loaded } from "../ui/states.tsx";

export const PREPARING = "Getting ready. A local model is downloaded on its first use.";

/** With `skill`, it offers only that skill's suites. */
export function StartRun({ skill, primary }: { skill?: string; primary?: boolean }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" className={primary ? "primary" : ""} onClick={() => setOpen(true)}>
        <Play /> {skill ? "Evaluate" : "New evaluation"}
      </button>
      {isOpen && <StartDialog skill={skill} onClose={() => setOpen(false)} />}
    </>
  );
}

function StartDialog({ skill, onClose }: { skill?: string; onClose(): void }) {
  const query = useQuery("suites", {});
  const suites =
    query.data?.suites.filter((suite) => suite.tasks > 0 && (!skill || suite.skills.some(({ id }) => id === skill))) ??
    [];

  async function start(field: (name: string) => string, signal: AbortSignal) {
    const number = (name: string) => (field(name) === "" ? undefined : Number(field(name)));
    const request = {
      suite: field("suite"),
      agent: (field("agent") || undefined) as Input<"startRun">["agent"],
      model: field("model").trim() || undefined,
      trials: number("trials"),
      maxCost: number("maxCost"),
      sequential: field("sequential") !== "" || undefined,
    };
    go("runs", await call("startRun", request, { signal }));
  }

  return (
    <Dialog
      title="New evaluation"
      submit="Start"
      isBlocked={suites.length === 0}
      waiting={PREPARING}
      onSubmit={start}
      onClose={onClose}
    >
      {hasUnsavedFiles() && <Callout warn>You have unsaved edits. A run measures what is saved.</Callout>}
      <Loaded query={query}>
        {({ faults, agents }) => (
          <>
            {faults
              .filter(({ id }) => !skill || id === skill)
              .map(({ id, message }) => (
                <Callout key={id} warn>
                  <p className="lines">{message}</p>
                </Callout>
              ))}
            {suites.length === 0 && (
              <Callout>
                There are no tasks to run yet. Save a message from the playground as a task, or draft a suite with{" "}
                <code>pericia init</code>.
              </Callout>
            )}
            {suites.length > 0 && <Choices suites={suites} agents={agents} />}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

function Choices({ suites, agents }: Pick<Output<"suites">, "suites" | "agents">) {
  return (
    <>
      <Select label="Skill" name="suite" required>
        {suites.map((suite) => (
          <option key={suite.id} value={suite.id}>
            {`${nameOf(suite)}: ${count(suite.tasks, "task")} in ${suite.id}`}
          </option>
        ))}
      </Select>
      <div className="pair">
        <Select label="Agent" name="agent">
          <option value="">As the suite says</option>
          {agents.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </Select>
        <ModelField placeholder="As the suite says" />
        <Field
          label="Trials"
          name="trials"
          type="number"
          min={1}
          max={1000}
          placeholder="As the suite says"
          hint="A fixed number for each task and arm. Otherwise it stops when the verdict is clear."
        />
        <CapField placeholder="No cap" />
      </div>
      <label className="check">
        <input type="checkbox" name="sequential" /> Look for a small effect, with up to 30 trials
      </label>
    </>
  );
}

export function CapField({ placeholder }: { placeholder: string }) {
  return (
    <Field
      label="Most to spend"
      name="maxCost"
      type="number"
      min={0.01}
      step="any"
      placeholder={placeholder}
      hint="In dollars, at list prices."
    />
  );
}
