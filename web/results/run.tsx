import { ClipboardCheck } from "lucide-react";
import { type Output, useQuery } from "../api.ts";
import { href } from "../route.ts";
import { nameOf, Overview, RunFacts } from "../run/overview.tsx";
import { Trial, TrialPage } from "../run/trial.tsx";
import { Head } from "../ui/parts.tsx";
import { Loaded } from "../ui/states.tsx";
import { Progress, useControls } from "./controls.tsx";
import { Note } from "./note.tsx";

type RunOutput = Output<"run">;

/** A large run is asked for less often, since each answer holds all of its trials. */
const whileRunning = (run: RunOutput | undefined) => (run?.status === "running" ? 700 + run.trials.length / 2 : 0);

export function RunPage({ id, trial, beside }: { id: string; trial?: string; beside?: string }) {
  // A new function each time makes SWR look at it again, which restarts the polling of a resumed run.
  const query = useQuery("run", { id }, { refreshInterval: (run) => whileRunning(run) });
  const show = (name: string) => <StoredTrial run={id} name={name} />;
  return (
    <Loaded query={query}>
      {(run) => (trial ? <TrialPage run={run} name={trial} beside={beside} show={show} /> : <RunView run={run} />)}
    </Loaded>
  );
}

function StoredTrial({ run, name }: { run: string; name: string }) {
  return (
    <Loaded query={useQuery("trial", { run, name })}>
      {(trial) => <Trial trial={trial} note={<Note run={run} name={name} />} />}
    </Loaded>
  );
}

function RunView({ run }: { run: RunOutput }) {
  const { buttons, problem, progress } = useControls(run.id);
  return (
    <div className="page">
      <Head title={nameOf(run)} trail={[["Runs", href("runs")]]} about={<RunFacts run={run} />}>
        {buttons}
      </Head>
      {problem}
      <Overview
        run={run}
        progress={run.status === "running" && (progress || <Progress title="Running" live={undefined} />)}
        gradeLink={
          <a className="button" href={href("runs", run.id, "grade")}>
            <ClipboardCheck /> Grade by hand
          </a>
        }
      />
    </div>
  );
}
