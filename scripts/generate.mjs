// Writes the files that are derived from the built code. With --check, only fails if one is stale.
import { readFileSync, writeFileSync } from "node:fs";
import { commandsPage } from "./generated/commands.mjs";
import { rulesPage } from "./generated/lint-rules.mjs";
import { resultsSchemaText, schemaText } from "./generated/schema.mjs";

const FILES = {
  "docs/reference/commands.md": commandsPage(),
  "docs/reference/lint-rules.md": rulesPage(),
  "schema/eval.schema.json": schemaText(),
  "schema/results.schema.json": resultsSchemaText(),
};

for (const [path, text] of Object.entries(FILES)) {
  const file = new URL(`../${path}`, import.meta.url);
  if (!process.argv.includes("--check")) writeFileSync(file, text);
  else if (readFileSync(file, "utf8") !== text) {
    console.error(`${path} is stale. Run: npm run generate`);
    process.exitCode = 1;
  }
}
