import type { ReactNode } from "react";
import { count, oneLine } from "../../src/base/text.ts";
import { type NamedSkill, subjectNames, subjectsOf } from "../../src/report/subjects.ts";
import {
  besideVerdict,
  describeAgent,
  describeCause,
  describeOtherTasks,
  healthLines,
  verdictLabel,
} from "../../src/report/wording.ts";
import type { RunView } from "../../src/studio/run-views.ts";
import { href } from "../route.ts";
import { BigLift } from "../ui/interval.tsx";
import { Card, capital, StatusBadge, VERDICTS, When } from "../ui/parts.tsx";
import { AgreementCard } from "./agreement.tsx";
import { Breakdowns } from "./breakdown.tsx";
import { Costs, Funnel, LiftByTask } from "./charts.tsx";
import { TrialGrid } from "./grid.tsx";

const MOST_CAUSES = 8;
const GATES = { passed: "passed", failed: "failed", unmeasured: "error" } as const;

export const nameOf = (run: { skills: NamedSkill[] }) => subjectNames(run.skills);

export function RunFacts({ run }: { run: RunView }) {
  const sandboxes = run.sandboxes.map(({ kind }) => (kind === "none" ? "no sandbox" : `${kind} sandbox`));
  const judges = run.judges.length > 0 ? [`judged by ${run.judges.join(", ")}`] : [];
  return (
    <>
      {[...run.agents.map(describeAgent), ...judges, ...sandboxes, count(run.trials.length, "trial")].join(" · ")} ·{" "}
      <When time={run.startedAt} />
    </>
  );
}

interface OverviewProps {
  run: RunView;
  /** Takes the verdict's place while there is none to show. */
  progress?: ReactNode;
  gradeLink?: ReactNode;
}

export function Overview({ run, progress, gradeLink }: OverviewProps) {
  const isBrief = run.tasks.length < 3;
  const isScored = run.trials.some((trial) => trial.reward !== null);
  const remarks = [...healthLines({ ...run, trials: [] }, 4), ...run.notes];
  return (
    <>
      {progress || <Verdict run={run} />}
      {isScored && (
        <div className={isBrief ? "stack" : "split"}>
          <LiftByTask run={run} />
          <div className={isBrief ? "even" : "stack"}>
            {subjectsOf(run.skills).length > 0 && <Funnel run={run} />}
            <Costs run={run} />
          </div>
        </div>
      )}
      {isScored && <Breakdowns run={run} />}
      {run.trials.length > 0 && <TrialGrid run={run} />}
      {run.causes.length > 0 && <Causes run={run} />}
      <div className="even">
        {(run.agreement.graded > 0 || (gradeLink && run.agreement.gradable > 0)) && (
          <AgreementCard run={run} action={gradeLink} />
        )}
        {remarks.length > 0 && (
          <Card title="Worth knowing">
            <ul className="remarks">
              {remarks.map((text) => (
                <li key={text} className="lines">
                  {text}
                </li>
              ))}
            </ul>
          </Card>
        )}
      </div>
    </>
  );
}

function Verdict({ run }: { run: RunView }) {
  const whole = { ...run, trials: [] };
  const { tone, Icon } = VERDICTS[run.verdict ?? "none"];
  return (
    <section className={`card verdict ${tone}`} aria-label="Verdict">
      <div>
        <h2>
          <Icon /> {capital(verdictLabel(whole))}
        </h2>
        <p className="lines">{run.reason}</p>
        <p className="muted">{[...besideVerdict(whole), ...describeOtherTasks(whole)].join(" ")}</p>
        {run.gate && (
          <p>
            <StatusBadge status={GATES[run.gate.result]}>Gate {run.gate.result}</StatusBadge>{" "}
            {run.gate.findings.map(({ message }) => message).join(" ")}
          </p>
        )}
      </div>
      {run.lift && (
        <BigLift lift={run.lift} label={run.baseline?.version ? `Lift over ${run.baseline.version}` : "Lift"} />
      )}
    </section>
  );
}

function Causes({ run }: { run: RunView }) {
  const more = run.causes.length - MOST_CAUSES;
  return (
    <Card title="Why trials did not pass" hint={more > 0 && `The first ${MOST_CAUSES} of ${run.causes.length} causes.`}>
      <ul className="rows">
        {run.causes.slice(0, MOST_CAUSES).map((cause) => (
          <li key={cause.example}>
            <StatusBadge status={cause.status} />
            <div>
              {describeCause(cause, run)}
              <p className="muted small">{oneLine(cause.detail, 240)}</p>
            </div>
            <a href={href("runs", run.id, "trial", cause.example)}>See one</a>
          </li>
        ))}
      </ul>
    </Card>
  );
}
