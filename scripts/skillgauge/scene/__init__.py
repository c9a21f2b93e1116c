"""What surrounds a trial: its workspace, mocks, stand-in commands and sandbox."""
