"""How any trial runs: its spec, its arm, the budget, reuse, shards, progress and the judge. `conduct` frames it."""
