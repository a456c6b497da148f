// A correction is kept in the suite as an assertion, from which `improve` reads it back as the author's note.
import type { SuiteTask } from "../suite/suite.ts";

const LEAD = "The work needs no correction on this point, which the user raised about an earlier attempt: ";

export function asAssertion(correction: string): string {
  return LEAD + correction;
}

export function correctionsOf({ graders }: Pick<SuiteTask, "graders">): string[] {
  const statements = graders.flatMap((grader) => (grader.type === "assertions" ? grader.assertions : []));
  // Some formats put words of their own around a statement.
  return statements.flatMap((text) =>
    text
      .split(LEAD)
      .slice(1)
      .map((part) => part.replace(/\n\(This is true if .*$/, "").trim()),
  );
}
