import { count, someOf } from "../../src/base/text.ts";
import { percent } from "../../src/report/numbers.ts";
import { describeAgent } from "../../src/report/wording.ts";
import type { Proportion } from "../../src/stats/proportion.ts";
import { useQuery } from "../api.ts";
import { href } from "../route.ts";
import { nameOf } from "../run/overview.tsx";
import { Bar, Card, capital, Head, StatusBadge, Table, When } from "../ui/parts.tsx";
import { Callout, Loaded } from "../ui/states.tsx";
import { useControls } from "./controls.tsx";

const RESULTS = { right: "passed", wrong: "failed", unknown: "error" } as const;

function Rate({ title, hint, rate }: { title: string; hint: string; rate: Proportion | null }) {
  return (
    <Card title={title} hint={hint}>
      <p className="figure">
        <strong>{rate ? percent(rate.estimate) : "Not measured"}</strong>
        {rate && <span className="muted small">{`95% interval ${percent(rate.low)} to ${percent(rate.high)}`}</span>}
      </p>
      {rate && <Bar share={rate.estimate} />}
    </Card>
  );
}

export function TriggerPage({ id }: { id: string }) {
  const query = useQuery("triggerRun", { id }, { refreshInterval: (run) => (run?.status === "running" ? 2000 : 0) });
  const { buttons, problem, progress } = useControls(id);
  return (
    <Loaded query={query}>
      {(run) => (
        <div className="page">
          <Head
            title={nameOf(run)}
            trail={[["Triggers", href("triggers")]]}
            about={
              <>
                {describeAgent(run.agent)} · up to {count(run.trials, "probe")} a query · <When time={run.startedAt} />
              </>
            }
          >
            {buttons}
          </Head>
          {problem}
          {progress}
          {run.status !== "running" && run.status !== "finished" && (
            <Callout warn>{`The run was ${run.status}. ${run.stopReason}`}</Callout>
          )}
          {run.notes.map((note) => (
            <Callout key={note}>{note}</Callout>
          ))}
          <div className="even">
            <Rate title="Recall" hint="How often it loaded when it should." rate={run.recall} />
            <Rate title="Precision" hint="How often it should have, when it loaded." rate={run.precision} />
          </div>
          <div className="card list">
            <Table columns={["Query", "Should load", ">Loaded in", "Result"]}>
              {run.queries.map(({ query, shouldTrigger, fired, missed, errors, others, result }) => (
                <tr key={query}>
                  <td className="lead">
                    {query}
                    {others.length > 0 && (
                      <p>Also loaded: {others.map(({ name, probes }) => `${name} (${probes})`).join(", ")}</p>
                    )}
                  </td>
                  <td>{shouldTrigger ? "Yes" : "No"}</td>
                  <td className="number">
                    {fired} of {fired + missed}
                    {errors > 0 && <span className="muted">, {errors} unanswered</span>}
                  </td>
                  <td>
                    <StatusBadge status={RESULTS[result]}>{capital(result)}</StatusBadge>
                  </td>
                </tr>
              ))}
            </Table>
          </div>
          <Card
            title="The description that was tested"
            hint={run.rivals.length > 0 && `Listed beside ${someOf(run.rivals, 20)}.`}
          >
            {run.skills.map(({ name, description }) => (
              <p key={name} className="lines">
                {description}
              </p>
            ))}
          </Card>
        </div>
      )}
    </Loaded>
  );
}
