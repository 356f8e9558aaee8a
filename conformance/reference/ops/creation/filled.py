"""Tensors that hold one value throughout, or evenly spaced values."""

from fractions import Fraction
from math import ceil, isfinite
from typing import Any

import numpy as np

from conformance.reference.arguments import Integer, Integers, constant, integer, integers
from conformance.reference.backend import xp
from conformance.reference.call_forms import loose_lengths
from conformance.reference.contract import (
    FORMULA,
    anything_where,
    either,
    may_refuse,
    raise_unspecified,
    require,
    require_room,
    unspecified,
)
from conformance.reference.dtypes import (
    BOOL,
    FLOATS,
    FULL_REALS,
    INEXACT,
    INTS,
    REALS,
    WIDE_INTS,
    DType,
    Scalar,
    as_dtype,
    default_dtype,
)
from conformance.reference.ops.creation._shared import FILL_DTYPES, dtype_among, new_leaf, unrounded_leaf
from conformance.reference.ops.creation.from_data import to_tensor
from conformance.reference.ops.manipulation.views import cast
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result

Number = Scalar | Tensor


@op(method=False, keywords="device out", rewrite=loose_lengths(0))
def empty(shape: Integers, dtype: Any = None, *, requires_grad: bool = False) -> Tensor:
    if isinstance(shape, Tensor) and shape.dtype not in WIDE_INTS:
        unspecified("undocumented dtype")
    blank = zeros(shape, dtype)
    return unrounded_leaf(
        anything_where(xp.ones_like(blank.array, dtype=xp.bool), blank.array, "uninitialised memory"),
        blank.dtype,
        requires_grad,
    )


@op(FULL_REALS | BOOL | {DType.float16}, method=False, keywords="input device")
def empty_like(x: Tensor, dtype: Any = None, *, requires_grad: bool = False) -> Tensor:
    return empty(x.shape, x.dtype if dtype is None else dtype, requires_grad=requires_grad)


@op(method=False, signed_zeros=True, keywords="device size out")
def full(
    shape: Integers, fill_value: Number, dtype: Any = None, *, place: Any = None, requires_grad: bool = False
) -> Tensor:
    lengths, value = integers(shape), _number(fill_value)
    require(all(length >= 0 for length in lengths), "negative length")
    if dtype is None and isinstance(value, bool | complex):
        unspecified("dtype that follows from a bool or a complex number")
    dtype = default_dtype() if dtype is None else as_dtype(dtype)
    if dtype not in FILL_DTYPES:
        may_refuse("undocumented dtype")
    if dtype is DType.bool and value not in (0, 1):
        may_refuse("value outside the range of the dtype")
    element = cast(to_tensor(np.asarray(value)), dtype).array
    if dtype in FLOATS and isfinite(abs(value)) and abs(value) > float(dtype.limits.max):
        unspecified("value outside the range of the dtype")
    return new_leaf(xp.broadcast_to(element, tuple(lengths)), dtype, place, requires_grad)


@op(FILL_DTYPES, method=False, signed_zeros=True, keywords="input device")
def full_like(
    x: Tensor, fill_value: Scalar, dtype: Any = None, *, place: Any = None, requires_grad: bool = False
) -> Tensor:
    return full(
        x.shape, fill_value, x.dtype if dtype is None else dtype, place=place, requires_grad=requires_grad
    )


@op(method=False, signed_zeros=True, keywords="device out", rewrite=loose_lengths(0))
def ones(shape: Integers, dtype: Any = None, *, place: Any = None, requires_grad: bool = False) -> Tensor:
    return full(shape, 1.0, dtype, place=place, requires_grad=requires_grad)


@op(FILL_DTYPES, method=False, signed_zeros=True, keywords="input device")
def ones_like(x: Tensor, dtype: Any = None, *, place: Any = None, requires_grad: bool = False) -> Tensor:
    return full_like(x, 1, dtype, place=place, requires_grad=requires_grad)


@op(method=False, signed_zeros=True, keywords="device size out", rewrite=loose_lengths(0))
def zeros(shape: Integers, dtype: Any = None, *, place: Any = None, requires_grad: bool = False) -> Tensor:
    return full(shape, 0.0, dtype, place=place, requires_grad=requires_grad)


@op(FILL_DTYPES, method=False, signed_zeros=True, keywords="input device")
def zeros_like(x: Tensor, dtype: Any = None, *, place: Any = None, requires_grad: bool = False) -> Tensor:
    return full_like(x, 0, dtype, place=place, requires_grad=requires_grad)


@op(FULL_REALS, method=False, keywords="device out")
def arange(
    start: Number = 0,
    end: Number | None = None,
    step: Number = 1,
    dtype: Any = None,
    *,
    place: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """Without a dtype, integers give int64, as in the docstring's examples."""
    given = (0, start, step) if end is None else (start, end, step)
    first, last, stride = numbers = [_number(bound) for bound in given]
    require(
        all(not isinstance(number, complex) and isfinite(number) for number in numbers),
        "bound that is not finite",
    )
    require(stride != 0, "step of zero")
    if dtype is None and any(isinstance(bound, Tensor) and bound.dtype is DType.float64 for bound in given):
        unspecified("dtype that follows from a float64 tensor")
    default = DType.int64 if all(isinstance(number, int) for number in numbers) else default_dtype()
    dtype = default if dtype is None else as_dtype(dtype)
    if dtype not in FULL_REALS:
        unspecified("undocumented dtype")
    if dtype in INTS and any(
        number % 1 or not dtype.limits.min <= number <= dtype.limits.max for number in numbers
    ):
        unspecified("bound that the dtype cannot hold")
    count = _length(first, last, stride, exact=dtype in INTS)
    require_room(count)
    positions = xp.from_host(np.arange(count))
    if dtype in INTS:
        return new_leaf(int(first) + positions * int(stride), dtype, place, requires_grad)
    # Adding the step again and again is no valid formula: its error grows until the spacing is not even.
    return new_leaf(first + xp.astype(positions, xp.float64) * stride, dtype, place, requires_grad)


@op(FULL_REALS, method=False, keywords="device out")
def range(
    start: Number = 0,
    end: Number | None = None,
    step: Number = 1,
    dtype: Any = None,
    *,
    place: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """The end is included, as the docstring's formula and examples have it, though its text does not."""
    options = {"dtype": dtype or default_dtype(), "place": place, "requires_grad": requires_grad}
    without_end = arange(start, end, step, **options)
    first, last, stride = map(_number, (0, start, step) if end is None else (start, end, step))
    steps = (Fraction(last) - Fraction(first)) / Fraction(stride)
    if steps < 0:
        unspecified("step that leads away from the end")
    return without_end if steps % 1 else arange(first, last + stride, stride, **options)


@op(FULL_REALS, method=False, keywords="device end steps out", aliases={"end": "stop", "steps": "num"})
def linspace(
    start: Number, stop: Number, num: Integer, dtype: Any = None, *, requires_grad: bool = False
) -> Tensor:
    if isinstance(num, float) or (isinstance(num, Tensor) and num.dtype not in INTS):
        unspecified("count that is not of an integer type")
    if isinstance(num, Tensor) and num.dtype is not DType.int32:
        may_refuse("count in a tensor that is not of int32")
    dtype, count = dtype_among(FULL_REALS, dtype), integer(num)
    require(count >= 0, "negative count")
    require_room(count)
    first, last = _bound(start, dtype), _bound(stop, dtype)
    steps, gaps = xp.from_host(np.arange(count)), max(count - 1, 1)
    if dtype not in INEXACT:
        if first % 1 or last % 1 or (last - first) % gaps or max(abs(first), abs(last)) > 2**52:
            raise_unspecified("evenly spaced values that have to be rounded to integers")
        return unrounded_leaf(int(first) + steps * (int(last - first) // gaps), dtype, requires_grad)
    low, high = constant(first, dtype).array, constant(last, dtype).array
    step = (high - low) / gaps
    if count > 1:
        values = either(low + steps * step, high - (gaps - steps) * step, reason=FORMULA)
    else:
        values = low + steps
    return unrounded_leaf(values, dtype, requires_grad)


@op(FULL_REALS, method=False)
def logspace(start: Number, stop: Number, num: Integer, base: Number = 10.0, dtype: Any = None) -> Tensor:
    dtype = dtype_among(FULL_REALS, dtype)
    radix = _bound(base, dtype)
    if dtype not in FLOATS or radix <= 0:
        unspecified("powers that are rounded to integers, or of a base that is not positive")
    exponents = linspace(start, stop, num, dtype if dtype in FLOATS else DType.float64)
    return result(constant(radix, exponents.dtype).array ** exponents.array, dtype)


def _number(value: Any) -> Any:
    number = value.item() if isinstance(value, Tensor | np.generic) else value
    require(isinstance(number, Scalar), "value that is not a number")
    return number


def _length(first: float, last: float, stride: float, exact: bool) -> int:
    """The docstring warns that rounding may decide whether a range of floats takes its last step."""
    steps = (Fraction(last) - Fraction(first)) / Fraction(stride)
    if not exact and any(float(np.float32(number)) != number for number in (first, last, stride)):
        rounding = 4 * float(DType.float32.limits.eps) * max(abs(first), abs(last))
        if abs((steps - round(steps)) * stride) <= rounding:
            unspecified("length that depends on rounding")
        return max(ceil((last - first) / stride), 0)
    return max(ceil(steps), 0)


def _bound(value: Any, dtype: DType) -> Any:
    number = value.item() if isinstance(value, Tensor) else value
    if isinstance(number, complex) or not isfinite(number):
        raise_unspecified("bound that is not a finite real number")
    if dtype in REALS and abs(number) > float(dtype.limits.max):
        raise_unspecified("bound that the dtype cannot hold")
    return number
