"""Statistics, as in `paddle.tensor.stat`."""
