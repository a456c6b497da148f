import { useState } from "react";
import { count } from "../../src/base/text.ts";
import { call, refresh, useAction, useQuery } from "../api.ts";
import { Dialog } from "../ui/form.tsx";
import { Problem } from "../ui/states.tsx";
import { collectOrphans } from "./orphans.tsx";

/** Gives null once it is done, or else the skills that would go too. */
type Remove = (including: string[]) => Promise<string[] | null>;

/** A deletion can be undone, so it asks first only where other skills would go with it, or where it was advised: `why`. */
export function useDeletion() {
  const { run, failure } = useAction();
  const [question, setQuestion] = useState<{
    name: string;
    why?: string;
    inner: string[];
    retry(): Promise<unknown>;
  }>();

  function begin(name: string, remove: Remove, onDone: () => unknown, why?: string): void {
    async function attempt(including: string[]): Promise<"stay" | undefined> {
      const inner = await remove(including);
      if (!inner) return void (await collectOrphans().then(onDone));
      setQuestion({ name, why, inner, retry: () => attempt(inner) });
      if (including.length > 0)
        throw { message: "It holds more skills by now.", next: "The list above is up to date." };
      return "stay";
    }
    if (why) setQuestion({ name, why, inner: [], retry: () => attempt([]) });
    else run(() => attempt([]));
  }

  const view = (
    <>
      <Problem of={failure} />
      {question && (
        <Dialog
          title={`Delete ${question.name}?`}
          submit={question.inner.length > 0 ? "Delete all" : "Delete"}
          onSubmit={question.retry}
          onClose={() => setQuestion(undefined)}
        >
          {question.why && <p>{question.why} You can restore it afterwards.</p>}
          {question.inner.length > 0 && (
            <>
              <p>{count(question.inner.length, "other skill")} in it would go too:</p>
              <ul className="remarks">
                {question.inner.map((id) => (
                  <li key={id}>{id}</li>
                ))}
              </ul>
            </>
          )}
        </Dialog>
      )}
    </>
  );
  return { begin, view };
}

/** A file goes without a question, so the way back is offered where it stood. */
export function JustDeleted({ skill, path }: { skill: string; path: string }) {
  const entry = useQuery("trash", {}).data?.find(({ from }) => from === (skill === "." ? path : `${skill}/${path}`));
  const { failure, run } = useAction();
  if (!entry) return null;
  return (
    <>
      <p className="just-deleted muted small" role="status">
        <span>Deleted {path}</span>
        <button type="button" onClick={() => run(() => call("restoreSkill", entry).then(refresh))}>
          Undo
        </button>
      </p>
      <Problem of={failure} />
    </>
  );
}
