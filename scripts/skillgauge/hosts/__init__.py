"""The agents that run skills. `base` says what a host is."""
