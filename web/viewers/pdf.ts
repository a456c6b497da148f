import { getDocument } from "unpdf/pdfjs";
import { element, remark, view } from "./frame.ts";

const MOST_PAGES = 30;
/** In pixels. It is scaled to the frame. */
const LONGER_SIDE = 1600;

view(async (data) => {
  const pdf = await getDocument({ data, useSystemFonts: true, useWasm: false, verbosity: 0 }).promise;
  for (let number = 1; number <= Math.min(pdf.numPages, MOST_PAGES); number++) {
    const page = await pdf.getPage(number);
    const natural = page.getViewport({ scale: 1 });
    const viewport = page.getViewport({ scale: LONGER_SIDE / Math.max(natural.width, natural.height) });
    const canvas = element("canvas", document.body);
    Object.assign(canvas, { width: viewport.width, height: viewport.height, role: "img" });
    // For the screen it would wait for animation frames, which a frame that is out of view never gets.
    await page.render({ canvas, viewport, intent: "print" }).promise;
    const { items } = await page.getTextContent();
    canvas.ariaLabel = `Page ${number}: ${items.map((item) => ("str" in item ? item.str : "")).join(" ")}`;
  }
  if (pdf.numPages > MOST_PAGES) remark(`These are the first ${MOST_PAGES} of ${pdf.numPages} pages.`);
});
