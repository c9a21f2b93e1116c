#!/usr/bin/env bash
# Runs every check and test, in an environment that the launcher builds. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=$(python3 scripts/launcher.py)
export PATH="$tools:$PATH"

python -m compileall -q scripts  # hundreds of commands start, and each would compile what it imports
ruff check .
ruff format --check --quiet .
mypy
PYTHONPATH=scripts lint-imports | tail -n 20
if command -v actionlint >/dev/null; then
  actionlint examples/workflows/*.yml
else
  echo "SKIPPED: the example workflows' lint, because no actionlint is on PATH." >&2
fi
# Many tests wait on a process or a retry, so more workers than cores finish sooner.
pytest -q -n "$(($(getconf _NPROCESSORS_ONLN) + 2))" "$@"

if ! python -c 'import sys; sys.path[:0] = ["tests"]; from browser import CHROMIUM; sys.exit(not CHROMIUM)'; then
  echo "SKIPPED: the HTML report's browser tests, because no chromium or google-chrome is on PATH." >&2
fi
