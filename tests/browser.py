"""Finds the browsers, and moves within a report. This is read on import, before a test's environment is scrubbed."""

import os
import shutil

# The headless shell is the same engine with no window, and opens a page in under half the time.
NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, NAMES)), None)
# The path of a stock Firefox, to run the report's tests in that instead. CONTRIBUTING.md says how.
FIREFOX = os.environ.get("SKILLGAUGE_TEST_FIREFOX")


def go_to(page, address):
    """Change only the address's fragment. In Firefox, `page.goto` would wait for a load that never comes."""
    page.evaluate("to => { location.hash = to; }", address)
