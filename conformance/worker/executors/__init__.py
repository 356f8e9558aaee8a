"""The executor of each mode."""
