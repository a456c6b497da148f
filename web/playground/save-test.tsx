import { useState } from "react";
import { count } from "../../src/base/text.ts";
import { call, type Input, type Output, useQuery } from "../api.ts";
import { numberIn, textIn } from "../results/spending.tsx";
import { Fold } from "../run/steps.tsx";
import { DiffView } from "../ui/diff.tsx";
import { Area, Dialog, Field, reveal, Select } from "../ui/form.tsx";
import { Badge } from "../ui/parts.tsx";
import { Callout, Loaded } from "../ui/states.tsx";

interface SaveTestProps {
  chat: string;
  /** Which of the user's messages it was pressed on, from 1. */
  turn: number;
  onSaved(file: string): void;
  onClose(): void;
}

/** Nothing is written until the preview of these very choices has been shown. */
export function SaveTest({ chat, turn, onSaved, onClose }: SaveTestProps) {
  const query = useQuery("captureChoices", { chat, turn });
  const [shown, setShown] = useState<Output<"previewCapture"> & { of: string }>();

  async function submit(field: (name: string) => string) {
    const request: Input<"previewCapture"> = {
      chat,
      skill: field("skill"),
      turn: Number(field("turn")),
      lastTurn: numberIn(field, "lastTurn"),
      name: textIn(field, "name"),
      expect: field("expect")
        .split("\n")
        .flatMap((line) => line.trim() || []),
      shouldTrigger: field("loads") === "" ? undefined : field("loads") === "yes",
    };
    const of = JSON.stringify(request);
    if (shown?.of === of)
      return call("saveCapture", { ...request, digest: shown.digest })
        .then(onSaved)
        .finally(() => setShown(undefined));
    setShown({ ...(await call("previewCapture", request)), of });
    return "stay";
  }

  return (
    <Dialog
      title="Save as a test"
      submit={shown ? "Save" : "Preview"}
      isBlocked={!query.data}
      onSubmit={submit}
      onChange={() => setShown(undefined)}
      onClose={onClose}
    >
      <Loaded query={query}>{(choices) => <TestChoices {...choices} />}</Loaded>
      {shown && <Written {...shown} />}
    </Dialog>
  );
}

function TestChoices({ skills, likely, first, messages }: Output<"captureChoices">) {
  const [from, setFrom] = useState(first);
  const optionsFrom = (least: number) =>
    messages
      .filter(({ number }) => number >= least)
      .map(({ number, text }) => <option key={number} value={number}>{`${number}. ${text}`}</option>);
  return (
    <>
      <div className="pair">
        <Select label="Skill" name="skill" required defaultValue={likely ?? ""}>
          {!likely && <option value="">Choose one</option>}
          {skills.map((id) => (
            <option key={id} value={id}>
              {id}
            </option>
          ))}
        </Select>
        <Field label="Task name" name="name" placeholder="From the request" />
        <Select label="From" name="turn" value={from} onChange={({ target }) => setFrom(Number(target.value))}>
          {optionsFrom(1)}
        </Select>
        <Select label="To" name="lastTurn" key={`${from} ${messages.length}`} defaultValue={messages.at(-1)?.number}>
          {optionsFrom(from)}
        </Select>
      </div>
      <Area
        label="A right result"
        name="expect"
        rows={2}
        hint="One statement a line, for a judge to decide. Without any, your corrections in the chat are used."
      />
      <Select label="Trigger query" name="loads">
        <option value="">Only if the agent chose wrongly</option>
        <option value="yes">The skill should load</option>
        <option value="no">It should not load, so add no task</option>
      </Select>
    </>
  );
}

function Written({ messages, files, notices }: Output<"previewCapture">) {
  return (
    <section className="written" aria-label="What will be written" ref={reveal}>
      <h3>What will be written</h3>
      {messages.map(({ number, kind, text }) => (
        <p key={number} className="small lines">
          <Badge>{kind}</Badge> {text}
        </p>
      ))}
      {files.map(({ path, isNew, bytes, listing }) => (
        <Fold
          key={path}
          open={!/\/(files|fixtures|mocks)\//.test(path)}
          summary={
            <>
              <code className="path">{path}</code>
              <span className="muted small">{isNew ? `New, ${count(bytes, "byte")}` : "Added lines"}</span>
            </>
          }
        >
          {listing ? <DiffView diff={listing} /> : <p className="muted small">It is not text.</p>}
        </Fold>
      ))}
      {notices.map((text) => (
        <Callout key={text} warn>
          {text}
        </Callout>
      ))}
      <p className="muted small">
        Known secrets and home paths are removed. Read it for any others before you commit it.
      </p>
    </section>
  );
}
