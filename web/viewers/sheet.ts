import { convertBinary } from "@borgar/xlsx-convert";
import { toRGBA } from "@jsfkit/utils";
import { format } from "numfmt";
import { element, remark, view } from "./frame.ts";

type SheetBook = Awaited<ReturnType<typeof convertBinary>>;
type Sheet = SheetBook["sheets"][number];
type SheetCell = Sheet["cells"][string];

const [MOST_ROWS, MOST_COLUMNS] = [500, 52];

function columnName(column: number): string {
  return column === 0 ? "" : columnName(Math.floor((column - 1) / 26)) + String.fromCharCode(65 + ((column - 1) % 26));
}

function positionOf(address = "") {
  const [, letters = "", row] = address.match(/([A-Z]+)\$?(\d+)/) ?? [];
  return { row: Number(row), column: [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0) };
}

/** Formulas are never calculated. A script that writes one stores no result, or a 0 in place of it. */
function fill(td: HTMLElement, { v: value, f: formula, s = 0 }: SheetCell, book: SheetBook): void {
  const style = book.styles?.[s] ?? {};
  const isPlaceholder = value === 0 && book.calculationProperties?.fullCalcOnLoad;
  const isOpen = formula !== undefined && (value === undefined || value === null || isPlaceholder);
  const pattern = style.numberFormat ?? "General";
  td.textContent = isOpen ? `=${formula}` : format(pattern, value, { throws: false });
  td.title = formula === undefined ? td.textContent : `=${formula}${isOpen ? " (not calculated)" : ""}`;
  // Spreadsheet programs ignore a colour's alpha.
  const colour = (one: typeof style.color) => one && `rgb(${toRGBA(one, book.theme?.colorScheme).slice(0, 3)})`;
  Object.assign(td.style, {
    color: colour(style.color),
    background: colour(style.fillColor),
    fontWeight: style.bold && "bold",
    fontStyle: (style.italic || isOpen) && "italic",
    fontSize: style.fontSize && `${style.fontSize * 1.2}px`,
    textAlign: style.horizontalAlignment ?? (typeof value === "number" || isOpen ? "right" : "left"),
    whiteSpace: style.wrapText && "pre-wrap",
  });
}

function draw(sheet: Sheet, book: SheetBook, parent: Element): void {
  const used = { row: 1, column: 1 };
  for (const [address, cell] of Object.entries(sheet.cells)) {
    if (cell.v === undefined && cell.f === undefined) continue;
    const { row, column } = positionOf(address);
    Object.assign(used, { row: Math.max(used.row, row), column: Math.max(used.column, column) });
  }
  const [rows, columns] = [Math.min(used.row, MOST_ROWS), Math.min(used.column, MOST_COLUMNS)];
  const table = element("table", parent);
  const grid = Array.from({ length: rows + 1 }, (_, row) => {
    const tr = element("tr", table);
    return Array.from({ length: columns + 1 }, (_, column) => {
      if (row === 0 || column === 0) return element("th", tr, row === 0 ? columnName(column) : String(row));
      const [td, cell] = [element("td", tr), sheet.cells[columnName(column) + row]];
      if (cell) fill(td, cell, book);
      return td;
    });
  });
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
  const [tabs, body] = [element("nav", document.body), element("div", document.body)];
  for (const sheet of book.sheets) {
    const tab = element("button", tabs, sheet.hidden ? `${sheet.name} (hidden)` : sheet.name);
    tab.addEventListener("click", () => {
      for (const one of tabs.children) one.ariaPressed = String(one === tab);
      body.replaceChildren();
      draw(sheet, book, body);
    });
  }
  tabs.querySelector("button")?.click();
});
