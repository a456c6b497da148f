// What every viewer has: it runs in a sandboxed frame whose page holds one document, in base64.
import { bytesOf } from "../files/bytes.ts";

export function element<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, parent: Element, text?: string) {
  const made = parent.appendChild(document.createElement(tag));
  if (text !== undefined) made.textContent = text;
  return made;
}

/** Says what the preview leaves out. */
export function remark(text: string, parent: Element = document.body): void {
  element("p", parent, text).className = "remark";
}

export function view(draw: (bytes: Uint8Array<ArrayBuffer>, name: string) => Promise<void>): void {
  const source = document.getElementById("file");
  addEventListener("click", (event) => (event.target as Element).closest("a") && event.preventDefault());
  draw(bytesOf(source?.textContent ?? ""), source?.dataset.name ?? "").catch((error: unknown) =>
    remark(`It cannot be shown: ${error instanceof Error ? error.message : error}`),
  );
}
