"""NumPy's ways to join tensors, to split one, and to give it more axes."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import Any

import numpy as np

from conformance.reference.arguments import Integer, Integers, integer, integers
from conformance.reference.contract import may_refuse, require, require_room, unspecified
from conformance.reference.ops.creation import to_tensor
from conformance.reference.ops.joining import concat, own_axis
from conformance.reference.ops.reduction import reshaped
from conformance.reference.ops.shape import broadcast_to, require_one_dtype
from conformance.reference.patterns import move
from conformance.reference.registry import moving
from conformance.reference.tensor import Tensor


@moving(
    keywords="input dim indices indices_or_sections sections",
    aliases={
        "indices_or_sections": "num_or_indices",
        "indices": "num_or_indices",
        "sections": "num_or_indices",
    },
)
def tensor_split(x: Tensor, num_or_indices: Integers, axis: Integer = 0) -> list[Tensor]:
    """Into a number of parts, the longer ones first, or at positions that are read as the bounds of slices."""
    along = own_axis(axis, x)
    if isinstance(num_or_indices, Tensor):
        unspecified("tensor where a number or a list is documented")
    if isinstance(num_or_indices, list | tuple):
        cuts = integers(num_or_indices)
    else:
        count = integer(num_or_indices)
        require(count > 0, "count that is not positive")
        require_room(count, x.size)
        length, longer = divmod(x.shape[along], count)
        cuts = [at * length + min(at, longer) for at in range(1, count)]
    return [
        move(itemgetter((*[slice(None)] * along, slice(*ends))), x) for ends in pairwise([0, *cuts, None])
    ]


@moving()
def hsplit(x: Tensor, num_or_indices: Integers) -> list[Tensor]:
    return tensor_split(x, num_or_indices, int(x.ndim > 1))


@moving()
def vsplit(x: Tensor, num_or_indices: Integers) -> list[Tensor]:
    require(x.ndim >= 2, "rank below 2")
    return tensor_split(x, num_or_indices, 0)


@moving()
def dsplit(x: Tensor, num_or_indices: Integers) -> list[Tensor]:
    return tensor_split(x, num_or_indices, 2)


@moving(method=False)
def hstack(x: Sequence[Tensor]) -> Tensor:
    require_one_dtype(x)
    return concat([move(np.atleast_1d, part) for part in x], int(x[0].ndim > 1))


@moving(method=False, also=["row_stack"])
def vstack(x: Sequence[Tensor]) -> Tensor:
    return concat([move(np.atleast_2d, part) for part in x], 0)


@moving(method=False)
def dstack(x: Sequence[Tensor]) -> Tensor:
    return concat([move(np.atleast_3d, part) for part in x], 2)


@moving(method=False)
def column_stack(x: Sequence[Tensor]) -> Tensor:
    return concat([part if part.ndim > 1 else reshaped(part, [part.size, 1]) for part in x], 1)


@moving()
def atleast_1d(*inputs: Any) -> Tensor | list[Tensor]:
    return _each(np.atleast_1d, inputs)


@moving()
def atleast_2d(*inputs: Any) -> Tensor | list[Tensor]:
    return _each(np.atleast_2d, inputs)


@moving()
def atleast_3d(*inputs: Any) -> Tensor | list[Tensor]:
    return _each(np.atleast_3d, inputs)


@moving(method=False)
def meshgrid(*inputs: Any, indexing: str | None = "ij") -> list[Tensor]:
    vectors = _tensors(inputs)
    require(indexing in (None, "ij", "xy"), "unknown indexing")
    if len({x.dtype for x in vectors}) != 1:
        unspecified("no tensors, or some of different dtypes")
    require(all(x.ndim <= 1 for x in vectors), "operand that is not a vector")
    if not all(x.ndim for x in vectors):
        may_refuse("0-dim tensor where a vector is documented")
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    shape = [vectors[at].size for at in axes]
    require_room(*shape)
    lines = [[length if at == axis else 1 for at, length in enumerate(shape)] for axis in axes]
    return [broadcast_to(reshaped(x, line), shape) for x, line in zip(vectors, lines, strict=True)]


def _tensors(inputs: Sequence[Any]) -> list[Tensor]:
    """They come one by one or in a list, and anything else becomes a tensor."""
    if (
        len(inputs) == 1
        and isinstance(inputs[0], list | tuple)
        and any(isinstance(value, Tensor) for value in inputs[0])
    ):
        inputs = inputs[0]
    return [value if isinstance(value, Tensor) else to_tensor(value) for value in inputs]


def _each(arrange: Callable[..., Any], inputs: Sequence[Any]) -> Tensor | list[Tensor]:
    out = [move(arrange, x) for x in _tensors(inputs)]
    return out[0] if len(out) == 1 else out
