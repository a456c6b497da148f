// Pericia's own output holds a suite's prompts, answers and evidence, and a shell can save it under any name. So it is
// told by its content: by how it starts, which a half-written file shares, or by how it ends, after a log of progress.
// Released versions' output stays on people's disks, so a pattern is added to and never narrowed.
import { fstatSync, type Stats } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { disk, type FileStats } from "../base/disk.ts";

/** Lists what the last build of a site wrote, so that the next one replaces and deletes nothing else. */
export const SITE_RECORD = ".pericia-site";

const ID = String.raw`\d{8}-\d{6}-[0-9a-f]{6}`;
const VERDICT = "(?:helps|hurts|no effect|inconclusive|no baseline|not measured)";
/** A skill and an agent. A long one is wrapped. */
const TITLE = String.raw`[^\n#]+(?:\n[^\n]+){0,9}?\s·\s[^\n]*(?:\n[^\n]+){0,40}?`;
const NOTICES = String.raw`(?:[^\n#\`][^\n\`]*\n){0,60}?`;
const TRIAL = String.raw`[^\n]+(?:\n[^\n]+)?/(?:with|baseline)/\d+`;

const TEXT_STARTS = [
  // The html report, and a site's pages.
  String.raw`<!doctype html>[^]{0,200}"default-src 'none'; script-src(?: '[^']+')+; style-src '[^']+'; img-src (?:'self' )?data:; (?:font-src data:; )?base-uri 'none'; form-action 'none'">\s(?:<meta name="viewport".*\s)?<meta name="referrer" content="no-referrer">`,
  String.raw`<\?xml [^>]*>\s*<testsuites name="pericia"`,
  // Markdown, of one run and of several.
  String.raw`(?:- .*\n+)*### .+ · .+: ${VERDICT}\n`,
  String.raw`\| Run \| verdict \| lift \| interval \|`,
  String.raw`## (?:Gate (?:passed|failed|unmeasured)|What changed)\n\n- (?:.+ · .+: ${VERDICT}|.+ takes the requests of |No request of |The neighbours )`,
  // A library's table and a check of neighbours, in the terminal or in Markdown.
  String.raw`[\d,]+ skills?: [\d,]+ to (?:fix|retire|measure|keep)[.,]`,
  String.raw`Neighbours: (?:passed|failed|unmeasured|not checked)\n- `,
  // The terminal's: a run, a trial, triggers, an improvement, a validation, and a list of runs.
  String.raw`${TITLE}\n\n${VERDICT.toUpperCase()}\n`,
  String.raw`${TRIAL}\n(?:passed|failed|error) · `,
  String.raw`${TITLE}\n\nShould (?:not )?load \(probes that fired\)`,
  String.raw`${TITLE}\n${ID} · `,
  String.raw`Request: [^]+\nThe skill should (?:not )?load\. (?:It was|Error:)`,
  String.raw`[✓✗] [^\n]+\s\((?:solution \d|doing\snothing\s\d)`,
  String.raw`${ID} {2}\S`,
  // Progress, after any notices.
  String.raw`${NOTICES}[A-Z]\w+ing [^\n]+\s\((?:run\s)?${ID}\)\n`,
  String.raw`${NOTICES}(?:[A-Z]\w+ing [\d,]+ suites with [\d,]+ \w+, \d+ at a time\.|Probing the neighbours of .+)\n`,
  String.raw`${NOTICES}(?:Probing|Resuming) ${TITLE}\sSandbox:\s\w+\.\n`,
].map((pattern) => new RegExp(`^${pattern}`));

/** A space stands for any white space, since lines are wrapped. */
const TEXT_ENDS = [
  String.raw`Ran [\d,]+ trials? (?:in|so far).{0,250} To read a trial: pericia report .{1,400} --trial [^\`]{1,300}/\d+'?`,
  String.raw`Run ${ID}\. </details>`,
  String.raw`Run ${ID}: [\d,]+ probes?[^\`]{0,60}\.`,
  String.raw`validated\. No agent ran, so this says nothing of the skill's effect\.`,
  String.raw`pericia improve --show ${ID} --apply(?: --store [^\`]+)?`,
  String.raw`These (?:tasks|queries) (?:had not been used to confirm before|were used to confirm .{1,80} a false claim)\.`,
];
const TEXT_END = new RegExp(`(?:${TEXT_ENDS.join("|").replaceAll(" ", "\\s+")})$`, "s");

/** Each is a list of members that one kind of JSON output has near its start, in any order and layout. */
const JSON_MEMBERS = [
  [`"id":"${ID}"`, `"(?:batch|stopReason|goal)":`],
  [`"id":null`, `"verdict":null`, `"lift":null`, `"result":"(?:valid|invalid|error)"`],
  [`"task":"`, `"arm":"(?:with|baseline)"`, String.raw`"index":\d`, `"reward":`],
  [`"query":"`, `"shouldTrigger":`, `"outcome":"(?:fired|missed|error)"`],
  [`"skill_path":"/`, `"analyzer_model":`, String.raw`"timestamp":"[^"]+\.\d{3}Z"`, `"evals_run":`],
  [`"dir":"/`, `"why":"(?:unchanged|no-suite|invalid)"`],
  [`"dir":"/`, `"files":`, `"leftOut":`],
  [String.raw`^\{"skills":\[\s*\{"dir":"/`, `"findings":`],
  [String.raw`^\{"skills":\[\s*\{"name":"`, `"action":"(?:fix|retire|measure|keep)"`, `"command":"`],
  [String.raw`"driver":\{"name":"pericia"`],
].map((members) => members.map((member) => new RegExp(member)));

/** The start and the end of a file. */
export interface FileEnds {
  head: Buffer;
  tail: Buffer;
}

function textOf(bytes: Buffer): string {
  const text = bytes.toString();
  return (bytes.includes(0x1b) ? stripVTControlCharacters(text) : text).replaceAll("\r\n", "\n");
}

function isReport({ head, tail }: FileEnds): boolean {
  const start = textOf(head).trimStart();
  if (/^(\[\s*)?\{/.test(start)) {
    const compact = start.replace(/(?<=":|\{)\s+/g, "");
    return JSON_MEMBERS.some((members) => members.every((member) => member.test(compact)));
  }
  return TEXT_STARTS.some((pattern) => pattern.test(start)) || TEXT_END.test(textOf(tail).trimEnd());
}

/** Every entry of a zip that Pericia packed has the same date, noon on 1 January 2000. */
function isPackedSkill(path: string, head: Buffer): boolean {
  return /^504b0304.{12}00602128/.test(head.toString("hex", 0, 14)) && disk.read(path).includes("SKILL.md");
}

function isStore(head: Buffer): boolean {
  return head.toString("latin1", 0, 15) === "SQLite format 3" && head.includes("CREATE TABLE improvement_trials");
}

/** Whether a regular file holds a report, a packed skill or a store. */
export function isOwnOutput(path: string, ends: FileEnds): boolean {
  return ends.head.includes(0) ? isStore(ends.head) || isPackedSkill(path, ends.head) : isReport(ends);
}

let streams: Stats[] | undefined;

/** Whether this process prints to the file. The shell has made that of `> name` before Pericia starts. */
export function isPrintedTo(file: FileStats): boolean {
  streams ??= [fstatSync(1), fstatSync(2)];
  return streams.some(({ dev, ino }) => dev === file.dev && ino === file.ino);
}

/** What `> name` or `tee` leaves of a command that failed or has yet to print. No empty page, JSON or XML is valid. */
export function isNamedLikeReport(name: string): boolean {
  return /\.(html?|json|xml|sarif|log)$|(^|[^a-z])(report|results?|benchmark)([^a-z]|$).*(?<=\.md|\.txt)$/i.test(name);
}

/** The paths that a store or a built site has in `folder`. The folder may hold other things too. */
export function outputsIn(folder: string): string[] {
  const [work, record] = [join(folder, "runs.work"), join(folder, SITE_RECORD)];
  const store = disk.exists(work) ? ["runs.work", "runs.db", "runs.db-journal", ".gitignore"] : [];
  const site = disk.stat(record)?.isFile() ? [SITE_RECORD, ...disk.read(record).toString().split(/\r?\n/)] : [];
  return [...store, ...site].filter(Boolean).map((path) => join(folder, path));
}
