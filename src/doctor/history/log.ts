// Reading one conversation, a record at a time, so that a log of any length fits in memory.
import { createReadStream, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { PericiaError } from "../../base/error.ts";
import { count } from "../../base/text.ts";
import { asObject, asText, type Json, parseJson } from "../../gateway/json.ts";
import type { LogEntry, LogFormat } from "./entries.ts";
import { claude } from "./formats/claude.ts";
import { codex } from "./formats/codex.ts";
import { gemini } from "./formats/gemini.ts";
import { opencode, sessionRecords } from "./formats/opencode.ts";
import { pericia } from "./formats/pericia.ts";

const FORMATS = [claude, codex, gemini, opencode, pericia];
const LARGEST_RECORD = 16 * 1024 * 1024;
/** A log shows its format within this many lines. */
const OPENING_LINES = 200;
const NEWLINE = 10;

export interface Log {
  file: string;
  format: LogFormat;
  /** Which conversation, where the file is OpenCode's database. */
  session?: string;
}

export interface LogReading {
  /** Skips the records that cannot show a skill in use. */
  onlyUses?: boolean;
  /** Hears of each line that cannot be read. */
  onFault?(fault: { line: number; why: "cut off" | "damaged" | "too long" }): void;
}

export async function* readLog(log: Log, { onlyUses, onFault }: LogReading = {}): AsyncGenerator<LogEntry> {
  const { file, format, session } = log;
  const mark = onlyUses ? format.mark : undefined;
  const read = format.reader();
  const inFile = () => (onlyUses ? recordsIn(file, mark, onFault) : withBases(format, [file], onFault));
  for await (const record of session ? sessionRecords(file, session, mark) : inFile()) {
    const time = Number(record.time) || Date.parse(asText(record.timestamp ?? record.startTime)) || undefined;
    for (const entry of read(record))
      yield entry.type === "start" ? { ...entry, time, cwd: entry.cwd || projectOf(file) } : { ...entry, time };
  }
}

/** The records of the first of `files`, and those of the logs that it goes on from. The others go on from it. */
async function* withBases(
  format: LogFormat,
  files: [string, ...string[]],
  onFault: LogReading["onFault"],
  isPast?: (record: Json) => boolean,
): AsyncGenerator<Json> {
  for await (const record of recordsIn(files[0], undefined, onFault)) {
    if (isPast?.(record)) return;
    yield record;
    const base = format.baseOf?.(record, files[0]);
    if (!base || files.includes(base.file)) continue;
    yield* withBases(format, [base.file, ...files], onFault, (one) => base.isPast(one) || Boolean(isPast?.(one)));
  }
}

/** Undefined for a file that is no conversation, or none of a known client. */
export async function formatOfLog(file: string): Promise<LogFormat | undefined> {
  let left = OPENING_LINES;
  const enough = new AbortController();
  const onLine = () => void (--left < 0 && enough.abort());
  for await (const record of recordsIn(file, undefined, onLine, enough.signal)) {
    const format = FORMATS.find((one) => one.recognises(record));
    if (format) return format;
    onLine();
  }
  return undefined;
}

/** Reads a log that something will be made from: one that stops in mid-line is refused, and other gaps are named. */
export function strictly(name: string, notices: Set<string>): LogReading {
  return {
    onFault({ line, why }) {
      if (why === "cut off") {
        const next =
          "If its client is still writing, let it finish. Otherwise remove that line from a copy of the log.";
        throw new PericiaError(
          "usage",
          `The last line of ${name} is cut off (line ${line}). Nothing was changed.`,
          next,
        );
      }
      const cause = why === "damaged" ? "is not JSON" : `has over ${count(LARGEST_RECORD, "byte")}`;
      if (notices.size < 10) notices.add(`Line ${line} of the log ${cause}, and was not read.`);
    },
  };
}

/** A JSON value a line, or one document over many lines. */
async function* recordsIn(file: string, mark?: RegExp, onFault?: LogReading["onFault"], signal?: AbortSignal) {
  let line = 0;
  let hasTime = false;
  /** A line that is not JSON. It is damaged if another follows it, and cut off if none does. */
  let broken: number | undefined;
  for await (const text of linesIn(file)) {
    if (signal?.aborted) return;
    if (++line === 1 && text?.trim() === "{" && statSync(file).size <= LARGEST_RECORD) {
      const whole = parseJson(new TextDecoder().decode(readFileSync(file)));
      if (whole) yield asObject(whole);
      return;
    }
    if (text?.trim() === "" || (hasTime && mark?.test(text ?? "") === false)) continue;
    const value = text && parseJson(text.trim());
    if (broken) onFault?.({ line: broken, why: "damaged" });
    if (text === undefined) onFault?.({ line, why: "too long" });
    broken = text !== undefined && !value ? line : undefined;
    const record: Json = asObject(value);
    hasTime ||= Boolean(record.timestamp ?? record.startTime);
    if (value) yield record;
  }
  if (broken) onFault?.({ line: broken, why: "cut off" });
}

/** Undefined stands for a line that is too long. */
async function* linesIn(file: string): AsyncGenerator<string | undefined> {
  let parts: Buffer[] = [];
  let size = 0;
  const add = (part: Buffer) => {
    size += part.length;
    if (size <= LARGEST_RECORD) parts.push(part);
  };
  const take = () => {
    const text = size <= LARGEST_RECORD ? Buffer.concat(parts).toString() : undefined;
    [parts, size] = [[], 0];
    return text;
  };
  for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      add(chunk.subarray(start, end));
      yield take();
      start = end + 1;
    }
    add(chunk.subarray(start));
  }
  if (size > 0) yield take();
}

/** Gemini CLI names the project in a file above its logs. */
function projectOf(file: string): string {
  const marker = join(dirname(file), "../.project_root");
  return statSync(marker, { throwIfNoEntry: false })?.isFile() ? readFileSync(marker, "utf8").trim() : "";
}
