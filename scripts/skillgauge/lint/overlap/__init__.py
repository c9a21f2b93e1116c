"""Siblings whose descriptions claim the same requests."""

from skillgauge.lint.overlap.pairs import FLOOR_THRESHOLD, OVERLAPS_PER_SKILL, WARNING_THRESHOLD, find_overlaps
from skillgauge.lint.overlap.terms import terms_of

__all__ = ["FLOOR_THRESHOLD", "OVERLAPS_PER_SKILL", "WARNING_THRESHOLD", "find_overlaps", "terms_of"]
