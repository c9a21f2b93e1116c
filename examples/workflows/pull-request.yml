# Copy to .github/workflows/, and replace OWNER with where you get skillgauge from.
name: Skills
on: pull_request
permissions:
  contents: read
concurrency:
  group: skills-${{ github.ref }}
  cancel-in-progress: true
jobs:
  score:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: OWNER/skillgauge@main
        with:
          command: score
  change:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    steps:
      # A pull request from a fork or from Dependabot gets no secrets.
      - id: login
        env:
          LOGIN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
        run: |
          if [ -n "$LOGIN" ]; then
            echo "found=true" >> "$GITHUB_OUTPUT"
          else
            echo "::notice::Skipped: this run has no CLAUDE_CODE_OAUTH_TOKEN, so the change was not measured."
          fi
      - if: steps.login.outputs.found == 'true'
        uses: actions/checkout@v5
        with:
          fetch-depth: 0
      # With the trials of earlier pushes, a rerun pays only for what is new, and goes on where the cap stopped it.
      - if: steps.login.outputs.found == 'true'
        uses: actions/cache/restore@v4
        with:
          path: |
            ${{ runner.temp }}/skillgauge-state/*
            !${{ runner.temp }}/skillgauge-state/environments
          key: skillgauge-${{ github.event.number }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: skillgauge-${{ github.event.number }}-
      - if: steps.login.outputs.found == 'true'
        uses: OWNER/skillgauge@main
        env:
          SKILLGAUGE_HOME: ${{ runner.temp }}/skillgauge-state
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
        with:
          command: evaluate
          # The checkout is the pull request merged into its base, so the first parent is that base.
          since: HEAD^1
          # If you add --trust or --allow-tools, the action installs the sandbox: bubblewrap and socat.
          args: --fit --max-cost 2
          comment: true
          skip-without-cases: true
      # Also after a failure, which is when the next push comes.
      - if: always() && steps.login.outputs.found == 'true'
        uses: actions/cache/save@v4
        with:
          path: |
            ${{ runner.temp }}/skillgauge-state/*
            !${{ runner.temp }}/skillgauge-state/environments
          key: skillgauge-${{ github.event.number }}-${{ github.run_id }}-${{ github.run_attempt }}
