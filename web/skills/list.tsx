import { BookOpen, Check, CircleAlert, Plus, SearchX, TriangleAlert, Undo2 } from "lucide-react";
import { type ChangeEvent, useState } from "react";
import { count } from "../../src/base/text.ts";
import { signed, whole } from "../../src/report/numbers.ts";
import { call, type Output, refresh, useAction, useQuery } from "../api.ts";
import { useDraft } from "../drafts.ts";
import { go, href } from "../route.ts";
import { Area, Dialog, Field } from "../ui/form.tsx";
import { Badge, Card, Head, Table, VerdictBadge } from "../ui/parts.tsx";
import { useSearch } from "../ui/search.tsx";
import { Callout, Empty, Loaded, Problem } from "../ui/states.tsx";
import { useImport } from "./archives.tsx";

type SkillRow = Output<"skills">["skills"][number];

const BLANK = { name: "", description: "", content: "" };

export function SkillsPage() {
  const query = useQuery("skills", {});
  const search = useSearch("Search skills");
  const [isAdding, setAdding] = useState(false);
  const matches = ({ id, name, description }: SkillRow) => search.matches(`${id} ${name} ${description}`);
  const add = (
    <button type="button" className="primary" onClick={() => setAdding(true)}>
      <Plus /> Add skill
    </button>
  );
  const importing = useImport();
  const isEmpty = query.data?.skills.length === 0;
  return (
    <div className="page">
      <Head title="Skills" about="Instructions that an agent loads when a task calls for them.">
        {!isEmpty && search.field}
        {importing.button}
        {!isEmpty && add}
      </Head>
      {importing.view}
      {isAdding && <AddSkill onClose={() => setAdding(false)} />}
      <Loaded query={query}>
        {({ skills, hidden }) => (
          <>
            {isEmpty ? (
              <Empty icon={BookOpen} title="No skills here yet" action={add}>
                A skill is a name, a description of when to use it, and the instructions to follow.
              </Empty>
            ) : skills.some(matches) ? (
              <div className="card list">
                <Table columns={["Skill", ">Tokens listed", ">Tokens loaded", "Lint", "Verdict"]} wraps>
                  {skills.filter(matches).map((skill) => (
                    <Row key={skill.id} skill={skill} />
                  ))}
                </Table>
              </div>
            ) : (
              <Empty icon={SearchX} title="No skill matches">
                Search looks in names, descriptions and folders.
              </Empty>
            )}
            {hidden.map(({ id, why }) => (
              <Callout key={id + why} warn>
                <strong>{id}</strong> is not shown. {why}
              </Callout>
            ))}
          </>
        )}
      </Loaded>
      <Deleted />
    </div>
  );
}

function Row({ skill: { id, name, description, tokens, errors, warnings, latest } }: { skill: SkillRow }) {
  return (
    <tr>
      <td className="lead">
        <a href={href("skills", id)} title={id}>
          {name}
        </a>
        <p className="clamp">{description}</p>
      </td>
      <td className="number">{tokens ? `≈ ${whole(tokens.catalog)}` : "–"}</td>
      <td className="number">{tokens ? `≈ ${whole(tokens.body)}` : "–"}</td>
      <td>
        <Badge tone={errors > 0 ? "bad" : warnings > 0 ? "warn" : "plain"}>
          {errors > 0 ? <CircleAlert /> : warnings > 0 ? <TriangleAlert /> : <Check />}
          {errors > 0 ? count(errors, "error") : warnings > 0 ? count(warnings, "warning") : "Clean"}
        </Badge>
      </td>
      <td className="whole">
        {latest ? (
          <a className="over" href={href("runs", latest.id)}>
            <VerdictBadge run={latest} /> {latest.lift && signed(latest.lift.estimate)}
          </a>
        ) : (
          <span className="muted">Not measured</span>
        )}
        {latest && latest.skills.length > 1 && <p className="muted small">{latest.skills.length} skills together</p>}
        {latest && latest.runs > 1 && <p className="muted small">{latest.runs} runs pooled</p>}
        {latest?.against && <p className="muted small">Against an earlier version</p>}
        {latest?.isStale && <p className="muted small">Edited since</p>}
      </td>
    </tr>
  );
}

function AddSkill({ onClose }: { onClose(): void }) {
  const [draft, setDraft] = useDraft<typeof BLANK>("new skill");
  const skill = draft ?? BLANK;
  const bound = (name: keyof typeof BLANK) => ({
    value: skill[name],
    onChange({ target }: ChangeEvent<HTMLInputElement | HTMLTextAreaElement>) {
      const typed = { ...skill, [name]: target.value };
      setDraft(Object.values(typed).some(Boolean) ? typed : undefined);
    },
  });
  const isWhole = /^\s*---\s*\n[\s\S]*^(name|description):/m.test(skill.content);
  async function add() {
    const id = await call("addSkill", skill);
    setDraft(undefined);
    go("skills", id);
  }
  function discard() {
    setDraft(undefined);
    onClose();
  }
  const other = draft && (
    <button type="button" onClick={discard}>
      Discard
    </button>
  );
  return (
    <Dialog
      title="Add a skill"
      submit="Add"
      cancel={draft && "Finish later"}
      other={other}
      onSubmit={add}
      onClose={onClose}
    >
      <Field
        label="Name"
        {...bound("name")}
        required={!isWhole}
        maxLength={64}
        placeholder={isWhole ? "As in the content" : "release-notes"}
        hint="It is saved in lowercase, with hyphens."
      />
      <Area
        label="Description"
        {...bound("description")}
        required={!isWhole}
        rows={2}
        placeholder={
          isWhole ? "As in the content" : "Writes release notes from merged changes. Use when asked for a changelog."
        }
        hint="What it does and when to use it. An agent chooses the skill by this alone."
      />
      <Area
        label="Content"
        {...bound("content")}
        rows={8}
        className="mono"
        hint="The instructions in Markdown, or a whole SKILL.md. Leave it empty to start from an outline."
      />
    </Dialog>
  );
}

export function Deleted() {
  const { data = [] } = useQuery("trash", {});
  const restoring = useAction();
  if (data.length === 0) return null;
  return (
    <Card title="Deleted" hint="Kept in .pericia/trash until you empty that folder.">
      <Problem of={restoring.failure} />
      <ul className="rows">
        {data.map(({ id, from }) => (
          <li key={id}>
            <div>{from}</div>
            <button
              type="button"
              aria-label={`Restore ${from}`}
              onClick={() => restoring.run(() => call("restoreSkill", { id }).then(refresh))}
            >
              <Undo2 /> Restore
            </button>
          </li>
        ))}
      </ul>
    </Card>
  );
}
