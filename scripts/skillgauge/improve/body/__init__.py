"""`improve`: a better or a shorter body for a skill, tested on sealed cases."""
