// The library behind `pericia eval` and `pericia report`, imported as "pericia/eval".

export type { CustomAgent, CustomAgentContext, CustomConversation } from "../agents/custom.ts";
export { PericiaError } from "../base/error.ts";
export type { Context, Progress } from "../experiment/context.ts";
export { type WorkerRequest, work } from "../experiment/queue/worker.ts";
export type { CustomGrader, CustomScore, GradedWork } from "../graders/custom.ts";
export type { LibraryReview, ReviewedSkill } from "../report/actions.ts";
export type { AtifStep, AtifTrajectory } from "../report/atif.ts";
export { toBenchmark } from "../report/benchmark.ts";
export { renderJunit } from "../report/junit.ts";
export { renderReview } from "../report/library-wording.ts";
export { renderMarkdown } from "../report/markdown.ts";
export type { NeighbourReport } from "../report/neighbours.ts";
export type { Evaluation, RunReport } from "../report/report.ts";
export { renderTerminal } from "../report/terminal.ts";
export type { TriggerReport } from "../report/triggers.ts";
export { renderTriggers } from "../report/triggers-terminal.ts";
export type { Validation } from "../report/validation.ts";
export { type Pruned, type PruneRequest, pruneStore } from "../store/prune.ts";
export type { TrialRecord, TrialSummary } from "../trial/record.ts";
export { evaluate } from "./evaluate.ts";
export { listTasks, type TaskList } from "./list.ts";
export type { EvalRequest } from "./request.ts";
export { type ReviewRequest, reviewLibrary } from "./review/index.ts";
export { listRuns, listTriggerRuns, readAtif, readEvaluation, readTrial, writeAtif } from "./stored.ts";
export { type TriggerRequest, type TriggerResults, testTriggers } from "./triggers.ts";
export { validate } from "./validate.ts";
