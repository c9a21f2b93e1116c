"""Checks of the set-up. None calls a model."""
