import { BookOpen, CircleAlert, X } from "lucide-react";
import { useState } from "react";
import { count, someOf } from "../../src/base/text.ts";
import { type Output, useQuery } from "../api.ts";
import { href } from "../route.ts";
import { Card } from "../ui/parts.tsx";
import { Callout, Problem } from "../ui/states.tsx";

const MANY = 10;
/** Why the catalog does not list a skill. */
const UNLISTED = {
  shadowed: "Not offered: another skill has the same name and comes first.",
  hidden: "Not in the catalog: only you can start it, with /name.",
  searched: "Listed only when it matches the first message.",
};

interface AttachedProps extends Pick<Output<"agents">, "entries"> {
  /** As pericia.yaml names them. Without a list, the agent has every installed skill. */
  skills: string[] | undefined;
  model: string | undefined;
  onChange(skills: string[]): void;
}

export function Attached({ skills, model, entries, onChange }: AttachedProps) {
  const { data, error } = useQuery("catalog", { skills, model }, { keepPreviousData: true });
  const attached = data?.attached.filter(({ entry }) => skills?.includes(entry) ?? true) ?? [];
  const taken = new Set(skills && attached.flatMap((one) => one.skills.map(({ id }) => id)));
  const free = entries.filter(({ id, entry }) => !taken.has(id) && !skills?.includes(entry));
  // The arrow keys change a closed list's value, so choosing is not yet attaching.
  const [chosen, setChosen] = useState("");
  const choice = free.some(({ entry }) => entry === chosen) ? chosen : "";
  function attach(event: { preventDefault(): void }) {
    event.preventDefault();
    onChange([...(skills ?? []), choice]);
  }
  return (
    <Card
      title="Skills"
      hint={
        data &&
        (data.count === 0
          ? "No skill is offered to the model."
          : `The catalog of ${count(data.count, "skill")} costs about ${count(data.tokens, "token")} in every request.`)
      }
      aside={
        <form className="attach" onSubmit={attach}>
          <select
            aria-label="Attach a skill"
            value={choice}
            disabled={free.length === 0}
            onChange={({ target }) => setChosen(target.value)}
          >
            <option value="">Choose a skill…</option>
            {free.map(({ id, entry }) => (
              <option key={id} value={entry}>
                {id}
              </option>
            ))}
          </select>
          <button type="submit" disabled={choice === ""}>
            Attach
          </button>
        </form>
      }
    >
      <Problem of={error} />
      {!skills && (
        <Callout>It has every installed skill. Once you attach one, it has only those that you attach.</Callout>
      )}
      {data && (data.count > MANY || data.overflows) && (
        <Callout warn>
          {data.count > MANY &&
            "With more than ten skills, a model may pick the wrong one more often. Consider splitting this agent."}
          {data.overflows && " The catalog is over its budget, so the model has to search for them."}
        </Callout>
      )}
      <ul className="skill-cards">
        {attached.map(({ entry, skills: [first, ...more], problem }) => {
          const only = more.length === 0 ? first : undefined;
          return (
            <li key={entry} className={problem ? "bad" : "accent"}>
              {problem ? <CircleAlert /> : <BookOpen />}
              <div>
                {only?.id ? <a href={href("skills", only.id)}>{only.name}</a> : <strong>{only?.name ?? entry}</strong>}
                <p className="muted small clamp">
                  {problem ?? only?.description ?? `A folder of ${more.length + 1} skills.`}
                </p>
                {Object.entries(UNLISTED).map(([offer, why]) => {
                  const names = [first ?? [], more].flat().flatMap((one) => (one.offer === offer ? one.name : []));
                  return (
                    names.length > 0 && (
                      <p key={offer} className="small unlisted">
                        {only ? why : `${someOf(names, 3)}. ${why}`}
                      </p>
                    )
                  );
                })}
              </div>
              {skills && (
                <button
                  type="button"
                  className="icon"
                  aria-label={`Remove ${only?.name ?? entry}`}
                  onClick={() => onChange(skills.filter((one) => one !== entry))}
                >
                  <X />
                </button>
              )}
            </li>
          );
        })}
      </ul>
    </Card>
  );
}
