"""Ops that make new tensors, as in `paddle.tensor.creation`."""
