"""From finding to fix: starting, drafting, mining, auditing, tuning, refining and packaging."""
