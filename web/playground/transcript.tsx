// biome-ignore-all lint/suspicious/noArrayIndexKey: a chat only grows at its end
import { BookmarkPlus, Bot, CircleAlert, Info, MessagesSquare, RotateCcw, User } from "lucide-react";
import { type ReactNode, useEffect, useLayoutEffect, useRef, useState } from "react";
import type { ChatEntry } from "../../src/studio/transcript.ts";
import { EventStep, Step, ToolStep } from "../run/steps.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Badge } from "../ui/parts.tsx";
import { Empty, Problem, Spinner } from "../ui/states.tsx";
import { Wait } from "../ui/wait.tsx";
import type { ChatView } from "./playground.tsx";
import { SaveTest } from "./save-test.tsx";

export function Transcript(props: { chat?: ChatView; onResend(message: string): void; children: ReactNode }) {
  const { id = "", entries = [], isWorking, waiting } = props.chat ?? {};
  const box = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  const follow = () => void (isAtEnd.current && box.current?.scrollTo(0, box.current.scrollHeight));
  useLayoutEffect(follow);
  // The changed files come after the turn's last words.
  useEffect(() => {
    const observer = new MutationObserver(follow);
    if (box.current) observer.observe(box.current, { childList: true });
    return () => observer.disconnect();
  }, []);
  const asked = entries.flatMap(({ type }, i) => (type === "user" ? i : []));
  const unanswered = entries.at(-1)?.type === "failure" && entries.findLast((entry) => entry.type === "user");
  return (
    <div
      ref={box}
      className="transcript"
      role="log"
      aria-label="Conversation"
      aria-busy={isWorking}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isAtEnd.current = scrollHeight - scrollTop - clientHeight < 40;
      }}
    >
      {entries.length === 0 ? (
        <Empty icon={MessagesSquare} title="Ask for something that a skill is for">
          The agent works in a copy of the project, so your files stay as they are.
        </Empty>
      ) : (
        <ol className="steps">
          {entries.map((entry, i) => (
            <EntryStep
              key={i}
              entry={entry}
              chat={id}
              turn={asked.indexOf(i) + 1}
              isLive={isWorking && i === entries.length - 1}
            />
          ))}
        </ol>
      )}
      {waiting && (
        <p className="working muted small">
          <Spinner /> <Wait {...waiting} />
        </p>
      )}
      {unanswered && (
        <p className="working">
          <button type="button" onClick={() => props.onResend(unanswered.text)}>
            <RotateCcw /> Send again
          </button>
        </p>
      )}
      {props.children}
    </div>
  );
}

function EntryStep({ entry, chat, turn, isLive }: { entry: ChatEntry; chat: string; turn: number; isLive?: boolean }) {
  const [isSaving, setSaving] = useState(false);
  const [savedIn, setSavedIn] = useState<string>();
  switch (entry.type) {
    case "user":
      return (
        <Step icon={User} label="You">
          <p className="lines">{entry.text}</p>
          <button type="button" className="quiet" onClick={() => setSaving(true)}>
            <BookmarkPlus /> Save as a test
          </button>
          <p className="muted small" role="status">
            {savedIn && `Saved in ${savedIn}`}
          </p>
          {isSaving && <SaveTest chat={chat} turn={turn} onSaved={setSavedIn} onClose={() => setSaving(false)} />}
        </Step>
      );
    case "text":
      return (
        <Step icon={Bot} label="Agent">
          <Markdown text={entry.text} />
        </Step>
      );
    case "call":
      return (
        <ToolStep
          event={{ ...entry, type: "tool", output: "", failed: false }}
          pending={isLive ? <Spinner /> : <Badge tone="warn">Stopped</Badge>}
        />
      );
    case "notice":
      return (
        <Step icon={Info}>
          <p className="muted label">{entry.text}</p>
        </Step>
      );
    case "failure":
      return (
        <Step icon={CircleAlert}>
          <Problem of={entry} />
        </Step>
      );
    default:
      return <EventStep event={entry} />;
  }
}
