"""Text that comes in or goes out: masking, escaping, YAML, patterns and phrases."""
