"""Joining the shards of a run."""
