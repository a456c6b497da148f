import { call, refresh, useAction, useQuery } from "../api.ts";
import { draftOf, useDraft } from "../drafts.ts";
import { Card, When } from "../ui/parts.tsx";
import { Callout, Loaded, Problem } from "../ui/states.tsx";

export function Note({ run, name }: { run: string; name: string }) {
  const query = useQuery("note", { run, name });
  const [draft, setDraft] = useDraft<string>("note", run, name);
  // The note as it was when typing began. One that was written elsewhere since is kept too.
  const [editedFrom, setEditedFrom] = useDraft<string>("note-before", run, name);
  const saving = useAction();
  async function save() {
    const saved = await call("saveNote", { run, name, text: draft ?? "", editedFrom: editedFrom ?? "" });
    setEditedFrom(saved.text === draft?.trim() ? saved.text : editedFrom);
    await refresh();
    // Typing may have gone on meanwhile.
    if (draftOf("note", run, name) !== draft) return;
    setDraft(undefined);
    setEditedFrom(undefined);
  }
  return (
    <Card title="Your note" hint="Say what went wrong. The next improvement of this skill reads it.">
      <Loaded query={query}>
        {({ text: saved, earlier }) => (
          <>
            {earlier.map(({ text, finishedAt, error }) => (
              <Callout key={finishedAt}>
                <p className="muted small">
                  On the attempt of <When time={finishedAt} />, which this one replaced. {error}
                </p>
                <p className="lines">{text}</p>
              </Callout>
            ))}
            <textarea
              aria-label={`Note on ${name}`}
              rows={3}
              value={draft ?? saved}
              onChange={({ target }) => {
                if (draft === undefined) setEditedFrom(saved);
                setDraft(target.value === saved ? undefined : target.value);
              }}
            />
            <Problem of={saving.failure} />
            <div className="actions end">
              <span className="muted small" role="status">
                {draft === undefined && saved && "Saved"}
              </span>
              <button type="button" disabled={draft === undefined || saving.busy} onClick={() => saving.run(save)}>
                Save note
              </button>
            </div>
          </>
        )}
      </Loaded>
    </Card>
  );
}
