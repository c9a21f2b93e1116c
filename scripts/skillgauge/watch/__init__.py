"""Watching without being asked: unattended runs, the start-up line and the set-up check."""
