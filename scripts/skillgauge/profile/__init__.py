"""How a system prompt, agent or skill behaves, on six axes."""
