import { Check, ClipboardCheck, Undo2, X } from "lucide-react";
import { useState } from "react";
import { count } from "../../src/base/text.ts";
import { call, type Output, useAction, useQuery } from "../api.ts";
import { Files } from "../files/changed.tsx";
import { href } from "../route.ts";
import { Steps } from "../run/steps.tsx";
import { Bar, Card, Head } from "../ui/parts.tsx";
import { Empty, Loaded, Problem } from "../ui/states.tsx";

export function GradingPage({ id: run }: { id: string }) {
  const query = useQuery("nextToGrade", { run });
  const [done, setDone] = useState<string[]>([]);
  const grading = useAction();

  /** Null takes a grade back. */
  function grade(ticket: string | undefined, passed: boolean | null) {
    if (ticket === undefined || grading.busy) return;
    grading.run(async () => {
      await call("grade", { run, ticket, passed });
      setDone(passed === null ? done.slice(0, -1) : [...done, ticket]);
      await query.mutate();
      scrollTo(0, 0);
    });
  }

  return (
    <div className="page narrow">
      <Head
        title="Grade by hand"
        trail={[
          ["Runs", href("runs")],
          ["This run", href("runs", run)],
        ]}
        about="Trials come shuffled, without their arm, their score or their use of the skill."
      >
        <button type="button" disabled={done.length === 0} onClick={() => grade(done.at(-1), null)}>
          <Undo2 /> Undo
        </button>
        <a className="button" href={href("runs", run)}>
          See the agreement
        </a>
      </Head>
      <Problem of={grading.failure} />
      <Loaded query={query}>
        {({ trial, graded, total }) =>
          trial ? (
            <>
              <Rubric trial={trial} />
              <Card key={trial.ticket} title={trial.task}>
                <Steps prompt={trial.prompt} events={trial.events} />
                {trial.files.length > 0 && <Files files={trial.files} />}
              </Card>
              <div className="card ballot">
                <div>
                  <strong>Did it do the task well?</strong>
                  <span className="muted small" role="status">
                    {graded} of {total} graded
                  </span>
                  <Bar share={graded / total} />
                </div>
                <button type="button" onClick={() => grade(trial.ticket, false)}>
                  <X /> Fail
                </button>
                <button type="button" onClick={() => grade(trial.ticket, true)}>
                  <Check /> Pass
                </button>
              </div>
            </>
          ) : (
            <Empty icon={ClipboardCheck} title="Nothing is left to grade">
              You have graded {count(graded, "trial")}.
            </Empty>
          )
        }
      </Loaded>
    </div>
  );
}

function Rubric({ trial: { rubric, checks } }: { trial: NonNullable<Output<"nextToGrade">["trial"]> }) {
  const criteria = [...new Set([...(rubric?.criteria ?? []), ...checks])];
  const expected = rubric?.expected ?? undefined;
  if (criteria.length === 0 && expected === undefined) return null;
  return (
    <Card
      title="What to grade by"
      hint={rubric && "isFromDisk" in rubric && "From the suite as it is now, since this run did not store it."}
    >
      <ul className="remarks">
        {criteria.map((text) => (
          <li key={text} className="lines">
            {text.trim()}
          </li>
        ))}
      </ul>
      {expected !== undefined && (
        <div>
          <p className="label">Expected</p>
          <p className="lines">{typeof expected === "string" ? expected : JSON.stringify(expected, null, 2)}</p>
        </div>
      )}
    </Card>
  );
}
