"""Tells whether Claude Code skills are well made, fire when they should, and really help.

The public Python surface is `__version__` and `skillgauge.cli.main`. Every other name is internal: programs use the
command line, its exit codes and its JSON.
"""

__version__ = "0.3.0"
