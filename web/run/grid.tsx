import { useWindowVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, memo, useLayoutEffect, useMemo, useRef, useState } from "react";
import { groupBy } from "../../src/report/cells.ts";
import { decimal, whole } from "../../src/report/numbers.ts";
import { armLabel } from "../../src/report/wording.ts";
import type { RunView, TrialCell } from "../../src/studio/run-views.ts";
import { type EvalArm, trialName } from "../../src/trial/slot.ts";
import { href } from "../route.ts";
import { Card, capital, Switch } from "../ui/parts.tsx";

/** Pixels: a cell with its gap, a row, and the column of names with the gaps beside the arms. */
const [CELL, ROW, NAMES] = [28, 32, 200];

type Filter = TrialCell["status"] | "all";

interface Row {
  key: string;
  task: string;
  isFirst: boolean;
  cells: TrialCell[][];
}

/** A task takes as many rows as its trials need. */
function rowsOf(trials: TrialCell[], arms: EvalArm[], width: number): Row[] {
  return [...groupBy(trials, (trial) => trial.task)].flatMap(([task, own]) => {
    const byArm = arms.map((arm) => own.filter((trial) => trial.arm === arm));
    const length = Math.ceil(Math.max(...byArm.map((cells) => cells.length)) / width);
    return Array.from({ length }, (_, i) => {
      const cells = byArm.map((all) => all.slice(i * width, (i + 1) * width));
      return { key: `${task}/${i}`, task, isFirst: i === 0, cells };
    });
  });
}

/** Only the rows in view exist, so the number of trials costs nothing. */
export function TrialGrid({ run }: { run: RunView }) {
  const [filter, setFilter] = useState<Filter>("all");
  const [box, setBox] = useState({ top: 0, width: 800 });
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const measure = () => {
      const { top = 0, width = 0 } = ref.current?.getBoundingClientRect() ?? {};
      setBox({ top: top + scrollY, width });
    };
    measure();
    const observer = new ResizeObserver(measure);
    observer.observe(document.body);
    return () => observer.disconnect();
  }, []);

  const arms = useMemo((): EvalArm[] => (run.baseline ? ["baseline", "with"] : ["with"]), [run.baseline]);
  const byStatus = useMemo(() => groupBy(run.trials, (trial) => trial.status), [run.trials]);
  const width = Math.max(1, Math.floor((box.width - NAMES) / arms.length / CELL));
  const shown = filter === "all" ? run.trials : byStatus.get(filter);
  const rows = useMemo(() => rowsOf(shown ?? [], arms, width), [shown, arms, width]);
  const list = useWindowVirtualizer({
    count: rows.length,
    estimateSize: () => ROW,
    overscan: 8,
    scrollMargin: box.top,
  });
  const options = (["passed", "failed", "error"] as const).flatMap((status): [Filter, string][] => {
    const n = byStatus.get(status)?.length;
    return n ? [[status, `${{ passed: "✓ Passed", failed: "✕ Failed", error: "! Errors" }[status]} ${whole(n)}`]] : [];
  });

  return (
    <Card
      title="Trials"
      hint="Open one to see what the agent did."
      aside={<Switch<Filter> label="Show" options={[["all", "All"], ...options]} value={filter} onChange={setFilter} />}
    >
      <div className="grid-row grid-head">
        <span>Task</span>
        {run.baseline && <span>{run.baseline.version ?? "Without the skill"}</span>}
        <span>{capital(armLabel(run))}</span>
      </div>
      <div ref={ref} className="grid" style={{ height: rows.length * ROW }}>
        {list.getVirtualItems().map(({ index }) => {
          const row = rows[index];
          return row && <GridRow key={row.key} run={run.id} row={row} top={index * ROW} />;
        })}
      </div>
    </Card>
  );
}

/** Up and down go to the same place in the next row, which spares a walk through every cell with Tab. */
function moveFocus(event: KeyboardEvent<HTMLAnchorElement>): void {
  const row = event.currentTarget.closest(".grid-row");
  const cellsIn = (element?: Element | null) => [...(element?.querySelectorAll("a") ?? [])];
  const at = cellsIn(row).indexOf(event.currentTarget);
  const nearestIn = (element?: Element | null) => cellsIn(element)[at] ?? cellsIn(element).at(-1);
  const target = {
    ArrowLeft: cellsIn(row)[at - 1],
    ArrowRight: cellsIn(row)[at + 1],
    ArrowUp: nearestIn(row?.previousElementSibling),
    ArrowDown: nearestIn(row?.nextElementSibling),
  }[event.key];
  if (!target || event.altKey || event.metaKey) return;
  event.preventDefault();
  target.focus();
}

const GridRow = memo(({ run, row, top }: { run: string; row: Row; top: number }) => (
  <div className={`grid-row${row.isFirst ? " first" : ""}`} style={{ top }}>
    <span title={row.task}>{row.isFirst && row.task}</span>
    {row.cells.map((cells, arm) => (
      <span key={arm} className="cells">
        {cells.map((cell) => {
          const name = trialName(cell);
          const reward = cell.reward === null ? "" : `, reward ${decimal(cell.reward)}`;
          const label = `${name}: ${cell.status}${reward}${cell.confirmation ? ", not counted in the lift" : ""}`;
          return (
            <a
              key={name}
              className={`cell ${cell.status}${cell.confirmation ? " extra" : ""}`}
              href={href("runs", run, "trial", name)}
              aria-label={label}
              title={label}
              onKeyDown={moveFocus}
            >
              {{ passed: "✓", failed: "✕", error: "!" }[cell.status]}
            </a>
          );
        })}
      </span>
    ))}
  </div>
));
