# The GitHub Action's main step. action.yml sets its variables.
set -u
reports=$(mktemp -d "$RUNNER_TEMP/pericia-XXXXXX")
args=(${INPUT_CHANGED_SINCE:+"--changed-since=$INPUT_CHANGED_SINCE"} ${INPUT_BASELINE:+"--baseline=$INPUT_BASELINE"})
[ -z "${STORE:-}" ] || args+=("--store=$STORE")
while read -r line; do
  [ -z "$line" ] || args+=("$line")
done <<< "$INPUT_ARGS"

evaluate() {
  # An agent's words reach the log, and must not be taken for commands to the runner.
  local pause code
  pause=$(node -p 'crypto.randomUUID()')
  echo "::stop-commands::$pause"
  node "$GITHUB_ACTION_PATH/dist/cli/main.js" eval "$@" ${args[@]+"${args[@]}"} -- "$INPUT_PATH" 2>&1
  code=$?
  echo "::$pause::"
  return $code
}

finish() {
  printf 'result=%s\nreports=%s\n' "$1" "$reports" >> "$GITHUB_OUTPUT"
  [ -f "$reports/report.md" ] || echo "### Pericia: not measured. See the step's log." > "$reports/report.md"
  cat "$reports/report.md" >> "$GITHUB_STEP_SUMMARY"
  exit "$2"
}

has_key() {
  node --input-type=module -e '
    const { KEY_VARIABLES } = await import(process.env.GITHUB_ACTION_PATH + "/dist/models/providers.js");
    process.exitCode = KEY_VARIABLES.some((name) => process.env[name]?.trim()) ? 0 : 1;'
}

has_tasks() {
  [ -n "$(node "$GITHUB_ACTION_PATH/dist/cli/main.js" eval --list ${args[@]+"${args[@]}"} -- "$INPUT_PATH" 2> /dev/null)" ]
}

# Keeps the cache small. A store that cannot be opened fails here, and so is not saved again.
prune() {
  node --input-type=module -e '
    const { pruneStore } = await import(process.env.GITHUB_ACTION_PATH + "/dist/store/prune.js");
    pruneStore({ cwd: ".", store: process.env.STORE, olderThan: 30 });'
}

# A change that leaves nothing to run needs no key.
if [ "$GETS_NO_SECRETS" = true ] && ! has_key && has_tasks; then
  evaluate --list || finish invalid 2
  why="This pull request gets no API keys, so its suites were only read. To measure it, push its branch to this repository."
  [ "$INPUT_ALLOW_UNMEASURED_FORKS" = true ] && level=warning code=0 || level=error code=3
  echo "::$level title=Pericia: not measured::$why"
  printf '### Pericia: not measured\n\n%s\n' "$why" > "$reports/report.md"
  finish not-measured $code
fi

evaluate --ci --output "$reports"
code=$?
[ -f "${STORE:-}/runs.db" ] && prune && echo stored=true >> "$GITHUB_OUTPUT"
case $code in
  0) finish passed 0 ;;
  1) finish failed 1 ;;
  2) finish invalid 2 ;;
  *) finish not-measured $code ;;
esac
