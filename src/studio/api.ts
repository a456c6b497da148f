import { basename } from "node:path";
import { VERSION } from "../base/version.ts";
import { agentOperations } from "./agents.ts";
import { captureOperations } from "./capturing.ts";
import { commandOperations } from "./commands.ts";
import { compareOperations } from "./comparing.ts";
import { draftOperations } from "./drafting.ts";
import { fileOperations } from "./files.ts";
import { handGrading } from "./hand-grading.ts";
import { improvementOperations } from "./improvements.ts";
import type { Jobs } from "./jobs.ts";
import { keyOperations } from "./keys.ts";
import { newSkillOperations } from "./new-skills.ts";
import type { Playground } from "./playground.ts";
import type { Project } from "./project.ts";
import type { Reviewer } from "./review/reviewer.ts";
import { runOperations } from "./runs.ts";
import { skillFolderOperations } from "./skill-folder.ts";
import { skillOperations } from "./skills.ts";
import { trashOperations } from "./trash.ts";

/** All that the page can ask for, each at `POST /api/<name>`. */
export function createApi(project: Project, jobs: Jobs, playground: Playground, reviewer: Reviewer) {
  return {
    ...reviewer.operations,
    ...skillOperations(project),
    ...newSkillOperations(project),
    ...fileOperations(project),
    ...skillFolderOperations(project),
    ...keyOperations(project),
    ...trashOperations(project),
    ...agentOperations(project),
    ...playground.operations,
    ...captureOperations(project, (id) => playground.read(id)),
    ...runOperations(project),
    ...compareOperations(project),
    ...commandOperations(project, jobs),
    ...draftOperations(project, jobs),
    ...handGrading(project),
    ...improvementOperations(project),
  };
}

export type Api = ReturnType<typeof createApi>;

/** What the page is given as it loads. */
export function aboutOf({ root, grants }: Project) {
  return { project: basename(root), version: VERSION, isUnconfined: grants.sandbox === "none" };
}

export type About = ReturnType<typeof aboutOf>;
