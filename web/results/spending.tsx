import { type ReactNode, useRef, useState } from "react";
import { type Output, useQuery } from "../api.ts";
import { draftsOf } from "../drafts.ts";
import { Dialog, Field, ModelField, reveal } from "../ui/form.tsx";
import { NoKey } from "../ui/no-key.tsx";
import { Callout } from "../ui/states.tsx";

type FormFields = (name: string) => string;

export const textIn = (field: FormFields, name: string) => field(name).trim() || undefined;
export const numberIn = (field: FormFields, name: string) => (field(name) === "" ? undefined : Number(field(name)));

export function Preparing() {
  const { data = [] } = useQuery("preparing", {}, { refreshInterval: 1000 });
  return data.join(" ") || "Getting ready.";
}

interface SpendingDialogProps<Request> {
  title: string;
  isBlocked?: boolean;
  /** The model that it opens with. */
  model?: string;
  requestOf(field: FormFields): Request;
  estimate(request: Request, signal: AbortSignal): Promise<Output<"estimateRun">>;
  start(request: Request, signal: AbortSignal): Promise<unknown>;
  onClose(): void;
  /** `model` is the field for it, which the notice about a missing key can fill. */
  children(model: ReactNode): ReactNode;
}

/** Nothing starts until the estimate for these very choices has been shown. */
export function SpendingDialog<Request>(props: SpendingDialogProps<Request>) {
  const [shown, setShown] = useState<Output<"estimateRun"> & { of: string }>();
  const [model, setModel] = useState(props.model ?? "");
  const edits = useRef(0);
  function forget() {
    edits.current++;
    setShown(undefined);
  }
  async function submit(field: FormFields, signal: AbortSignal) {
    const [request, before] = [props.requestOf(field), edits.current];
    if (shown?.of === JSON.stringify(request)) return props.start(request, signal);
    const estimate = await props.estimate(request, signal);
    if (edits.current === before) setShown({ ...estimate, of: JSON.stringify(request) });
    return "stay";
  }
  function chooseLocal() {
    setModel("local");
    forget();
  }
  return (
    <Dialog
      title={props.title}
      submit={shown ? "Start" : "Estimate"}
      isBlocked={props.isBlocked}
      waiting={<Preparing />}
      onSubmit={submit}
      onChange={forget}
      onClose={props.onClose}
    >
      {draftsOf("file").length > 0 && <Callout warn>You have unsaved edits. Only what is saved is used.</Callout>}
      {!model && !props.isBlocked && !shown && <NoKey onLocal={chooseLocal} />}
      {props.children(
        <ModelField placeholder="The default" value={model} onChange={({ target }) => setModel(target.value)} />,
      )}
      {shown?.notices.map((text) => (
        <p key={text} className="muted small lines">
          {text}
        </p>
      ))}
      {shown && (
        <Callout>
          <p className="lines" ref={reveal}>
            {shown.estimate}
          </p>
        </Callout>
      )}
    </Dialog>
  );
}

export function CapField({ placeholder }: { placeholder: string }) {
  return (
    <Field
      label="Most to spend"
      name="maxCost"
      type="number"
      min={0.01}
      step="any"
      placeholder={placeholder}
      hint="In dollars, at list prices."
    />
  );
}
