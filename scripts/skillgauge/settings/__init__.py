"""Configuration, paths and errors."""
