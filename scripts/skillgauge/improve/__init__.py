"""From finding to fix: starting, drafting, auditing, tuning, refining and packaging."""
