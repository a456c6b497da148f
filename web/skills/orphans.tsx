// Unsaved edits whose file has gone. They leave the editor, so that no later file of that name gets them unasked.
import { useState } from "react";
import useSWR from "swr";
import { call, refresh, useQuery } from "../api.ts";
import { draftOf, draftsOf, setDraft, useDrafts } from "../drafts.ts";
import { base64Of, download } from "../files/bytes.ts";
import { go } from "../route.ts";
import { Dialog, Field, Select } from "../ui/form.tsx";
import { Callout, Loaded } from "../ui/states.tsx";

/** `version` is that of the file which the text was edited from. */
export interface FileDraft {
  text: string;
  version: string;
}

interface Orphan extends FileDraft {
  skill: string;
  path: string;
  /** What happened to the file. */
  fate: string;
}

const openPlaces = () => draftsOf("file").map(({ key: [skill = "", path = ""] }) => ({ skill, path }));

export function setAside(skill: string, path: string, fate: string): void {
  const draft = draftOf<FileDraft>("file", skill, path);
  if (!draft) return;
  setDraft(["orphan", crypto.randomUUID()], { ...draft, skill, path, fate } satisfies Orphan);
  setDraft(["file", skill, path], undefined);
}

/** Sets aside the drafts of files that are no longer there. */
export async function collectOrphans(): Promise<void> {
  const places = openPlaces();
  const present = places.length > 0 ? await call("present", { places }) : [];
  for (const { skill, path } of places) {
    if (!present.some((one) => one.skill === skill && one.path === path)) setAside(skill, path, "was deleted or moved");
  }
}

/** A file's drafts follow it, or its folder, to a new name. */
export function moveDrafts(skill: string, from: string, to: string): void {
  for (const { path } of openPlaces().filter((one) => one.skill === skill && `${one.path}/`.startsWith(`${from}/`))) {
    setDraft(["file", skill, to + path.slice(from.length)], draftOf("file", skill, path));
    setDraft(["file", skill, path], undefined);
  }
}

export function Orphans() {
  const isEditing = useDrafts("file").length > 0;
  useSWR(isEditing && "orphans", collectOrphans, { refreshInterval: 1000, dedupingInterval: 0 });
  return useDrafts<Orphan>("orphan").map(({ key, draft }) => (
    <OrphanNotice key={key[0]} orphan={draft} onDone={() => setDraft(["orphan", ...key], undefined)} />
  ));
}

function OrphanNotice({ orphan, onDone }: { orphan: Orphan; onDone(): void }) {
  const [isSaving, setSaving] = useState(false);
  const actions = (
    <span className="actions">
      <button type="button" onClick={() => setSaving(true)}>
        Save elsewhere
      </button>
      <button type="button" onClick={() => download(orphan.path, orphan.text)}>
        Download
      </button>
      <button type="button" onClick={onDone}>
        Drop
      </button>
    </span>
  );
  return (
    <>
      <Callout warn action={actions}>
        <strong>{`${orphan.skill}/${orphan.path}`}</strong> {orphan.fate} while you had unsaved edits to it.
      </Callout>
      {isSaving && <SaveElsewhere orphan={orphan} onDone={onDone} onClose={() => setSaving(false)} />}
    </>
  );
}

function SaveElsewhere({ orphan, onDone, onClose }: { orphan: Orphan; onDone(): void; onClose(): void }) {
  const query = useQuery("agents", {});
  const isMain = /^skill\.md$/i.test(orphan.path);
  const [chosen, setChosen] = useState<string>();
  const ids = query.data?.entries.map(({ id }) => id) ?? [];
  const skill = chosen ?? (ids.includes(orphan.skill) ? orphan.skill : isMain ? "" : (ids[0] ?? ""));

  async function save(field: (name: string) => string) {
    const { text, version } = orphan;
    const path = field("path").trim();
    if (skill === "") go("skills", await call("addSkill", { name: field("name"), description: "", content: text }));
    else {
      if (draftOf("file", skill, path))
        throw { message: `${path} has other unsaved edits.`, next: "Choose another path." };
      const [existing] = await call("present", { places: [{ skill, path }] });
      if (existing) setDraft(["file", skill, path], { text, version } satisfies FileDraft);
      else await call("addFile", { skill, path, content: await base64Of(new Blob([text])) });
      go("skills", skill, "edit", path);
    }
    onDone();
    await refresh();
  }

  return (
    <Dialog title="Save your edits" submit="Save" isBlocked={!isMain && skill === ""} onSubmit={save} onClose={onClose}>
      <Loaded query={query}>
        {() => (
          <Select label="Skill" value={skill} onChange={({ target }) => setChosen(target.value)}>
            {isMain && <option value="">A new skill</option>}
            {ids.map((id) => (
              <option key={id}>{id}</option>
            ))}
          </Select>
        )}
      </Loaded>
      {skill === "" && isMain ? (
        <Field key="name" label="Name" name="name" required defaultValue={orphan.skill.split("/").at(-1)} />
      ) : (
        <Field
          key="path"
          label="Path"
          name="path"
          required
          defaultValue={orphan.path}
          hint="A file that is there is not written over: your text opens as unsaved edits to it."
        />
      )}
    </Dialog>
  );
}
