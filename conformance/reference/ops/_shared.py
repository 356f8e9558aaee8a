"""Helpers that call ops, and that several families share."""

from collections.abc import Sequence
from typing import Any

from conformance.reference.ops.creation.from_data import to_tensor
from conformance.reference.tensor import Tensor


def as_tensors(inputs: Sequence[Any]) -> list[Tensor]:
    """They come one by one or in a list, and anything else becomes a tensor."""
    if (
        len(inputs) == 1
        and isinstance(inputs[0], list | tuple)
        and any(isinstance(value, Tensor) for value in inputs[0])
    ):
        inputs = inputs[0]
    return [value if isinstance(value, Tensor) else to_tensor(value) for value in inputs]
