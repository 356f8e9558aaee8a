"""The functions of `paddle.nn.functional`."""
