import { sha256 } from "../base/hash.ts";
import { fingerprint } from "../experiment/fingerprint.ts";
import type { Suite } from "../suite/suite.ts";

/** Changes when a task, a grader or a file that they use does, and not with comments, trigger queries or the folder's place. */
export function writtenHash({ tasks, surroundings, dir }: Suite): string {
  const files = new Set<string>();
  const text = JSON.stringify([tasks, surroundings], (key, value: unknown) => {
    if (key !== "source" || typeof value !== "string" || !value.startsWith("/")) return value;
    files.add(value);
    return "";
  });
  return sha256(JSON.stringify([text.replaceAll(JSON.stringify(dir).slice(1, -1), ""), fingerprint([...files])]));
}
