import { FileLock2 } from "lucide-react";
import type { Output } from "../api.ts";
import { DownloadButton } from "../files/download-button.tsx";
import { hasPreview, Preview } from "../files/preview.tsx";
import { Empty } from "../ui/states.tsx";

export function BinaryFile({ path, file: { content, locked } }: { path: string; file: Output<"file"> }) {
  return (
    <div className="card editor">
      <div className="toolbar">
        <code>{path}</code>
        <DownloadButton path={path} content={content} />
      </div>
      {hasPreview({ path, content }) ? (
        <Preview path={path} content={content} />
      ) : (
        <Empty icon={FileLock2} title={path}>
          {locked}
        </Empty>
      )}
    </div>
  );
}
