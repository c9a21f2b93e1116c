"""The only code that starts Claude Code or calls the API."""
