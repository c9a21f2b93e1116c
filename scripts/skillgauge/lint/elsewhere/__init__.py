"""What a skill's files cause on hosts other than Claude Code. It is imported only when one of them is in play."""
