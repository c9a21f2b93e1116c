"""Past runs: listing, comparing and pruning them, and gathering what a report shows."""
