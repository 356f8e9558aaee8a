"""The gradients that are sent back into a case's outputs. They are the same on every release and the reference."""

from __future__ import annotations

from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from conformance.worker.protocol import Packed


def upstream(output: Packed, position: int) -> Any:
    """The gradient for the output at `position`. It is exact in every dtype, and uneven, or it would hide bugs."""
    cycle, size = _cycle(output.dtype, position), prod(output.shape)
    values = cycle.copy() if size <= len(cycle) else np.tile(cycle, size // len(cycle) + 1)
    return values[:size].reshape(output.shape)


def loss_weights(output: Packed, position: int) -> Any:
    """The sum of the output times these sends it the same gradient as `upstream`."""
    return np.asarray(upstream(output, position).conj())


@lru_cache(maxsize=256)
def _cycle(dtype: str, position: int) -> Any:
    steps = np.arange(23 * 5 * 7, dtype="int64") + 5 * position
    values = (steps * 7 % 23 + 12) / 8 * np.where(steps % 5 == 2, -1, 1)
    if np.dtype(dtype).kind == "c":
        values = values + 0.25j * (steps % 7 + 1)
    if np.dtype(dtype) == np.uint16:  # A bfloat16 is the upper half of a float32.
        values = values.astype("float32").view("uint32") >> 16
    return values.astype(dtype)
