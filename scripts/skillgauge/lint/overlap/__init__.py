"""Siblings whose descriptions claim the same requests."""

from skillgauge.lint.overlap.pairs import FLOOR_THRESHOLD, OVERLAPS_PER_SKILL, WARNING_THRESHOLD, find_overlaps

__all__ = ["FLOOR_THRESHOLD", "OVERLAPS_PER_SKILL", "WARNING_THRESHOLD", "find_overlaps"]
