import { convertBinary } from "@borgar/xlsx-convert";
import { toRGBA } from "@jsfkit/utils";
import { format, formatColor, isDateFormat } from "numfmt";
import { element, remark, view } from "./frame.ts";

type SheetBook = Awaited<ReturnType<typeof convertBinary>>;
type Sheet = SheetBook["sheets"][number];
type SheetCell = Sheet["cells"][string];

const [MOST_ROWS, MOST_COLUMNS] = [500, 52];
/** Some workbooks count their days from 1904, and not from 1900. */
const DAYS_TO_1904 = 1462;

function columnName(column: number): string {
  return column === 0 ? "" : columnName(Math.floor((column - 1) / 26)) + String.fromCharCode(65 + ((column - 1) % 26));
}

function positionOf(address = "") {
  const [, letters = "", row] = address.match(/([A-Z]+)\$?(\d+)/) ?? [];
  return { row: Number(row), column: [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0) };
}

const holdsSomething = (cell?: SheetCell) => cell?.v !== undefined || cell?.f !== undefined;

/** Formulas are never calculated. A script that writes one stores no result, or a 0 in place of it. */
function fill(td: HTMLElement, { v: value, f, F: array, s = 0 }: SheetCell, sheet: Sheet, book: SheetBook): void {
  const style = book.styles?.[s] ?? {};
  const { fullCalcOnLoad, epoch } = book.calculationProperties ?? {};
  const formula = f ?? sheet.cells[array?.split(":")[0] ?? ""]?.f;
  const isOpen = formula !== undefined && (value === undefined || value === null || (value === 0 && fullCalcOnLoad));
  const pattern = style.numberFormat ?? "General";
  // A length of time, such as [h]:mm, has no epoch.
  const isShifted = epoch === 1904 && typeof value === "number" && isDateFormat(pattern) && !/\[[hms]+]/i.test(pattern);
  td.textContent = isOpen
    ? `=${formula}`
    : format(pattern, isShifted ? value + DAYS_TO_1904 : value, { throws: false });
  td.title = formula === undefined ? td.textContent : `=${formula}${isOpen ? " (not calculated)" : ""}`;
  // Spreadsheet programs ignore a colour's alpha.
  const colour = (one: typeof style.color) => one && `rgb(${toRGBA(one, book.theme?.colorScheme).slice(0, 3)})`;
  Object.assign(td.style, {
    color: (!isOpen && formatColor(pattern, value, { throws: false })) || colour(style.color),
    background: colour(style.fillColor),
    fontWeight: style.bold && "bold",
    fontStyle: (style.italic || isOpen) && "italic",
    fontSize: style.fontSize && `${style.fontSize * 1.2}px`,
    textAlign: style.horizontalAlignment ?? (typeof value === "number" || isOpen ? "right" : "left"),
    whiteSpace: style.wrapText && "pre-wrap",
  });
}

function heading(name: string, at: number, sizes: Sheet["rows"]): string {
  return sizes?.some(({ start, end, size }) => size === 0 && start <= at && at <= end) ? `${name} (hidden)` : name;
}

function draw(sheet: Sheet, book: SheetBook, parent: Element): void {
  const used = { row: 1, column: 1 };
  for (const [address, cell] of Object.entries(sheet.cells)) {
    if (!holdsSomething(cell)) continue;
    const { row, column } = positionOf(address);
    Object.assign(used, { row: Math.max(used.row, row), column: Math.max(used.column, column) });
  }
  const [rows, columns] = [Math.min(used.row, MOST_ROWS), Math.min(used.column, MOST_COLUMNS)];
  const table = element("table", parent);
  const grid = Array.from({ length: rows + 1 }, (_, row) => {
    const tr = element("tr", table);
    return Array.from({ length: columns + 1 }, (_, column) => {
      if (row === 0) return element("th", tr, heading(columnName(column), column, sheet.columns));
      if (column === 0) return element("th", tr, heading(String(row), row, sheet.rows));
      const [td, cell] = [element("td", tr), sheet.cells[columnName(column) + row]];
      if (cell) fill(td, cell, sheet, book);
      return td;
    });
  });
  // A title or a footnote runs on over the empty cells beside it.
  for (const [, first, ...rest] of grid.slice(1)) {
    const { textAlign, whiteSpace, background } = first?.style ?? {};
    const isAlone = rest.length > 0 && rest.every((td) => !td.textContent);
    if (isAlone && textAlign === "left" && !whiteSpace && !background) first?.classList.add("runs-on");
  }
  for (const range of sheet.merges ?? []) {
    const [first, last] = [positionOf(range), positionOf(range.split(":")[1])];
    const area = grid.slice(first.row, last.row + 1).map((cells) => cells.slice(first.column, last.column + 1));
    const [kept, ...covered] = area.flat();
    if (kept) Object.assign(kept, { rowSpan: area.length, colSpan: area[0]?.length });
    for (const cell of covered) cell.remove();
  }
  if (rows < used.row || columns < used.column)
    remark(
      `Shown up to ${columnName(columns)}${rows}. The sheet goes on to ${columnName(used.column)}${used.row}.`,
      parent,
    );
  if (sheet.drawings?.length) remark("Its charts and pictures are not shown.", parent);
}

view(async (bytes, name) => {
  const book = await convertBinary(bytes.buffer, name, { cellFormulas: true });
  if (book.sheets.length === 0) throw new Error("none of its sheets could be read.");
  const [tabs, body] = [element("nav", document.body), element("div", document.body)];
  for (const sheet of book.sheets) {
    const tab = element("button", tabs, sheet.hidden ? `${sheet.name} (hidden)` : sheet.name);
    tab.addEventListener("click", () => {
      for (const one of tabs.children) one.ariaPressed = String(one === tab);
      body.replaceChildren();
      draw(sheet, book, body);
    });
  }
  const opening = [book.sheets[book.views?.[0]?.activeSheet ?? 0], ...book.sheets].find((one) => one && !one.hidden);
  tabs.querySelectorAll("button")[opening ? book.sheets.indexOf(opening) : 0]?.click();
});
