import type { Agent } from "../../agents/agent.ts";
import type { CustomGrader } from "../../graders/custom.ts";
import type { ModelWait } from "../../models/failure.ts";
import type { Model } from "../../models/open.ts";
import type { Credentials } from "../../models/providers.ts";
import type { Sandbox } from "../../sandbox/sandbox.ts";
import type { Redactor } from "../../trial/redact.ts";
import type { Blobs } from "../blobs.ts";
import type { TrialHooks } from "../executor.ts";

/** The live things that a trial runs on. */
export interface TrialContext extends Pick<TrialHooks, "signal" | "onUsage"> {
  scratch: string;
  blobs: Blobs;
  sandbox: Sandbox;
  /** The same kind of sandbox, without the task's own system, which also sees these host folders. */
  sandboxWith(mounts: string[]): Promise<Sandbox>;
  agent: Agent;
  judges: ReadonlyMap<string, Model>;
  userModel?: Model;
  customGraders: readonly CustomGrader[];
  credentials: Credentials;
  redactor: Redactor;
  /** The result of the task's setup steps, if it has any. */
  setup?: { dir: string; hash: string };
  onRateLimit(): void;
  onWait?(wait: ModelWait): void;
}
