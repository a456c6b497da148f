import type { Download } from "../models/open.ts";
import { percent } from "../report/numbers.ts";

/** What is being waited for, and since when, in milliseconds of the clock. */
export interface Waiting {
  cause: string;
  since: number;
}

export function waitingFor(cause: string): Waiting {
  return { cause, since: Date.now() };
}

export function downloading({ label, done, total }: Download): Waiting {
  return waitingFor(`Downloading ${label}${total > 0 ? `: ${percent(done / total)}` : ""}.`);
}
