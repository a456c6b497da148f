// Run in the sandbox with a solution's command on descriptor 3. It lets that do its work, then turns the answer and every
// text file that it wrote into rubbish of the same shape. It is copied there by itself, so it imports only Node's own.
import { isUtf8 } from "node:buffer";
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Headings, labels, keys, tags and JSON's own words. */
const SHAPE = /^#+ .*$|^[^\n:\d"]{1,40}:(?=\s)|"[^"\n]*"\s*:|<[^<>\n]*>|\b(?:true|false|null)\b|\\./;
const SHAPE_OR_CONTENT = new RegExp(`(${SHAPE.source})|[\\p{L}\\p{N}]`, "gmu");

function garbled(text: string): string {
  return text.replace(SHAPE_OR_CONTENT, (character, shape?: string) => {
    if (shape) return shape;
    // A number gains no leading zero, which JSON would refuse.
    if (/\d/.test(character)) return String((Number(character) % 9) + 1);
    const letter = /q/i.test(character) ? "x" : "q";
    return character === character.toLowerCase() ? letter : letter.toUpperCase();
  });
}

function timesIn(dir: string): [path: string, time: number][] {
  return readdirSync(dir, { withFileTypes: true }).flatMap((entry) => {
    const path = join(dir, entry.name);
    if (entry.isDirectory()) return /^(\.|node_modules$|__pycache__$)/.test(entry.name) ? [] : timesIn(path);
    return entry.isFile() ? [[path, statSync(path).mtimeMs]] : [];
  });
}

const before = new Map(timesIn("."));
const answer = spawnSync("bash", ["-c", readFileSync(3, "utf8")], {
  encoding: "utf8",
  stdio: ["inherit", "pipe", "inherit"],
});
for (const [path, time] of timesIn(".")) {
  if (before.get(path) === time) continue;
  const bytes = readFileSync(path);
  // A document cannot be changed from outside, so it stays a file and loses its content.
  const text = isUtf8(bytes) ? bytes.toString() : "rubbish";
  const [header = ""] = (/\.[ct]sv$/i.test(path) && text.match(/^.*\n/)) || [];
  writeFileSync(path, header + garbled(text.slice(header.length)));
}
writeFileSync(1, garbled(answer.stdout));
