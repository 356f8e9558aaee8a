"""The valid answers where equal elements compete for a place.

An index is checked for what every valid one shares: it is in range, and it points at the right value. A gradient
lies between the least and the greatest that any way of breaking the ties gives its element.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conformance.reference.backend import Array, xp
from conformance.reference.contract import TIE, either, tie_order, valid_where
from conformance.reference.tensor import Tensor, result

Values = NDArray[Any]
Mask = NDArray[np.bool_]
ANY_ORDER = "elements that may come in any order"


def on_host(array: Array) -> Values:
    """A plain copy, to which neither a later write nor the judge's noise gets."""
    return np.array(xp.to_host(array))


def same(first: Values, second: Values) -> Mask:
    """A NaN ties with a NaN."""
    return np.asarray((first == second) | (np.isnan(first) & np.isnan(second)))


def points_at(indices: Values, source: Values, targets: Values, axis: int) -> Mask:
    """Where an index along `axis` is in range, and finds its target in `source`."""
    in_range = np.isin(indices, np.arange(source.shape[axis]))
    found = np.take_along_axis(source, np.where(in_range, indices, 0).astype(np.int64), axis)
    return in_range & same(found, targets)


def are_distinct(indices: Values, axis: int) -> Mask:
    """Where an index repeats no earlier one along the axis."""
    rows = np.moveaxis(indices, axis, -1)
    order = np.argsort(rows, stable=True)
    firsts = starts_of_runs(np.take_along_axis(rows, order, -1))
    return np.moveaxis(np.take_along_axis(firsts, np.argsort(order), -1), -1, axis)


def are_among(values: Values, expected: Values, axis: int) -> Mask:
    """Holds everywhere if the values are the expected ones in some order along the axis."""
    order = np.argsort(values, axis)
    agrees = same(np.take_along_axis(values, order, axis), np.sort(expected, axis))
    return np.take_along_axis(agrees, np.argsort(order, axis), axis)


def judged_by(
    output: Tensor, shape: Sequence[int], is_valid: Callable[..., Mask], reason: str = TIE
) -> Tensor:
    """Calls `valid_where` for an op whose outputs have one shape. `is_valid` gets each of them in `shape`."""

    def in_shape(outputs: Sequence[Values]) -> Mask:
        return is_valid(*(np.reshape(values, shape) for values in outputs)).reshape(output.shape)

    return valid_where(output, in_shape, reason)


def starts_of_runs(rows: Values) -> Mask:
    """The elements that differ from the one before them along the last axis."""
    starts = np.ones(rows.shape, bool)
    starts[..., 1:] = ~same(rows[..., 1:], rows[..., :-1])
    return starts


def interchangeable(x: Tensor, keys: Values, axis: int, reason: str = TIE) -> Tensor:
    """`x`, in which neighbours along the axis that have equal keys may trade places, and so gradients."""

    def rule(g: Array) -> Array:
        starts = starts_of_runs(np.moveaxis(keys, axis, -1))
        if starts.all():
            return g
        slopes = np.moveaxis(on_host(g), axis, -1).reshape(-1)
        runs = np.cumsum(starts).reshape(starts.shape) - 1
        lowest, highest = (
            xp.from_host(np.moveaxis(extreme.reduceat(slopes, np.flatnonzero(starts))[runs], -1, axis))
            for extreme in (np.minimum, np.maximum)
        )
        return either(g, lowest, highest, reason=reason)

    return result(x.array, x.dtype, (x, rule))


def one_of(rows: Tensor, candidates: Mask) -> tuple[Tensor, Values]:
    """Any one candidate along the last axis, and its position there. That axis stays, with a length of 1."""
    order = on_host(tie_order(rows.shape[-1]))
    chosen = order[candidates[..., order].argmax(-1, keepdims=True)]

    def rule(g: Array) -> Array:
        usual = xp.where(xp.from_host(np.arange(rows.shape[-1]) == chosen), g, 0)
        contested = xp.from_host(candidates & (candidates.sum(-1, keepdims=True) > 1))
        lowest = xp.where(contested, xp.where(g < 0, g, 0), usual)
        highest = xp.where(contested, xp.where(g > 0, g, 0), usual)
        return either(usual, lowest, highest, reason=TIE)

    values = xp.from_host(np.take_along_axis(on_host(rows.array), chosen, -1))
    return result(values, rows.dtype, (rows, rule)), chosen
