"""Ops that make one tensor of several, or several of one."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from operator import itemgetter

import numpy as np

from conformance.reference.arguments import (
    Integer,
    Integers,
    axis_of,
    existing_axis,
    integer,
    integers,
    may_refuse_high_rank,
    require_one_dtype,
)
from conformance.reference.builders import move, reshaped
from conformance.reference.contract import may_refuse, require, require_room, unspecified
from conformance.reference.registry import moving
from conformance.reference.tensor import Tensor


@moving(also=["cat", "concatenate"], keywords="dim tensors out")
def concat(x: Sequence[Tensor], axis: Integer = 0) -> Tensor:
    require_one_dtype(x)
    along = existing_axis(axis, x[0])
    across = {(part.ndim, *part.shape[:along], *part.shape[along + 1 :]) for part in x}
    if len(across) > 1 and not all(part.size for part in x):
        unspecified("an empty tensor, which may be left out unchecked")
    require(len(across) == 1, "shapes that differ off the axis")
    return move(lambda *parts: np.concatenate(parts, along), *x)


@moving(keywords="dim tensors out")
def stack(x: Sequence[Tensor], axis: int = 0) -> Tensor:
    require_one_dtype(x)
    require(all(part.shape == x[0].shape for part in x), "tensors of different shapes")
    may_refuse_high_rank(x[0].ndim + 1)
    along = axis_of(axis, x[0].ndim + 1)
    return move(lambda *parts: np.stack(parts, along), *x)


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
def split(x: Tensor, num_or_sections: Integers, axis: Integer = 0) -> list[Tensor]:
    """Into a number of equal parts, or into parts of given lengths, of which one may be -1 for the rest."""
    along = existing_axis(axis, x)
    length = x.shape[along]
    if isinstance(num_or_sections, list | tuple):
        sections = _sections(integers(num_or_sections), length)
        if len(sections) > length:
            may_refuse("more sections than elements, which the docstring rules out")
    else:
        count = integer(num_or_sections)
        require(count > 0, "count that is not positive")
        require(length % count == 0, "length that the count does not divide")
        sections = [length // count] * count
    return _parts(x, along, [slice(*ends) for ends in pairwise([0, *accumulate(sections)])])


@moving(keywords="input dim")
def chunk(x: Tensor, chunks: int, axis: Integer = 0) -> list[Tensor]:
    count, along = integer(chunks), existing_axis(axis, x)
    if count > 0 and x.shape[along] % count:
        unspecified("chunks that cannot be equal")
    return split(x, count, axis)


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
    along = existing_axis(axis, x)
    if isinstance(num_or_indices, Tensor):
        unspecified("tensor where a number or a list is documented")
    if isinstance(num_or_indices, list | tuple):
        cuts = integers(num_or_indices)
    else:
        count = integer(num_or_indices)
        require(count > 0, "count that is not positive")
        require_room(count, x.size)
        length, longer = divmod(x.shape[along], count)
        cuts = [index * length + min(index, longer) for index in range(1, count)]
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


@moving(keywords="dim")
def unbind(input: Tensor, axis: int = 0) -> list[Tensor]:
    along = existing_axis(axis, input)
    return _parts(input, along, range(input.shape[along]))


@moving()
def unstack(x: Tensor, axis: int = 0, num: int | None = None) -> list[Tensor]:
    parts = unbind(x, axis)
    require(num is None or integer(num) == len(parts), "count that is not the length of the axis")
    return parts


def _sections(given: list[int], length: int) -> list[int]:
    require(given.count(-1) <= 1, "several lengths to infer")
    sections = [length - sum(given) - 1 if section == -1 else section for section in given]
    require(sections and min(sections) >= 0 and sum(sections) == length, "sections that do not add up")
    return sections


def _parts(x: Tensor, axis: int, keys: Sequence[int | slice]) -> list[Tensor]:
    return [move(itemgetter((*[slice(None)] * axis, key)), x) for key in keys]
