import type { LibraryReview } from "../../src/report/actions.ts";
import { describeLibrary, libraryRows, STALE_NOTE } from "../../src/report/library-wording.ts";
import type { NeighbourReport } from "../../src/report/neighbours.ts";
import { href } from "../route.ts";
import { SmallLift } from "../ui/interval.tsx";
import { Badge, capital, Table } from "../ui/parts.tsx";
import { Callout } from "../ui/states.tsx";

const TONES = { fix: "bad", retire: "warn", measure: "plain", keep: "good" } as const;

export function LibraryTable({ library }: { library: LibraryReview }) {
  const [[, , ...headings] = [], ...rows] = libraryRows(library);
  return (
    <>
      <p>{describeLibrary(library)}</p>
      <div className="card list">
        <Table columns={["Skill", "Action", ...headings.map(capital)]}>
          {library.skills.map(({ name, dir, action, reason, command, lift, run }, i) => (
            <tr key={`${dir} ${name}`}>
              <td className="advice">
                {run ? <a href={href("runs", run)}>{name}</a> : <b>{name}</b>}
                <p>{reason}</p>
                {action !== "keep" && <code>{command}</code>}
              </td>
              <td>
                <Badge tone={TONES[action]}>{capital(action)}</Badge>
              </td>
              {headings.map((heading, column) => (
                <td key={heading} className="fact">
                  {heading === "lift" ? <SmallLift lift={lift} /> : rows[i]?.[column + 2]}
                </td>
              ))}
            </tr>
          ))}
        </Table>
      </div>
      {library.skills.some(({ stale }) => stale) && <p className="muted small">{STALE_NOTE}</p>}
    </>
  );
}

export function NeighbourChecks({ checks }: { checks: readonly NeighbourReport[] }) {
  return checks.map(({ run, result, findings }) => (
    <Callout key={`${run} ${findings[0]}`} warn={result !== "passed"}>
      <b>Neighbours: {result.replace("-", " ")}.</b> {findings.join(" ")}
    </Callout>
  ));
}
