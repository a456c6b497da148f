// biome-ignore-all lint/suspicious/noArrayIndexKey: graders and checks may share a name, and never move
import { Check, ChevronLeft, ChevronRight, Columns2, X } from "lucide-react";
import type { ReactNode } from "react";
import { count } from "../../src/base/text.ts";
import { decimal, dollars, duration } from "../../src/report/numbers.ts";
import type { RunView, TrialView } from "../../src/studio/run-views.ts";
import type { Grade } from "../../src/trial/record.ts";
import { trialName } from "../../src/trial/slot.ts";
import { Files } from "../files/changed.tsx";
import { go, href } from "../route.ts";
import { Card, Head, StatusBadge } from "../ui/parts.tsx";
import { Callout, Problem } from "../ui/states.tsx";
import { nameOf } from "./overview.tsx";
import { Steps } from "./steps.tsx";

interface PageProps {
  run: RunView;
  name: string;
  /** The trial of the other arm that stands beside it. */
  beside?: string;
  /** Fetches a trial, from the server or from the report. */
  show(name: string): ReactNode;
}

export function TrialPage({ run, name, beside, show }: PageProps) {
  const at = run.trials.findIndex((trial) => trialName(trial) === name);
  const own = run.trials[at];
  const others = run.trials.filter(({ task, arm }) => task === own?.task && arm !== own.arm);
  const peer = others.find(({ index }) => index === own?.index) ?? others[0];
  const route = (...names: string[]) => ["runs", run.id, "trial", ...names];
  const neighbour = (step: number, label: string, icon: ReactNode) => {
    const trial = own && run.trials[at + step];
    return (
      <button
        type="button"
        className="square"
        aria-label={label}
        disabled={!trial}
        onClick={() => trial && go(...route(trialName(trial)))}
      >
        {icon}
      </button>
    );
  };
  return (
    <div className={beside ? "page wide" : "page narrow"}>
      <Head
        title={own?.task ?? name}
        trail={[
          ["Runs", href("runs")],
          [nameOf(run), href("runs", run.id)],
        ]}
      >
        {beside && (
          <select
            aria-label="Trial beside it"
            value={beside}
            onChange={({ target }) => go(...route(name, target.value))}
          >
            {others.map((trial) => (
              <option key={trial.index} value={trialName(trial)}>
                {`${trial.arm}/${trial.index}: ${trial.status}`}
              </option>
            ))}
          </select>
        )}
        {peer && (
          <a className="button" href={href(...(beside ? route(name) : route(name, trialName(peer))))}>
            <Columns2 />
            {beside ? "Show one only" : own?.arm === "with" ? "Compare with baseline" : "Compare with skill"}
          </a>
        )}
        {neighbour(-1, "Previous trial", <ChevronLeft />)}
        {neighbour(1, "Next trial", <ChevronRight />)}
      </Head>
      <div className="even trials">
        {[name, beside ?? []].flat().map((one) => (
          <div key={one}>{show(one)}</div>
        ))}
      </div>
    </div>
  );
}

const LIMITS = { time: "time", steps: "steps", context: "context", output: "room for its reply" };

function remarksOn({ missing, refused, unmocked, violation, unanswered, limit, error, finalMessage }: TrialView) {
  return [
    missing.length > 0 && `The sandbox lacks ${missing.join(", ")}.`,
    refused.length > 0 && `The sandbox refused ${refused.join(", ")}.`,
    unmocked?.length && `No mock covers its calls to ${unmocked.join(", ")}.`,
    violation && `A mock ended the trial: ${violation}`,
    unanswered && `It ended on a question that nobody answered: ${unanswered}`,
    limit && `The agent ran out of ${LIMITS[limit]}.`,
    !limit && !error && !violation && finalMessage.trim() === "" && "The agent's last reply was empty.",
  ].flatMap((text) => text || []);
}

export function Trial({ trial, note }: { trial: TrialView; note?: ReactNode }) {
  const { usage, loaded, why } = trial;
  const turns = 1 + trial.trajectory.filter(({ type }) => type === "user").length;
  const facts = {
    Reward: trial.reward === null ? "None" : decimal(trial.reward),
    Loaded: loaded ? loaded.join(", ") || "No skill" : "Not seen",
    ...(turns > 1 && { Turns: turns }),
    Time: duration(trial.agentMs),
    Tokens: usage ? (usage.input + usage.output).toLocaleString("en") : "Unknown",
    Cost: trial.cost === null ? "Unknown" : dollars(trial.cost),
  };
  return (
    <>
      <Card
        title={trial.arm === "with" ? "With the skill" : "Baseline"}
        hint={`${trialName(trial)}${trial.reusedFrom ? `, reused from run ${trial.reusedFrom}` : ""}`}
        aside={<StatusBadge status={trial.status} />}
      >
        <dl className="facts">
          {Object.entries(facts).map(([name, value]) => (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
        {why && trial.grades.length === 0 && <Problem of={{ message: why.cause, next: why.detail }} />}
        {remarksOn(trial).map((text) => (
          <Callout key={text} warn>
            {text}
          </Callout>
        ))}
        {trial.grades.map((grade, i) => (
          <GradeView key={i} grade={grade} />
        ))}
      </Card>
      <div className={trial.files.length > 0 ? undefined : "no-files"}>
        <Card title={trial.files.length > 0 ? count(trial.files.length, "changed file") : "No changed files"}>
          {trial.files.length > 0 && <Files files={trial.files} />}
        </Card>
      </div>
      <Card title="What the agent did">
        <Steps prompt={trial.prompt} events={trial.trajectory} />
      </Card>
      {note}
    </>
  );
}

function GradeView({ grade }: { grade: Grade }) {
  return (
    <div className="grade">
      <p>
        <strong>Grader: {grade.name}</strong>
        <span className="muted small">
          {[grade.type !== grade.name && grade.type, `weight ${grade.weight}`].filter(Boolean).join(" · ")}
        </span>
        <span className="number">{grade.crashed ? "Crashed, so 0" : decimal(grade.score)}</span>
      </p>
      <ul>
        {grade.checks.map(({ name, passed, evidence }, i) => (
          <li key={i} className={passed ? "good" : "bad"}>
            {passed ? <Check role="img" aria-label="Met" /> : <X role="img" aria-label="Not met" />}
            <div>
              {name}
              <p className="muted small lines">{evidence}</p>
            </div>
          </li>
        ))}
      </ul>
      {grade.details && <p className="muted small lines">{grade.details.trimEnd()}</p>}
      {grade.unseen?.length ? <Callout warn>The judge did not see all of {grade.unseen.join(", ")}.</Callout> : null}
    </div>
  );
}
