// The library behind `pericia capture`, imported as "pericia/capture".
export { PericiaError } from "../base/error.ts";
export type { HeldConversation } from "./conversation.ts";
export { type FailureSign, type ListedConversation, listConversations } from "./list.ts";
export { type CapturePlan, type CaptureRequest, planCapture } from "./plan.ts";
export { type FilePreview, previewCapture } from "./preview.ts";
export type { CapturedTask, ScriptCheck } from "./suite-formats.ts";
export { type Captured, writeCapture } from "./write.ts";
