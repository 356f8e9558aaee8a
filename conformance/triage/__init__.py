"""Groups the failures of a run into findings. It needs no Paddle."""
