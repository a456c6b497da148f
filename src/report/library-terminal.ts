import type { LibraryReview, ReviewedSkill } from "./actions.ts";
import { groupBy } from "./cells.ts";
import { Page, type Style, type Terminal } from "./layout.ts";
import { adviceOf, describeLibrary, libraryRows, STALE_NOTE } from "./library-wording.ts";

const STYLES: Record<ReviewedSkill["action"], Style> = { fix: "red", retire: "yellow", measure: "dim", keep: "green" };

export function addLibrary(page: Page, library: LibraryReview): Page {
  const [header = [], ...rows] = libraryRows(library);
  page.gap().text(describeLibrary(library), { style: "bold" });
  page
    .gap()
    .table([
      header.map((text) => ({ text, style: "dim" })),
      ...rows.map(([name = "", action = "", ...rest], i) => [
        name,
        { text: action, style: STYLES[library.skills[i]?.action ?? "keep"] },
        ...rest,
      ]),
    ]);
  if (library.skills.some(({ stale }) => stale)) page.text(STALE_NOTE, { style: "dim" });
  for (const [action, own] of groupBy(adviceOf(library), (advice) => advice.action)) {
    page.gap().text(action.toUpperCase(), { style: STYLES[action] });
    for (const { text, command } of own) page.text(text, { lead: "- " }).command(command);
  }
  return page;
}

export function renderReview(library: LibraryReview, terminal: Terminal): string {
  return addLibrary(new Page(terminal), library).toString();
}
