import { useState } from "react";
import { count } from "../../src/base/text.ts";
import { useAction } from "../api.ts";
import { Dialog } from "../ui/form.tsx";
import { Problem } from "../ui/states.tsx";
import { collectOrphans } from "./orphans.tsx";

/** Gives null once it is done, or else the skills that would go too. */
type Remove = (including: string[]) => Promise<string[] | null>;

/** A deletion can be undone, so it asks first only where other skills would go with it. */
export function useDeletion() {
  const { run, failure } = useAction();
  const [question, setQuestion] = useState<{ name: string; inner: string[]; retry(): Promise<void> }>();

  function begin(name: string, remove: Remove, onDone: () => unknown): void {
    async function attempt(including: string[]): Promise<void> {
      const inner = await remove(including);
      if (!inner) return void (await collectOrphans().then(onDone));
      setQuestion({ name, inner, retry: () => attempt(inner) });
      if (including.length > 0)
        throw { message: "It holds more skills by now.", next: "The list above is up to date." };
    }
    run(() => attempt([]));
  }

  const view = (
    <>
      <Problem of={failure} />
      {question && (
        <Dialog
          title={`Delete ${question.name}?`}
          submit="Delete all"
          onSubmit={question.retry}
          onClose={() => setQuestion(undefined)}
        >
          <p>{count(question.inner.length, "other skill")} in it would go too:</p>
          <ul className="remarks">
            {question.inner.map((id) => (
              <li key={id}>{id}</li>
            ))}
          </ul>
        </Dialog>
      )}
    </>
  );
  return { begin, view };
}
