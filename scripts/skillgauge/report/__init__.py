"""Views of a record. Each takes the record alone, so a saved run renders as it did when it ended."""
