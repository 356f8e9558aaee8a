"""The inputs of the ops in `reference/ops/manipulation`."""
