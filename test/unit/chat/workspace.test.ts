import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { WorkspaceCopy } from "../../../src/chat/workspace.ts";
import { folder, write } from "../../support/cli.ts";

const read = (...path) => readFileSync(join(...path), "utf8");

function copyOf(project: string) {
  const workspace = new WorkspaceCopy(project, folder(), folder());
  workspace.refresh();
  return workspace;
}

test("changes pass to another copy, less those that the folder has got, and never over the user's own", () => {
  const project = folder({ edited: "0", both: "0", applied: "0", touched: "0", gone: "0" });
  const [first, kept] = [copyOf(project), folder()];
  write(first.copy, { edited: "agent", both: "agent", applied: "agent", touched: "0", "new/file": "agent" });
  rmSync(join(first.copy, "gone"));
  write(project, { both: "user", touched: "user" });
  first.exportChanges(kept);
  expect(read(kept, "a/both")).toBe("0");
  write(project, { applied: "agent" });

  const second = copyOf(project);
  second.importChanges(kept);
  expect(read(second.copy, "touched")).toBe("user");
  expect(second.apply()).toMatchObject({
    applied: [{ path: "gone" }, { path: "edited" }, { path: "new/file" }],
    withheld: [{ path: "both", why: "it has also changed in your folder" }],
  });
});

test("once the user has applied the changes, later ones start from there", () => {
  const project = folder({ edited: "0", gone: "0", ".env": "A=1" });
  const workspace = copyOf(project);
  for (const side of [workspace.copy, project]) {
    write(side, { edited: "1", "new/file": "1", ".env": "A=1" });
    rmSync(join(side, "gone"));
  }
  workspace.refresh();
  write(workspace.copy, { "new/file": "12" });
  // Whether the agent has guessed a secret file's text is not given away.
  expect(workspace.changes()).toEqual([
    { path: ".env", change: "added" },
    { path: "new/file", change: "modified" },
  ]);
});
