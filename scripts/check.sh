#!/usr/bin/env bash
# Runs every check and test, in an environment that the launcher builds. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=$(python3 scripts/launcher.py)
export PATH="$tools:$PATH"

mypy &
typing=$!
ruff check .
ruff format --check --quiet .
PYTHONPATH=scripts lint-imports | tail -n 20
if command -v actionlint >/dev/null; then
  actionlint examples/workflows/*.yml
else
  echo "SKIPPED: the example workflows' lint, because no actionlint is on PATH." >&2
fi
# Compile once, beside mypy, what every worker and hundreds of commands would otherwise each compile.
python -m compileall -q scripts
PYTHONPATH=scripts:tests python -c 'import preloaded'
pytest --collect-only -qq >/dev/null || true  # the real run reports a fault
wait "$typing"

# Many tests wait on a process or a retry, so more workers than cores finish sooner.
pytest -q -n "$(($(getconf _NPROCESSORS_ONLN) + 2))" "$@"

if ! python -c 'import sys; sys.path[:0] = ["tests"]; from browser import CHROMIUM; sys.exit(not CHROMIUM)'; then
  echo "SKIPPED: the HTML report's browser tests, because no chromium or google-chrome is on PATH." >&2
fi
for host in codex copilot; do
  command -v "$host" >/dev/null || echo "SKIPPED: the tests that start $host, because no $host is on PATH." >&2
done
