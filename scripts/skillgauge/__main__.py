"""Runs the command line for `python -m skillgauge`."""

from skillgauge.cli import main

main()
