"""Blind comparison of two versions."""
