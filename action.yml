name: ralph-git
description: Replay the gates on a pull request, and put the loop's review in the job's summary.

inputs:
  base:
    description: The last commit that you trust. The default is the pull request's target branch.
    default: ""
  shard:
    description: Replay only one part of the commits, such as 2/4. Only part 1 writes the review.
    default: "1/1"
  strict:
    description: With "true", warnings fail the job too.
    default: "false"
  trust-overrides:
    description: With "true", the pull request's own changes to the configuration are accepted.
    default: "false"

runs:
  using: composite
  steps:
    # Built in the action's own folder, so that the pull request cannot choose the toolchain.
    - name: Build ralph-git, unless it is installed
      shell: bash
      run: |
        if ! command -v ralph-git >/dev/null; then
          cd "$GITHUB_ACTION_PATH"
          cargo install --locked --path . --root "$RUNNER_TEMP/ralph-git"
          echo "$RUNNER_TEMP/ralph-git/bin" >>"$GITHUB_PATH"
        fi

    # The review runs none of the pull request's code, so it goes first.
    - name: Write the review
      id: review
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        SHARD: ${{ inputs.shard }}
      run: |
        if [ -z "$BASE" ] && [ -z "${GITHUB_BASE_REF:-}" ]; then
          echo "::error::This is not a pull request, so give the action a base."
          exit 2
        fi
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          echo "::error::The clone is shallow. Give actions/checkout fetch-depth: 0."
          exit 2
        fi
        name=${BASE:-refs/remotes/origin/$GITHUB_BASE_REF}
        if ! base=$(git rev-parse --quiet --verify --end-of-options "$name^{commit}"); then
          echo "::error::The base is not in this clone. For a branch, write origin/NAME."
          exit 2
        fi
        echo "base=$base" >>"$GITHUB_OUTPUT"
        if [ "${SHARD%%/*}" = 1 ]; then
          ralph-git review --base "$base" --markdown >>"$GITHUB_STEP_SUMMARY"
        fi

    - name: Replay the gates
      shell: bash
      env:
        BASE: ${{ steps.review.outputs.base }}
        SHARD: ${{ inputs.shard }}
        STRICT: ${{ inputs.strict }}
        TRUST_OVERRIDES: ${{ inputs.trust-overrides }}
      run: |
        options=(--base "$BASE" --replay --shard "$SHARD" --format github)
        if [ "$STRICT" = true ]; then options+=(--strict); fi
        if [ "$TRUST_OVERRIDES" = true ]; then options+=(--trust-overrides); fi
        if ralph-git verify "${options[@]}"; then
          echo "**The replay passed.**" >>"$GITHUB_STEP_SUMMARY"
        else
          status=$?
          echo "**The replay failed.** The job's annotations say why." >>"$GITHUB_STEP_SUMMARY"
          exit "$status"
        fi
