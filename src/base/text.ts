/** "1 trial", "3 trials". */
export function count(n: number, noun: string, plural = `${noun}s`): string {
  // toLocaleString would load the locale data, which takes longer than checking a skill.
  const digits = Number.isSafeInteger(n) ? String(n).replace(/\B(?=(\d{3})+$)/g, ",") : n.toLocaleString("en");
  return `${digits} ${n === 1 ? noun : plural}`;
}

/** "a, b and c". */
export function allOf(names: readonly string[]): string {
  return [names.slice(0, -1).join(", "), names.at(-1)].filter(Boolean).join(" and ");
}

/** "a, b and 3 more". */
export function someOf(names: readonly string[], most: number): string {
  const rest = names.length - most;
  return `${names.slice(0, most).join(", ")}${rest > 0 ? ` and ${rest} more` : ""}`;
}

/** Keeps the start and end of a long text and marks the cut. No character is split. */
export function abridge(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  const head = text.slice(0, half).replace(/[\ud800-\udbff]$/, "");
  const tail = text.slice(-half).replace(/^[\udc00-\udfff]/, "");
  return `${head}\n[… ${count(text.length - head.length - tail.length, "character")} cut …]\n${tail}`;
}

/** A text as one line of at most `limit` characters. */
export function oneLine(text: string, limit = 200): string {
  const letters = [
    ...text
      .trim()
      .slice(0, limit * 8)
      .replace(/\s+/g, " "),
  ];
  return letters.length <= limit ? letters.join("") : `${letters.slice(0, limit - 1).join("")}…`;
}

/** Escapes text for an XML element or a double-quoted attribute. */
export function escapeXml(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll('"', "&quot;");
}

/** One shell word that means exactly `text`. NUL, which no shell can hold, is dropped. */
export function shellWord(text: string): string {
  return `'${text.replaceAll("\0", "").replaceAll("'", "'\\''")}'`;
}

/** As `shellWord`, but bare where quotes would add nothing. */
export function typedWord(text: string): string {
  return /^[\w./][\w./-]*$/.test(text) ? text : shellWord(text);
}
