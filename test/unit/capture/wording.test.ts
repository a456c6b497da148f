import { expect, test } from "vitest";
import { Scrubber } from "../../../src/capture/scrub.ts";
import { aboutSkill, kindOf } from "../../../src/capture/wording.ts";
import { Machine } from "../../../src/doctor/machine.ts";

test.each([
  ["No, leave out VAT.", "correction"],
  ["Thanks, but that’s wrong", "correction"],
  ["Use euros, not dollars", "correction"],
  ["ESTÁ MAL, falta el IVA", "correction"],
  ["Our fiscal year starts in April.", "remark"],
  ["Perfect, thanks!", "assent"],
  ["/compress", "assent"],
  ["Now only those in Spain.", "follow-up"],
  ["Put the date first.", "remark"],
  ["Also, never round.", "correction"],
  ["Total the sales of June.", "request"],
  ["Great. Now write the cover letter.", "request"],
  ["but is that in euros?", "question"],
  ["Isn't that in Q1?", "remark"],
  ["Why is VAT in there?", "remark"],
  ["yeah close it", "follow-up"],
  ["$vault never round", "request"],
  ["Translate it", "follow-up"],
  ["Write a note that says we must never be late", "request"],
])("%j is a %s", (message, kind) => expect(kindOf(message, false)).toBe(kind));

test("after a question, a no is an answer and an objection is not", () => {
  expect([kindOf("No, euros.", true), kindOf("You forgot the VAT.", true)]).toEqual(["answer", "correction"]);
});

test.each([
  ["You didn't use the vault skill", { isAgainst: false, saysMore: false }],
  ["Don't use the vault skill for this.", { isAgainst: true, saysMore: false }],
  ["No, use the skill. Dates go first.", { isAgainst: false, saysMore: true }],
  ["The vault is wrong.", undefined],
])("%j says of the skill: %j", (message, said) => expect(aboutSkill(message, "vault")).toEqual(said));

test.each([
  ["DB_PASSWORD=tr0ub4dor", "DB_PASSWORD=[REDACTED]"],
  ['{"api_key": "k3y-of-ours"}', '{"api_key": "[REDACTED]"}'],
  ["My password is hunter22.", "My password is [REDACTED]."],
  ["curl -H 'Authorization: Bearer a1b2c3d4e5f6g7'", "curl -H 'Authorization: Bearer [REDACTED]'"],
  ["postgres://app:s3cret-pw@db/x", "postgres://[REDACTED]@db/x"],
  [`key ghp_${"abcdef".repeat(6)}`, "key [REDACTED]"],
  ["It is from-the-shell.", "It is [REDACTED]."],
  ["/srv/me/shop/a.csv, /srv/me/shop and /srv/me/shop2/b", "a.csv, . and ~/shop2/b"],
  ["/Users/ana/x C:\\Users\\ana\\x", "~/x ~\\x"],
  ["../../../Users/ana/x /tmp/-Users-ana-shop/y", "~/x /tmp/-~-shop/y"],
  ["curl -u ana:tr0ub4dor; mysql -u ana -ph0rse-9", "curl -u ana:[REDACTED]; mysql -u ana -p[REDACTED]"],
  ["login --password tr0ub4dor -H 'Cookie: sid=a1b2c3d4'", "login --password [REDACTED] -H 'Cookie: sid=[REDACTED]'"],
  ['import "../home/page"; apiKey: PostHogAPIKey; docker run -u 1000:1000 x; mysql -h db --port=330600'],
  ["const token = getToken(); password: string; max_tokens: 100000; secret = process.env.X"],
  ["The password is required. See https://example.com/home/ana"],
])("scrubbing %j", (text, scrubbed = text) => {
  const machine = new Machine("/srv/me/shop", { HOME: "/srv/me", PWD: "/srv/me/shop", MY_TOKEN: "from-the-shell" });
  const scrubber = new Scrubber(machine, "/srv/me/shop", []);
  scrubber.learn(text);
  expect(scrubber.text(text)).toBe(scrubbed);
});
