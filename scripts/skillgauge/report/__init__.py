"""Views of a record. None scores or reads the store, so a saved run renders as it did when it ended."""
