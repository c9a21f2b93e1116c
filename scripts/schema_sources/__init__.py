"""What write_schemas.py publishes. The schemas share parts here, since each published file has to stand alone."""
