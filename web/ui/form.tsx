import { X } from "lucide-react";
import { type ComponentProps, type ReactNode, useEffect, useId, useRef } from "react";
import { useAction, useQuery } from "../api.ts";
import { Problem, Spinner } from "./states.tsx";

interface Labelled {
  label: string;
  hint?: string;
}

function Labelled({ label, hint, children }: Labelled & { children(props: object): ReactNode }) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": hint && `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function Field({ label, hint, ...props }: Labelled & ComponentProps<"input">) {
  return (
    <Labelled label={label} hint={hint}>
      {(own) => <input autoComplete="off" {...own} {...props} />}
    </Labelled>
  );
}

export function Area({ label, hint, ...props }: Labelled & ComponentProps<"textarea">) {
  return (
    <Labelled label={label} hint={hint}>
      {(own) => <textarea {...own} {...props} />}
    </Labelled>
  );
}

export function Select({ label, hint, ...props }: Labelled & ComponentProps<"select">) {
  return (
    <Labelled label={label} hint={hint}>
      {(own) => <select {...own} {...props} />}
    </Labelled>
  );
}

export function ModelField(props: Partial<Labelled> & ComponentProps<"input">) {
  const id = useId();
  const { data } = useQuery("models", {});
  return (
    <>
      <Field label="Model" name="model" list={id} placeholder="provider/model" spellCheck={false} {...props} />
      <datalist id={id}>
        {data?.hosted.map((model) => (
          <option key={model} value={model} />
        ))}
        <option value="local">The embedded model, which needs no key</option>
      </datalist>
    </>
  );
}

/** As a ref, for what appears at the end of a long dialog. */
export function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}

interface DialogProps {
  title: string;
  submit: string;
  /** There is nothing to submit yet. */
  isBlocked?: boolean;
  cancel?: string;
  /** Shown while `onSubmit` is under way. */
  waiting?: ReactNode;
  other?: ReactNode;
  /** The dialog closes when this succeeds, unless it gives "stay", and shows a failure. Closing it aborts `signal`. */
  onSubmit(field: (name: string) => string, signal: AbortSignal): Promise<unknown>;
  onClose(): void;
  onChange?(): void;
  children: ReactNode;
}

export function Dialog(props: DialogProps) {
  const { title, submit, isBlocked, cancel = "Cancel", waiting, other, onSubmit, onClose, children } = props;
  const ref = useRef<HTMLDialogElement>(null);
  const abandon = useRef(new AbortController());
  const { busy, failure, run } = useAction();
  const close = () => ref.current?.close();
  useEffect(() => {
    ref.current?.showModal();
    ref.current?.querySelector<HTMLElement>("input, select, textarea")?.focus();
  }, []);

  function closed() {
    abandon.current.abort();
    onClose();
  }

  return (
    <dialog ref={ref} aria-label={title} onClose={closed}>
      <form
        onChange={props.onChange}
        onSubmit={(event) => {
          event.preventDefault();
          const data = new FormData(event.currentTarget);
          run(() =>
            onSubmit((name) => String(data.get(name) ?? ""), abandon.current.signal).then(
              (then) => then === "stay" || close(),
            ),
          );
        }}
      >
        <header>
          <h2>{title}</h2>
          <button type="button" className="icon" aria-label="Close" onClick={close}>
            <X />
          </button>
        </header>
        {children}
        {failure && (
          <div ref={reveal}>
            <Problem of={failure} />
          </div>
        )}
        <footer>
          <span className="muted small" role="status">
            {busy && waiting}
          </span>
          <button type="button" onClick={close}>
            {cancel}
          </button>
          {other}
          <button type="submit" className="primary" disabled={busy || isBlocked}>
            {busy && <Spinner />}
            {submit}
          </button>
        </footer>
      </form>
    </dialog>
  );
}
