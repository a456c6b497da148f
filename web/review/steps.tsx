import { FileText, ListChecks, type LucideIcon, Pencil, Play, Sparkles, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { ReviewRow } from "../../src/studio/review/worker.ts";
import { call, refresh } from "../api.ts";
import { StartDialog } from "../results/start.tsx";
import { go, href } from "../route.ts";
import { useDeletion } from "../skills/deletion.tsx";
import { DraftDialog } from "../skills/drafting.tsx";

/** Each row's next step as something to press. Its dialog is in `view`, so that it outlasts a change of the rows. */
export function useSteps() {
  const [dialog, setDialog] = useState<ReactNode>();
  const deletion = useDeletion();
  const onClose = () => setDialog(undefined);

  function remove(skills: readonly string[], why: string) {
    const left = [...skills];
    async function each(including: string[]) {
      for (const skill of [...left]) {
        const inner = await call("deleteSkill", { skill, including });
        if (inner) return inner;
        left.shift();
      }
      return null;
    }
    deletion.begin(skills.join(", "), each, refresh, why);
  }

  function controlOf({ name, dir, action, reason, step, opens }: ReviewRow): ReactNode {
    const press = (Icon: LucideIcon, text: string, onClick: () => void) => (
      <button type="button" aria-label={`${text}: ${name}`} onClick={onClick}>
        <Icon /> {text}
      </button>
    );
    const open = (Icon: LucideIcon, text: string, ...route: string[]) => (
      <a className="button" aria-label={`${text}: ${name}`} href={href(...route)}>
        <Icon /> {text}
      </a>
    );
    const edit = open(Pencil, "Open the skill", "skills", dir);
    switch (step.kind) {
      case "edit":
        return edit;
      case "edit-suite":
        return opens ? open(Pencil, "Open the suite", "skills", dir, "edit", opens) : edit;
      case "read":
        return action !== "keep" && open(FileText, "Open the run", "runs", step.run);
      case "resume":
        return opens ? open(Play, "Open the run", "runs", opens) : edit;
      case "delete":
        return press(Trash2, "Delete", () => remove(step.skills, reason));
      case "draft":
        return press(ListChecks, "Draft a suite", () =>
          setDialog(<DraftDialog skill={dir} onStarted={() => go("skills", dir)} onClose={onClose} />),
        );
      default: {
        const [Icon, text, section] =
          step.kind === "improve"
            ? ([Sparkles, "Improve", "improvements"] as const)
            : ([Play, "Evaluate", "runs"] as const);
        // A skill that takes another's requests is checked with that one's suite.
        const label = action === "fix" && step.kind === "evaluate" ? "Check" : text;
        const start = <StartDialog section={section} skill={step.target} preset={step.preset} onClose={onClose} />;
        return (
          <span className="actions">
            {label === "Check" && edit}
            {press(Icon, label, () => setDialog(start))}
          </span>
        );
      }
    }
  }

  const view = (
    <>
      {deletion.view}
      {dialog}
    </>
  );
  return { controlOf, view };
}
