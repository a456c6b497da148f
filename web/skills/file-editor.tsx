import { Search } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import type { Diff } from "../../src/studio/diff.ts";
import { call, type Output, useAction, useQuery } from "../api.ts";
import { draftOf, useDraft } from "../drafts.ts";
import { DiffView } from "../ui/diff.tsx";
import { Dialog } from "../ui/form.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Switch } from "../ui/parts.tsx";
import { Callout, Loaded, Problem } from "../ui/states.tsx";
import { BinaryFile } from "./binary-file.tsx";
import { Code, type Handle } from "./code.tsx";
import { isSuiteFile } from "./drafting.tsx";
import { Findings, useLint } from "./findings.tsx";
import { type FileDraft, setAside } from "./orphans.tsx";

interface FileEditorProps {
  skill: string;
  path: string;
  listing: Output<"files">;
}

type File = Output<"file">;

/** More would leave no room for the editor. */
const FIRST_FAULTS = 6;

export function FileEditor(props: FileEditorProps) {
  const query = useQuery("file", { skill: props.skill, path: props.path }, { refreshInterval: 2000 });
  const [draft] = useDraft<FileDraft>("file", props.skill, props.path);
  const isStranded = Boolean(draft && query.data?.locked);
  useEffect(() => {
    if (isStranded) setAside(props.skill, props.path, "became a file that cannot be edited here");
  }, [isStranded, props.skill, props.path]);
  return (
    <div className="stack close">
      <Loaded query={query.error?.isRefusal ? { error: query.error } : query}>
        {(file) =>
          file.text === null ? (
            <BinaryFile path={props.path} file={file} />
          ) : (
            <TextEditor
              {...props}
              file={{ ...file, text: file.text }}
              onRead={(read) => query.mutate(read, { revalidate: false })}
            />
          )
        }
      </Loaded>
    </div>
  );
}

function TextEditor({
  skill,
  path,
  listing: { main, stamp },
  file,
  onRead,
}: FileEditorProps & { file: File & { text: string }; onRead(file: File): Promise<unknown> }) {
  const [draft, setDraft] = useDraft<FileDraft>("file", skill, path);
  const [conflict, setConflict] = useState<{ diff: Diff; version: string }>();
  const [isPreview, setPreview] = useState(false);
  const editor = useRef<Handle>(null);
  const saving = useAction();
  const text = draft?.text ?? file.text;
  const lint = useLint(skill, path === main ? text : null, stamp);
  const suiteFault = useQuery("suiteFault", isSuiteFile(path) ? { skill, stamp } : null, {
    keepPreviousData: true,
  }).data;

  async function write(version: string) {
    const result = await call("saveFile", { skill, path, text, version });
    await onRead(result.file);
    if (result.conflict) return { diff: result.conflict, version: result.file.version };
    // Typing may have gone on meanwhile.
    const latest = draftOf<FileDraft>("file", skill, path)?.text ?? text;
    setDraft(latest === text ? undefined : { text: latest, version: result.file.version });
    return undefined;
  }

  function save() {
    if (draft && !saving.busy) saving.run(async () => setConflict(await write(draft.version)));
  }

  async function overwrite(version: string) {
    const again = await write(version);
    if (!again) return;
    setConflict(again);
    throw { message: "It has changed on disk once more.", next: "The differences above are up to date." };
  }

  function discard() {
    // As an edit it can be undone, but not where that would bring back a text from before a change on disk.
    if (draft?.version === file.version) editor.current?.replace(file.text);
    setDraft(undefined);
    setConflict(undefined);
  }

  useEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      if (event.key.toLowerCase() !== "s" || event.shiftKey || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      save();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });

  return (
    <>
      <Problem of={saving.failure} />
      {file.locked && <Callout warn>{file.locked}</Callout>}
      {draft && draft.version !== file.version && !saving.busy && (
        <Callout warn>This file has changed on disk since you began. Saving shows you the differences first.</Callout>
      )}
      {suiteFault && (
        <Callout warn>
          <strong>As it is saved, this suite cannot be run.</strong>
          <p className="lines">{suiteFault.split("\n", FIRST_FAULTS).join("\n")}</p>
        </Callout>
      )}
      <div className="card editor">
        <div className="toolbar">
          {/\.md$/i.test(path) ? (
            <Switch
              label="View"
              options={[
                [false, "Source"],
                [true, "Preview"],
              ]}
              value={isPreview}
              onChange={setPreview}
            />
          ) : (
            <code>{path}</code>
          )}
          <span className="muted small" role="status">
            {draft ? "Unsaved changes" : "Saved"}
          </span>
          <button
            type="button"
            className="icon"
            aria-label="Find and replace"
            title="Ctrl+F or ⌘F"
            disabled={isPreview}
            onClick={() => editor.current?.find()}
          >
            <Search />
          </button>
          {draft && (
            <button type="button" onClick={discard}>
              Discard
            </button>
          )}
          <button
            type="button"
            className="primary"
            disabled={!draft || saving.busy}
            title="Ctrl+S or ⌘S"
            onClick={save}
          >
            Save
          </button>
        </div>
        <Code
          ref={editor}
          path={path}
          text={text}
          hidden={isPreview}
          readOnly={file.locked !== null}
          findings={lint.isFresh ? lint.data?.findings.filter((finding) => finding.path === path) : undefined}
          onChange={(typed) =>
            setDraft(typed === file.text ? undefined : { text: typed, version: draft?.version ?? file.version })
          }
        />
        {isPreview && (
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
          <section className="preview" aria-label="Preview" tabIndex={0}>
            {lint.data && (
              <div className="listing">
                <p className="label">What an agent sees before it loads the skill</p>
                <strong>{lint.data.name}</strong>
                <p>{lint.data.description}</p>
              </div>
            )}
            <Markdown text={lint.data?.body ?? text} />
          </section>
        )}
        {path === main && (
          <Findings skill={skill} main={main} lint={lint} editor={editor} onShow={() => setPreview(false)} />
        )}
      </div>
      {conflict && (
        <Dialog
          title="This file changed on disk"
          submit="Overwrite with mine"
          cancel="Keep editing"
          other={
            <button type="button" onClick={discard}>
              Use the one on disk
            </button>
          }
          onSubmit={() => overwrite(conflict.version)}
          onClose={() => setConflict(undefined)}
        >
          <p className="muted">
            Nothing was saved. Lines marked − are only on disk, and lines marked + are only in yours.
          </p>
          <div className="fold">
            <DiffView diff={conflict.diff} />
          </div>
        </Dialog>
      )}
    </>
  );
}
