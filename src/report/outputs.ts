/** The format of results.json. It rises when a field goes or changes its meaning. A new field does not raise it. */
export const RESULTS_VERSION = 1;

/** The files that `--output` writes, by format. */
export const OUTPUT_FILES = {
  json: "results.json",
  junit: "junit.xml",
  markdown: "report.md",
  html: "report.html",
  benchmark: "benchmark.json",
} as const;
