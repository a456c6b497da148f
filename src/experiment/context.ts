import type { Environment } from "../base/environment.ts";
import type { ModelWait } from "../models/failure.ts";
import type { Download } from "../models/open.ts";
import type { Run } from "../store/run.ts";
import type { Slot, TrialSummary } from "../trial/record.ts";

export type Progress =
  | { type: "notice"; text: string }
  | ({ type: "download" } & Download)
  /** A command's runs, before the first begins. Several may then go at a time, so later events name theirs. */
  | { type: "batch"; runs: Run[]; parallel: number }
  | ({ type: "wait" } & ModelWait)
  | { type: "run"; run: Run; parallel: number }
  /** How many trials the run now aims for. It grows whenever its policy asks for more. */
  | { type: "planned"; run: string; done: number; total: number }
  | { type: "started"; run: string; slot: Slot }
  | { type: "trial"; run: string; trial: TrialSummary }
  | { type: "ended"; run: string };

/** The world around a command. The library reads and prints nothing by itself. */
export interface Context {
  cwd: string;
  env: Environment;
  /** The address of a Redis server. With it, trials run on its workers. */
  queue?: string;
  /** Aborting stops every trial. What has finished is stored, and the run can be resumed. */
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
  /** With it, nothing is spent: the command makes its checks and then calls this, which must throw to end it. */
  onlyEstimate?(estimate: string): never;
  /** Puts a yes-or-no question to the user. Without it, the answer is no. */
  confirm?(question: string): Promise<boolean>;
}
