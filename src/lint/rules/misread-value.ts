import { parse, Schema } from "yaml";
import type { Hit, Rule } from "../rule.ts";
import type { Subject } from "../subject.ts";

const TEXT_KEYS = /^(license|when_to_use|argument-hint|model|version)$/;
const SWITCHES = /^(disable-model-invocation|user-invocable)$/;
const FIELD = /^( *)([\w.-]+): +(\S.*?)( +#.*)?\s*$/;
const TYPES_1_1 = new Schema({ schema: "yaml-1.1" }).tags;

export const misreadValue: Rule = {
  id: "misread-value",
  severity: "warning",
  summary: "YAML reads a value as another type than it is meant to be.",
  why:
    "`version: 1.10` is the number 1.1, `argument-hint: [file]` is a list, and `user-invocable: no` is text. Hosts then show " +
    "something else, or ignore the setting. Values under `metadata` must be text: one that loses nothing by being a number or a date is only info.",
  fixes: "Puts quotes around the value, or writes `true` or `false`.",
  bad: { extra: "metadata:\n  version: 1.10" },
  good: { extra: 'metadata:\n  version: "1.10"' },
  *check(subject) {
    if (subject.flaws("yaml").length > 0) return;
    let top = "";
    for (let line = 2; line < subject.inspected.parsed.bodyLine - 1; line++) {
      top = subject.line(line).match(/^([\w-]+):/)?.[1] ?? top;
      yield* misread(subject, line, top);
    }
  },
};

function* misread(subject: Subject, line: number, top: string): Generator<Hit> {
  const { frontmatter } = subject;
  const [, indent = "", key = "", written = "", comment = ""] = subject.line(line).match(FIELD) ?? [];
  const isMetadata = indent !== "" && top === "metadata" && key in Object(frontmatter.metadata);
  const value: unknown = isMetadata ? Object(frontmatter.metadata)[key] : frontmatter[key];
  const hit = (message: string, right: string): Hit => ({
    line,
    message,
    fix: { line, count: 1, lines: [`${indent}${key}: ${right}${comment}`] },
  });

  if (indent === "" && SWITCHES.test(key) && typeof value !== "boolean") {
    const meant =
      /^(true|yes|on|1)$/i.test(String(value)) || (/^(false|no|off|0)$/i.test(String(value)) ? false : undefined);
    const message = `"${key}" must be true or false, with no quotes.`;
    yield meant === undefined ? { line, message } : hit(message, String(meant));
  }
  // Only a value that is all on this line is read again.
  if (!(isMetadata || (indent === "" && TEXT_KEYS.test(key))) || !/^([\w~+.-][\w:+.-]*|\[.*\]|\{.*\})$/.test(written))
    return;
  const kind = kindOf(value, written);
  // Installers read lists and switches from metadata.
  if (!kind || (isMetadata && typeof value !== "number" && typeof value !== "string")) return;
  const isHarmless = String(value) === written && kind !== "true or false";
  const quoted = hit(`YAML reads ${written} as ${kind}, not as text. Put it in quotes.`, JSON.stringify(written));
  yield isHarmless ? { ...quoted, severity: "info" } : quoted;
}

/** Python's parsers follow YAML 1.1, in which `no` is false and 2025-01-31 a date. */
function kindOf(value: unknown, written: string): string | undefined {
  const mayDiffer = value === written && TYPES_1_1.some(({ test }) => test?.test(written));
  const read: unknown = mayDiffer ? parse(written, { version: "1.1", logLevel: "silent" }) : value;
  if (typeof read === "string") return undefined;
  if (typeof read === "number") return `the number ${read}`;
  if (typeof read === "boolean") return "true or false";
  return read === null ? "nothing" : read instanceof Date ? "a date" : Array.isArray(read) ? "a list" : "a mapping";
}
