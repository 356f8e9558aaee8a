"""Sorting and searching, as in `paddle.tensor.search`."""
