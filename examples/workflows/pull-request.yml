# Copy to .github/workflows/, and replace OWNER with where you get skillgauge from.
name: Skills
on: pull_request
permissions:
  contents: read
jobs:
  score:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: OWNER/skillgauge@main
        with:
          command: score
  changed-descriptions:
    # A pull request from a fork gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: OWNER/skillgauge@main
        env:
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
        with:
          command: trigger
          since: ${{ github.event.pull_request.base.sha }}
          args: --max-cost 3
