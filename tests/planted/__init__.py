"""Faults to plant in a real Paddle, to measure how many of them a default run finds."""

from planted import elementwise, moving, reducing  # noqa: F401
