"""Arithmetic, and the other functions of the elements of two tensors."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from conformance.reference.arguments import constant, converted, promotable
from conformance.reference.backend import Array, xp
from conformance.reference.builders import (
    analytic,
    apply,
    elementwise,
    operands,
    optional_gradient,
    zero_gradient,
)
from conformance.reference.contract import (
    FORMULA,
    KINK,
    either,
    may_refuse,
    require,
    unspecified,
    unspecified_where,
)
from conformance.reference.dtypes import (
    ALL,
    BOOL,
    COMPLEX,
    FLOATS,
    FULL_FLOATS,
    FULL_REALS,
    INEXACT,
    INTS,
    NUMBERS,
    REALS,
    WIDE_INTS,
    WIDE_REALS,
    DType,
    Scalar,
    floating,
)
from conformance.reference.helpers.elements import EXTREMUM_RULES, real_only, real_operands
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result


@elementwise(
    ALL,
    [lambda g, *_, alpha: g, lambda g, *_, alpha: g * alpha],
    operator="add",
    in_place=["Tensor.add_"],
    keywords="input other out",
)
def add(x: Array, y: Array, *, alpha: float = 1) -> Array:
    return x + _times_alpha(y, alpha)


@op(FULL_REALS | INEXACT)
def add_n(inputs: Tensor | Sequence[Tensor]) -> Tensor:
    terms = [inputs] if isinstance(inputs, Tensor) else inputs
    require(terms, "empty list of tensors")
    if len({bool(x.size) for x in terms}) > 1:
        unspecified("an empty tensor, which may be left out unchecked")
    require(all(x.shape == terms[0].shape for x in terms), "tensors of different shapes")
    if len({x.dtype for x in terms}) > 1:
        unspecified("tensors of different dtypes")
    total = xp.sum(xp.stack([x.array for x in terms]), axis=0)
    return result(total, terms[0].dtype, *((x, lambda g: g) for x in terms))


@op(FULL_REALS)
def sums(input: Tensor | Sequence[Tensor]) -> Tensor:
    if not isinstance(input, list):
        may_refuse("terms that are not in a list")
    return add_n(input)


@elementwise(
    NUMBERS,
    [lambda g, *_, alpha: g, lambda g, *_, alpha: -g * alpha],
    also=["sub"],
    operator="sub",
    in_place=True,
    keywords="out",
)
def subtract(x: Array, y: Array, *, alpha: float = 1) -> Array:
    return _bools_as_integers(x) - _times_alpha(_bools_as_integers(y), alpha)


@elementwise(
    ALL,
    [lambda g, out, x, y: g * y, lambda g, out, x, y: g * x],
    also=["mul"],
    operator="mul",
    in_place=["multiply_", "Tensor.multiply_", "Tensor.mul_"],
    keywords=dict.fromkeys(["multiply", "mul"], "out"),
)
def multiply(x: Array, y: Array) -> Array:
    return x * y


@op(
    ALL,
    also=["div", "true_divide"],
    operator="truediv",
    in_place=["divide_", "Tensor.divide_", "div_", "Tensor.div_"],
    keywords=dict.fromkeys(["divide", "true_divide"], "input other out"),
)
def divide(x: Tensor, y: Tensor, *, rounding_mode: str | None = None) -> Tensor:
    require(rounding_mode in (None, "floor", "trunc"), "unknown rounding mode")
    if not (isinstance(x, Tensor) and isinstance(y, Tensor)):
        unspecified("number where a tensor is documented")
    x, y = operands(x, y)
    if rounding_mode is None:
        rules = [lambda g, out, x, y: g / y, lambda g, out, x, y: -g * out / y]
        return apply(_divided, [x, y], floating(x.dtype), rules)
    if x.dtype not in REALS:
        unspecified("rounding of a quotient that is not real")
    return apply(_floored if rounding_mode == "floor" else _truncated, [x, y], x.dtype)


@op(REALS, operator="floordiv", in_place=True, keywords="input other out")
def floor_divide(x: Tensor, y: Tensor | Scalar) -> Tensor:
    x, y = operands(x, y)
    if x.dtype not in REALS:
        unspecified("undocumented dtype")
    return apply(_floored, [x, y], x.dtype)


@elementwise(
    REALS,
    [lambda g, out, x, y: g, lambda g, out, x, y: -g * _floored(x, y)],
    also=["remainder", "floor_mod"],
    operator="mod",
    in_place=True,
    keywords="input other out",
)
def mod(x: Array, y: Array) -> Array:
    x, y = _bools_as_integers(x), _divisor(y)
    if _is_integer(x):
        return xp.remainder(x, xp.where(y == -1, 1, y))  # the lowest int64 by -1 kills torch
    # torch's own remainder loses digits, and fmod is exact.
    rest = xp.fmod(x, y)
    return xp.where((rest != 0) & ((rest < 0) != (y < 0)), rest + y, rest)


@op(NUMBERS, operator="pow", in_place=True, keywords="input exponent out")
def pow(x: Tensor, y: Tensor | Scalar) -> Tensor:
    """A Python exponent is cast to the dtype of x. The operator promotes x first."""
    if not isinstance(x, Tensor):
        unspecified("number where a tensor is documented")
    elif not isinstance(y, Tensor):
        if isinstance(y, complex):
            unspecified("complex Python exponent")
        y = constant(y, x.dtype)
    elif x.dtype is not y.dtype:
        require(promotable([x, y]) or not (x.ndim and y.ndim), "exponent of another dtype")
        may_refuse("exponent of another dtype than the base")
    x, y = operands(x, y)
    if x.dtype in INTS:
        return apply(_integer_power, [x, y], x.dtype)
    if x.dtype in COMPLEX:
        return apply(_complex_power, [x, y], x.dtype, [_base_rule, _exponent_rule])
    return apply(_real_power, [x, y], x.dtype, [_base_rule, _exponent_rule])


@elementwise(WIDE_REALS, EXTREMUM_RULES, keywords="out")
def maximum(x: Array, y: Array) -> Array:
    return xp.maximum(real_only(x), y)


@elementwise(WIDE_REALS, EXTREMUM_RULES, keywords="out")
def minimum(x: Array, y: Array) -> Array:
    return xp.minimum(real_only(x), y)


@elementwise(WIDE_REALS, EXTREMUM_RULES)
def fmax(x: Array, y: Array) -> Array:
    return xp.where(xp.isnan(real_only(x)) | (y > x), y, x)


@elementwise(WIDE_REALS, EXTREMUM_RULES)
def fmin(x: Array, y: Array) -> Array:
    return xp.where(xp.isnan(real_only(x)) | (y < x), y, x)


@analytic(
    WIDE_REALS, [lambda g, out, x, y: g / (1 + xp.exp(y - x)), lambda g, out, x, y: g / (1 + xp.exp(x - y))]
)
def logaddexp(x: Array, y: Array) -> Array:
    gap = xp.where(real_only(x) == y, 0, xp.abs(x - y))
    return xp.maximum(x, y) + xp.log1p(xp.exp(-gap))


@op(WIDE_REALS)
def heaviside(x: Tensor, y: Tensor) -> Tensor:
    def step(x: Array, y: Array) -> Array:
        return unspecified_where(xp.isnan(x), xp.where(x == 0, y, xp.astype(x > 0, y.dtype)), "step at NaN")

    x, y = real_operands(x, y)
    y = optional_gradient(y, "value of a step function at its jump")
    return apply(step, [x, y], x.dtype, [zero_gradient, lambda g, out, x, y: xp.where(x == 0, g, 0)])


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
        x, y = real_operands(x, y)
    else:
        require(isinstance(y, int | float), "operand that is not a real number")
        if x.dtype not in FLOATS and not math.isfinite(y):
            may_refuse("infinity or NaN as the sign for integers")
        y = constant(float(y), DType.float64)
    return apply(signed, [x, converted(y, DType.float64)], x.dtype, [rule, zero_gradient])


@op(FULL_FLOATS)
def nextafter(x: Tensor, y: Tensor) -> Tensor:
    """Computes on the host, since the step is that of the tensor's own dtype."""
    x, y = real_operands(x, y)
    require(x.dtype in FLOATS, "operand that is not of floats")

    def step(*arrays: Array) -> Array:
        moved = np.nextafter(*(xp.to_host(array).astype(x.dtype.storage) for array in arrays))
        return xp.from_host(np.asarray(moved, float))

    return apply(step, [x, y], x.dtype)


@op(FULL_REALS, in_place=True)
def ldexp(x: Tensor, y: Tensor) -> Tensor:
    require({x.dtype, y.dtype} <= BOOL | REALS, "complex operand")
    dtype = DType.float64 if DType.float64 in (x.dtype, y.dtype) else floating(x.dtype)
    rules = [lambda g, out, x, y: g * 2**y, lambda g, out, x, y: g * x * 2**y * math.log(2)]
    return apply(lambda x, y: x * 2**y, [converted(x, dtype), converted(y, dtype)], dtype, rules)


@op(FLOATS, in_place=["Tensor.lerp_"], operands=["x", "y", "weight"])
def lerp(x: Tensor, y: Tensor, weight: float | Tensor) -> Tensor:
    def between(x: Array, y: Array, weight: Array) -> Array:
        """A kernel may start from x, or from the nearer end."""
        from_x = x + weight * (y - x)
        from_nearer = xp.where(weight < 0.5, x + weight * (y - x), y - (y - x) * (1 - weight))
        return either(from_x, from_nearer, reason=FORMULA)

    require(x.dtype in FLOATS, "operand that is not of floats")
    if not isinstance(weight, Tensor | float):
        may_refuse("integer where a float is documented")
    tensors = real_operands(x, y, weight if isinstance(weight, Tensor) else constant(weight, x.dtype))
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


def _times_alpha(y: Array, alpha: float) -> Array:
    if alpha == 1:
        return y
    if xp.isdtype(y.dtype, "bool") or (_is_integer(y) and not isinstance(alpha, int)):
        unspecified("alpha of a higher kind than the tensors")
    return y * alpha


def _bools_as_integers(x: Array) -> Array:
    """Neither backend defines all of arithmetic on booleans."""
    return xp.astype(x, xp.int64) if xp.isdtype(x.dtype, "bool") else x


def _divided(x: Array, y: Array) -> Array:
    if xp.isdtype(x.dtype, "real floating"):
        return x / y
    return unspecified_where(y == 0, x / y, "complex division by zero")


def _floored(x: Array, y: Array) -> Array:
    x, y = _bools_as_integers(x), _divisor(y)
    if _is_integer(x):
        return xp.where(y == -1, -x, x // xp.where(y == -1, 1, y))
    # The Array API standard allows Python's answer too, which differs at infinities and for 1.0 // 0.1.
    return either(xp.floor(x / y), x // y, reason="floor of the rounded or of the exact quotient")


def _truncated(x: Array, y: Array) -> Array:
    x, y = _bools_as_integers(x), _divisor(y)
    if _is_integer(x):
        floored = _floored(x, y)
        return xp.where((floored < 0) & (floored * y != x), floored + 1, floored)
    return xp.trunc(x / y)


def _divisor(y: Array) -> Array:
    require(not xp.isdtype(y.dtype, "complex floating"), "complex operand")
    y = _bools_as_integers(y)
    require(not (_is_integer(y) and xp.any(y == 0)), "integer division by zero")
    return y


def _is_integer(x: Array) -> bool:
    return bool(xp.isdtype(x.dtype, "integral"))


def _integer_power(x: Array, y: Array) -> Array:
    return unspecified_where(y < 0, x ** xp.where(y < 0, 0, y), "negative power of an integer")


def _complex_power(x: Array, y: Array) -> Array:
    vanishes = (x == 0) & (xp.real(y) > 0)
    reason = "complex zero to a power whose real part is not positive"
    return unspecified_where((x == 0) & ~vanishes, xp.where(vanishes, 0, x**y), reason)


def _base_rule(g: Array, out: Array, x: Array, y: Array) -> Array:
    return xp.where(y == 0, 0, g * y * x ** (y - 1))


def _exponent_rule(g: Array, out: Array, x: Array, y: Array) -> Array:
    return g * out * xp.log(x)


def _real_power(x: Array, y: Array) -> Array:
    # Libraries take x ** 0.5 for sqrt, which differs from IEEE's pow at -inf alone.
    x, y = _bools_as_integers(x), _bools_as_integers(y)
    return unspecified_where((x == -xp.inf) & (xp.abs(y) == 0.5), x**y, "square root of -inf as a power")


def _of_magnitudes(function: Callable[[Array, Array], Array], x: Tensor, y: Tensor) -> Tensor:
    """The lowest integer has no magnitude in its dtype."""
    x, y = _integer_operands(x, y)
    lowest = -x.dtype.limits.max - 1

    def checked(x: Array, y: Array) -> Array:
        unfit = (x == lowest) | (y == lowest)
        out = function(xp.abs(xp.where(unfit, 1, x)), xp.abs(xp.where(unfit, 1, y)))
        return unspecified_where(unfit, out, "lowest integer, whose magnitude overflows")

    return apply(checked, [x, y], x.dtype)


def _shifted(shift: Callable[[Array, Array, int], Array], x: Tensor, y: Tensor) -> Tensor:
    """A count as large as the width shifts every bit out, as the Array API standard implies."""
    x, y = _integer_operands(x, y)
    bits = x.dtype.limits.bits

    def checked(values: Array, count: Array) -> Array:
        moved = shift(values, xp.clip(count, 0, bits - 1), bits)
        moved = xp.where(count >= bits, shift(moved, xp.ones_like(count), bits), moved)
        return unspecified_where(count < 0, moved, "shift by a negative count")

    return apply(checked, [x, y], x.dtype)


def _integer_operands(x: Tensor, y: Tensor) -> list[Tensor]:
    tensors = real_operands(x, y)
    require(tensors[0].dtype in INTS, "operand that is not of integers")
    return tensors
