"""The error function, the gamma function and its relatives, and Bessel functions."""

import math

from conformance.reference.backend import Array, xp
from conformance.reference.builders import analytic, apply, operands
from conformance.reference.contract import (
    FORMULA,
    KINK,
    add_trait,
    either,
    may_refuse,
    require,
    unspecified,
    unspecified_where,
)
from conformance.reference.dtypes import FLOATS, FULL_FLOATS, HALVES, REALS
from conformance.reference.helpers.elements import real_only
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor

FAR_LEFT = -1e4  # libraries reach a negative argument of polygamma in steps of 1
_HIGHEST_ORDER = 20  # above it the factorial soon overflows
_MOST_DIMENSIONS = 1000
_OUTSIDE = "argument outside the domain of the function"
_POLE = "pole of the gamma function"


def _erf_rule(g: Array, out: Array, x: Array) -> Array:
    # A vector exp clamps its argument, so where the square overflows it may still give a denormal.
    return g * (2 / math.sqrt(math.pi)) * xp.exp(-xp.where(xp.abs(x) < 30, x * x, 900))


@analytic(REALS - HALVES, _erf_rule, in_place=["erf_"])
def erf(x: Array) -> Array:
    return xp.special.erf(real_only(x))


@analytic(
    REALS, lambda g, out, x: g * (math.sqrt(math.pi) / 2) * xp.exp(out * out), in_place=["Tensor.erfinv_"]
)
def erfinv(x: Array) -> Array:
    add_trait("at-a-pole", xp.any(xp.abs(x) == 1))
    return xp.special.erfinv(real_only(x))


@analytic(REALS, lambda g, out, x: g * _polygamma(x, 0), in_place=True)
def lgamma(x: Array) -> Array:
    return _log_gamma(x)


@analytic(FLOATS, lambda g, out, x: g * _polygamma(x, 0), in_place=True)
def gammaln(x: Array) -> Array:
    return _log_gamma(x)


@analytic(REALS, lambda g, out, x: g * _polygamma(x, 1), in_place=True)
def digamma(x: Array) -> Array:
    return _polygamma(x, 0)


@analytic(REALS - HALVES, lambda g, out, x, n: g * _polygamma(x, n + 1), in_place=True)
def polygamma(x: Array, n: int) -> Array:
    require(isinstance(n, int), "not an integer")
    require(n >= 0, "negative order")
    if n > _HIGHEST_ORDER:
        unspecified("order whose factorial may overflow")
    return _polygamma(x, n)


@analytic(FLOATS, lambda g, out, x, p: g * xp.sum(_polygamma(_half_steps(x, p), 0), axis=-1), in_place=True)
def multigammaln(x: Array, p: int) -> Array:
    """It is defined for x above (p - 1) / 2."""
    require(p >= 1, "dimension that is not positive")
    if not isinstance(p, int) or p > _MOST_DIMENSIONS:
        unspecified("dimension that is fractional or huge")
        return x
    total = xp.sum(_log_gamma(_half_steps(x, p)), axis=-1) + p * (p - 1) / 4 * math.log(math.pi)
    return unspecified_where(x <= (p - 1) / 2, total, _OUTSIDE)


@op(FULL_FLOATS, in_place=True)
def gammainc(x: Tensor, y: Tensor) -> Tensor:
    return _incomplete_gamma(x, y, upper=False)


@op(FULL_FLOATS, in_place=True)
def gammaincc(x: Tensor, y: Tensor) -> Tensor:
    return _incomplete_gamma(x, y, upper=True)


@analytic(REALS - HALVES, lambda g, out, x: g * _unscaled(xp.special.i1e(x), x), in_place=True)
def i0(x: Array) -> Array:
    return _unscaled(xp.special.i0e(real_only(x)), x)


@analytic(REALS - HALVES, lambda g, out, x: g * (_unscaled(xp.special.i0e(x), x) - _divided_by_x(out, x)))
def i1(x: Array) -> Array:
    return _unscaled(xp.special.i1e(real_only(x)), x)


def _i0e_rule(g: Array, out: Array, x: Array) -> Array:
    return g * (xp.special.i1e(x) - xp.where(x == 0, either(0, 1, -1, reason=KINK), xp.sign(x)) * out)


@analytic(REALS - HALVES, _i0e_rule)
def i0e(x: Array) -> Array:
    return xp.special.i0e(real_only(x))


@analytic(
    REALS - HALVES, lambda g, out, x: g * (xp.special.i0e(x) - xp.sign(x) * out - _divided_by_x(out, x))
)
def i1e(x: Array) -> Array:
    return xp.special.i1e(real_only(x))


def _polygamma(x: Array, n: int) -> Array:
    """Libraries differ in what they return at a pole."""
    at_pole = (real_only(x) <= 0) & (x == xp.floor(x))
    if not n:
        return unspecified_where(at_pole, xp.special.digamma(x), _POLE)
    too_far = (x < FAR_LEFT) | (x == xp.inf)
    start = xp.where(at_pole | too_far, 1, x)
    series = xp.special.zeta(xp.full_like(x, n + 1), start)
    # The terms of the series may all underflow where their sum would not.
    series = either(series, xp.where(start ** (n + 1) > 1e300, 0, series), reason=FORMULA)
    factor = (-1) ** (n + 1) * math.gamma(min(n, _HIGHEST_ORDER + 1) + 1)
    out = _undefined_where(too_far, series * factor, "argument too far out for the series of polygamma")
    return _undefined_where(at_pole, out, _POLE)


def _log_gamma(x: Array) -> Array:
    return unspecified_where(x == -xp.inf, xp.special.gammaln(real_only(x)), _OUTSIDE)


def _half_steps(x: Array, p: int) -> Array:
    return x[..., None] - xp.arange(p, dtype=xp.float64) / 2


def _incomplete_gamma(a: Tensor, limit: Tensor, upper: bool) -> Tensor:
    """Only the limit of the integral has a gradient, in Paddle as in torch."""
    require({a.dtype, limit.dtype} <= FLOATS, "operand that is not of floats")
    if a.shape != limit.shape or a.dtype is not limit.dtype:
        may_refuse("operands of different shapes or dtypes")

    def integral(limit: Array, a: Array) -> Array:
        out = either(_tail(a, limit, upper), _by_the_nearer_tail(a, limit, upper), reason=FORMULA)
        return _undefined_where(~_is_defined(a, limit), out, _OUTSIDE)

    def rule(g: Array, out: Array, limit: Array, a: Array) -> Array:
        density = xp.exp((a - 1) * xp.log(limit) - limit - xp.special.gammaln(a))
        return xp.where(_is_defined(a, limit), (-g if upper else g) * density, xp.nan)

    tensors = operands(limit, a)
    return apply(integral, tensors, tensors[0].dtype, rule)


def _unscaled(scaled: Array, x: Array) -> Array:
    """Libraries give NaN at an infinity."""
    return unspecified_where(xp.isinf(x), xp.exp(xp.abs(x)) * scaled, "Bessel function of an infinity")


def _divided_by_x(first_order: Array, x: Array) -> Array:
    return xp.where(x == 0, 0.5, first_order / x)


def _undefined_where(mask: Array, values: Array, reason: str) -> Array:
    return unspecified_where(mask, xp.where(mask, xp.nan, values), reason)


def _tail(a: Array, limit: Array, upper: bool) -> Array:
    """Near an order of 1/2 and a limit of 1, the libraries are off by hundreds of ulps. At the next order they are not."""
    tail = xp.special.gammaincc if upper else xp.special.gammainc
    inexact = (a > 0.4) & (a < 0.6) & (limit > 0.3) & (limit < 1.2)
    term = xp.exp(a * xp.log(limit) - limit - xp.special.gammaln(a + 1))
    from_next = tail(xp.where(inexact, a + 1, a), limit)
    return xp.where(inexact, from_next - term if upper else from_next + term, from_next)


def _by_the_nearer_tail(a: Array, limit: Array, upper: bool) -> Array:
    """As Cephes does it: one tail is a series times a factor that loses digits, and the other is the rest."""

    def log_factor() -> Array:
        return a * xp.log(limit) - limit - xp.special.gammaln(a)

    rounding = xp.exp(log_factor() - log_factor())
    from_below = (limit < 1) | (limit < a)
    tail = xp.where(from_below, xp.special.gammainc(a, limit), xp.special.gammaincc(a, limit))
    tail = xp.where(tail > 0, tail * rounding, tail)
    return xp.where(from_below == upper, 1 - tail, tail)


def _is_defined(a: Array, limit: Array) -> Array:
    return (a > 0) & (a < xp.inf) & (limit >= 0)
