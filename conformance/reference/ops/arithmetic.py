from conformance.reference.arguments import constant, promotable
from conformance.reference.backend import Array, xp
from conformance.reference.contract import either, may_refuse, require, unspecified, unspecified_where
from conformance.reference.dtypes import ALL, COMPLEX, INTS, NUMBERS, REALS, Scalar, floating
from conformance.reference.patterns import apply, elementwise, operands
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor


@elementwise(
    ALL,
    [lambda g, *_, alpha: g, lambda g, *_, alpha: g * alpha],
    operator="add",
    in_place=["Tensor.add_"],
    keywords="input other out",
)
def add(x: Array, y: Array, *, alpha: float = 1) -> Array:
    return x + _scaled(y, alpha)


@elementwise(
    NUMBERS,
    [lambda g, *_, alpha: g, lambda g, *_, alpha: -g * alpha],
    also=["sub"],
    operator="sub",
    in_place=True,
    keywords="out",
)
def subtract(x: Array, y: Array, *, alpha: float = 1) -> Array:
    return _counted(x) - _scaled(_counted(y), alpha)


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
    x, y = _counted(x), _divisor(y)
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


def _base_rule(g: Array, out: Array, x: Array, y: Array) -> Array:
    return xp.where(y == 0, 0, g * y * x ** (y - 1))


def _exponent_rule(g: Array, out: Array, x: Array, y: Array) -> Array:
    return g * out * xp.log(x)


def _real_power(x: Array, y: Array) -> Array:
    # Libraries take x ** 0.5 for sqrt, which differs from IEEE's pow at -inf alone.
    x, y = _counted(x), _counted(y)
    return unspecified_where((x == -xp.inf) & (xp.abs(y) == 0.5), x**y, "square root of -inf as a power")


def _complex_power(x: Array, y: Array) -> Array:
    vanishes = (x == 0) & (xp.real(y) > 0)
    reason = "complex zero to a power whose real part is not positive"
    return unspecified_where((x == 0) & ~vanishes, xp.where(vanishes, 0, x**y), reason)


def _integer_power(x: Array, y: Array) -> Array:
    return unspecified_where(y < 0, x ** xp.where(y < 0, 0, y), "negative power of an integer")


def _divided(x: Array, y: Array) -> Array:
    if xp.isdtype(x.dtype, "real floating"):
        return x / y
    return unspecified_where(y == 0, x / y, "complex division by zero")


def _floored(x: Array, y: Array) -> Array:
    x, y = _counted(x), _divisor(y)
    if _is_integer(x):
        return xp.where(y == -1, -x, x // xp.where(y == -1, 1, y))
    # The Array API standard allows Python's answer too, which differs at infinities and for 1.0 // 0.1.
    return either(xp.floor(x / y), x // y, reason="floor of the rounded or of the exact quotient")


def _truncated(x: Array, y: Array) -> Array:
    x, y = _counted(x), _divisor(y)
    if _is_integer(x):
        floored = _floored(x, y)
        return xp.where((floored < 0) & (floored * y != x), floored + 1, floored)
    return xp.trunc(x / y)


def _divisor(y: Array) -> Array:
    require(not xp.isdtype(y.dtype, "complex floating"), "complex operand")
    y = _counted(y)
    require(not (_is_integer(y) and xp.any(y == 0)), "integer division by zero")
    return y


def _scaled(y: Array, alpha: float) -> Array:
    if alpha == 1:
        return y
    if xp.isdtype(y.dtype, "bool") or (_is_integer(y) and not isinstance(alpha, int)):
        unspecified("alpha of a higher kind than the tensors")
    return y * alpha


def _counted(x: Array) -> Array:
    """Booleans as 0 and 1, for the ops that neither backend defines on them."""
    return xp.astype(x, xp.int64) if xp.isdtype(x.dtype, "bool") else x


def _is_integer(x: Array) -> bool:
    return bool(xp.isdtype(x.dtype, "integral"))
