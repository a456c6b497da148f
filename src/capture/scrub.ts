// Takes secrets and home paths out of whatever leaves a log.
import { isUtf8 } from "node:buffer";
import { vendorSecretsIn } from "../audit/secrets.ts";
import { literalPattern } from "../base/patterns.ts";
import type { Machine } from "../doctor/machine.ts";
import { readDotenv } from "../suite/read.ts";
import { createRedactor, passwordsIn, type Redactor, SOUNDS_SECRET } from "../trial/redact.ts";

export const READ_IT = "Known secrets and home paths are removed. Read it for any others before you commit it.";

const MOST_SECRETS = 1000;
const SECRET_NAME = `(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|private|secret)[ _-]?key|_key|_pass|contraseña|clave)`;
const SPELLINGS = [
  new RegExp(
    String.raw`${SECRET_NAME}\\?["']?(?: ?[:=] ?| is:? | es:? | (?=\S{16}))[ \t]*\\?["'\x60]?([^\s"'\x60\\,;()<>{}[\]]{6,300})(?![^\s"'\x60\\,;)<>}\]])`,
    "gi",
  ),
  /\b(?:Bearer|Authorization: \w+) ([\w.~+/=-]{12,2000})/g,
  /(?:\s(?:-u|--user) ["']?[^\s:]{1,100}:|\s--(?:password|token|api-key) ["']?|\bmysql\w* .{0,200}?(?<= )-p["']?|\bCookie: [\w-]+=)([^\s"'`\\;]{6,2000})/g,
  /\b(eyJ[\w-]{8,2000}\.eyJ[\w-]{8,8000}\.[\w-]{8,2000})/g,
  /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[\s\S]{0,8000}?-----END [A-Z ]{0,20}PRIVATE KEY-----)/g,
];
const URL_WITH_LOGIN = /\b\w{1,30}:\/\/[^\s/@]{1,300}@/g;
/** A word, a name in code, a path or a variable stands where a secret might, and is none. */
const NO_SECRET =
  /^([A-Z]?[a-z]+|[A-Z_]+|[A-Za-z]+(Key|Token)|[a-z]+([A-Z][a-z]+)+|[A-Za-z]+([._-][A-Za-z_]+)+|[$~/.].*|\d{1,9}|\*+)$/;
/** A path may climb to the root before it goes there. One that climbs a step or two is more likely an import. */
const ANY_HOME = /(?<![\w.~-])(?:(?:(?:\.\.\/){3,50}|\/)(?:home|Users)\/|[A-Z]:\\{1,2}Users\\{1,2})[\p{L}\p{N}_.-]+/gu;
/** Claude Code names a project's own folders after its path, with a dash for each slash. */
const HOME_IN_A_NAME = /(?:(?<=\/)-home|(?<![\w-])-Users)-[A-Za-z\d]+/g;

/** A secret that it has learnt in one text is removed from all, so let it see everything before it scrubs anything. */
export class Scrubber {
  private readonly secrets = new Set<string>();
  private readonly paths: [RegExp, string][];
  private redactor: Redactor | undefined;

  /** Paths in `project`, where the agent worked, become relative. `folders` may each hold a `.env`. */
  constructor({ env, home }: Machine, project: string, folders: readonly string[]) {
    const whole = (path: string, after: string) => new RegExp(`(?<![\\w.~-])${literalPattern(path)}${after}`, "gu");
    const end = String.raw`(?![\p{L}\p{N}_-]|\.\w)`;
    const own: [string, string, string][] = [
      [project, String.raw`/(?=[\p{L}\p{N}_.])`, ""],
      [project, end, "."],
      [home, end, "~"],
    ];
    this.paths = [
      ...own.flatMap(([path, after, to]): [RegExp, string][] => (path.length > 1 ? [[whole(path, after), to]] : [])),
      [ANY_HOME, "~"],
      [HOME_IN_A_NAME, "-~"],
    ];
    for (const [name, value = ""] of [env, ...folders.map(readDotenv)].flatMap((one) => Object.entries(one))) {
      if (SOUNDS_SECRET.test(name) && !/^[~/]|^(true|false|\d{1,7})$|\s/.test(value) && !/AUTHOR/i.test(name))
        this.add(value);
      for (const password of passwordsIn(value)) this.add(password);
    }
  }

  learn(text: string): void {
    for (const secret of vendorSecretsIn(text)) this.add(secret);
    for (const [url] of text.matchAll(URL_WITH_LOGIN)) for (const password of passwordsIn(url)) this.add(password);
    for (const pattern of SPELLINGS) {
      for (const [, written = ""] of text.matchAll(pattern)) {
        const value = written.replace(/[.:]$/, "");
        if (!NO_SECRET.test(value)) this.add(value);
      }
    }
  }

  text(text: string): string {
    return this.paths.reduce((left, [pattern, to]) => left.replace(pattern, to), this.known().text(text));
  }

  /** The same buffer if there is nothing to remove. Only secrets that are known are found in a file that is not text. */
  bytes(bytes: Buffer): Buffer {
    if (!isUtf8(bytes) || bytes.includes(0)) return this.known().bytes(bytes);
    const [before, after] = [bytes.toString(), this.text(bytes.toString())];
    return after === before ? bytes : Buffer.from(after);
  }

  /** A copy of a JSON value with every text in it scrubbed. */
  value<T>(value: T): T {
    return JSON.parse(JSON.stringify(value, (_, part: unknown) => (typeof part === "string" ? this.text(part) : part)));
  }

  private add(secret: string): void {
    if (this.secrets.has(secret) || this.secrets.size >= MOST_SECRETS) return;
    this.secrets.add(Buffer.from(secret).toString());
    this.redactor = undefined;
  }

  private known(): Redactor {
    this.redactor ??= createRedactor([...this.secrets]);
    return this.redactor;
  }
}
