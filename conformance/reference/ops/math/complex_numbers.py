"""Complex numbers, taken apart and put together."""

from conformance.reference.backend import Array, xp
from conformance.reference.builders import apply, elementwise
from conformance.reference.contract import require, unspecified, unspecified_where
from conformance.reference.dtypes import (
    ALL,
    COMPLEX,
    FLOATS,
    FULL_FLOATS,
    WIDE_NUMBERS,
    DType,
    common,
    real_part,
)
from conformance.reference.helpers.elements import has_complex
from conformance.reference.ops.math.trigonometry import cos, sin
from conformance.reference.registry import moving, op
from conformance.reference.tensor import Tensor, result


@elementwise(WIDE_NUMBERS, lambda g, out, x: xp.conj(g), signed_zeros=True, complex_specials=True)
def conj(x: Array) -> Array:
    return xp.conj(x) if has_complex(x) else x


@elementwise(COMPLEX, lambda g, out, x: _widened(g), real_part, signed_zeros=True, complex_specials=True)
def real(x: Array) -> Array:
    return xp.real(_widened(x))


@elementwise(COMPLEX, lambda g, out, x: g * 1j, real_part, signed_zeros=True, complex_specials=True)
def imag(x: Array) -> Array:
    return xp.imag(_widened(x))


def _angle_rule(g: Array, out: Array, x: Array) -> Array:
    return g * 1j * x / xp.real(x * xp.conj(x)) if has_complex(x) else xp.zeros_like(g)


@elementwise(COMPLEX | FULL_FLOATS, _angle_rule, real_part)
def angle(x: Array) -> Array:
    """The docstring counts a real -0.0 as not negative, and its formula does not."""
    turn = xp.atan2(xp.imag(_widened(x)), xp.real(_widened(x)))
    return turn if has_complex(x) else unspecified_where((x == 0) & (turn != 0), turn, "angle of a real -0.0")


@elementwise(ALL, returns=lambda dtype: DType.bool)
def isreal(x: Array) -> Array:
    return xp.imag(_widened(x)) == 0


@op(FULL_FLOATS, method=False, keywords="out", operands=["real", "imag"])
def complex(real: Tensor, imag: Tensor) -> Tensor:
    _check_parts(real, imag)
    # `apply` conjugates a rule, and a real input takes the real part of what it is sent.
    return apply(
        _joined, [real, imag], common(real.dtype, DType.complex64), [lambda g, *_: g, lambda g, *_: g * 1j]
    )


@op(FULL_FLOATS, keywords="out", operands=["abs", "angle"])
def polar(abs: Tensor, angle: Tensor) -> Tensor:
    _check_parts(abs, angle)
    return complex(abs * cos(angle), abs * sin(angle))


@op(FULL_FLOATS, also=["view_as_complex"], keywords={"view_as_complex": "input"})
def as_complex(x: Tensor) -> Tensor:
    _check_parts(x, x)
    require(x.shape[-1:] == [2], "last axis of a length other than 2")
    out = _joined(x.array[..., 0], x.array[..., 1])
    return result(out, common(x.dtype, DType.complex64), (x, _parted))


@moving(COMPLEX, also=["view_as_real"], keywords={"view_as_real": "input"})
def as_real(x: Tensor) -> Tensor:
    return result(_parted(x.array), real_part(x.dtype), (x, lambda g: _joined(g[..., 0], g[..., 1])))


def _widened(x: Array) -> Array:
    return xp.astype(x, xp.complex128)


def _check_parts(first: Tensor, second: Tensor) -> None:
    if not {first.dtype, second.dtype} <= FULL_FLOATS or first.dtype is not second.dtype:
        unspecified("undocumented dtype")
    require({first.dtype, second.dtype} <= FLOATS, "operand that is not of floats")


def _joined(real: Array, imag: Array) -> Array:
    """Uses no arithmetic, in which 1j * inf has a real part of NaN."""
    return xp.reshape(xp.stack([real, imag], axis=-1), (-1,)).view(xp.complex128).reshape(tuple(real.shape))


def _parted(x: Array) -> Array:
    return xp.stack([xp.real(_widened(x)), xp.imag(_widened(x))], axis=-1)
