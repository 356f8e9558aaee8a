"""Ops that move elements, as in `paddle.tensor.manipulation`."""
