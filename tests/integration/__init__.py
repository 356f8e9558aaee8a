"""Tests on real Paddle releases."""
