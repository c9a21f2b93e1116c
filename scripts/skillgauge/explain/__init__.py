"""Which instructions of a skill are followed, judged from task runs or from real conversations."""
