// Watching, stopping and resuming a run of any kind.
import { Play, Square } from "lucide-react";
import { useState } from "react";
import { whole } from "../../src/report/numbers.ts";
import type { LiveJob } from "../../src/studio/jobs.ts";
import { call, refresh, useAction, useQuery } from "../api.ts";
import { Dialog, ModelField } from "../ui/form.tsx";
import { Bar } from "../ui/parts.tsx";
import { Callout, Problem, Spinner } from "../ui/states.tsx";
import { Wait } from "../ui/wait.tsx";
import { CapField, numberIn, Preparing, textIn } from "./spending.tsx";

export function StopButton({ id }: { id: string }) {
  const { busy, run } = useAction();
  return (
    <button type="button" disabled={busy} onClick={() => run(() => call("stopRun", { id }).then(refresh))}>
      {busy ? <Spinner /> : <Square />} Stop
    </button>
  );
}

/** `buttons` go in the page's head, and `progress` is there while it runs. */
export function useControls(id: string) {
  // A new function each time makes SWR look at it again, which restarts the polling of a resumed run.
  const { data } = useQuery(
    "runState",
    { id },
    { refreshInterval: (state) => (state?.status === "running" ? 700 : 0) },
  );
  const { status, live, canResume, hasProposer, failure } = data ?? {};
  const [isResuming, setResuming] = useState(false);
  async function resume(field: (name: string) => string, signal: AbortSignal) {
    await call(
      "resumeRun",
      { id, maxCost: numberIn(field, "maxCost"), proposer: textIn(field, "proposer") },
      { signal },
    );
    await refresh();
  }
  const buttons = (
    <>
      {live && status === "running" && <StopButton id={id} />}
      {canResume && (
        <button type="button" className="primary" onClick={() => setResuming(true)}>
          <Play /> Resume
        </button>
      )}
      {isResuming && (
        <Dialog
          title="Resume the run"
          submit="Run the rest"
          waiting={<Preparing />}
          onSubmit={resume}
          onClose={() => setResuming(false)}
        >
          <p className="muted">
            Its finished trials and its settings are kept. Those that a provider or a sandbox lost are run again.
          </p>
          <CapField placeholder="As before" />
          {hasProposer && <ModelField label="Proposer" name="proposer" placeholder="As before" />}
        </Dialog>
      )}
    </>
  );
  const problem = <Problem of={failure && { message: `The run broke off. ${failure.message}`, next: failure.next }} />;
  return { buttons, problem, progress: status === "running" && <Progress title="Running" live={live} /> };
}

export function Progress({ title, live }: { title: string; live: LiveJob | null | undefined }) {
  return (
    <section className="card progress" aria-label="Progress">
      <h2>
        <Spinner /> {title}
        {live?.total ? (
          <span className="muted" role="status">
            {whole(live.done)} of {whole(live.total)} trials done
          </span>
        ) : null}
      </h2>
      {live?.total ? <Bar share={live.done / live.total} /> : null}
      {live?.waits.map((cause) => (
        <Callout key={cause.split(" ")[0]} warn>
          {cause}
        </Callout>
      ))}
      {live === null && (
        <p className="muted small">Another process is running it, so it cannot be stopped from here.</p>
      )}
      {live && live.active.length > 0 && (
        <p className="muted small actions">
          Now:
          {live.active.map((trial) => (
            <Wait key={trial.cause} {...trial} />
          ))}
        </p>
      )}
      {live?.notices.map((text) => (
        <p key={text} className="muted small lines">
          {text}
        </p>
      ))}
    </section>
  );
}
