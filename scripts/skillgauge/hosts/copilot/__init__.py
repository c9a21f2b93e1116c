"""GitHub's Copilot CLI, driven through the server that its SDK uses."""
