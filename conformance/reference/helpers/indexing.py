"""Checks of indices, and writes to the positions that they select."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conformance.reference.arguments import broadcast_shape, existing_axis, integer, may_refuse_high_rank
from conformance.reference.backend import Array, xp
from conformance.reference.builders import move
from conformance.reference.contract import (
    InvalidArgument,
    either,
    may_refuse,
    require,
    unspecified,
    valid_where,
)
from conformance.reference.dtypes import INTS, WIDE_INTS, DType
from conformance.reference.helpers.ties import same
from conformance.reference.tensor import Tensor, result

VECTOR_INDEX = "index of rank 1, which the docstring rules out"
Key = tuple[Any, ...]  # an index as NumPy takes it
_REPEATED_INDEX = "repeated index, at which any of the updates may win"
_FAULTS = {
    "out of bounds": "index out of range",
    "too many indices": "more indices than axes",
    "boolean index did not match": "mask of another shape",
    "could not be broadcast": "indices that do not broadcast",
    "single ellipsis": "several ellipses",
}
Positions = NDArray[Any]


def index_values(index: Tensor) -> NDArray[np.int64]:
    if index.dtype in (INTS | {DType.bool}) - WIDE_INTS:
        unspecified("index of an undocumented dtype")
    require(index.dtype in INTS, "index that is not of integers")
    values: NDArray[np.int64] = xp.to_host(index.array)
    return values


def checked_positions(values: Positions, x: Tensor, axis: int) -> Positions:
    """Checks positions along an axis of x. That negative ones count from the end is usual, but not documented."""
    length = x.shape[axis]
    inside = ((-length <= values) & (values < length)).all()
    if not inside and not prod(x.shape[:axis] + x.shape[axis + 1 :]):
        unspecified("index out of range that reaches no element")
    require(inside, "index out of range")
    if (values < 0).any():
        may_refuse("negative index, which the docstring does not mention")
    return values


def numbered(x: Tensor) -> Tensor:
    return Tensor(xp.from_host(np.arange(x.size).reshape(x.shape)), DType.int64)


def selection(x: Tensor, index: Any) -> tuple[Key, tuple[int, ...]]:
    """The checked index, and the shape of what it selects."""
    key = tuple(map(_key_item, index if isinstance(index, tuple) else (index,)))
    _check_disputed_forms(key)
    try:
        shape = np.empty(x.shape, bool)[key].shape
    except IndexError as error:
        if not x.size:
            unspecified("faulty index into an empty tensor")
        fault = next((fault for words, fault in _FAULTS.items() if words in str(error)), "faulty index")
        raise InvalidArgument(fault) from None
    may_refuse_high_rank(max(len(shape), x.ndim + sum(item is None for item in key)))
    return key, shape


def overwritten(x: Tensor, key: Key, new: Tensor) -> Tensor:
    """A copy of x with `new` at `key`."""
    return overwritten_at(x, np.asarray(np.arange(x.size).reshape(x.shape)[key]), new)


def overwritten_at(x: Tensor, targets: NDArray[np.int64], new: Tensor) -> Tensor:
    """A copy of x with `new` at flat positions. Of several writes to one place, any may win."""
    places = targets.reshape(-1)
    if len(np.unique(places)) < len(places):
        return _contested(
            x, places, move(lambda positions: np.broadcast_to(positions, targets.shape).reshape(-1), new)
        )

    def write(positions: NDArray[Any], new_positions: NDArray[Any]) -> NDArray[Any]:
        positions.reshape(-1)[targets] = new_positions
        return positions

    return move(write, x, new)


def added(x: Tensor, targets: Positions, updates: Tensor) -> Tensor:
    """`targets` holds the flat position in x of each update."""
    positions = xp.from_host(np.append(np.arange(x.size), targets))
    terms = xp.concat([xp.reshape(part.array, (-1,)) for part in (x, updates)])
    return result(
        xp.reshape(xp.scatter_add(x.size, positions, terms), tuple(x.shape)),
        x.dtype,
        (x, lambda g: g),
        (updates, lambda g: xp.reshape(xp.reshape(g, (-1,))[positions[x.size :]], tuple(updates.shape))),
    )


def at_coordinates(x: Tensor, index: Tensor) -> Tensor:
    require(index.ndim, "0-dim index")
    depth = index.shape[-1]
    require(depth <= x.ndim, "more indices than axes")
    if not x.ndim:
        may_refuse("coordinates into a 0-dim tensor")
    coordinates = index_values(index)
    columns = [checked_positions(coordinates[..., axis], x, axis) for axis in range(depth)]
    shape = index.shape[:-1] + x.shape[depth:]
    return move(lambda positions: np.broadcast_to(positions[tuple(columns)], shape), x)


def flat_positions_along(arr: Tensor, indices: Tensor, axis: int, broadcast: bool) -> Positions:
    """The flat position in arr that each index stands for."""
    require(arr.ndim == indices.ndim, "indices of another rank")
    if not arr.ndim:
        unspecified("a 0-dim tensor, which torch indexes as a vector")
    along = existing_axis(axis, arr)
    own, given = (
        [1 if dim == along else length for dim, length in enumerate(x.shape)] for x in (arr, indices)
    )
    if own != given and not (arr.size and indices.size):
        unspecified("empty tensors that differ off the axis")
    if broadcast:
        broadcast_shape(own, given)
    else:
        require(np.less_equal(given, own).all(), "indices that reach past another axis")
    key: list[Any] = list(np.indices(own if broadcast else given, sparse=True))
    key[along] = checked_positions(index_values(indices), arr, along)
    return np.asarray(numbered(arr).numpy()[tuple(key)])


def _key_item(item: Any) -> Any:
    match item:
        case slice():
            bounds = [
                None if bound is None else integer(bound) for bound in (item.start, item.stop, item.step)
            ]
            require(bounds[-1] != 0, "step of zero")
            return slice(*bounds)
        case Tensor():
            return item.numpy() if item.dtype is DType.bool else index_values(item)
        case list() | tuple() | range():
            return np.array([_key_item(part) for part in item], None if item else np.int64)
        case bool() | np.ndarray():
            return np.asarray(item)
    return item if item is None or item is Ellipsis else integer(item)


def _check_disputed_forms(key: Key) -> None:
    """Where NumPy and PyTorch differ, and the documentation takes no side."""
    places = [position for position, item in enumerate(key) if isinstance(item, int | np.ndarray)]
    numbers = [np.asarray(key[position]) for position in places if not np.ndim(key[position])]
    if 0 < len(numbers) < len(places) and places[-1] - places[0] >= len(places):
        unspecified("a number that stands apart from an array of indices")
    if any(number.dtype.kind == "b" for number in numbers):
        may_refuse("a single bool as an index")
        if len(places) > 1:
            unspecified("a single bool among other indices")


def _contested(x: Tensor, places: NDArray[np.int64], updates: Tensor) -> Tensor:
    """Writes one update to each of `places`, some of which are the same."""
    old, candidates = xp.to_host(x.array), xp.to_host(updates.array)
    writes = np.bincount(places, minlength=x.size)

    # The last write wins. The orders by size put the least and the greatest candidate last.
    by_real, by_imag = np.argsort(candidates.real), np.argsort(candidates.imag)
    in_turn = np.arange(len(places))
    order = either(in_turn, by_real, by_real[::-1], by_imag, by_imag[::-1], reason=_REPEATED_INDEX)
    sources = np.arange(x.size)
    sources[places[order]] = x.size + order
    values = xp.concat([xp.reshape(x.array, (-1,)), updates.array])[xp.from_host(sources)]

    def updates_rule(g: Array) -> Array:
        # An update that lost gets nothing or, as in torch, as much as the winner. The choices by sign give the
        # extremes of a sum of such terms, which is the gradient of a value that was broadcast.
        sent = xp.reshape(g, (-1,))[xp.from_host(places)]
        terms, won = xp.to_host(sent), sources[places] == x.size + in_turn
        signs = terms.real > 0, terms.real < 0, terms.imag > 0, terms.imag < 0
        passes = either(won, *((writes[places] == 1) | sign for sign in signs), reason=_REPEATED_INDEX)
        return xp.where(xp.from_host(passes), sent, 0)

    kept = writes.reshape(x.shape) == 0

    def is_a_candidate(outputs: Sequence[NDArray[Any]]) -> NDArray[np.bool_]:
        matches = same(outputs[0].reshape(-1)[places], candidates)
        written = np.bincount(places[matches], minlength=x.size).reshape(x.shape) > 0
        return np.asarray(np.where(kept, same(outputs[0], old), written))

    rules = (x, lambda g: xp.where(xp.from_host(kept), g, 0)), (updates, updates_rule)
    out = result(xp.reshape(values, tuple(x.shape)), x.dtype, *rules)
    return valid_where(out, is_a_candidate, _REPEATED_INDEX)
