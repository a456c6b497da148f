// A file as its own program would show it. Whatever parses or lays out a document does so in a sandboxed frame.
import { useMemo } from "react";
import { escapeXml } from "../../src/base/text.ts";
import { viewerOf } from "../../src/studio/viewers.ts";
import frameStyle from "../viewers/frame.css?inline";
import { bytesOf } from "./bytes.ts";

/** `content` is base64. */
interface Previewed {
  path: string;
  content?: string;
}

/** In an img element, an SVG runs no script and fetches nothing. */
const IMAGES = new Map(
  Object.entries({
    png: "png",
    jpg: "jpeg",
    jpeg: "jpeg",
    gif: "gif",
    webp: "webp",
    avif: "avif",
    bmp: "bmp",
    svg: "svg+xml",
  }),
);
/** A frame also inherits the page's policy, which allows no script but the viewers. */
const POLICY = `<meta http-equiv="Content-Security-Policy" content="connect-src 'none'">`;

const isHtml = (path: string) => /\.html?$/i.test(path);
const textOf = (content: string) => new TextDecoder().decode(bytesOf(content));

function imageOf({ path, content }: Previewed): string | undefined {
  const type = IMAGES.get(path.split(".").at(-1)?.toLowerCase() ?? "");
  return type && content !== undefined ? `data:image/${type};base64,${content}` : undefined;
}

export function hasPreview({ path, content }: Previewed): boolean {
  return content !== undefined && Boolean(imageOf({ path, content: "" }) || isHtml(path) || viewerOf(path));
}

/** A page with the images and style sheets that were made beside it, less all that would run, fetch or lead away. */
function standalone({ path, content = "" }: Previewed, beside: readonly Previewed[]): string {
  const parsed = new DOMParser().parseFromString(textOf(content), "text/html");
  const base = `file:///${path.split("/").map(encodeURIComponent).join("/")}`;
  const find = (address: string | null) => {
    const url = URL.parse(address ?? "", base);
    return beside.find((file) => url?.protocol === "file:" && encodeURI(`/${file.path}`) === url.pathname);
  };
  for (const link of parsed.querySelectorAll("link[rel=stylesheet]")) {
    const textContent = textOf(find(link.getAttribute("href"))?.content ?? "");
    link.replaceWith(Object.assign(parsed.createElement("style"), { textContent }));
  }
  for (const image of parsed.querySelectorAll("img:not([src^='data:'])")) {
    const file = find(image.getAttribute("src"));
    image.setAttribute("src", (file && imageOf(file)) ?? "");
  }
  for (const one of parsed.querySelectorAll(
    "script, template, link, base, iframe, frame, object, embed, meta[http-equiv]",
  ))
    one.remove();
  for (const one of parsed.querySelectorAll("a, area")) one.setAttribute("href", "about:srcdoc#");
  return `<!doctype html>${parsed.documentElement.outerHTML}`;
}

function viewerPage({ path, content }: Previewed): string {
  const script = document.getElementById(`viewer-${viewerOf(path)}`)?.textContent;
  const file = `<script type="text/plain" id="file" data-name="${escapeXml(path)}">${content?.replace(/[^\w+/=]/g, "")}</script>`;
  return `<!doctype html><html lang="en">${POLICY}<style>${frameStyle}</style><body>${file}<script>${script}</script>`;
}

const NONE: Previewed[] = [];

export function Preview({ path, content, beside = NONE }: Previewed & { beside?: readonly Previewed[] }) {
  const image = imageOf({ path, content });
  const page = useMemo(
    () => (image ? "" : isHtml(path) ? standalone({ path, content }, beside) : viewerPage({ path, content })),
    [image, path, content, beside],
  );
  if (image) return <img className="picture" src={image} alt={path} />;
  return (
    <>
      <iframe className="document" title={path} sandbox={isHtml(path) ? "" : "allow-scripts"} srcDoc={page} />
      {isHtml(path) && <p className="aside">Its scripts do not run here, and nothing is fetched.</p>}
    </>
  );
}
