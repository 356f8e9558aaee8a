"""The Paddle releases: which there are, and how each is installed, started and removed."""
