"""The oracles of the classes in `reference/nn`."""
