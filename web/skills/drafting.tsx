import { ListChecks } from "lucide-react";
import { useState } from "react";
import { call, refresh, useQuery } from "../api.ts";
import { Progress, StopButton } from "../results/controls.tsx";
import { numberIn, SpendingDialog, textIn } from "../results/spending.tsx";
import { href } from "../route.ts";
import { Field } from "../ui/form.tsx";
import { Callout, Problem } from "../ui/states.tsx";

export const isSuiteFile = (path: string) => /^(eval\.ya?ml|evals\/evals\.json)$/.test(path);

/** The button that has a suite drafted, and how that is going. */
export function useDrafting(skill: string) {
  const [isOpen, setOpen] = useState(false);
  const { data } = useQuery("draftState", { skill }, { refreshInterval: (state) => (state?.live ? 700 : 0) });
  const button = data?.live ? (
    <StopButton id={data.id} />
  ) : (
    <button type="button" onClick={() => setOpen(true)}>
      <ListChecks /> Draft a suite
    </button>
  );
  const dismiss = (
    <button type="button" onClick={() => call("dismissDraft", { skill }).then(refresh)}>
      Dismiss
    </button>
  );
  const view = (
    <>
      {data?.live && <Progress title="Drafting a suite" live={data.live} />}
      <Problem of={data?.failure} action={dismiss} />
      {data?.outcome && (
        <Callout action={dismiss}>
          <a href={href("skills", skill, "edit", "eval.yaml")}>Open the suite.</a> {data.outcome.join(" ")}
        </Callout>
      )}
      {isOpen && <DraftDialog skill={skill} onStarted={refresh} onClose={() => setOpen(false)} />}
    </>
  );
  return { button, view };
}

interface DraftDialogProps {
  skill: string;
  onStarted(): unknown;
  onClose(): void;
}

export function DraftDialog({ skill, onStarted, onClose }: DraftDialogProps) {
  const files = useQuery("files", { skill }).data?.files;
  const existing = files?.find(isSuiteFile);
  return (
    <SpendingDialog
      title="Draft a suite"
      requestOf={(field) => ({
        skill,
        model: textIn(field, "model"),
        tasks: numberIn(field, "tasks"),
        force: field("force") !== "",
      })}
      estimate={(request, signal) => call("estimateDraft", request, { signal })}
      start={(request) => call("startDraft", request).then(onStarted)}
      onClose={onClose}
    >
      {(model) => (
        <>
          <p className="muted">
            A model reads the skill and writes tasks and trigger queries. Each task is checked before it is kept.
          </p>
          <div className="pair">
            {model}
            <Field label="Tasks" name="tasks" type="number" min={1} max={30} placeholder="8" />
          </div>
          {existing && (
            <label className="check">
              <input type="checkbox" name="force" required /> Use it in place of {existing}, which is not lost
            </label>
          )}
        </>
      )}
    </SpendingDialog>
  );
}
