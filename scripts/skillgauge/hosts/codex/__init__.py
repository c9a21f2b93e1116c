"""OpenAI's Codex CLI, driven through `codex app-server`."""
