"""Compares two releases, for `diff`, the gate and the report."""
