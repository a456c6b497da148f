import { Check, Minus, TrendingUp } from "lucide-react";
import { count } from "../../src/base/text.ts";
import { decimal, whole } from "../../src/report/numbers.ts";
import { call, type Output, refresh, useAction, useQuery } from "../api.ts";
import { href } from "../route.ts";
import { Fold } from "../run/steps.tsx";
import { DiffView } from "../ui/diff.tsx";
import { BigLift, SmallLift } from "../ui/interval.tsx";
import { Badge, Card, capital, Head, Table, When } from "../ui/parts.tsx";
import { Callout, Loaded, Problem } from "../ui/states.tsx";
import { useControls } from "./controls.tsx";

type ImprovementOutput = Output<"improvement">;

export const GOALS = { reward: "For better results", description: "For better triggering", shrink: "For fewer tokens" };

const score = (value: number | null) => (value === null ? "–" : decimal(value));

export function OutcomeBadge({ improvement }: { improvement: Output<"improvements">[number] }) {
  const { label, isConfirmed, appliedAt } = improvement;
  return (
    <Badge tone={isConfirmed ? "good" : "plain"}>
      {isConfirmed ? <TrendingUp /> : <Minus />}
      {capital(label)}
      {appliedAt && ", applied"}
    </Badge>
  );
}

export function ImprovementPage({ id }: { id: string }) {
  const query = useQuery("improvement", { id }, { refreshInterval: (one) => (one?.status === "running" ? 2000 : 0) });
  const { buttons, problem, progress } = useControls(id);
  const applying = useAction();
  const apply = () => applying.run(() => call("applyImprovement", { id }).then(refresh));
  return (
    <Loaded query={query}>
      {(one) => (
        <div className="page">
          <Head
            title={one.skill.name}
            trail={[["Improvements", href("improvements")]]}
            about={
              <>
                {GOALS[one.goal]} · {one.agents.join(", ")} · {count(one.trials, "trial")} ·{" "}
                <When time={one.startedAt} />
              </>
            }
          >
            {buttons}
            {one.isConfirmed && !one.appliedAt && (
              <button type="button" className="primary" disabled={applying.busy} onClick={apply}>
                <Check /> Apply
              </button>
            )}
          </Head>
          <Problem of={applying.failure} />
          {problem}
          {progress}
          {one.appliedAt && (
            <Callout action={<a href={href("skills", one.skill.id)}>Open the skill</a>}>
              Applied on <When time={one.appliedAt} />.
            </Callout>
          )}
          <section
            className={`card verdict ${one.isConfirmed ? "good" : "plain"}`}
            aria-label="Outcome"
            hidden={one.status === "running"}
          >
            <div>
              <h2>
                {one.isConfirmed ? <TrendingUp /> : <Minus />} {capital(one.label)}
              </h2>
              <p className="lines">{one.reason}</p>
            </div>
            {one.lift && <BigLift lift={one.lift} />}
          </section>
          {one.notices.map((notice) => (
            <Callout key={notice}>{notice}</Callout>
          ))}
          {one.shrinking?.sections.some(({ isCut }) => isCut) && (
            <Callout warn>
              A section that the suite cannot see is either useless or untested. Add a task for any that matters before
              you cut it.
            </Callout>
          )}
          {one.files.length > 0 && (
            <Card
              title={one.isConfirmed ? "The edit" : "The edit, which is not confirmed"}
              hint={one.edits.map(({ reason }) => reason).join(" ")}
            >
              {one.files.map(({ path, diff }) => (
                <Fold key={path} open summary={<code className="path">{path}</code>}>
                  <DiffView diff={diff} />
                </Fold>
              ))}
            </Card>
          )}
          <Evidence improvement={one} />
        </div>
      )}
    </Loaded>
  );
}

function Evidence({ improvement: { confirmation, shrinking, versions, causes } }: { improvement: ImprovementOutput }) {
  const uses = confirmation?.earlierUses
    ? ` ${count(confirmation.earlierUses, "earlier improvement")} used them too.`
    : "";
  return (
    <>
      {confirmation && (
        <Card
          title="Confirmation"
          hint={`Fresh trials, on tasks that the search ${confirmation.isHeldOut ? "never" : "also"} saw.${uses}`}
        >
          <Table columns={["Task", ">Trials of each", ">Original", ">Edited"]}>
            {confirmation.tasks.map(({ name, trials, original, winner }) => (
              <tr key={name}>
                <td className="lead">{name}</td>
                <td className="number">{trials}</td>
                <td className="number">{score(original)}</td>
                <td className="number">{score(winner)}</td>
              </tr>
            ))}
          </Table>
        </Card>
      )}
      {shrinking && (
        <Card
          title="What each section is worth"
          hint={`From about ${whole(shrinking.before)} tokens to ${whole(shrinking.after)}.`}
        >
          <Table columns={["Section", ">Tokens", "Reward lost without it", "Found"]}>
            {shrinking.sections.map(({ title, tokens, worth, status, isCut }) => (
              <tr key={`${title} ${tokens}`}>
                <td className="lead">{title}</td>
                <td className="number">{whole(tokens)}</td>
                <td>
                  <SmallLift lift={worth} />
                </td>
                <td className="whole">
                  {isCut ? "Cut" : { needed: "Needed", unseen: "No effect seen", unclear: "Unclear" }[status]}
                </td>
              </tr>
            ))}
          </Table>
        </Card>
      )}
      <Card
        title="The search"
        hint="The best of these scores is flattered by having been picked, so it is no evidence."
      >
        {causes.length > 0 && <p className="muted">The proposer's reading of the failures: {causes.join(" ")}</p>}
        <Table columns={["Version", ">Trials", ">Reward"]}>
          {versions.map(({ id, reason, rejected, trials, reward }) => (
            <tr key={id}>
              <td className="lead">
                {capital(id)}
                <p>{rejected ? `Never tried: ${rejected}` : reason}</p>
              </td>
              <td className="number">{trials}</td>
              <td className="number">{score(reward)}</td>
            </tr>
          ))}
        </Table>
      </Card>
    </>
  );
}
