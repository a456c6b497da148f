import { Crosshair, FlaskConical, GitCompareArrows, Sparkles } from "lucide-react";
import { percent } from "../../src/report/numbers.ts";
import { describeAgent } from "../../src/report/wording.ts";
import { useQuery } from "../api.ts";
import { href } from "../route.ts";
import { nameOf } from "../run/overview.tsx";
import { RunTable } from "../run/table.tsx";
import { SmallLift } from "../ui/interval.tsx";
import { Head, Table, Tabs, When } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { GOALS, OutcomeBadge } from "./improvement.tsx";
import { StartRun } from "./start.tsx";

const KINDS = { runs: "Evaluations", triggers: "Triggers", improvements: "Improvements" };
const LIVE = { refreshInterval: 3000 };

export function ResultsPage({ kind }: { kind: keyof typeof KINDS }) {
  return (
    <div className="page">
      <Head title="Runs" about="Real agents, with a skill and without it.">
        <a className="button" href={href("compare")}>
          <GitCompareArrows /> Compare
        </a>
        <StartRun section={kind} />
      </Head>
      <Tabs label="Kind of run" tabs={Object.entries(KINDS).map(([one, text]) => [text, href(one), one === kind])} />
      {{ runs: <Runs />, triggers: <Triggers />, improvements: <Improvements /> }[kind]}
    </div>
  );
}

function Runs() {
  return (
    <Loaded query={useQuery("runs", {}, LIVE)}>
      {(runs) =>
        runs.length === 0 ? (
          <Empty icon={FlaskConical} title="Nothing has been measured yet">
            An evaluation gives an agent the same tasks with a skill and without it, and tells you whether it helps.
          </Empty>
        ) : (
          <div className="card list">
            <RunTable runs={runs} />
          </div>
        )
      }
    </Loaded>
  );
}

function Triggers() {
  return (
    <Loaded query={useQuery("triggerRuns", {}, LIVE)}>
      {(runs) =>
        runs.length === 0 ? (
          <Empty icon={Crosshair} title="No trigger results yet">
            A trigger test finds out whether a skill loads when it should, and only then.
          </Empty>
        ) : (
          <div className="card list trigger-runs">
            <Table columns={["Run", ">Queries right", ">Recall", ">Precision", ">Started"]}>
              {runs.map((run) => (
                <tr key={run.id}>
                  <td className="lead">
                    <a href={href("triggers", run.id)}>{nameOf(run)}</a>
                    <p>{describeAgent(run.agent)}</p>
                  </td>
                  <td className="number">
                    {run.measured
                      ? `${run.queries.filter(({ result }) => result === "right").length} of ${run.queries.length}`
                      : "Not measured"}
                  </td>
                  <td className="number">{run.recall ? percent(run.recall.estimate) : "–"}</td>
                  <td className="number">{run.precision ? percent(run.precision.estimate) : "–"}</td>
                  <td className="number muted">
                    <When time={run.startedAt} />
                  </td>
                </tr>
              ))}
            </Table>
          </div>
        )
      }
    </Loaded>
  );
}

function Improvements() {
  return (
    <Loaded query={useQuery("improvements", {}, LIVE)}>
      {(all) =>
        all.length === 0 ? (
          <Empty icon={Sparkles} title="No improvements yet">
            A model proposes edits to a skill, and each is tested. Nothing changes until you apply one.
          </Empty>
        ) : (
          <div className="card list">
            <Table columns={["Improvement", "Outcome", "Lift", ">Started"]} wraps>
              {all.map((one) => (
                <tr key={one.id}>
                  <td className="lead">
                    <a href={href("improvements", one.id)}>{one.skill.name}</a>
                    <p>{GOALS[one.goal]}</p>
                  </td>
                  <td>
                    <OutcomeBadge improvement={one} />
                  </td>
                  <td>
                    <SmallLift lift={one.lift} />
                  </td>
                  <td className="number muted">
                    <When time={one.startedAt} />
                  </td>
                </tr>
              ))}
            </Table>
          </div>
        )
      }
    </Loaded>
  );
}
