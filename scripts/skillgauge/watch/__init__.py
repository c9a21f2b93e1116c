"""Watching without being asked: unattended runs, their schedules and the start-up line."""
