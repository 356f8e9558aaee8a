"""Runs the user's own calls, traces and scripts on each release."""
