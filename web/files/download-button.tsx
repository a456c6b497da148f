import { Download } from "lucide-react";
import { bytesOf, download } from "./bytes.ts";

/** `content` is base64. Without it there is nothing to offer. */
export function DownloadButton({ path, content }: { path: string; content: string | undefined }) {
  if (content === undefined) return null;
  return (
    <button
      type="button"
      className="quiet last"
      aria-label={`Download ${path}`}
      onClick={() => download(path, bytesOf(content))}
    >
      <Download /> Download
    </button>
  );
}
