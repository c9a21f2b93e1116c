# Copy to .github/workflows/, and replace OWNER with where you get skillgauge from.
name: Skill triggers
on:
  schedule:
    - cron: 0 6 * * 1
permissions:
  contents: read
env:
  SKILLGAUGE: git+https://github.com/OWNER/skillgauge
  MAX_COST: 30 # US dollars a shard, at list prices. `--dry-run` gives the estimate for yours.
jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        part: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - run: pipx install "$SKILLGAUGE"
      # --trust and a shell need a sandbox. Ubuntu 24.04 also denies it user namespaces until this setting is off.
      - if: runner.environment == 'github-hosted'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap socat
          sudo sysctl -q -e -w kernel.apparmor_restrict_unprivileged_userns=0
      # A shard that was cut short exits 3 and still has a record, which `merge` judges. A refused one has none.
      - run: |
          code=0
          skillgauge trigger . --model sonnet --shard "$PART/4" --max-cost "$MAX_COST" --format json \
            > "$RUNNER_TEMP/$PART.json" || code=$?
          if [ "$code" = 3 ] && [ -s "$RUNNER_TEMP/$PART.json" ]; then exit 0; fi
          [ "$code" = 0 ] || echo "::error::Shard $PART did not run. The cause is above; MAX_COST is its cap."
          exit "$code"
        env:
          PART: ${{ matrix.part }}
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.part }}
          path: ${{ runner.temp }}/${{ matrix.part }}.json
  merge:
    needs: shard
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: pipx install "$SKILLGAUGE"
      - uses: actions/download-artifact@v4
        with:
          path: ${{ runner.temp }}/shards
          merge-multiple: true
      - run: skillgauge merge "$RUNNER_TEMP"/shards/*.json --target .
