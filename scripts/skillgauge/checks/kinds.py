"""The registry of the kinds of check. To add a kind, subclass `Check` in a module of its own and list it here."""

from skillgauge.checks.check import Check, Focus
from skillgauge.checks.on_calls import Asked, ToolOrder, ToolUsed
from skillgauge.checks.on_text import JsonSchema, MinLength, Regex
from skillgauge.checks.on_workspace import Command, FileExists, Sha256
from skillgauge.checks.prose import AS_EXPECTED, Baseline, Prose

__all__ = ["AS_EXPECTED", "KINDS", "Check", "Command", "Focus", "Prose"]

KINDS: dict[str, type[Check]] = {
    kind.TYPE: kind
    for kind in (Regex, FileExists, MinLength, JsonSchema, Sha256, ToolUsed, ToolOrder, Asked, Command, Prose, Baseline)
}
