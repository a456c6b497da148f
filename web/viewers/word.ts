import { renderAsync } from "docx-preview";
import { element, view } from "./frame.ts";

view(async (bytes) => {
  const pages = element("div", document.body);
  await renderAsync(bytes, pages, undefined, {
    inWrapper: false,
    useBase64URL: true,
    renderAltChunks: false,
    renderChanges: true,
    renderComments: true,
  });
  for (const comment of pages.querySelectorAll<HTMLElement>(".docx-comment-popover"))
    Object.assign(comment.style, { display: "block", position: "static", width: "auto", boxShadow: "none" });
  // Word's bullets are private characters of fonts that few machines have.
  for (const style of pages.querySelectorAll("style"))
    style.textContent = style.textContent.replace(/[\uf0a7\uf0b7]/g, "•");
  const widest = Math.max(...[...pages.querySelectorAll("section")].map((page) => page.offsetWidth));
  const fit = () => {
    pages.style.zoom = String(Math.min(1, (innerWidth - 40) / widest));
  };
  addEventListener("resize", fit);
  fit();
});
