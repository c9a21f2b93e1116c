"""How any measurement runs: the snapshot, concurrency, the budget, reuse, progress and the judge."""
