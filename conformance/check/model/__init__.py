"""Runs a user's exported model in the Predictor of each release, and compares the results."""
