import { whole } from "../../src/report/numbers.ts";
import { describeAgent } from "../../src/report/wording.ts";
import type { RunRow } from "../../src/studio/run-views.ts";
import { href } from "../route.ts";
import { SmallLift } from "../ui/interval.tsx";
import { Table, VerdictBadge, When } from "../ui/parts.tsx";
import { nameOf } from "./overview.tsx";

export function RunTable({ runs }: { runs: RunRow[] }) {
  return (
    <Table columns={["Run", "Verdict", "Lift", ">Trials", ">Started"]} wraps>
      {runs.map((run) => (
        <tr key={run.id}>
          <td className="lead">
            <a href={href("runs", run.id)}>{nameOf(run)}</a>
            <p>
              {run.agents.map(describeAgent).join(", ")}
              {run.against && `, against ${run.against}`}
            </p>
          </td>
          <td className="outcome">
            <VerdictBadge run={run} />
          </td>
          <td>
            <SmallLift lift={run.lift} />
          </td>
          <td className="number">{whole(run.trials)}</td>
          <td className="number muted">
            <When time={run.startedAt} />
          </td>
        </tr>
      ))}
    </Table>
  );
}
