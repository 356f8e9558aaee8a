"""Judges the calls that a script was recorded making, and finds those that are wrong or differ between releases."""
