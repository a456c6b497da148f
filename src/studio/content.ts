import { isUtf8 } from "node:buffer";

/** Undefined for a file that is not UTF-8 text. */
export function textOf(bytes: Buffer): string | undefined {
  return isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
}
