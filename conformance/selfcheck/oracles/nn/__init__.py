"""The oracles of the ops in `reference/ops/nn`."""
