import { Bot, MessagesSquare, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { count } from "../../src/base/text.ts";
import type { SavedAgent } from "../../src/chat/index.ts";
import { call, type Output, refresh, useAction, useQuery } from "../api.ts";
import { draftOf, setDraft, useDraft, useDrafts } from "../drafts.ts";
import { go, href } from "../route.ts";
import { Area, Dialog, Field, ModelField } from "../ui/form.tsx";
import { Head, Table } from "../ui/parts.tsx";
import { Callout, Empty, Loaded, Problem } from "../ui/states.tsx";
import { Attached } from "./attached.tsx";

/** `was` is the agent that it was edited from. */
interface AgentDraft {
  agent: SavedAgent;
  was: SavedAgent;
}

export function AgentsPage({ name }: { name?: string }) {
  return (
    <Loaded query={useQuery("agents", {})}>
      {({ agents, entries }) => {
        const saved = agents.find((one) => one.name === name);
        return saved ? <AgentForm name={saved.name} saved={saved.agent} entries={entries} /> : <List agents={agents} />;
      }}
    </Loaded>
  );
}

function List({ agents }: Pick<Output<"agents">, "agents">) {
  const [isAdding, setAdding] = useState(false);
  const orphans = useDrafts<AgentDraft>("agent").filter(({ key }) => !agents.some(({ name }) => name === key[0]));
  async function create(field: (name: string) => string) {
    const name = field("name").trim();
    if (orphans.some(({ key }) => key[0] === name))
      throw { message: `You have unsaved edits to a deleted agent "${name}".`, next: "Save or drop them first." };
    await call("saveAgent", { name, agent: { model: field("model").trim() || undefined, skills: [] }, was: null });
    await refresh();
    go("agents", name);
  }
  const add = (
    <button type="button" className="primary" onClick={() => setAdding(true)}>
      <Plus /> New agent
    </button>
  );
  return (
    <div className="page">
      <Head title="Agents" about="A model, instructions and skills under one name, saved in pericia.yaml.">
        {agents.length > 0 && add}
      </Head>
      {isAdding && (
        <Dialog title="New agent" submit="Create" onSubmit={create} onClose={() => setAdding(false)}>
          <Field label="Name" name="name" required maxLength={64} placeholder="support" />
          <ModelField hint="Leave it empty for the project's default." />
        </Dialog>
      )}
      {orphans.map(({ key: [name = ""], draft }) => (
        <Orphan key={name} name={name} agent={draft.agent} />
      ))}
      {agents.length === 0 ? (
        <Empty icon={Bot} title="No agents yet" action={add}>
          Give an agent some skills, then try it in the playground or with <code>pericia run --as</code>.
        </Empty>
      ) : (
        <div className="card list">
          <Table columns={["Agent", "Model", ">Skills"]}>
            {agents.map(({ name, agent }) => (
              <tr key={name}>
                <td className="lead">
                  <a href={href("agents", name)}>{name}</a>
                  <p className="clamp">{agent.description ?? agent.instructions}</p>
                </td>
                <td className="whole muted">{agent.model ?? "The project's default"}</td>
                <td className="number">{agent.skills ? count(agent.skills.length, "skill") : "All installed"}</td>
              </tr>
            ))}
          </Table>
        </div>
      )}
    </div>
  );
}

/** Unsaved edits to an agent that is no longer in pericia.yaml. */
function Orphan({ name, agent }: { name: string; agent: SavedAgent }) {
  const saving = useAction();
  const drop = () => setDraft(["agent", name], undefined);
  const save = () => saving.run(() => call("saveAgent", { name, agent, was: null }).then(drop).then(refresh));
  const actions = (
    <span className="actions">
      <button type="button" onClick={save}>
        Save it again
      </button>
      <button type="button" onClick={drop}>
        Drop
      </button>
    </span>
  );
  return (
    <Callout warn action={actions}>
      <strong>{name}</strong> was deleted while you had unsaved edits to it.
      <Problem of={saving.failure} />
    </Callout>
  );
}

function AgentForm({ name, saved, entries }: { name: string; saved: SavedAgent } & Pick<Output<"agents">, "entries">) {
  const [draft, setDraft] = useDraft<AgentDraft>("agent", name);
  const [isDeleting, setDeleting] = useState(false);
  const saving = useAction();
  const { agent, was } = draft ?? { agent: saved, was: saved };
  const change = (part: SavedAgent) => setDraft({ agent: { ...agent, ...part }, was });

  async function write(next: SavedAgent | null) {
    await call("saveAgent", { name, agent: next, was });
    await refresh();
    // Typing may have gone on meanwhile.
    const latest = draftOf<AgentDraft>("agent", name)?.agent;
    setDraft(next && latest && latest !== next ? { agent: latest, was: next } : undefined);
  }

  async function tryIt() {
    if (draft) await write(agent);
    go("playground", "new", name);
  }

  return (
    <div className="page narrow">
      <Head title={name} trail={[["Agents", href("agents")]]}>
        <span className="muted small" role="status">
          {draft ? "Unsaved changes" : "Saved"}
        </span>
        {draft ? (
          <button type="button" onClick={() => saving.run(() => refresh().then(() => setDraft(undefined)))}>
            Discard
          </button>
        ) : (
          <button type="button" onClick={() => setDeleting(true)}>
            <Trash2 /> Delete
          </button>
        )}
        <button type="button" onClick={() => saving.run(tryIt)}>
          <MessagesSquare /> {draft ? "Save and try" : "Try it"}
        </button>
        <button
          type="button"
          className="primary"
          disabled={!draft || saving.busy}
          onClick={() => saving.run(() => write(agent))}
        >
          Save
        </button>
      </Head>
      <Problem of={saving.failure} />
      {isDeleting && (
        <Dialog
          title={`Delete ${name}?`}
          submit="Delete"
          onSubmit={() => write(null).then(() => go("agents"))}
          onClose={() => setDeleting(false)}
        >
          <p>It is taken out of pericia.yaml with its instructions. Its skills stay.</p>
        </Dialog>
      )}
      <div className="card">
        <ModelField
          hint="Leave it empty for the project's default."
          value={agent.model ?? ""}
          onChange={({ target }) => change({ model: target.value.trim() || undefined })}
        />
        <Area
          label="Instructions"
          rows={5}
          hint="Sent with every message. Whatever only some tasks need belongs in a skill."
          value={agent.instructions ?? ""}
          onChange={({ target }) => change({ instructions: target.value || undefined })}
        />
      </div>
      <Attached skills={agent.skills} model={agent.model} entries={entries} onChange={(skills) => change({ skills })} />
    </div>
  );
}
