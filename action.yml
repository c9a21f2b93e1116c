name: skillgauge
description: Lint, score or evaluate Claude Code skills, and report on the pull request
inputs:
  command:
    description: lint, score, trigger or evaluate. The last two need a login in the environment.
    default: score
  path:
    description: The skill, folder, plugin or marketplace to check
    default: .
  since:
    description: Check only what changed since this git revision. On a pull request, HEAD^1 is its base.
    default: ""
  baseline:
    description: A baseline file, to fail only on what is new or worse
    default: ""
  args:
    description: More flags, separated by spaces
    default: ""
  comment:
    description: "true keeps one comment on the pull request up to date. It needs `pull-requests: write`."
    default: "false"
  token:
    description: The token that writes the comment
    default: ${{ github.token }}
  skip-without-cases:
    description: true passes with a notice, and runs nothing, where there is no case to run
    default: "false"
runs:
  using: composite
  steps:
    # Inputs reach the shell as variables, never as script text.
    - shell: bash
      env:
        SG_COMMAND: ${{ inputs.command }}
        SG_PATH: ${{ inputs.path }}
        SG_SINCE: ${{ inputs.since }}
        SG_BASELINE: ${{ inputs.baseline }}
        SG_ARGS: ${{ inputs.args }}
        SG_COMMENT: ${{ inputs.comment }}
        SG_TOKEN: ${{ inputs.token }}
        SG_SKIP_WITHOUT_CASES: ${{ inputs.skip-without-cases }}
        SG_PULL_BASE: ${{ github.event.pull_request.base.sha }}
        SG_PULL_HEAD: ${{ github.event.pull_request.head.sha }}
      run: |
        # Claude Code and the cases inherit the environment, so the token leaves it.
        token=${SG_TOKEN:-}
        unset SG_TOKEN
        work=$(mktemp -d)
        trap 'rm -rf "$work"' EXIT
        skillgauge() {
          python3 -I -c 'import sys; sys.path.insert(0, sys.argv.pop(1)); import launcher; launcher.main(sys.argv[1:])' \
            "$GITHUB_ACTION_PATH/scripts" "$@"
        }
        # A message may quote a skill, and the runner would obey a workflow command in it.
        as_text() {
          while IFS= read -r line || [[ -n $line ]]; do
            line=${line//::/: :}
            printf '%s\n' "${line//##\[/## [}" >&2
          done
        }

        if [[ ${SG_SKIP_WITHOUT_CASES:-} == true ]] &&
          skillgauge cases list --format json -- "$SG_PATH" >"$work/cases" 2>/dev/null &&
          ! grep -q -e '"kind": "trigger"' -e '"by": "unreadable"' "$work/cases" &&
          ! { [[ $SG_COMMAND == evaluate && -n $SG_SINCE ]] && grep -q '"kind": "task"' "$work/cases"; }; then
          echo "::notice::Skipped: there are no trigger cases. 'skillgauge cases draft' writes some."
          exit 0
        fi

        # The event's base can be older than the one that GitHub merged the pull request into, which is the first
        # parent of the commit that is checked out. What others pushed in between is not this pull request's change.
        merged_head=$(git -C "$SG_PATH" rev-parse -q --verify HEAD^2 2>/dev/null || true)
        before=$SG_SINCE
        if [[ -n $merged_head && $merged_head == "$SG_PULL_HEAD" ]]; then
          [[ $SG_SINCE != "$SG_PULL_BASE" ]] || SG_SINCE=HEAD^1
          before=${SG_SINCE:-HEAD^1}
        fi

        # A shell or --trust needs a sandbox. Ubuntu 24.04 also denies it user namespaces until this setting is off.
        # A self-hosted runner outlives the job, so it is not changed.
        install_sandbox() {
          sudo -n apt-get update -qq &&
            sudo -n apt-get install -y -qq bubblewrap socat &&
            sudo -n sysctl -q -e -w kernel.apparmor_restrict_unprivileged_userns=0
        }
        if [[ ${RUNNER_OS:-} == Linux && ${RUNNER_ENVIRONMENT:-} != self-hosted ]] &&
          [[ $SG_ARGS =~ --trust|--allow-tools && $SG_ARGS != *--no-sandbox* ]]; then
          install_sandbox || echo "::warning::The sandbox could not be installed."
        fi

        read -r -d '' -a more <<<"$SG_ARGS" || true
        code=0
        set -o pipefail
        {
          skillgauge "$SG_COMMAND" --format github --save-json "$work/record" ${SG_SINCE:+"--since=$SG_SINCE"} \
            ${SG_BASELINE:+"--baseline=$SG_BASELINE"} ${more[@]+"${more[@]}"} -- "$SG_PATH" 2>&1 >&3 |
            tee "$work/log" | as_text || code=$?
        } 3>&1

        key=
        [[ ${SG_COMMENT:-} != true ]] || key="${GITHUB_JOB:-} $SG_COMMAND $SG_PATH"
        if [[ -f $work/record || $code != 0 ]] && [[ -n $key${GITHUB_STEP_SUMMARY:-} ]]; then
          {
            GITHUB_TOKEN=$token skillgauge publish "$work/record" --log "$work/log" ${before:+"--since=$before"} \
              ${key:+"--comment=$key"} 2>&1 >&3 | as_text || echo "::warning::The job's summary could not be written."
          } 3>&1
        fi
        exit "$code"
