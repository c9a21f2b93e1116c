"""Finds Chromium. This is read on import, before a test's environment is scrubbed."""

import shutil

# The headless shell is the same engine with no window, and opens a page in under half the time.
NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, NAMES)), None)
