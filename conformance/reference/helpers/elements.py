"""The elements of tensors as arrays, checked for the kind of number that an op needs."""

from functools import partial
from typing import Any

from conformance.reference.backend import Array, xp
from conformance.reference.builders import operands
from conformance.reference.contract import KINK, either, require, unspecified
from conformance.reference.dtypes import COMPLEX, DType
from conformance.reference.tensor import Tensor


def numbers(x: Tensor) -> Array:
    """The elements, with booleans as 0 and 1."""
    return xp.astype(x.array, xp.int64) if x.dtype is DType.bool else x.array


def reals(x: Tensor) -> Array:
    """The elements, for an op that needs them to have an order."""
    require(x.dtype not in COMPLEX, "complex operand")
    return numbers(x)


def numeric(x: Array) -> Array:
    require(not xp.isdtype(x.dtype, "bool"), "bool operand")
    return x


def real_only(x: Array) -> Array:
    require(not has_complex(x), "complex operand")
    return x


def has_complex(x: Array) -> bool:
    return bool(xp.isdtype(x.dtype, "complex floating"))


def _extremum_rule(side: int, g: Array, out: Array, x: Array, y: Array) -> Array:
    """At a tie, any share of the gradient is a subgradient."""
    return xp.where(x == y, g * either(0.5, 1, 0, reason=KINK), xp.where((x, y)[side] == out, g, 0))


EXTREMUM_RULES = [partial(_extremum_rule, 0), partial(_extremum_rule, 1)]


def real_operands(*values: Any) -> list[Tensor]:
    """The operands of an op that is documented for real tensors of one dtype only."""
    if not all(isinstance(value, Tensor) for value in values) or len({value.dtype for value in values}) > 1:
        unspecified("operands that are not tensors of one dtype")
    tensors = operands(*values)
    real_only(tensors[0].array)
    return tensors
