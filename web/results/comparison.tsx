// One pair of runs task by task, or several skill by skill.
import type { ComparedRun, RunComparison } from "../../src/report/comparison.ts";
import type { ComparisonFinding } from "../../src/report/comparison-finding.ts";
import type { Difference } from "../../src/report/difference.ts";
import type { LibraryComparison } from "../../src/report/library-comparison.ts";
import { decimal, signed } from "../../src/report/numbers.ts";
import { describeAgent, describeLift, describeUnpaired, verdictLabel } from "../../src/report/wording.ts";
import { href } from "../route.ts";
import { Badge, Card, capital, Table, type Tone, When } from "../ui/parts.tsx";
import { Callout } from "../ui/states.tsx";

const TONES: Partial<Record<ComparisonFinding, Tone>> = {
  broken: "bad",
  worse: "bad",
  "no-longer-needed": "warn",
  "needed-less": "warn",
  "now-needed": "good",
  better: "good",
};

const arrow = (write: (value: number) => string, ...values: (number | null | undefined)[]) =>
  values.map((value) => (typeof value === "number" ? write(value) : "–")).join(" → ");

function FindingBadge({ finding }: { finding: ComparisonFinding }) {
  return <Badge tone={TONES[finding]}>{capital(finding.replaceAll("-", " "))}</Badge>;
}

function Change({ of }: { of: Difference | null }) {
  if (!of) return <span className="muted">–</span>;
  return (
    <>
      {signed(of.estimate)} {TONES[of.direction] && <FindingBadge finding={of.direction} />}
      <p className="muted small">
        {signed(of.low)} to {signed(of.high)}
      </p>
    </>
  );
}

export function Comparison({ skills, unpaired }: LibraryComparison) {
  const [first] = skills;
  return (
    <>
      {!first ? (
        <Callout>No skill was measured on both sides.</Callout>
      ) : skills.length === 1 ? (
        <Pair {...first} />
      ) : (
        <Many skills={skills} />
      )}
      {(["before", "after"] as const).map((side) => {
        const text = describeUnpaired(unpaired, side);
        return text && <Callout key={side}>{text}</Callout>;
      })}
    </>
  );
}

function Many({ skills }: { skills: RunComparison[] }) {
  return (
    <>
      <div className="card list compared">
        <Table columns={["Skill", "Finding", ">Lift", ">Change in reward"]}>
          {skills.map(({ skill, finding, reason, notes, before, after, difference }) => (
            <tr key={before.id + after.id}>
              <td className="lead">
                <a href={href("compare", "runs", before.id, after.id)}>{skill}</a>
                <p>{[reason, ...notes].join(" ")}</p>
              </td>
              <td>
                <FindingBadge finding={finding} />
              </td>
              <td className="number">{arrow(signed, before.lift?.estimate, after.lift?.estimate)}</td>
              <td className="number">
                <Change of={difference} />
              </td>
            </tr>
          ))}
        </Table>
      </div>
      <p className="muted small">
        Each 95% interval is for one skill. Among many, some stand out by chance, so run a surprise again.
      </p>
    </>
  );
}

function Side({ title, run }: { title: string; run: ComparedRun }) {
  return (
    <Card
      title={title}
      hint={
        <>
          {run.agents.map(describeAgent).join(", ")} · <When time={run.startedAt} />
        </>
      }
      aside={<a href={href("runs", run.id)}>Open the run</a>}
    >
      <p>
        {capital(verdictLabel(run))}
        {run.lift && `, with a lift of ${describeLift(run.lift)}`}
      </p>
    </Card>
  );
}

function Pair(comparison: RunComparison) {
  const { skill, finding, reason, changed, before, after, tasks, notes } = comparison;
  const totals = Object.entries({
    "the reward with the skill": comparison.difference,
    "the baseline's reward": comparison.baselineDifference,
    "the lift": comparison.liftDifference,
  }).flatMap(([what, difference]) => (difference ? `Change in ${what}: ${describeLift(difference)}` : []));
  return (
    <>
      <Card
        title={skill}
        hint={`What differs: ${changed.join(", ") || "nothing that a run records"}.`}
        aside={<FindingBadge finding={finding} />}
      >
        <p>{reason}</p>
        <ul className="remarks">
          {[...totals, ...notes].map((text) => (
            <li key={text}>{text}</li>
          ))}
        </ul>
      </Card>
      <div className="even">
        <Side title="Before" run={before} />
        <Side title="After" run={after} />
      </div>
      <div className="card list compared">
        <Table columns={["Task", ">With the skill", ">Change", ">Baseline"]}>
          {tasks.map(({ name, status, counted, before: was, after: is, difference }) => (
            <tr key={name}>
              <td className="lead">
                {name}
                {status !== "same" && status !== "unverified" && (
                  <p>{`${capital(status)}${counted ? "" : ", so left out"}`}</p>
                )}
              </td>
              <td className="number">{arrow(decimal, was?.with.reward, is?.with.reward)}</td>
              <td className="number">
                <Change of={difference} />
              </td>
              <td className="number">{arrow(decimal, was?.baseline?.reward, is?.baseline?.reward)}</td>
            </tr>
          ))}
        </Table>
      </div>
      <p className="muted small">
        Mean rewards, before → after, with a 95% interval. Up to one unchanged task in twenty is marked by chance.
      </p>
    </>
  );
}
