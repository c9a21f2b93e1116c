"""Runs the command line in a fork of a process that has imported it, which halves the suite's time.

The Anthropic SDK alone takes seconds to import. Tests of start-up, signals and locales start a new Python.
"""

import multiprocessing
import os
import sys
import tempfile

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["forked", "preloaded"])


def run_forked(arguments, cwd, environment, timeout_s, kept_answers=None):
    """Return the exit code, standard output and standard error. remembered.py explains `kept_answers`."""
    with tempfile.NamedTemporaryFile() as out, tempfile.NamedTemporaryFile() as err:
        process = PROCESSES.Process(target=_main, args=(arguments, cwd, environment, out.name, err.name, kept_answers))
        process.start()
        process.join(timeout_s)
        process.kill()
        return process.exitcode, *(file.read().decode().replace("\r\n", "\n") for file in (out, err))


def _main(arguments, cwd, environment, out, err, kept_answers):
    from remembered import remember_in
    from skillgauge.cli import main

    if kept_answers:
        remember_in(kept_answers)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)
    tempfile.tempdir = None
    for descriptor, name in enumerate((os.devnull, out, err)):
        os.dup2(os.open(name, os.O_RDWR), descriptor)
    sys.argv[1:] = arguments
    main()
