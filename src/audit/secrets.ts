import type { Span } from "../skill/markdown.ts";
import { matchesIn } from "./kind.ts";

const FORMATS: Record<string, string> = {
  "an AWS access key": "(?:AKIA|ASIA)[A-Z2-7\\d]{16}",
  "a GitHub token": "gh[pousr]_[A-Za-z\\d]{36,255}|github_pat_\\w{60,255}",
  "a GitLab token": "glpat-[\\w-]{20,255}",
  "an Anthropic or OpenAI key": "sk-(?:ant-|proj-|svcacct-)[\\w-]{24,255}|sk-[A-Za-z\\d]{32,255}",
  "a Google API key": "AIza[\\w-]{35}",
  "a Slack token": "xox[abprs]-\\d[\\w-]{20,255}",
  "a Stripe key": "[rs]k_live_[A-Za-z\\d]{20,255}",
  "an npm or Hugging Face token": "npm_[A-Za-z\\d]{36}|hf_[A-Za-z\\d]{34}",
  "a private key": "-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:\\s|\\\\n){1,9}[A-Za-z\\d+/]{40}[\\w+/=\\s\\\\]{0,8000}",
};
const KNOWN = {
  cue: /A[KS]IA|gh[pousr]_|github_pat_|glpat-|sk-[\w-]{24}|AIza|xox[abprs]-|k_live_|npm_|hf_[A-Za-z\d]|-----BEGIN/,
  search: new RegExp(
    `(?<![A-Za-z\\d])(?:${Object.values(FORMATS)
      .map((format) => `(${format})`)
      .join("|")})`,
    "g",
  ),
};
const ASSIGNED = {
  cue: /[:=][ \t]{0,9}["']?[\w+/=-]{20}|:[\w+=%!-]{12,99}@/,
  search:
    /(?:secret|token|password|passwd|api_?key|access_key|contraseña|clave)["']?[ \t]{0,9}[:=][ \t]{0,9}["']?([\w+/=-]{20,255})(?![\w.(])|:\/\/[^\s:@/]{1,99}:([\w+=%!-]{12,99})@/gi,
};
const MADE_UP = /example|xxxx|your|sample|dummy|fake|placeholder|redacted|changeme|0000|123456|abcdef|(.)\1{7}/i;

export interface Secret extends Span {
  what: string;
  /** Whether it has a vendor's format, and is not merely a random value with a telling name. */
  isCertain: boolean;
}

export function* secretsIn(text: string): Generator<Secret> {
  for (const { match, ...span } of matchesIn(text, KNOWN)) {
    const what = Object.keys(FORMATS)[match.slice(1).findIndex(Boolean)] ?? "";
    if (span.text.startsWith("-----") || !MADE_UP.test(span.text)) yield { ...span, what, isCertain: true };
  }
  for (const { match, ...span } of matchesIn(text, ASSIGNED)) {
    const value = match[1] ?? match[2] ?? "";
    const changes = value.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])/g)?.length ?? 0;
    if (changes * 4 >= value.length && !MADE_UP.test(value))
      yield { ...span, what: "a password or token", isCertain: false };
  }
}

/** Whatever has a vendor's format, even if it looks made up. */
export function vendorSecretsIn(text: string): string[] {
  return KNOWN.cue.test(text) ? (text.match(KNOWN.search) ?? []) : [];
}

/** The text with whatever might be a secret starred out. Every line and column stays where it was. */
export function masked(text: string): string {
  const stars = (secret: string) => secret.slice(0, 4) + secret.slice(4).replace(/./g, "*");
  const starred = KNOWN.cue.test(text) ? text.replace(KNOWN.search, stars) : text;
  if (!ASSIGNED.cue.test(starred)) return starred;
  return starred.replace(ASSIGNED.search, (whole, value?: string, password?: string) => {
    const secret = value ?? password ?? "";
    return whole.replace(secret, "*".repeat(secret.length));
  });
}
