// biome-ignore-all lint/suspicious/noArrayIndexKey: a trajectory only grows at its end
import {
  BookOpen,
  Bot,
  Brain,
  ChevronRight,
  type LucideIcon,
  Plug,
  ScrollText,
  Terminal,
  User,
  Wrench,
} from "lucide-react";
import { type ReactNode, useState } from "react";
import { oneLine } from "../../src/base/text.ts";
import type { ToolEvent, TrajectoryEvent } from "../../src/trial/trajectory.ts";
import { Markdown } from "../ui/markdown.tsx";
import { Badge, StatusBadge } from "../ui/parts.tsx";

/** A longer output starts folded. */
const SHORT = 700;

export function Step(props: { icon: LucideIcon; label?: string; kind?: string; children: ReactNode }) {
  return (
    <li className={`step ${props.kind ?? ""}`}>
      <span className="marker">
        <props.icon />
      </span>
      <div>
        {props.label && <p className="label">{props.label}</p>}
        {props.children}
      </div>
    </li>
  );
}

export function Fold(props: {
  summary: ReactNode;
  open?: boolean;
  onToggle?(isOpen: boolean): void;
  children: ReactNode;
}) {
  return (
    <details className="fold" open={props.open} onToggle={({ currentTarget }) => props.onToggle?.(currentTarget.open)}>
      <summary>
        <ChevronRight />
        {props.summary}
      </summary>
      {props.children}
    </details>
  );
}

function fieldsOf(input: unknown): [string, string][] {
  const entries = typeof input === "object" && input ? Object.entries(input) : [["input", input] as const];
  return entries.map(([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value ?? null)]);
}

export function ToolStep({ event, pending }: { event: ToolEvent; pending?: ReactNode }) {
  const fields = fieldsOf(event.input);
  const gist = oneLine(fields[0]?.[1] ?? "", 80);
  const rest = gist === fields[0]?.[1] && gist.length < 50 ? fields.slice(1) : fields;
  const [, server, tool] = event.name.match(/^mcp__(.+?)__(.+)/) ?? [];
  const icon = event.loaded ? BookOpen : server ? Plug : fields[0]?.[0] === "command" ? Terminal : Wrench;
  const summary = (
    <>
      <strong>{tool ?? event.name}</strong>
      <code>{gist}</code>
      {server && <Badge>MCP: {server}</Badge>}
      {event.inSubAgent && <Badge>Sub-agent</Badge>}
      {event.loaded && <Badge tone="accent">Loaded {event.loaded}</Badge>}
      {event.failed && <StatusBadge status="failed" />}
      {pending}
    </>
  );
  return (
    <Step icon={icon} kind={event.loaded ? "skill" : ""}>
      <Fold summary={summary} open={!pending && (event.failed || (!event.loaded && event.output.length < SHORT))}>
        {rest.map(([key, value]) => (
          <pre key={key}>
            <span className="muted">{key}: </span>
            {value}
          </pre>
        ))}
        {!pending && <pre className="output">{event.output.trimEnd() || "(no output)"}</pre>}
      </Fold>
    </Step>
  );
}

function UserStep({ label, text }: { label: string; text: string }) {
  return (
    <Step icon={User} label={label} kind="user">
      <p className="lines">{text.trim()}</p>
    </Step>
  );
}

/** A heading, a table, a fence or bold text. Any other reply, such as a program's output, is left as it is. */
const MARKDOWN = /^(#{1,6} |\|.*\|$|```)|\*\*\w/m;

/** Graders read a reply as it was written, so that is one press away. */
function AgentStep({ text }: { text: string }) {
  const [isRaw, setRaw] = useState(false);
  const isMarkdown = MARKDOWN.test(text);
  return (
    <Step icon={Bot} label="Agent">
      {isMarkdown && !isRaw ? <Markdown text={text} /> : <p className="lines">{text.trim()}</p>}
      {isMarkdown && (
        <button type="button" className="quiet" onClick={() => setRaw(!isRaw)}>
          {isRaw ? "Show formatted" : "Show as written"}
        </button>
      )}
    </Step>
  );
}

export function EventStep({ event }: { event: TrajectoryEvent }) {
  if (event.type === "tool") return <ToolStep event={event} />;
  if (event.type === "log") {
    return (
      <Step icon={ScrollText}>
        <Fold summary={<strong>Standard error</strong>} open={event.text.length < SHORT}>
          <pre className="output">{event.text.trimEnd()}</pre>
        </Fold>
      </Step>
    );
  }
  if (event.type === "user") return <UserStep label="User" text={event.text} />;
  if (event.type !== "reasoning") return <AgentStep text={event.text} />;
  return (
    <Step icon={Brain} label="Thinking">
      <p className="lines muted">{event.text.trim()}</p>
    </Step>
  );
}

export function Steps({ prompt, events }: { prompt: string; events: TrajectoryEvent[] }) {
  return (
    <ol className="steps">
      <UserStep label="Task" text={prompt} />
      {events.map((event, i) => (
        <EventStep key={i} event={event} />
      ))}
    </ol>
  );
}
