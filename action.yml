name: Pericia
description: Measure whether changed Agent Skills help, and fail the check when one is confirmed to be worse.
inputs:
  path:
    description: A skill with its suite, or a folder of many.
    default: .
  changed-since:
    description: Only skills that changed since this git ref. Empty means all.
    default: ${{ github.event.pull_request.base.sha }}
  baseline:
    description: A git ref or folder to compare with. Empty means no skill.
    default: ""
  args:
    description: More arguments for `pericia eval`, one on each line.
    default: ""
  allow-unmeasured-forks:
    description: Set to true to let a pull request pass that gets no API keys, such as a fork's, and so is not measured.
    default: "false"
  cache:
    description: Set to false to start each run with an empty store.
    default: "true"
  comment:
    description: Set to false for no pull-request comment. A comment needs write permission on pull requests.
    default: "true"
  github-token:
    description: The token that writes the comment. No other step gets it.
    default: ${{ github.token }}
outputs:
  result:
    description: passed, failed, not-measured or invalid.
    value: ${{ steps.eval.outputs.result }}
  reports:
    description: The folder that holds results.json, junit.xml, report.md, report.html and benchmark.json.
    value: ${{ steps.eval.outputs.reports }}
  store:
    description: The folder of the cached store, for `--store`. It is empty without the cache.
    value: ${{ steps.job.outputs.store }}
runs:
  using: composite
  steps:
    - name: Build Pericia and install bubblewrap
      shell: bash
      run: node "$GITHUB_ACTION_PATH/scripts/setup.mjs"
    - name: Let bubblewrap make user namespaces
      if: runner.os == 'Linux'
      shell: bash
      run: |
        bwrap --unshare-all --ro-bind / / true && exit
        echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap
        sudo apparmor_parser -r /etc/apparmor.d/bwrap
    - id: job
      name: Name this job's store and comment
      shell: bash
      run: |
        key=$(node -p 'crypto.createHash("sha256").update(process.env.JOB).digest("hex").slice(0, 16)')
        echo "key=$key" >> "$GITHUB_OUTPUT"
        [ "$INPUT_CACHE" != true ] || echo "store=$RUNNER_TEMP/pericia-store-$key" >> "$GITHUB_OUTPUT"
      env:
        JOB: ${{ github.workflow }} ${{ github.job }} ${{ toJSON(matrix) }} ${{ inputs.path }}
        INPUT_CACHE: ${{ inputs.cache }}
    - name: Restore the store
      if: steps.job.outputs.store
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.job.outputs.store }}/runs.db
        key: pericia-${{ steps.job.outputs.key }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: pericia-${{ steps.job.outputs.key }}-
    - id: eval
      name: Evaluate
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh"
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_CHANGED_SINCE: ${{ inputs.changed-since }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_ALLOW_UNMEASURED_FORKS: ${{ inputs.allow-unmeasured-forks }}
        STORE: ${{ steps.job.outputs.store }}
        GETS_NO_SECRETS: ${{ github.event.pull_request && github.event.pull_request.head.repo.full_name != github.repository || github.actor == 'dependabot[bot]' }}
    # A failed gate's trials were paid for too.
    - name: Save the store
      if: ${{ !cancelled() && steps.eval.outputs.stored }}
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.job.outputs.store }}/runs.db
        key: pericia-${{ steps.job.outputs.key }}-${{ github.run_id }}-${{ github.run_attempt }}
    - id: comment
      name: Comment on the pull request
      if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request && steps.eval.outputs.reports }}
      shell: bash
      run: node "$GITHUB_ACTION_PATH/scripts/action-comment.mjs"
      env:
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        JOB_KEY: ${{ steps.job.outputs.key }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        HEAD_SHA: ${{ github.event.pull_request.head.sha }}
        RESULT: ${{ steps.eval.outputs.result }}
        REPORTS: ${{ steps.eval.outputs.reports }}
