"""Checks a trace: a file with one call on each line."""
