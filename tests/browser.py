"""Finds Chromium. This is read on import, before a test's environment is scrubbed."""

import shutil

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
