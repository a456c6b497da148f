import type { ReactNode } from "react";
import type { ReviewedSkill } from "../../src/report/actions.ts";
import { libraryRows, STALE_NOTE } from "../../src/report/library-wording.ts";
import type { NeighbourReport } from "../../src/report/neighbours.ts";
import { href } from "../route.ts";
import { SmallLift } from "../ui/interval.tsx";
import { Badge, capital, Table } from "../ui/parts.tsx";
import { Callout } from "../ui/states.tsx";

const TONES = { fix: "bad", retire: "warn", measure: "plain", keep: "good" } as const;

interface LibraryTableProps<Row> {
  skills: Row[];
  /** Where a skill's name leads. */
  linkOf(skill: Row): string | null;
  /** What to do next. */
  next(skill: Row): ReactNode;
}

export function LibraryTable<Row extends ReviewedSkill>({ skills, linkOf, next }: LibraryTableProps<Row>) {
  const [[, , ...headings] = [], ...rows] = libraryRows({ skills });
  return (
    <>
      <div className="card list library">
        <Table columns={["Skill", "Action", ...headings.map(capital)]}>
          {skills.map((skill, i) => {
            const { name, dir, action, reason, lift, run } = skill;
            const [[label, , ...facts] = [], link] = [rows[i], linkOf(skill)];
            const factOf = (heading: string, fact: string | undefined) => {
              if (heading === "lift") return <SmallLift lift={lift} />;
              if (fact === "-") return <span className="muted">–</span>;
              return heading === "verdict" && run ? <a href={href("runs", run)}>{fact}</a> : fact;
            };
            return (
              <tr key={`${dir} ${name}`}>
                <td className="advice">
                  {link ? <a href={link}>{label}</a> : <b>{label}</b>}
                  <p>{reason}</p>
                  {next(skill)}
                </td>
                <td>
                  <Badge tone={TONES[action]}>{capital(action)}</Badge>
                </td>
                {headings.map((heading, column) => (
                  <td key={heading} className="fact">
                    {factOf(heading, facts[column])}
                  </td>
                ))}
              </tr>
            );
          })}
        </Table>
      </div>
      {skills.some(({ stale }) => stale) && <p className="muted small">{STALE_NOTE}</p>}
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
