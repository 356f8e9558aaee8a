"""Holds a release against a baseline, and speaks only of what changed."""
