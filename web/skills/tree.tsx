import { FilePlus2, FileText, FolderPlus, Pencil, Trash2, Upload } from "lucide-react";
import { Fragment, type ReactNode, useState } from "react";
import { groupBy } from "../../src/report/cells.ts";
import { call, type Output, refresh } from "../api.ts";
import { useDraft } from "../drafts.ts";
import { base64Of } from "../files/bytes.ts";
import { go, href } from "../route.ts";
import { Dialog, Field } from "../ui/form.tsx";
import { Callout } from "../ui/states.tsx";
import { JustDeleted, useDeletion } from "./deletion.tsx";
import { moveDrafts } from "./orphans.tsx";

const folderOf = (path: string) => path.slice(0, path.lastIndexOf("/") + 1);
const parentsOf = (folder: string): string[] => (folder ? [folder, ...parentsOf(folderOf(folder.slice(0, -1)))] : []);
const isWithin = (folder: string, path: string) => `${path}/`.startsWith(`${folder}/`);

/** The top folder comes first, with SKILL.md at its head. Folders end in a slash. */
function foldersOf({ files, emptyFolders, main }: Output<"files">): [string, string[]][] {
  const own = groupBy([main, ...files.filter((file) => file !== main)], folderOf);
  const all = new Set(["", ...[...own.keys(), ...emptyFolders.map((folder) => `${folder}/`)].flatMap(parentsOf)]);
  return [...all].sort().map((folder) => [folder, own.get(folder) ?? []]);
}

type TreeDialog = { kind: "file" | "folder" | "upload" } | { kind: "rename"; path: string };

export function FileTree({ skill, listing, current }: { skill: string; listing: Output<"files">; current: string }) {
  const [asked, setAsked] = useState<TreeDialog>();
  const deletion = useDeletion();
  const [deleted, setDeleted] = useState<string>();
  const show = (path: string) => refresh().then(() => go("skills", skill, "edit", path));
  const onClose = () => setAsked(undefined);

  async function submit(field: (name: string) => string) {
    const path = field("path").trim().replace(/\/+$/, "").normalize();
    if (asked?.kind === "file") return call("addFile", { skill, path, content: "" }).then(() => show(path));
    if (asked?.kind !== "rename") return call("addFolder", { skill, path }).then(refresh);
    if (path === asked.path) return;
    await call("renameFile", { skill, path: asked.path, to: path });
    moveDrafts(skill, asked.path, path);
    return show(isWithin(asked.path, current) ? path + current.slice(asked.path.length) : current);
  }

  const tools = (path: string) => (
    <span className="tools">
      <Tool label={`Rename ${path}`} onClick={() => setAsked({ kind: "rename", path })}>
        <Pencil />
      </Tool>
      <Tool
        label={`Delete ${path}`}
        onClick={() =>
          deletion.begin(
            path,
            (including) => call("deleteFile", { skill, path, including }),
            () => show(isWithin(path, current) ? listing.main : current).then(() => setDeleted(path)),
          )
        }
      >
        <Trash2 />
      </Tool>
    </span>
  );

  return (
    <div className="tree">
      <header>
        <span className="label">Files</span>
        <Tool label="New file" onClick={() => setAsked({ kind: "file" })}>
          <FilePlus2 />
        </Tool>
        <Tool label="New folder" onClick={() => setAsked({ kind: "folder" })}>
          <FolderPlus />
        </Tool>
        <Tool label="Upload files" onClick={() => setAsked({ kind: "upload" })}>
          <Upload />
        </Tool>
      </header>
      {deletion.view}
      {deleted && <JustDeleted key={deleted} skill={skill} path={deleted} />}
      <nav className="files" aria-label="Files">
        {foldersOf(listing).map(([folder, own]) => (
          <Fragment key={folder}>
            {folder && (
              <div className="folder">
                <p title={folder}>{folder}</p>
                {tools(folder.slice(0, -1))}
              </div>
            )}
            {own.map((file) => (
              <div key={file}>
                <FileLink skill={skill} path={file} isCurrent={file === current} />
                {file !== listing.main && tools(file)}
              </div>
            ))}
          </Fragment>
        ))}
      </nav>
      {asked?.kind === "upload" && (
        <UploadDialog skill={skill} listing={listing} folder={folderOf(current)} onClose={onClose} />
      )}
      {asked && asked.kind !== "upload" && (
        <Dialog
          title={asked.kind === "rename" ? `Rename ${asked.path}` : `New ${asked.kind}`}
          submit={asked.kind === "rename" ? "Rename" : "Create"}
          onSubmit={submit}
          onClose={onClose}
        >
          <Field
            label="Path"
            name="path"
            required
            spellCheck={false}
            defaultValue={asked.kind === "rename" ? asked.path : folderOf(current)}
            hint="From the skill's folder. Folders on the way are made."
          />
        </Dialog>
      )}
    </div>
  );
}

function Tool({ label, onClick, children }: { label: string; onClick(): void; children: ReactNode }) {
  return (
    <button type="button" className="icon" aria-label={label} title={label} onClick={onClick}>
      {children}
    </button>
  );
}

function FileLink({ skill, path, isCurrent }: { skill: string; path: string; isCurrent: boolean }) {
  const [draft] = useDraft("file", skill, path);
  return (
    <a href={href("skills", skill, "edit", path)} title={path} aria-current={isCurrent ? "page" : undefined}>
      <FileText />
      <span>{path.slice(folderOf(path).length)}</span>
      {draft !== undefined && <i role="img" aria-label="Unsaved" />}
    </a>
  );
}

function UploadDialog(props: { skill: string; listing: Output<"files">; folder: string; onClose(): void }) {
  const { skill, listing, onClose } = props;
  const [folder, setFolder] = useState(props.folder);
  const [files, setFiles] = useState<File[]>([]);
  const pathOf = ({ name }: File) => [...folder.trim().split("/").filter(Boolean), name].join("/").normalize();
  const replaced = files.map(pathOf).filter((path) => listing.files.includes(path));

  async function upload() {
    for (const file of files) {
      const path = pathOf(file);
      await call("addFile", { skill, path, content: await base64Of(file), replace: replaced.includes(path) });
      setFiles((left) => left.filter((one) => one !== file));
    }
    await refresh();
  }

  return (
    <Dialog
      title="Upload files"
      submit={replaced.length > 0 ? "Replace" : "Upload"}
      isBlocked={files.length === 0}
      onSubmit={upload}
      onClose={onClose}
    >
      <Field label="Files" type="file" multiple onChange={({ target }) => setFiles([...(target.files ?? [])])} />
      <Field
        label="Folder"
        value={folder}
        placeholder="The skill's own"
        onChange={({ target }) => setFolder(target.value)}
      />
      {replaced.length > 0 && (
        <Callout warn>
          This replaces {replaced.join(", ")}. What is there now can be restored from the list of skills.
        </Callout>
      )}
    </Dialog>
  );
}
