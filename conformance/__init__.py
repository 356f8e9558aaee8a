"""Tells which PaddlePaddle release has which bug."""
