"""Which Paddle APIs a project uses. Its code is read, and never run."""
