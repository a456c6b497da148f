import { Crosshair, Play, Sparkles } from "lucide-react";
import { type ReactNode, useState } from "react";
import { count } from "../../src/base/text.ts";
import { whole } from "../../src/report/numbers.ts";
import type { RunPreset } from "../../src/studio/review/steps.ts";
import { call, type Input, type Output, useQuery } from "../api.ts";
import { go } from "../route.ts";
import { nameOf } from "../run/overview.tsx";
import { Field, ModelField, Select } from "../ui/form.tsx";
import { Callout, Loaded } from "../ui/states.tsx";
import { CapField, numberIn, SpendingDialog, textIn } from "./spending.tsx";

type RunRequest = Input<"startRun">;
type SuiteRow = Output<"suites">["suites"][number];

/** By the part of the address under which their results are. */
const KINDS = {
  runs: { kind: "eval", title: "New evaluation", verb: "Evaluate", Icon: Play, needs: "tasks" },
  triggers: {
    kind: "triggers",
    title: "New trigger test",
    verb: "Test triggers",
    Icon: Crosshair,
    needs: "trigger queries",
  },
  improvements: { kind: "improve", title: "New improvement", verb: "Improve", Icon: Sparkles, needs: "tasks" },
} as const;
type RunSection = keyof typeof KINDS;

/** With `skill`, it offers only that skill's suites. */
export function StartRun({ section, skill }: { section: RunSection; skill?: string }) {
  const [isOpen, setOpen] = useState(false);
  const { title, verb, Icon } = KINDS[section];
  return (
    <>
      <button type="button" className={skill ? "" : "primary"} onClick={() => setOpen(true)}>
        <Icon /> {skill ? verb : title}
      </button>
      {isOpen && <StartDialog section={section} skill={skill} onClose={() => setOpen(false)} />}
    </>
  );
}

interface StartDialogProps {
  section: RunSection;
  /** A skill's folder, or a suite's file. */
  skill?: string;
  preset?: RunPreset;
  onClose(): void;
}

export function StartDialog({ section, skill, preset, onClose }: StartDialogProps) {
  const { kind, title, needs } = KINDS[section];
  const query = useQuery("suites", {});
  const canRun = ({ tasks, queries }: SuiteRow) =>
    ({ eval: tasks, triggers: queries, improve: tasks + queries })[kind] > 0;
  const suites =
    query.data?.suites.filter(
      (one) => canRun(one) && (!skill || [one, ...one.skills].some(({ id }) => id === skill)),
    ) ?? [];
  const faults = query.data?.faults.filter(({ id }) => !skill || id === skill) ?? [];

  const requestOf = (field: (name: string) => string): RunRequest => ({
    kind,
    suite: field("suite"),
    agent: textIn(field, "agent") as RunRequest["agent"],
    goal: textIn(field, "goal") as RunRequest["goal"],
    ...Object.fromEntries(["model", "judge", "proposer", "skill"].map((name) => [name, textIn(field, name)])),
    ...Object.fromEntries(["trials", "maxTrials", "maxCost"].map((name) => [name, numberIn(field, name)])),
    rivals: field("rivals") !== "" || undefined,
    sequential: field("sequential") !== "" || undefined,
  });

  return (
    <SpendingDialog
      title={title}
      isBlocked={suites.length === 0}
      model={preset?.model}
      requestOf={requestOf}
      estimate={(request, signal) => call("estimateRun", request, { signal })}
      start={async (request, signal) => go(section, await call("startRun", request, { signal }))}
      onClose={onClose}
    >
      {(model) => (
        <Loaded query={query}>
          {({ agents, skillCount }) => (
            <>
              {faults.map(({ id, message }) => (
                <Callout key={id} warn>
                  <p className="lines">{message}</p>
                </Callout>
              ))}
              {suites.length === 0 ? (
                faults.length === 0 && (
                  <Callout>
                    There are no {needs} yet. Press Draft a suite on a skill's page, or save a message from the
                    playground as a test.
                  </Callout>
                )
              ) : (
                <Choices {...{ kind, skill, suites, agents, skillCount, model, preset }} />
              )}
            </>
          )}
        </Loaded>
      )}
    </SpendingDialog>
  );
}

interface ChoicesProps extends Pick<Output<"suites">, "suites" | "agents" | "skillCount"> {
  kind: RunRequest["kind"];
  skill: string | undefined;
  model: ReactNode;
  preset: RunPreset | undefined;
}

function Choices({ kind, skill, suites, agents, skillCount, model, preset }: ChoicesProps) {
  const [goal, setGoal] = useState<string>(preset?.goal ?? "reward");
  const agent = agents.find((name) => name === preset?.agent);
  const [chosen, setChosen] = useState(suites[0]?.id);
  const skills = suites.find(({ id }) => id === chosen)?.skills ?? [];
  const sizeOf = ({ tasks, queries }: SuiteRow) =>
    kind === "triggers" || tasks === 0 ? count(queries, "query", "queries") : count(tasks, "task");
  return (
    <>
      <Select label="Skill" name="suite" required value={chosen} onChange={({ target }) => setChosen(target.value)}>
        {suites.map((suite) => (
          <option key={suite.id} value={suite.id}>
            {`${nameOf(suite)}: ${sizeOf(suite)} in ${suite.id}`}
          </option>
        ))}
      </Select>
      <div className="pair">
        {kind === "improve" && (
          <>
            <Select label="Goal" name="goal" value={goal} onChange={({ target }) => setGoal(target.value)}>
              <option value="reward">Better results</option>
              <option value="description">Better triggering</option>
              <option value="shrink">Fewer tokens</option>
            </Select>
            {goal !== "shrink" && <ModelField label="Proposer" name="proposer" placeholder="The judge" />}
            {skills.length > 1 && (
              <Select
                key={chosen}
                label="The one to edit"
                name="skill"
                defaultValue={skills.find(({ id }) => id === skill)?.name}
              >
                {skills.map(({ name }) => (
                  <option key={name}>{name}</option>
                ))}
              </Select>
            )}
          </>
        )}
        <Select
          label="Agent"
          name="agent"
          defaultValue={agent}
          hint={preset?.agent && !agent ? "It was measured with a command, which this page cannot name." : undefined}
        >
          <option value="">As the suite says</option>
          {agents.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </Select>
        {model}
        {kind === "improve" ? (
          <Field
            label="Most trials"
            name="maxTrials"
            type="number"
            min={1}
            max={20_000}
            placeholder="400"
            hint="For searching and confirming together."
          />
        ) : (
          <Field
            label="Trials"
            name="trials"
            defaultValue={preset?.trials}
            type="number"
            min={1}
            max={1000}
            placeholder="The suite's, or until it is clear"
            hint={kind === "eval" ? "A fixed number for each task and arm." : "A fixed number for each query."}
          />
        )}
        <CapField placeholder="No cap" />
        {kind !== "triggers" && (
          <ModelField label="Judge" name="judge" placeholder="The default" hint="Only where a model grades." />
        )}
      </div>
      {skillCount > skills.length && (kind !== "improve" || goal === "description") && (
        <label className="check">
          <input type="checkbox" name="rivals" defaultChecked={preset?.rivals} /> Offer the other skills too (
          {whole(skillCount - skills.length)}), as in real use
        </label>
      )}
      {kind === "eval" && (
        <label className="check">
          <input type="checkbox" name="sequential" /> Look for a small effect, with up to 30 trials for each task and
          arm
        </label>
      )}
    </>
  );
}
