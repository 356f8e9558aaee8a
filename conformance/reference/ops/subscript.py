"""`x[index]` and `x[index] = value`, which follow NumPy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conformance.reference.arguments import broadcast_shape, converted, integer
from conformance.reference.backend import Array, xp
from conformance.reference.contract import (
    InvalidArgument,
    either,
    may_refuse,
    require,
    unspecified,
    valid_where,
)
from conformance.reference.dtypes import COMPLEX, INTS, DType, as_dtype
from conformance.reference.ops.shape import note_rank
from conformance.reference.patterns import move
from conformance.reference.registry import moving, publish
from conformance.reference.tensor import Tensor, result

Key = tuple[Any, ...]  # an index as NumPy takes it

INDEX_DTYPES = frozenset({DType.int32, DType.int64})

_REPEATED_INDEX = "repeated index, at which any of the updates may win"
_FAULTS = {
    "out of bounds": "index out of range",
    "too many indices": "more indices than axes",
    "boolean index did not match": "mask of another shape",
    "could not be broadcast": "indices that do not broadcast",
    "single ellipsis": "several ellipses",
}


@moving(module=None)
def __getitem__(x: Tensor, index: Any) -> Tensor:
    key, _ = selection(x, index)
    return move(lambda at: at[key], x)


@moving(module=None, mutates=True)
def __setitem__(x: Tensor, index: Any, value: Any) -> None:
    require(x.stop_gradient or x.node.edges, "write to a leaf that needs a gradient")
    key, shape = selection(x, index)
    new = as_elements_of(x, value)
    extra = max(new.ndim - len(shape), 0)
    if 0 in shape and tuple(new.shape) not in ((), shape):
        unspecified("value that is written nowhere")
    require(broadcast_shape(new.shape, shape) == (1,) * extra + shape, "value of another shape")
    if extra:
        may_refuse("value of a higher rank, whose leading ones NumPy drops")
    out = overwritten(x, key, move(lambda at: at.reshape(at.shape[extra:]), new))
    x.array = out.array
    if not out.stop_gradient:
        x.node, x.stop_gradient = out.node, False


# Python's own iteration would wait for an IndexError.
publish("paddle.Tensor.__iter__", lambda x: (x[at] for at in range(len(x))))


def index_values(index: Tensor) -> NDArray[np.int64]:
    if index.dtype in (INTS | {DType.bool}) - INDEX_DTYPES:
        unspecified("index of an undocumented dtype")
    require(index.dtype in INTS, "index that is not of integers")
    values: NDArray[np.int64] = xp.to_host(index.array)
    return values


def overwritten(x: Tensor, key: Key, new: Tensor) -> Tensor:
    """A copy of x with `new` at `key`."""
    return overwritten_at(x, np.asarray(np.arange(x.size).reshape(x.shape)[key]), new)


def overwritten_at(x: Tensor, targets: NDArray[np.int64], new: Tensor) -> Tensor:
    """A copy of x with `new` at flat positions. Of several writes to one place, any may win."""
    places = targets.reshape(-1)
    if len(np.unique(places)) < len(places):
        return _contested(x, places, move(lambda at: np.broadcast_to(at, targets.shape).reshape(-1), new))

    def write(at: NDArray[Any], new_at: NDArray[Any]) -> NDArray[Any]:
        at.reshape(-1)[targets] = new_at
        return at

    return move(write, x, new)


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
        matches = _equal(outputs[0].reshape(-1)[places], candidates)
        written = np.bincount(places[matches], minlength=x.size).reshape(x.shape) > 0
        return np.asarray(np.where(kept, _equal(outputs[0], old), written))

    rules = (x, lambda g: xp.where(xp.from_host(kept), g, 0)), (updates, updates_rule)
    out = result(xp.reshape(values, tuple(x.shape)), x.dtype, *rules)
    return valid_where(out, is_a_candidate, _REPEATED_INDEX)


def _equal(first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray((first == second) | (np.isnan(first) & np.isnan(second)))


def selection(x: Tensor, index: Any) -> tuple[Key, tuple[int, ...]]:
    """The checked index, and the shape of what it selects."""
    key = tuple(map(_key_item, index if isinstance(index, tuple) else (index,)))
    _note_disputes(key)
    try:
        shape = np.empty(x.shape, bool)[key].shape
    except IndexError as error:
        if not x.size:
            unspecified("faulty index into an empty tensor")
        fault = next((fault for words, fault in _FAULTS.items() if words in str(error)), "faulty index")
        raise InvalidArgument(fault) from None
    note_rank(max(len(shape), x.ndim + sum(item is None for item in key)))
    return key, shape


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
            return np.array([_key_item(one) for one in item], None if item else np.int64)
        case bool() | np.ndarray():
            return np.asarray(item)
    return item if item is None or item is Ellipsis else integer(item)


def _note_disputes(key: Key) -> None:
    """Where NumPy and PyTorch differ, and the documentation takes no side."""
    places = [at for at, item in enumerate(key) if isinstance(item, int | np.ndarray)]
    numbers = [np.asarray(key[at]) for at in places if not np.ndim(key[at])]
    if 0 < len(numbers) < len(places) and places[-1] - places[0] >= len(places):
        unspecified("a number that stands apart from an array of indices")
    if any(number.dtype.kind == "b" for number in numbers):
        may_refuse("a single bool as an index")
        if len(places) > 1:
            unspecified("a single bool among other indices")


def as_elements_of(x: Tensor, value: Any) -> Tensor:
    if isinstance(value, Tensor):
        tensor, foreign = value, value.dtype is not x.dtype
    else:
        values = np.asarray(value)
        require(values.dtype.kind in "biufc", "value that is not a number")
        dtype = as_dtype(values.dtype)
        tensor = Tensor(xp.from_host(values.view(dtype.storage).astype(dtype.wide)), dtype)
        foreign = dtype.kind > x.dtype.kind
    if foreign:
        may_refuse("value of another dtype than the tensor written to")
    if tensor.dtype in COMPLEX and x.dtype not in COMPLEX:
        unspecified("complex value for a real tensor")
    return converted(tensor, x.dtype)
