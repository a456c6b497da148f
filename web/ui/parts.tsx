import {
  Check,
  ChevronRight,
  CircleHelp,
  Equal,
  Minus,
  TrendingDown,
  TrendingUp,
  TriangleAlert,
  X,
} from "lucide-react";
import { Fragment, type ReactNode } from "react";
import type { RunRow } from "../../src/studio/run-views.ts";
import { Spinner } from "./states.tsx";

export type Tone = "good" | "bad" | "warn" | "plain" | "accent";

export const capital = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`badge ${tone}`}>{children}</span>;
}

export const VERDICTS = {
  helps: { tone: "good", Icon: TrendingUp },
  hurts: { tone: "bad", Icon: TrendingDown },
  "no-effect": { tone: "plain", Icon: Equal },
  inconclusive: { tone: "warn", Icon: CircleHelp },
  none: { tone: "plain", Icon: Minus },
} as const;

export function VerdictBadge({ run }: { run: Pick<RunRow, "status" | "verdict" | "label"> }) {
  const { tone, Icon } = VERDICTS[run.verdict ?? "none"];
  const isRunning = run.status === "running";
  return (
    <Badge tone={isRunning ? "accent" : tone}>
      {isRunning ? <Spinner /> : <Icon />}
      {capital(run.status === "finished" ? run.label : run.status)}
    </Badge>
  );
}

const STATUSES = {
  passed: { tone: "good", Icon: Check },
  failed: { tone: "bad", Icon: X },
  error: { tone: "warn", Icon: TriangleAlert },
} as const;

export function StatusBadge({ status, children }: { status: keyof typeof STATUSES; children?: ReactNode }) {
  const { tone, Icon } = STATUSES[status];
  return (
    <Badge tone={tone}>
      <Icon />
      {children ?? capital(status)}
    </Badge>
  );
}

interface HeadProps {
  title: string;
  trail?: [label: string, to: string][];
  about?: ReactNode;
  children?: ReactNode;
}

export function Head({ title, trail = [], about, children }: HeadProps) {
  return (
    <header className="head">
      <div>
        {trail.length > 0 && (
          <nav className="trail" aria-label="Breadcrumb">
            {trail.map(([label, to]) => (
              <Fragment key={to}>
                <a href={to}>{label}</a>
                <ChevronRight />
              </Fragment>
            ))}
          </nav>
        )}
        <h1>{title}</h1>
        {about && <p className="muted">{about}</p>}
      </div>
      <div className="actions">{children}</div>
    </header>
  );
}

export function Card(props: { title: string; hint?: ReactNode; aside?: ReactNode; children: ReactNode }) {
  return (
    <section className="card">
      <header>
        <div>
          <h2>{props.title}</h2>
          {props.hint && <p className="muted small">{props.hint}</p>}
        </div>
        {props.aside}
      </header>
      {props.children}
    </section>
  );
}

export function Tabs({ label, tabs }: { label: string; tabs: [text: string, to: string, isCurrent: boolean][] }) {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map(([text, to, isCurrent]) => (
        <a key={to} href={to} aria-current={isCurrent ? "page" : undefined}>
          {text}
        </a>
      ))}
    </nav>
  );
}

interface SwitchProps<Value> {
  label: string;
  options: [value: Value, text: string][];
  value: Value;
  onChange(value: Value): void;
}

export function Switch<Value>({ label, options, value, onChange }: SwitchProps<Value>) {
  return (
    <fieldset className="switch" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={String(option)} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}

/** A column whose name starts with ">" holds numbers. On a phone, a row that `wraps` puts its cells under its first. */
export function Table({ columns, wraps, children }: { columns: string[]; wraps?: boolean; children: ReactNode }) {
  return (
    <table className={wraps ? "wraps" : undefined}>
      <thead>
        <tr>
          {columns.map((name) => (
            <th key={name} className={name.startsWith(">") ? "number" : undefined}>
              {name.replace(/^>/, "")}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>{children}</tbody>
    </table>
  );
}

export function shortTime(time: string): string {
  return new Date(time).toLocaleString(undefined, {
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
  });
}

export function When({ time }: { time: string }) {
  return (
    <time dateTime={time} title={time}>
      {shortTime(time)}
    </time>
  );
}

export function Bar({ share, tone = "accent" }: { share: number; tone?: Tone }) {
  return (
    <span className={`bar ${tone}`}>
      <span style={{ width: `${Math.min(1, share || 0) * 100}%` }} />
    </span>
  );
}
