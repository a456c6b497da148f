import { Plus } from "lucide-react";
import { useEffect, useState } from "react";
import { call, type Output, refresh, useAction, useQuery } from "../api.ts";
import { go } from "../route.ts";
import { ModelField, Select } from "../ui/form.tsx";
import { NoKey } from "../ui/no-key.tsx";
import { Head } from "../ui/parts.tsx";
import { Problem } from "../ui/states.tsx";
import { Changes } from "./changes.tsx";
import { ChatList } from "./chat-list.tsx";
import { Composer } from "./composer.tsx";
import { Inspector } from "./inspector.tsx";
import { Transcript } from "./transcript.tsx";

export type ChatView = Output<"chat">;

/** Where the menu leads: the chat that was open last. */
export let lastChat: string[] = [];
/** A new chat starts with it, unless its agent has a model. */
let lastModel = "";

/** `id` is a stored chat's, or "new" with the name of an agent to try. */
export function PlaygroundPage({ id: part, agent: offered }: { id?: string; agent?: string }) {
  const id = part && part !== "new" ? part : undefined;
  const query = useQuery("chat", id ? { id } : null, { refreshInterval: (chat) => (chat?.isWorking ? 250 : 0) });
  const agents = useQuery("agents", {});
  const chat = query.data;
  useEffect(() => {
    lastChat = id ? [id] : [];
  }, [id]);

  // Both can be changed at any time, and hold from the next message on.
  const [chosen, setChosen] = useState<{ agent?: string; model?: string }>({});
  const wanted = chosen.agent ?? (chat ? chat.agent : offered) ?? "";
  const saved = agents.data?.agents.find(({ name }) => name === wanted);
  const model = chosen.model ?? (id || saved?.agent.model ? chat?.model : lastModel) ?? "";
  const sending = useAction();

  function send(message: string, onSent?: () => void) {
    sending.run(async () => {
      const sent = await call("send", { id, message, agent: wanted || undefined, model: model.trim() || undefined });
      onSent?.();
      lastModel = model;
      setChosen({ model: chosen.model });
      if (id) await refresh();
      else go("playground", sent);
    });
  }

  return (
    <div className="page full fill">
      <Head title="Playground" about="Chat with an agent, and see what it is offered and what it loads.">
        <button type="button" disabled={!id} onClick={() => go("playground", "new", saved?.name ?? "")}>
          <Plus /> New chat
        </button>
      </Head>
      <Problem of={query.error ?? agents.error ?? sending.failure} />
      {!model && !saved?.agent.model && <NoKey onLocal={() => setChosen({ ...chosen, model: "local" })} />}
      <div className="playground">
        <div className="card chat">
          <Transcript chat={chat} onResend={send}>
            {chat && <Changes chat={chat} />}
          </Transcript>
          <Composer
            id={id}
            isBusy={sending.busy}
            onSend={send}
            onStop={
              chat?.isWorking ? () => sending.run(() => call("stopChat", { id: chat.id }).then(refresh)) : undefined
            }
          />
        </div>
        <Inspector chat={chat} list={<ChatList key={chat?.updatedAt} current={id} />}>
          <Select
            label="Agent"
            hint={
              agents.data && wanted && !saved ? `"${wanted}" was deleted, so the chat goes on without it.` : undefined
            }
            value={saved?.name ?? ""}
            onChange={({ target }) => setChosen({ ...chosen, agent: target.value })}
          >
            <option value="">Plain, with the project's skills</option>
            {agents.data?.agents.map(({ name }) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </Select>
          <ModelField
            hint={chat?.answeredBy && `The last turn was with ${chat.answeredBy}.`}
            placeholder={saved?.agent.model ?? "The project's default"}
            value={model}
            onChange={({ target }) => setChosen({ ...chosen, model: target.value })}
          />
        </Inspector>
      </div>
    </div>
  );
}
