// A skill as a zip, coming in and going out.
import { FolderInput, Package } from "lucide-react";
import { Fragment, useState } from "react";
import { count, someOf } from "../../src/base/text.ts";
import { call, type Output, refresh, useQuery } from "../api.ts";
import { draftsOf } from "../drafts.ts";
import { base64Of, bytesOf, download } from "../files/bytes.ts";
import { href } from "../route.ts";
import { Dialog, Field } from "../ui/form.tsx";
import { Callout, Loaded, Problem } from "../ui/states.tsx";

const describeLeftOut = (leftOut: Output<"packSkill">["leftOut"]) =>
  leftOut.length > 0 &&
  `Left out: ${someOf(
    leftOut.map(({ path, reason }) => `${path} (${reason})`),
    8,
  )}.`;

/** The button, and what it has imported. */
export function useImport() {
  const [isOpen, setOpen] = useState(false);
  const [file, setFile] = useState<File>();
  const [imported, setImported] = useState<Output<"importSkills">>([]);
  async function submit() {
    if (file) setImported(await call("importSkills", { name: file.name, content: await base64Of(file) }));
    await refresh();
  }
  const leftOut = imported.flatMap(({ id, leftOut }) =>
    leftOut.map((one) => (imported.length > 1 ? { ...one, path: `${id}/${one.path}` } : one)),
  );
  const button = (
    <button type="button" onClick={() => setOpen(true)}>
      <FolderInput /> Import
    </button>
  );
  const view = (
    <>
      {isOpen && (
        <Dialog title="Import skills" submit="Import" onSubmit={submit} onClose={() => setOpen(false)}>
          <Field
            label="Archive"
            type="file"
            required
            accept=".zip,.skill,.tar,.tgz,.gz"
            hint="A zip with one skill or several. Nothing in it is run, and it is not audited."
            onChange={({ target }) => setFile(target.files?.[0])}
          />
        </Dialog>
      )}
      {imported.length > 0 && (
        <Callout>
          Imported{" "}
          {imported.map(({ id }, i) => (
            <Fragment key={id}>
              <a href={href("skills", id)}>{id}</a>
              {i < imported.length - 1 ? ", " : ". "}
            </Fragment>
          ))}
          {describeLeftOut(leftOut)}
        </Callout>
      )}
    </>
  );
  return { button, view };
}

export function PackButton({ skill }: { skill: string }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" onClick={() => setOpen(true)}>
        <Package /> Download
      </button>
      {isOpen && <PackDialog skill={skill} onClose={() => setOpen(false)} />}
    </>
  );
}

function PackDialog({ skill, onClose }: { skill: string; onClose(): void }) {
  const query = useQuery("packSkill", { skill }, { revalidateOnFocus: false });
  const { name, zip } = query.data ?? {};
  const save = async () => download(`${name}.zip`, bytesOf(zip ?? ""));
  return (
    <Dialog
      title="Download the packed skill"
      submit="Download"
      isBlocked={!zip || query.isValidating}
      onSubmit={save}
      onClose={onClose}
    >
      {draftsOf("file").some(({ key }) => key[0] === skill) && (
        <Callout warn>You have unsaved edits. The zip holds what is saved.</Callout>
      )}
      <Loaded query={query}>
        {({ errors, files, leftOut, notes }) =>
          errors.length > 0 ? (
            <Problem of={{ message: "It cannot be packed until this is fixed.", next: errors.join("\n") }} />
          ) : (
            <>
              <p>{`${name}.zip holds ${count(files.length, "file")}: ${someOf(files, 8)}.`}</p>
              <p className="muted">{[describeLeftOut(leftOut), ...notes].filter(Boolean).join(" ")}</p>
            </>
          )
        }
      </Loaded>
    </Dialog>
  );
}
