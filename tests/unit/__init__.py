"""Tests that need neither Paddle nor a network."""
