"""Imported once by the server that each command is forked from, so that no fork does this work again."""

import importlib
import pkgutil

import skillgauge
from skillgauge.text.patterns import _LazyPattern

for name in ("anthropic", "jsonschema", "jinja2", "pathspec", "pyromark", "yaml", "difflib"):
    importlib.import_module(name)
for found in pkgutil.walk_packages(skillgauge.__path__, "skillgauge."):
    if not found.name.endswith("__main__"):
        for value in vars(importlib.import_module(found.name)).values():
            if isinstance(value, _LazyPattern):
                value.search("")
