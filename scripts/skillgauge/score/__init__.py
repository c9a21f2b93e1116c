"""Evidence into a score, and `evaluate`, which gathers it."""
