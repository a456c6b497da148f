import { Download } from "lucide-react";
import { useEffect } from "react";
import { count } from "../../src/base/text.ts";
import { call, useAction, useQuery } from "../api.ts";
import { bytesOf, download } from "../files/bytes.ts";
import { Files } from "../files/changed.tsx";
import { Card } from "../ui/parts.tsx";
import { Problem } from "../ui/states.tsx";
import type { ChatView } from "./playground.tsx";

export function Changes({ chat: { id, updatedAt } }: { chat: ChatView }) {
  const { data: files = [], error, mutate } = useQuery("chatFiles", { id }, { revalidateOnFocus: false });
  useEffect(() => void mutate(), [updatedAt]);
  const saving = useAction();
  const save = () => saving.run(async () => download(`${id}.patch`, bytesOf(await call("chatPatch", { id }))));
  if (files.length === 0) return <Problem of={error} />;
  return (
    <Card
      title={count(files.length, "changed file")}
      hint="In the agent's copy. To make the changes in your project, give the patch to git apply."
      aside={
        <button type="button" onClick={save}>
          <Download /> Download the patch
        </button>
      }
    >
      <Problem of={error ?? saving.failure} />
      <Files files={files} isFolded />
    </Card>
  );
}
