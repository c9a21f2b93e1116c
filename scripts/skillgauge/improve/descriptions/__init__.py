"""`tune`: better descriptions for a skill, or for two that compete, tested on sealed cases."""
