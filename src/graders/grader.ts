import { jsonrepair } from "jsonrepair";
import { parseJson } from "../gateway/json.ts";
import type { Model } from "../models/open.ts";
import type { ExecOptions, ExecResult } from "../sandbox/sandbox.ts";
import type { ChangedFile, Check, Grade, TrialError } from "../trial/record.ts";
import type { Redactor } from "../trial/redact.ts";
import type { Message, ToolEvent, Trajectory, Usage } from "../trial/trajectory.ts";
import type { CustomGrader } from "./custom.ts";

/** All that a grader may know of a trial. It holds no arm, no skill load and no other grader's score. */
interface TrialEvidence {
  task: { name: string; prompt: string; expected?: unknown; metadata?: Record<string, unknown> };
  index: number;
  /** A very long one has lost its middle. `uncutParts` gives what is left. */
  finalMessage: string;
  /** All that the user and the agent said, from the prompt to the final message. */
  messages: Message[];
  tools: ToolEvent[];
  /** The messages after the prompt and the tool calls, in their order. */
  trace: Trajectory;
  usage: Usage | null;
  /** The agent's own time. */
  ms: number;
  changes: ChangedFile[];
  /** The task's files, as they were before the agent started. */
  inputs: { path: string; size: number; read(): Buffer }[];
  /** Where skills are staged. It is the same in both arms, and serves to take them out of listings. */
  skillsDir: string;
  /** The workspace on the host. The agent wrote it, so it is read only through `sandbox/confined`. */
  workspace: string;
}

export interface GradingContext {
  evidence: TrialEvidence;
  /** Runs a command in the sandbox, with the graders' files in place. */
  exec(command: string, options: Omit<ExecOptions, "signal">): Promise<ExecResult>;
  /** Ends whatever those commands left running. */
  stopCommands(): Promise<void>;
  /** The hosts that those commands were refused, and those that they were granted and could not reach. */
  unreached(): { refused: string[]; failed: string[] };
  /** The paths of the graders' files in the workspace. */
  ownFiles: string[];
  customGraders: readonly CustomGrader[];
  judge(id: string | undefined): Model;
  onJudgeUsage(usage: Usage | null): void;
  redactor: Redactor;
  signal: AbortSignal;
}

export type Score = Pick<Grade, "score" | "details" | "checks" | "crashed" | "unseen" | "uncertain">;

/** A grader scores from 0 to 1, or throws `GradingError`. It never turns its own failure into a score. */
export type Grader<Spec> = (spec: Spec, context: GradingContext) => Score | Promise<Score>;

export class GradingError extends Error {
  override readonly name = "GradingError";
  readonly error: TrialError;

  constructor(error: TrialError) {
    super(error.message);
    this.error = error;
  }
}

/** `open`: it failed only because something was cut or unreadable. */
export type CheckOutcome = Check & { open?: boolean };

/** 1 if every check passed, else 0. That 0 is uncertain when every failure is open. */
export function allOf(outcomes: CheckOutcome[]): Score {
  const checks = outcomes.map(({ name, passed, evidence }) => ({ name, passed, evidence }));
  const failed = outcomes.filter((one) => !one.passed);
  const isOpen = failed.length > 0 && failed.every((one) => one.open);
  return { score: Number(failed.length === 0), details: "", checks, ...(isOpen && { uncertain: { low: 0, high: 1 } }) };
}

/** The stretches of a text, with other words around them, that may be its JSON object. */
function jsonCandidates(text: string): string[] {
  const end = text.lastIndexOf("}") + 1;
  const lineStarts = [...text.matchAll(/^[ \t]*\{/gm)].slice(-50).map((match) => match.index);
  return [text.indexOf("{"), ...lineStarts].flatMap((start) =>
    start >= 0 && start < end ? text.slice(start, end) : [],
  );
}

/** The JSON object in a text that may have other words around it. */
export function jsonIn(text: string): unknown {
  for (const candidate of jsonCandidates(text)) {
    const value = parseJson(candidate);
    if (value !== undefined) return value;
  }
  return undefined;
}

/** What a text's JSON may have been meant as, where it is nearly right. */
export function mendedJsonIn(text: string): unknown[] {
  return jsonCandidates(text).flatMap((json) => {
    try {
      return [JSON.parse(jsonrepair(json))];
    } catch {
      return [];
    }
  });
}
