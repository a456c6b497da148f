import { CircleAlert, Info, LoaderCircle, type LucideIcon, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Failure } from "../../src/studio/operation.ts";

export function Problem({ of, action }: { of: Failure | undefined; action?: ReactNode }) {
  if (!of) return null;
  return (
    <div className="callout bad" role="alert">
      <CircleAlert />
      <div>
        <strong className="lines">{of.message}</strong>
        <p className="lines">{of.next}</p>
      </div>
      {action}
    </div>
  );
}

export function Callout({ warn, children, action }: { warn?: boolean; children: ReactNode; action?: ReactNode }) {
  return (
    <div className={`callout ${warn ? "warn" : "plain"}`} role="status">
      {warn ? <TriangleAlert /> : <Info />}
      <div>{children}</div>
      {action}
    </div>
  );
}

export function Empty(props: { icon: LucideIcon; title: string; children: ReactNode; action?: ReactNode }) {
  return (
    <div className="empty">
      <props.icon />
      <h2>{props.title}</h2>
      <p>{props.children}</p>
      {props.action}
    </div>
  );
}

export function Spinner() {
  return <LoaderCircle className="spin" />;
}

/** A query's three states. What was already loaded stays on screen beside a later failure. */
export function Loaded<Data>(props: { query: { data?: Data; error?: Failure }; children(data: Data): ReactNode }) {
  const { data, error } = props.query;
  return (
    <>
      <Problem of={error} />
      {data !== undefined && props.children(data)}
      {data === undefined && !error && (
        <p className="loading" role="status">
          <Spinner /> Loading
        </p>
      )}
    </>
  );
}
