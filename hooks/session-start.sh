#!/bin/sh
# Starts session_start.py on the private environment's Python. A shell script, because the machine's own python3 may
# be missing, a slow shim, or on macOS a stub that opens a dialog.
state=${SKILLGAUGE_HOME:-${XDG_STATE_HOME:-$HOME/.local/state}/skillgauge}
case $state in "~/"*) state=$HOME/${state#"~/"} ;; esac

if [ -r "$state/environments/current" ] && IFS= read -r python <"$state/environments/current" && [ -x "$python" ]; then
  "$python" -I -X utf8 "${0%/*}/session_start.py" 2>/dev/null && exit 0
  echo '{"systemMessage": "skillgauge could not check your skills. Run /evaluate-skill to set it up again or see why."}'
else
  echo '{"systemMessage": "skillgauge is not set up yet. Run /evaluate-skill to begin; the first run takes up to a minute."}'
fi
exit 0
