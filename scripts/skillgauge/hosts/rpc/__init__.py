"""What Codex and Copilot share: each trial is one process, driven over JSON-RPC."""
