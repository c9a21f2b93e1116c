#!/usr/bin/env python3
"""The entry for cron, launchd and CI: `run_evals.py PATH` is `skillgauge watch PATH`."""

import os
import sys

sys.path.insert(0, os.path.dirname(os.path.realpath(__file__)))

import launcher

launcher.main(["watch", *sys.argv[1:]])
