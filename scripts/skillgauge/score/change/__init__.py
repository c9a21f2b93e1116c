"""`evaluate --since`: measuring what a change can break, against the commit that it started from."""
