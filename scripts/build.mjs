// Compiles src/ into dist/, and bundles web/ into dist/web/.
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, rmSync } from "node:fs";
import { parse } from "node:path";

const run = (program, ...args) => execFileSync(program, args, { stdio: "inherit" });
const compiler = "node_modules/.bin/tsc";

// A global install from a git URL prepares its clone without the development dependencies.
if (!existsSync(compiler)) run("npm", "ci", "--global=false", "--prefix=.", "--include=dev", "--ignore-scripts");

rmSync("dist", { recursive: true, force: true });
run(compiler);
chmodSync("dist/cli/main.js", 0o755);

// Two apps, so that a report carries no editor. Each is one script and one style sheet, which the server inlines,
// with the viewers of documents.
const { build } = await import("vite");
for (const entry of ["studio.tsx", "report.tsx", "viewers/pdf.ts", "viewers/word.ts", "viewers/sheet.ts"]) {
  const app = parse(entry).name;
  await build({
    configFile: false,
    logLevel: "warn",
    define: { "process.env.NODE_ENV": '"production"', "import.meta": "{}" },
    oxc: { jsx: { development: false } },
    build: {
      outDir: "dist/web",
      emptyOutDir: false,
      reportCompressedSize: false,
      license: app !== "report" && { fileName: app === "studio" ? "LICENSES.md" : `LICENSES-${app}.md` },
      lib: { entry: `web/${entry}`, name: app, formats: ["iife"], fileName: () => `${app}.js`, cssFileName: app },
      rolldownOptions: { checks: { moduleLevelDirective: false, pluginTimings: false } },
    },
  });
}
