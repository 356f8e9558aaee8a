"""The losses of `paddle.nn.functional`."""
