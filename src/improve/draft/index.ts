// The library behind `pericia init`, `pericia new --from` and `pericia capture --model`, imported as "pericia/draft".
export { PericiaError } from "../../base/error.ts";
export { type Drafted, type InitRequest, initSuite, initSuites } from "./init.ts";
export { type GoalRequest, newSkillFrom } from "./new-skill.ts";
export { sharpenCapture } from "./sharpen.ts";
