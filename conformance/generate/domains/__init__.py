"""The inputs of each op, in files named as in `reference/ops`."""
