"""Comparisons, and logic on truth values and on bits."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from conformance.reference.arguments import NO_BROADCASTING, converted, promotable, promote, promote_scalars
from conformance.reference.backend import Array, xp
from conformance.reference.builders import apply, elementwise, operands
from conformance.reference.call_forms import any_out
from conformance.reference.contract import may_refuse, require, unspecified, unspecified_where
from conformance.reference.dtypes import (
    ALL,
    BOOL,
    COMPLEX,
    FLOATS_BUT_BFLOAT,
    FULL_REALS,
    INTS,
    REALS,
    DType,
    common,
)
from conformance.reference.modules import publish
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor

Relation = Callable[[Array, Array], Array]


@op(ALL, also=["eq"], operator="eq", in_place=["equal_", "Tensor.equal_"], keywords="input other out")
def equal(x: Tensor, y: Tensor) -> Tensor:
    return _compared(operator.eq, x, y)


@op(ALL, also=["ne"], operator="ne", in_place=["not_equal_", "Tensor.not_equal_"], keywords="input other out")
def not_equal(x: Tensor, y: Tensor) -> Tensor:
    return _compared(operator.ne, x, y)


@op(
    BOOL | REALS,
    also=["lt", "less"],
    operator="lt",
    in_place=["less_than_", "Tensor.less_than_", "less_", "Tensor.less_"],
    keywords="input other out",
)
def less_than(x: Tensor, y: Tensor) -> Tensor:
    return _compared(operator.lt, x, y)


@op(
    BOOL | REALS,
    also=["le"],
    operator="le",
    in_place=["less_equal_", "Tensor.less_equal_"],
    keywords="input other out",
)
def less_equal(x: Tensor, y: Tensor) -> Tensor:
    return _compared(operator.le, x, y)


@op(
    BOOL | REALS,
    also=["gt", "greater"],
    operator="gt",
    in_place=["greater_than_", "Tensor.greater_than_"],
    keywords=dict.fromkeys(["greater_than", "gt", "greater"], "input other out"),
)
def greater_than(x: Tensor, y: Tensor) -> Tensor:
    return _compared(operator.gt, x, y)


@op(
    BOOL | REALS,
    also=["ge"],
    operator="ge",
    in_place=["greater_equal_", "Tensor.greater_equal_"],
    keywords="input other out",
)
def greater_equal(x: Tensor, y: Tensor) -> Tensor:
    return _compared(operator.ge, x, y)


@op(BOOL | FULL_REALS)
def equal_all(x: Tensor, y: Tensor) -> Tensor:
    """Tensors of different shapes are not equal, even if they broadcast."""
    if x.dtype is not y.dtype:
        may_refuse("operands of different dtypes")
    same = x.shape == y.shape and bool(xp.all(equal(x, y).array))
    return Tensor(xp.from_host(np.asarray(same)), DType.bool)


@op(FLOATS_BUT_BFLOAT)
def allclose(x: Tensor, y: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Tensor:
    return Tensor(xp.all(isclose(x, y, rtol, atol, equal_nan).array), DType.bool)


@op(COMPLEX | FLOATS_BUT_BFLOAT)
def isclose(x: Tensor, y: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Tensor:
    if x.shape != y.shape:
        may_refuse(NO_BROADCASTING)
    if x.dtype is not y.dtype:
        may_refuse("operands of different dtypes")
    x, y = operands(x, y)
    require(x.dtype is not DType.bool, "bool operand")

    def close(x: Array, y: Array) -> Array:
        within = xp.isfinite(x) & xp.isfinite(y) & (xp.abs(x - y) <= atol + rtol * xp.abs(y))
        return within | (x == y) | (xp.isnan(x) & xp.isnan(y) & bool(equal_nan))

    return apply(close, [x, y], DType.bool)


@op(ALL - {DType.uint8}, in_place=True, keywords="input other out", check_out=any_out)
def logical_and(x: Tensor, y: Tensor) -> Tensor:
    return _of_truths(operator.and_, x, y)


@op(ALL - {DType.uint8}, in_place=True, keywords="input other out", check_out=any_out)
def logical_or(x: Tensor, y: Tensor) -> Tensor:
    return _of_truths(operator.or_, x, y)


@op(ALL - {DType.uint8}, in_place=True, keywords="input other out", check_out=any_out)
def logical_xor(x: Tensor, y: Tensor) -> Tensor:
    return _of_truths(operator.xor, x, y)


@elementwise(
    ALL - {DType.uint8},
    returns=lambda dtype: DType.bool,
    in_place=True,
    keywords="input out",
    check_out=any_out,
)
def logical_not(x: Array) -> Array:
    return x == 0


@elementwise(BOOL | INTS, operator="and", in_place=True, keywords="out")
def bitwise_and(x: Array, y: Array) -> Array:
    return _bits(x) & y


@elementwise(BOOL | INTS, operator="or", in_place=True, keywords="input other out")
def bitwise_or(x: Array, y: Array) -> Array:
    return _bits(x) | y


@elementwise(BOOL | INTS, operator="xor", in_place=True, keywords="out")
def bitwise_xor(x: Array, y: Array) -> Array:
    return _bits(x) ^ y


@op(
    BOOL | INTS,
    also=["bitwise_invert"],
    operator="invert",
    in_place=True,
    keywords=dict.fromkeys(["bitwise_not", "bitwise_invert"], "out"),
)
def bitwise_not(x: Tensor) -> Tensor:
    return Tensor(x.array ^ 0xFF if x.dtype is DType.uint8 else ~_bits(x.array), x.dtype)


def _without_promotion(method: Callable[[Tensor, Any], Any]) -> Callable[[Tensor, Any], Any]:
    def call(x: Tensor, y: Any) -> Any:
        if x.dtype is DType.bool and type(y) is int:
            unspecified("bits of a bool tensor and a Python integer")
        return method(x, y)

    return call


# Neither the docstrings nor the Array API standard promote bool to integer in a bitwise op.
for _name in ("__and__", "__or__", "__xor__", "__rand__", "__ror__", "__rxor__"):
    publish(f"paddle.Tensor.{_name}", _without_promotion(getattr(Tensor, _name)))


def _compared(relation: Relation, x: Tensor, y: Tensor) -> Tensor:
    """Dtypes that Paddle does not promote may be refused, but an answer must hold for the numbers."""
    if not (isinstance(x, Tensor) and isinstance(y, Tensor)):
        may_refuse("number where a tensor is documented")
    x, y = promote_scalars(x, y)
    if {x.dtype, y.dtype} & COMPLEX and relation not in (operator.eq, operator.ne):
        unspecified("order of complex numbers")
        x, y = converted(x, DType.float64), converted(y, DType.float64)
    if promotable([x, y]):
        return apply(relation, promote([x, y]), DType.bool)
    may_refuse("dtypes that Paddle does not promote")
    dtype = _meeting_dtype(x, y)
    held = [converted(operand, dtype) for operand in (x, y)]
    moved = [converted(new, old.dtype).array != old.array for new, old in zip(held, (x, y), strict=True)]

    def unless_rounded_together(x: Array, y: Array) -> Array:
        merged = (x == y) & (moved[0] | moved[1])
        return unspecified_where(
            merged, relation(x, y), "numbers that are equal only once converted to one dtype"
        )

    if dtype in INTS and any(xp.any(mask) for mask in moved):
        unspecified("0-dim tensor outside the range of the other's dtype")
    return apply(unless_rounded_together, held, DType.bool)


def _of_truths(relation: Relation, x: Tensor, y: Tensor) -> Tensor:
    if x.dtype is not y.dtype:
        may_refuse("operands of different dtypes")
    return apply(lambda x, y: relation(x != 0, y != 0), [x, y], DType.bool)


def _bits(x: Array) -> Array:
    require(xp.isdtype(x.dtype, ("bool", "integral")), "operand that is not of integers")
    return x


def _meeting_dtype(x: Tensor, y: Tensor) -> DType:
    """The coarsest in which a release may compare: a 0-dim tensor yields to an array, as a number does."""
    number, array = sorted((x, y), key=lambda operand: operand.ndim)
    yields = array.ndim and not number.ndim and number.dtype.kind <= array.dtype.kind
    return array.dtype if yields else common(x.dtype, y.dtype)
