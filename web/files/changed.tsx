import { useState } from "react";
import { count } from "../../src/base/text.ts";
import type { FileView } from "../../src/studio/changed-files.ts";
import { Fold } from "../run/steps.tsx";
import { DiffView } from "../ui/diff.tsx";
import { Badge, capital, Switch } from "../ui/parts.tsx";
import { DownloadButton } from "./download-button.tsx";
import { hasPreview, Preview } from "./preview.tsx";

/** The files after so many start folded. */
const FIRST_FILES = 8;

/** Documents come first, since they are what the work was for. */
export function Files({ files, isFolded }: { files: FileView[]; isFolded?: boolean }) {
  return (
    <div className="stack close">
      {files
        .toSorted((a, b) => Number(hasPreview(b)) - Number(hasPreview(a)))
        .map((file, i) => (
          <ChangedFile key={file.path} file={file} beside={files} isFirst={!isFolded && i < FIRST_FILES} />
        ))}
    </div>
  );
}

function ChangedFile({ file, beside, isFirst }: { file: FileView; beside: FileView[]; isFirst: boolean }) {
  const { path, change, kind, size, target, content, diff, remark } = file;
  const [isOpen, setOpen] = useState(isFirst);
  const canPreview = hasPreview(file);
  // Of a text that was edited, the edit is the news.
  const [isPreview, setPreview] = useState(canPreview && (!diff || change === "added"));
  const summary = (
    <>
      <code className="path">{path}</code>
      <Badge>{capital(change)}</Badge>
    </>
  );
  return (
    <Fold open={isOpen} onToggle={setOpen} summary={summary}>
      {kind !== "file" && <p className="aside">{kind === "link" ? `A link to ${target ?? "a file"}.` : "A folder."}</p>}
      {kind === "file" && change !== "deleted" && (
        <div className="aside actions">
          {canPreview && diff && (
            <Switch
              label={`View of ${path}`}
              options={[
                [true, "Preview"],
                [false, "Text"],
              ]}
              value={isPreview}
              onChange={setPreview}
            />
          )}
          <span>{`${remark ?? (canPreview || diff ? "" : "This kind of file has no preview.")} ${count(size, "byte")}`}</span>
          <DownloadButton path={path} content={content} />
        </div>
      )}
      {isPreview && canPreview
        ? isOpen && <Preview path={path} content={content} beside={beside} />
        : diff && <DiffView diff={diff} />}
    </Fold>
  );
}
