// A file as its own program would show it. Whatever parses or lays out a document does so in a sandboxed frame.
import { useMemo } from "react";
import { escapeXml } from "../../src/base/text.ts";
import { viewerOf } from "../../src/studio/viewers.ts";
import { Markdown } from "../ui/markdown.tsx";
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
const isMarkdown = (path: string) => /\.(md|markdown)$/i.test(path);

/** In UTF-8 if it can be, and else as its byte-order mark or its own charset says. */
function textOf(content: string): string {
  const bytes = bytesOf(content);
  const plain = new TextDecoder().decode(bytes);
  if (!plain.includes("\uFFFD")) return plain;
  const declared = bytes[0] === 0xff ? "utf-16le" : plain.match(/charset\s*[=\s]\s*["']?([\w-]+)/i)?.[1];
  try {
    return new TextDecoder(declared).decode(bytes);
  } catch {
    return plain;
  }
}

function imageOf({ path, content }: Previewed): string | undefined {
  const type = IMAGES.get(path.split(".").at(-1)?.toLowerCase() ?? "");
  return type && content !== undefined ? `data:image/${type};base64,${content}` : undefined;
}

export function hasPreview({ path, content }: Previewed): boolean {
  const isKnown = imageOf({ path, content: "" }) || isHtml(path) || isMarkdown(path) || viewerOf(path);
  return content !== undefined && Boolean(isKnown);
}

const unescaped = (escapes: string) => new URLSearchParams(`text=${escapes}`).get("text") ?? "";

/** A page with the images and style sheets that were made beside it, less all that would run, fetch or lead away. */
function standalone({ path, content = "" }: Previewed, beside: readonly Previewed[]): string {
  const parsed = new DOMParser().parseFromString(textOf(content), "text/html");
  const find = (address: string | null, from = path) => {
    const url = URL.parse(address ?? "", `file:///${from.split("/").map(encodeURIComponent).join("/")}`);
    const wanted = url?.protocol === "file:" && url.pathname.replace(/(%[\da-f]{2})+/gi, unescaped);
    return beside.find((file) => `/${file.path}` === wanted);
  };
  const withImages = (css: string, from?: string) =>
    css.replace(/url\(\s*(["']?)(?!["']?(?:data:|#))([^()]{1,2000}?)\1\s*\)/g, (_all, _quote, address: string) => {
      const file = find(address, from);
      return `url("${(file && imageOf(file)) ?? "data:,"}")`;
    });
  for (const style of parsed.querySelectorAll("style")) style.textContent = withImages(style.textContent);
  for (const one of parsed.querySelectorAll("[style]"))
    one.setAttribute("style", withImages(one.getAttribute("style") ?? ""));
  for (const link of parsed.querySelectorAll("link[rel=stylesheet]")) {
    const file = find(link.getAttribute("href"));
    // The text is written out again as HTML, where it must not end its own element.
    const textContent = withImages(textOf(file?.content ?? ""), file?.path).replaceAll("</", "<\\/");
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

type PreviewProps = Previewed & { beside?: readonly Previewed[] };

export function Preview(props: PreviewProps) {
  const image = imageOf(props);
  if (image) return <img className="picture" src={image} alt={props.path} />;
  return isMarkdown(props.path) ? <Markdown text={textOf(props.content ?? "")} /> : <Framed {...props} />;
}

function Framed({ path, content, beside = NONE }: PreviewProps) {
  const page = useMemo(
    () => (isHtml(path) ? standalone({ path, content }, beside) : viewerPage({ path, content })),
    [path, content, beside],
  );
  return (
    <>
      <iframe className="document" title={path} sandbox={isHtml(path) ? "" : "allow-scripts"} srcDoc={page} />
      {isHtml(path) && <p className="aside">Its scripts do not run here, and nothing is fetched.</p>}
    </>
  );
}
