import { ArrowUp, Square } from "lucide-react";
import { draftOf, useDraft } from "../drafts.ts";

interface ComposerProps {
  /** The chat's, if it has begun. */
  id: string | undefined;
  isBusy: boolean;
  onSend(message: string, onSent: () => void): void;
  /** Set while the agent is working. */
  onStop?(): void;
}

/** A message stays in the box until the studio has stored it. */
export function Composer({ id = "", isBusy, onSend, onStop }: ComposerProps) {
  const [text = "", setText] = useDraft<string>("message", id);
  function submit(event: { preventDefault(): void }) {
    event.preventDefault();
    if (onStop || isBusy || text.trim() === "") return;
    // Typing may have gone on meanwhile.
    onSend(text.trim(), () => setText(draftOf<string>("message", id)?.replace(text, "") || undefined));
  }
  return (
    <form className="composer" onSubmit={submit}>
      <textarea
        aria-label="Message"
        // biome-ignore lint/a11y/noAutofocus: a new chat's first message opens the stored one, and typing goes on
        autoFocus
        rows={2}
        placeholder="Write a message. Shift+Enter starts a new line."
        value={text}
        onChange={({ target }) => setText(target.value || undefined)}
        onKeyDown={(event) =>
          event.key === "Enter" && !event.shiftKey && !event.nativeEvent.isComposing && submit(event)
        }
      />
      {onStop ? (
        <button key="stop" type="button" onClick={onStop}>
          <Square /> Stop
        </button>
      ) : (
        <button key="send" type="submit" className="primary" disabled={isBusy || text.trim() === ""}>
          <ArrowUp /> Send
        </button>
      )}
    </form>
  );
}
