"""Saved runs, trials and evidence."""
