"""Finding and parsing skills."""
