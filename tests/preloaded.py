"""Imported once by the server that each command is forked from, so that no fork does this work again."""

import gc
import importlib
import pkgutil

import skillgauge
from skillgauge.text import secret_spans
from skillgauge.text.patterns import _LazyPattern

LIBRARIES = ("anthropic", "jsonschema", "jinja2", "pathspec", "pyromark", "yaml", "difflib")

gc.disable()
for name in (*LIBRARIES, "webbrowser", "encodings.idna", "encodings.utf_8_sig", "remembered"):
    importlib.import_module(name)
for found in pkgutil.walk_packages(skillgauge.__path__, "skillgauge."):
    if not found.name.endswith("__main__"):
        for value in vars(importlib.import_module(found.name)).values():
            if isinstance(value, _LazyPattern):
                value.search("")
for words, rules in secret_spans._RULES.items():
    for pattern in (words, *rules):
        secret_spans._compiled(pattern)
gc.freeze()  # or a fork's first collection would copy every page
gc.enable()
