"""The methods that write a number into a tensor, and have no plain op to derive from."""

import numpy as np

from conformance.reference.arguments import integer
from conformance.reference.contract import may_refuse, require, unspecified
from conformance.reference.dtypes import FLOATS, INTS
from conformance.reference.in_place import write_in_place
from conformance.reference.ops.subscript import Key, as_elements_of, overwritten
from conformance.reference.registry import moving
from conformance.reference.tensor import Tensor


@moving(module=None)
def fill_(x: Tensor, value: float) -> Tensor:
    return _filled(x, (...,), value)


@moving(module=None)
def zero_(x: Tensor) -> Tensor:
    return _filled(x, (...,), False)


@moving(module=None)
def fill_diagonal_(x: Tensor, value: float, offset: int = 0, wrap: bool = False) -> Tensor:
    """With `wrap`, the diagonal of a tall matrix starts again after a gap of one row, as in NumPy."""
    require(x.ndim >= 2, "tensor of a rank below 2")
    if x.ndim > 2 and len(set(x.shape)) > 1:
        unspecified("diagonal of more than two axes that differ in length")
    if integer(offset) and (wrap or x.ndim > 2):
        unspecified("offset of a diagonal that wraps, or that of no matrix")
    rows, columns, *others = np.indices(x.shape)
    chosen = (rows % (x.shape[1] + 1) if wrap else rows) + offset == columns
    for along in others:
        chosen &= along == rows
    return _filled(x, (chosen,), value)


def _filled(x: Tensor, key: Key, value: float) -> Tensor:
    require(isinstance(value, int | float), "value that is not a real number")
    if x.dtype in INTS and value % 1:
        may_refuse("value that is not whole for an integer tensor")
    if x.dtype in FLOATS and float(x.dtype.limits.max) < abs(value) < np.inf:
        unspecified("value outside the range of the dtype")
    return write_in_place(x, lambda old: overwritten(old, key, as_elements_of(x, value)), [x], {}, True)
