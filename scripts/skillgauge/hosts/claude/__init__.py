"""Claude Code: the only code that knows its flags, events, tools and folders."""
