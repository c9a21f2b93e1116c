"""Form: is a skill well made, and will Claude Code load and list it?"""
