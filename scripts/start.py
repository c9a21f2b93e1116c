#!/bin/sh
# fmt: off
""":"
# Both a shell script and Python, so that it also starts where uv is the only way to a Python.
python=$(command -v python3 || {
  cd / && PATH=$PATH:$HOME/.local/bin:$HOME/.cargo/bin:/opt/homebrew/bin:/usr/local/bin &&
    uv run --no-project --quiet python -c 'import sys; print(sys.executable)'
}) && exec "$python" "$0" "$@"
echo "skillgauge: cannot set up: it needs Python 3.11 or newer, or uv" >&2
exit 3
"""
# fmt: on

# The skillgauge command, for a copy of the plugin that has no bin folder.

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))

import launcher

launcher.main(sys.argv[1:])
