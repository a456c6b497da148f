import fc from "fast-check";
import { expect, test } from "vitest";
import { filesIn } from "../../../../src/improve/draft/files.ts";

test("a reply gives back its whole files, wherever it is cut off", () => {
  const text = fc.array(fc.string()).map((lines) => lines.map((line) => `${line}\n`).join(""));
  const property = fc.property(text, text, fc.nat(), (a, b, cut) => {
    const whole = `=== FILE: a ===\n${a}=== END ===\n\n=== FILE: b ===\n${b}=== END ===`;
    expect(Object.fromEntries(filesIn(whole.replaceAll("\n", "\r\n")))).toEqual({ a, b });
    expect({ a, b }).toMatchObject(Object.fromEntries(filesIn(whole.slice(0, cut % whole.length))));
  });
  fc.assert(property, { seed: 7 });
});

test("a lone code block with no name is the main file, and a file may end where the next begins", () => {
  const reply =
    "Here:\n```yaml\ntasks: []\n```\n```markdown\n=== FILE: a ===\n1\n=== FILE: b ===\n2\n=== END ===\n```\n";
  expect(Object.fromEntries(filesIn(reply, "eval.yaml"))).toEqual({ "eval.yaml": "tasks: []\n", a: "1\n", b: "2\n" });
});
