"""Elementwise functions, reductions and running results, as in `paddle.tensor.math`."""
