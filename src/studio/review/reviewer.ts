import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { PericiaError } from "../../base/error.ts";
import { operation } from "../operation.ts";
import type { Project, ProjectOptions } from "../project.ts";
import type { ReviewAnswer, ReviewRow } from "./worker.ts";

/** Has the project reviewed in a thread, one review at a time. */
export class Reviewer {
  private readonly options: ProjectOptions;
  private readonly closing = new AbortController();
  private worker: Worker | undefined;
  private last: Promise<unknown> = Promise.resolve();
  /** The one that has not begun. Whoever asks meanwhile shares it, since one under way may have missed a change. */
  private next: Promise<{ skills: ReviewRow[] }> | undefined;

  constructor({ root, env, location }: Project) {
    this.options = { cwd: root, env: { ...env }, store: location.dir };
  }

  readonly operations = {
    review: operation({}, () => {
      this.next ??= this.inTurn(() => {
        this.next = undefined;
        return this.ask(false);
      });
      return this.next;
    }),

    /** The same advice, sooner, for the page to show until the audits are done. */
    reviewWithoutAudit: operation({}, () => this.inTurn(() => this.ask(true))),
  };

  async close(): Promise<void> {
    this.closing.abort();
    await this.worker?.terminate();
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.last.then(work);
    this.last = result.catch(() => undefined);
    return result;
  }

  private async ask(skipAudit: boolean): Promise<{ skills: ReviewRow[] }> {
    const { signal } = this.closing;
    signal.throwIfAborted();
    // A thread cannot start with some of the flags of the program, such as --input-type.
    const options = { workerData: this.options, execArgv: [] };
    this.worker ??= new Worker(new URL("../../../dist/studio/review/worker.js", import.meta.url), options).on(
      "error",
      () => {
        this.worker = undefined;
      },
    );
    this.worker.postMessage(skipAudit);
    const answer: ReviewAnswer = (await once(this.worker, "message", { signal }))[0];
    if ("skills" in answer) return answer;
    const { message, next } = answer.failure;
    throw answer.isRefusal ? new PericiaError("usage", message, next) : new Error(message);
  }
}
