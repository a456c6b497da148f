// Choosing two runs or two models.
import { GitCompareArrows } from "lucide-react";
import { describeAgent } from "../../src/report/wording.ts";
import type { RunRow } from "../../src/studio/run-views.ts";
import { type Input, useQuery } from "../api.ts";
import { href } from "../route.ts";
import { nameOf } from "../run/overview.tsx";
import { Select } from "../ui/form.tsx";
import { Head, shortTime, Tabs } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Comparison } from "./comparison.tsx";

type ComparedSides = Pick<Input<"compare">, "by"> & Partial<Input<"compare">>;

/** Two of one `kind` are worth comparing. */
type SideOption = { value: string; text: string; kind?: string };

function optionOf(run: RunRow): SideOption {
  const text = `${nameOf(run)} · ${run.agents.map(describeAgent).join(", ")} · ${shortTime(run.startedAt)} · ${run.id.slice(-6)}`;
  return { value: run.id, text, kind: nameOf(run) };
}

export function ComparePage({ by, before, after }: ComparedSides) {
  const runs = useQuery("runs", by === "runs" ? {} : null);
  const models = useQuery("measuredModels", by === "models" ? {} : null);
  const data = runs.data?.map(optionOf) ?? models.data?.map((value): SideOption => ({ value, text: value }));
  return (
    <div className="page">
      <Head
        title="Compare"
        trail={[["Runs", href("runs")]]}
        about="What changed between stored runs. It spends nothing."
      />
      <Tabs
        label="What to compare"
        tabs={[
          ["Two runs", href("compare", "runs"), by === "runs"],
          ["Two models", href("compare", "models"), by === "models"],
        ]}
      />
      <Loaded query={{ data, error: runs.error ?? models.error }}>
        {(options) =>
          options.length < 2 ? (
            <Empty icon={GitCompareArrows} title={`It takes two ${by}`}>
              Evaluate a skill again{by === "models" ? " with another model" : ""}, then come back.
            </Empty>
          ) : (
            <Sides {...{ by, before, after, options }} />
          )
        }
      </Loaded>
    </div>
  );
}

/** `options` come newest first. It opens on the latest, beside the one of its kind before it. */
function Sides({ by, options, ...asked }: ComparedSides & { options: SideOption[] }) {
  const after = asked.after || options[0]?.value || "";
  const at = options.findIndex(({ value }) => value === after);
  const before = asked.before || options.slice(at + 1).find(({ kind }) => kind === options[at]?.kind)?.value || "";
  const query = useQuery("compare", before ? { by, before, after } : null);
  const select = (label: string, value: string, routeOf: (chosen: string) => string[]) => (
    <Select
      label={label}
      value={value}
      onChange={({ target }) => location.replace(href("compare", by, ...routeOf(target.value)))}
    >
      {!options.some((one) => one.value === value) && <option value={value}>{value || "Choose one"}</option>}
      {options.map((one) => (
        <option key={one.value} value={one.value}>
          {one.text}
        </option>
      ))}
    </Select>
  );
  return (
    <>
      <div className="even">
        {select("Before", before, (chosen) => [chosen, after])}
        {select("After", after, (chosen) => [before, chosen])}
      </div>
      {by === "models" && <p className="muted small">Each suite's latest finished run under each model.</p>}
      {before && <Loaded query={query}>{(comparison) => <Comparison {...comparison} />}</Loaded>}
    </>
  );
}
