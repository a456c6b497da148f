import { useQuery } from "../api.ts";
import { Callout } from "./states.tsx";

/** The ways to get a model, while there is none. It goes when a key turns up. */
export function NoKey({ onLocal }: { onLocal(): void }) {
  const { data } = useQuery("models", {});
  if (!data || data.hasDefault) return null;
  return (
    <Callout
      warn
      action={
        <button type="button" onClick={onLocal}>
          Use the embedded model
        </button>
      }
    >
      <strong>There is no key for a model yet.</strong>
      <p>
        Put a line such as <code>ANTHROPIC_API_KEY=…</code> (or <code>OPENAI_API_KEY</code>, <code>GEMINI_API_KEY</code>
        ) in a file named <code>.env</code> in the skill's folder (for a chat, the project's will do). The studio need
        not be started again. The embedded model needs no account: it is small, and is downloaded on its first use.
      </p>
    </Callout>
  );
}
