import { Trash2 } from "lucide-react";
import { useState } from "react";
import { call, type Output, useQuery } from "../api.ts";
import { setDraft } from "../drafts.ts";
import { go, href } from "../route.ts";
import { Dialog } from "../ui/form.tsx";
import { Card, When } from "../ui/parts.tsx";

export function ChatList({ current }: { current: string | undefined }) {
  const { data: chats = [], mutate } = useQuery("chats", {});
  const [doomed, setDoomed] = useState<Output<"chats">[number]>();
  async function remove(id: string) {
    await call("deleteChat", { id });
    setDraft(["message", id], undefined);
    if (id === current) go("playground");
    await mutate();
  }
  if (chats.length === 0) return null;
  return (
    <Card title="Chats">
      <ul className="chats" aria-label="Chats">
        {chats.map((chat) => (
          <li key={chat.id}>
            <a href={href("playground", chat.id)} aria-current={chat.id === current ? "page" : undefined}>
              <span>{chat.title}</span>
              <small className="muted">
                {chat.agent && `${chat.agent} · `}
                {chat.updatedAt && <When time={chat.updatedAt} />}
              </small>
            </a>
            <button
              type="button"
              className="icon"
              aria-label={`Delete the chat "${chat.title}"`}
              onClick={() => setDoomed(chat)}
            >
              <Trash2 />
            </button>
          </li>
        ))}
      </ul>
      {doomed && (
        <Dialog
          title="Delete this chat?"
          submit="Delete"
          onSubmit={() => remove(doomed.id)}
          onClose={() => setDoomed(undefined)}
        >
          <p>"{doomed.title}" goes for good. If it changed files, its patch stays in .pericia/changes.</p>
        </Dialog>
      )}
    </Card>
  );
}
