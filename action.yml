name: skillgauge
description: Lint, score or evaluate Claude Code skills, and annotate the pull request
inputs:
  command:
    description: lint, score, trigger or evaluate. The last two need a login in the environment.
    default: score
  path:
    description: The skill, folder, plugin or marketplace to check
    default: .
  since:
    description: Check only what changed since this git revision
    default: ""
  baseline:
    description: A baseline file, to fail only on what is new or worse
    default: ""
  args:
    description: More flags, separated by spaces
    default: ""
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
      run: |
        read -r -d '' -a more <<<"$SG_ARGS" || true
        python3 "$GITHUB_ACTION_PATH/bin/skillgauge" "$SG_COMMAND" --format github \
          ${SG_SINCE:+"--since=$SG_SINCE"} ${SG_BASELINE:+"--baseline=$SG_BASELINE"} ${more[@]+"${more[@]}"} -- "$SG_PATH"
