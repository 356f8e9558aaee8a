"""Sweeps over every op. They need no Paddle, but take too long for tests/unit, which has a sample of each."""
