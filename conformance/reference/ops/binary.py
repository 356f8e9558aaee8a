"""Functions of the elements of two tensors, beyond arithmetic."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from conformance.reference.arguments import constant, converted
from conformance.reference.backend import Array, xp
from conformance.reference.contract import (
    FORMULA,
    KINK,
    either,
    may_refuse,
    require,
    unspecified,
    unspecified_where,
)
from conformance.reference.dtypes import BOOL, FLOATS, HALVES, INTS, REALS, WIDE_INTS, DType, floating
from conformance.reference.network import optional_gradient
from conformance.reference.ops.unary import CHOSEN, WIDE_REALS, analytic, flat, real_only
from conformance.reference.patterns import apply, elementwise, operands
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor


@op(WIDE_REALS - {DType.bfloat16})
def atan2(x: Tensor, y: Tensor) -> Tensor:
    """The docstring leaves the origin undefined, and differs from IEEE 754 on which side of the cut -0.0 is."""

    def turn(x: Array, y: Array) -> Array:
        undefined = (x == 0) & ((y == 0) | ((y < 0) & xp.signbit(x)))
        return unspecified_where(
            undefined, xp.atan2(x, y), "angle of the origin, or of -0.0 on the branch cut"
        )

    x, y = _alike(x, y)
    if x.shape != y.shape:
        may_refuse("shapes that differ, where the docstring promises no broadcasting")
    rules = [lambda g, out, x, y: g * y / (x * x + y * y), lambda g, out, x, y: -g * x / (x * x + y * y)]
    return apply(turn, [x, y], x.dtype if x.dtype in FLOATS else DType.float64, rules)


@analytic(
    WIDE_REALS - HALVES, [lambda g, out, x, y: g * x / out, lambda g, out, x, y: g * y / out], in_place=True
)
def hypot(x: Array, y: Array) -> Array:
    disputed = (xp.isinf(real_only(x)) & xp.isnan(y)) | (xp.isnan(x) & xp.isinf(y))
    return unspecified_where(
        disputed, xp.hypot(x, y), "infinity with NaN, on which the docstring and IEEE 754 differ"
    )


@analytic(
    WIDE_REALS, [lambda g, out, x, y: g / (1 + xp.exp(y - x)), lambda g, out, x, y: g / (1 + xp.exp(x - y))]
)
def logaddexp(x: Array, y: Array) -> Array:
    gap = xp.where(real_only(x) == y, 0, xp.abs(x - y))
    return xp.maximum(x, y) + xp.log1p(xp.exp(-gap))


@elementwise(WIDE_REALS, CHOSEN)
def fmax(x: Array, y: Array) -> Array:
    return xp.where(xp.isnan(real_only(x)) | (y > x), y, x)


@elementwise(WIDE_REALS, CHOSEN)
def fmin(x: Array, y: Array) -> Array:
    return xp.where(xp.isnan(real_only(x)) | (y < x), y, x)


@op(WIDE_REALS)
def heaviside(x: Tensor, y: Tensor) -> Tensor:
    def step(x: Array, y: Array) -> Array:
        return unspecified_where(xp.isnan(x), xp.where(x == 0, y, xp.astype(x > 0, y.dtype)), "step at NaN")

    x, y = _alike(x, y)
    y = optional_gradient(y, "value of a step function at its jump")
    return apply(step, [x, y], x.dtype, [flat, lambda g, out, x, y: xp.where(x == 0, g, 0)])


@op(BOOL | REALS, signed_zeros=True, in_place=True)
def copysign(x: Tensor, y: Tensor | float) -> Tensor:
    """Integers stay integers. Processors differ in the sign of a NaN."""

    def signed(x: Array, y: Array) -> Array:
        if xp.isdtype(x.dtype, "bool"):
            return unspecified_where(y < 0, x, "negative sign for a bool")
        size = xp.abs(real_only(x))
        negative = either(xp.signbit(y), xp.signbit(y) ^ xp.isnan(y), reason="sign of a NaN")
        return xp.where(negative, -size, size)

    def rule(g: Array, out: Array, x: Array, y: Array) -> Array:
        return g * xp.where(x == 0, either(0, 1, -1, reason=KINK), xp.sign(x) * xp.sign(out))

    if isinstance(y, Tensor):
        x, y = _alike(x, y)
    else:
        require(isinstance(y, int | float), "operand that is not a real number")
        if x.dtype not in FLOATS and not math.isfinite(y):
            may_refuse("infinity or NaN as the sign for integers")
        y = constant(float(y), DType.float64)
    return apply(signed, [x, converted(y, DType.float64)], x.dtype, [rule, flat])


@op(FLOATS - HALVES)
def nextafter(x: Tensor, y: Tensor) -> Tensor:
    """On the host, since the step is that of the tensor's own dtype."""
    x, y = _alike(x, y)
    require(x.dtype in FLOATS, "operand that is not of floats")

    def step(*arrays: Array) -> Array:
        moved = np.nextafter(*(xp.to_host(array).astype(x.dtype.storage) for array in arrays))
        return xp.from_host(np.asarray(moved, float))

    return apply(step, [x, y], x.dtype)


@op(WIDE_REALS - HALVES, in_place=True)
def ldexp(x: Tensor, y: Tensor) -> Tensor:
    require({x.dtype, y.dtype} <= BOOL | REALS, "complex operand")
    dtype = DType.float64 if DType.float64 in (x.dtype, y.dtype) else floating(x.dtype)
    rules = [lambda g, out, x, y: g * 2**y, lambda g, out, x, y: g * x * 2**y * math.log(2)]
    return apply(lambda x, y: x * 2**y, [converted(x, dtype), converted(y, dtype)], dtype, rules)


@op(FLOATS, in_place=["Tensor.lerp_"], operands=["x", "y", "weight"])
def lerp(x: Tensor, y: Tensor, weight: float | Tensor) -> Tensor:
    def between(x: Array, y: Array, weight: Array) -> Array:
        """From x, or from the nearer end."""
        from_x = x + weight * (y - x)
        from_nearer = xp.where(weight < 0.5, x + weight * (y - x), y - (y - x) * (1 - weight))
        return either(from_x, from_nearer, reason=FORMULA)

    require(x.dtype in FLOATS, "operand that is not of floats")
    if not isinstance(weight, Tensor | float):
        may_refuse("integer where a float is documented")
    tensors = _alike(x, y, weight if isinstance(weight, Tensor) else constant(weight, x.dtype))
    rules = [
        lambda g, out, x, y, weight: g * (1 - weight),
        lambda g, out, x, y, weight: g * weight,
        lambda g, out, x, y, weight: g * (y - x),
    ]
    return apply(between, tensors, tensors[0].dtype, rules)


@op(WIDE_INTS, in_place=True)
def gcd(x: Tensor, y: Tensor) -> Tensor:
    return _of_magnitudes(xp.gcd, x, y)


@op(WIDE_INTS, in_place=True)
def lcm(x: Tensor, y: Tensor) -> Tensor:
    return _of_magnitudes(lambda x, y: x // xp.where(x == 0, 1, xp.gcd(x, y)) * y, x, y)


@op(INTS, operator="lshift", in_place=True, keywords="out")
def bitwise_left_shift(x: Tensor, y: Tensor, is_arithmetic: bool = True) -> Tensor:
    """The bits that leave the dtype are lost."""

    def shift(values: Array, count: Array, bits: int) -> Array:
        moved = values << count
        return moved & 0xFF if x.dtype is DType.uint8 else moved << (64 - bits) >> (64 - bits)

    return _shifted(shift, x, y)


@op(INTS, operator="rshift", in_place=True, keywords="out")
def bitwise_right_shift(x: Tensor, y: Tensor, is_arithmetic: bool = True) -> Tensor:
    """A logical shift fills with zeros, and an arithmetic one with the sign."""

    def shift(values: Array, count: Array, bits: int) -> Array:
        if is_arithmetic:
            return values >> count
        filled = xp.full_like(values, -1) << (bits - 1 - count) << 1
        return xp.where(count == 0, values, (values >> count) & ~filled)

    return _shifted(shift, x, y)


def _alike(*values: Any) -> list[Tensor]:
    """The operands of an op that is documented for real tensors of one dtype only."""
    if not all(isinstance(value, Tensor) for value in values) or len({value.dtype for value in values}) > 1:
        unspecified("operands that are not tensors of one dtype")
    tensors = operands(*values)
    real_only(tensors[0].array)
    return tensors


def _integers(x: Tensor, y: Tensor) -> list[Tensor]:
    tensors = _alike(x, y)
    require(tensors[0].dtype in INTS, "operand that is not of integers")
    return tensors


def _of_magnitudes(function: Callable[[Array, Array], Array], x: Tensor, y: Tensor) -> Tensor:
    """The lowest integer has no magnitude in its dtype."""
    x, y = _integers(x, y)
    lowest = -x.dtype.limits.max - 1

    def checked(x: Array, y: Array) -> Array:
        unfit = (x == lowest) | (y == lowest)
        out = function(xp.abs(xp.where(unfit, 1, x)), xp.abs(xp.where(unfit, 1, y)))
        return unspecified_where(unfit, out, "lowest integer, whose magnitude overflows")

    return apply(checked, [x, y], x.dtype)


def _shifted(shift: Callable[[Array, Array, int], Array], x: Tensor, y: Tensor) -> Tensor:
    """A count as large as the width shifts every bit out, as the Array API standard implies."""
    x, y = _integers(x, y)
    bits = x.dtype.limits.bits

    def checked(values: Array, count: Array) -> Array:
        moved = shift(values, xp.clip(count, 0, bits - 1), bits)
        moved = xp.where(count >= bits, shift(moved, xp.ones_like(count), bits), moved)
        return unspecified_where(count < 0, moved, "shift by a negative count")

    return apply(checked, [x, y], x.dtype)
