"""Tensors of random numbers. Each op draws them with NumPy, and names the law that a release is held to."""

from collections.abc import Callable, Sequence
from functools import partial
from math import inf, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conformance.reference import rng
from conformance.reference.arguments import Integer, Integers, broadcast_shape, integer, integers
from conformance.reference.backend import xp
from conformance.reference.call_forms import loose_lengths
from conformance.reference.contract import (
    may_refuse,
    note_draw,
    raise_unspecified,
    require,
    require_room,
    require_specified,
    unspecified,
)
from conformance.reference.draws import Categories, Independent, Permutation
from conformance.reference.dtypes import (
    BOOL,
    COMPLEX,
    FLOATS,
    FULL_FLOATS,
    FULL_INEXACT,
    FULL_REALS,
    INEXACT,
    INTS,
    WIDE_INTS,
    WIDE_REALS,
    DType,
    as_dtype,
    default_dtype,
    real_part,
)
from conformance.reference.in_place import write_in_place
from conformance.reference.ops.math.unary import exp
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result

Values = NDArray[Any]

_random = partial(op, method=False, is_random=True)
_filling = partial(op, is_random=True)
_LIKE_INTEGERS = FULL_REALS | BOOL | {DType.float16}


@_random(FULL_FLOATS, keywords="device size out", rewrite=loose_lengths(0))
def rand(shape: Integers, dtype: Any = None, *, requires_grad: bool = False) -> Tensor:
    return _uniform(_lengths(shape), _among(FULL_FLOATS, dtype), 0, 1, requires_grad=requires_grad)


@_random(FLOATS, keywords="device")
def rand_like(input: Tensor, *, dtype: Any = None, requires_grad: bool = False) -> Tensor:
    return _uniform(input.shape, _among(FLOATS, dtype or input.dtype), 0, 1, requires_grad=requires_grad)


@_random(FULL_INEXACT, keywords="device out")
def uniform(
    shape: Integers,
    dtype: Any = None,
    min: float | Tensor = 0,
    max: float | Tensor = 1.0,
    seed: int = 0,
    *,
    requires_grad: bool = False,
) -> Tensor:
    return _uniform(_lengths(shape), _among(FULL_INEXACT, dtype), float(min), float(max), seed, requires_grad)


@_filling(FLOATS, module=None, aliases={"from": "min", "to": "max"})
def uniform_(x: Tensor, min: float = 0, max: float = 1.0, seed: int = 0) -> Tensor:
    return _fill(x, lambda: _uniform(x.shape, _among(FLOATS, x.dtype), min, max, seed))


@_random(INEXACT, keywords="device out")
def standard_normal(shape: Integers, dtype: Any = None, *, requires_grad: bool = False) -> Tensor:
    out = _normal(_lengths(shape), _among(INEXACT, dtype), 0.0, 1.0)
    out.stop_gradient = not requires_grad
    return out


@_random(INEXACT, keywords="device size out", rewrite=loose_lengths(0))
def randn(shape: Integers, dtype: Any = None, *, requires_grad: bool = False) -> Tensor:
    return standard_normal(shape, dtype, requires_grad=requires_grad)


@_random(INEXACT, keywords="input device")
def randn_like(x: Tensor, dtype: Any = None, *, requires_grad: bool = False) -> Tensor:
    return standard_normal(x.shape, dtype or x.dtype, requires_grad=requires_grad)


@_random(FULL_INEXACT, keywords="size out", operands=["mean", "std"])
def normal(mean: complex | Tensor = 0.0, std: float | Tensor = 1.0, shape: Integers | None = None) -> Tensor:
    model = next((x for x in (mean, std) if isinstance(x, Tensor)), None)
    if model is None:
        require(shape is not None, "no shape")
        dtype = DType.complex64 if isinstance(mean, complex) else default_dtype()
        return _normal(_lengths(shape), dtype, mean, _host(std))
    deviation = _host(std)
    if isinstance(std, Tensor):
        require(std.size == model.size, "mean and std of different sizes")
        require_specified(std.dtype in FULL_FLOATS, "undocumented dtype")
        deviation = deviation.reshape(model.shape)
    dtype = DType.complex64 if isinstance(mean, complex) else _among(FULL_INEXACT, model.dtype)
    return _normal(model.shape, dtype, _host(mean), deviation)


@_filling(FULL_INEXACT)
def normal_(x: Tensor, mean: complex = 0.0, std: float = 1.0) -> Tensor:
    require_specified(
        isinstance(mean, complex) == (x.dtype in COMPLEX), "mean of another kind than the tensor"
    )
    return _fill(x, lambda: _normal(x.shape, _among(INEXACT, x.dtype), mean, std))


@_random(FULL_FLOATS, operands=["mean", "std"])
def log_normal(
    mean: float | Tensor = 1.0, std: float | Tensor = 2.0, shape: Integers | None = None
) -> Tensor:
    logarithm = normal(mean, std, shape)
    require_specified(logarithm.dtype in FLOATS, "undocumented dtype")
    deviation = _host(std).reshape(logarithm.shape) if isinstance(std, Tensor) else std
    return _exponentiated(logarithm, _host(mean), deviation)


@_filling(FULL_FLOATS)
def log_normal_(x: Tensor, mean: float = 1.0, std: float = 2.0) -> Tensor:
    return _fill(x, lambda: _exponentiated(_normal(x.shape, _among(FLOATS, x.dtype), mean, std), mean, std))


@_filling(FULL_FLOATS, module=None, keywords="lambd", aliases={"lambd": "lam"})
def exponential_(x: Tensor, lam: float = 1.0) -> Tensor:
    _require_parameter(0 < lam < inf)
    values = rng.generator().exponential(1 / lam, x.shape)
    return _fill(x, lambda: _drawn(values, _among(FLOATS, x.dtype), Independent("expon", {"scale": 1 / lam})))


@_filling(FULL_FLOATS)
def cauchy_(x: Tensor, loc: float = 0, scale: float = 1) -> Tensor:
    _require_parameter(0 < scale < inf and np.isfinite(loc))
    values = loc + scale * rng.generator().standard_cauchy(x.shape)
    law = Independent("cauchy", {"loc": loc, "scale": scale})
    return _fill(x, lambda: _drawn(values, _among(FLOATS, x.dtype), law))


@_filling(FULL_FLOATS)
def geometric_(x: Tensor, probs: float | Tensor) -> Tensor:
    """Counts the trials up to the first success, and that one."""
    chance = _probabilities(probs, x.shape)
    _require_parameter(chance > 1e-6)
    values = rng.generator().geometric(chance, x.shape)
    return _fill(x, lambda: _drawn(values, _among(FLOATS, x.dtype), Independent("geom", {"p": chance})))


@_random(FULL_FLOATS)
def bernoulli(x: Tensor, p: float | Tensor | None = None) -> Tensor:
    chance = _probabilities(x if p is None else p, x.shape)
    values = rng.generator().random(x.shape) < chance
    return _drawn(values, _among(FLOATS, x.dtype), Independent("bernoulli", {"p": chance}))


@_filling(FULL_FLOATS)
def bernoulli_(x: Tensor, p: float | Tensor = 0.5) -> Tensor:
    return _fill(x, lambda: bernoulli(x, p))


@_random(WIDE_INTS, operands=["count", "prob"])
def binomial(count: Tensor, prob: Tensor) -> Tensor:
    shape = broadcast_shape(count.shape, prob.shape)
    require_specified(count.dtype in WIDE_INTS and prob.dtype in FLOATS, "undocumented dtype")
    trials, chance = _host(count), _probabilities(prob, shape)
    _require_parameter(trials >= 0)
    values = rng.generator().binomial(trials, chance, shape)
    return _drawn(values, DType.int64, Independent("binom", {"n": trials, "p": chance}))


@_random(FLOATS)
def poisson(x: Tensor) -> Tensor:
    dtype, rate = _among(FLOATS, x.dtype), _host(x)
    _require_parameter((rate >= 0) & (rate < 2.0**53))
    return _drawn(rng.generator().poisson(rate, x.shape), dtype, Independent("poisson", {"mu": rate}))


@_random(FLOATS)
def standard_gamma(x: Tensor) -> Tensor:
    dtype, concentration = _among(FLOATS, x.dtype), _host(x)
    _require_parameter((concentration > 0) & (concentration < inf))
    values = rng.generator().standard_gamma(concentration, x.shape)
    return _drawn(values, dtype, Independent("gamma", {"a": concentration}))


@_random(WIDE_INTS)
def randint(low: int = 0, high: int | None = None, shape: Integers = (1,), dtype: Any = None) -> Tensor:
    return _integers(_lengths(shape), _among(WIDE_INTS, dtype or DType.int64), low, high)


@_random(_LIKE_INTEGERS)
def randint_like(x: Tensor, low: int = 0, high: int | None = None, dtype: Any = None) -> Tensor:
    return _integers(x.shape, _among(_LIKE_INTEGERS, dtype or x.dtype), low, high)


@_filling(WIDE_REALS, module=None)
def random_(x: Tensor, from_: int = 0, to: int | None = None) -> Tensor:
    """Without `to`, the range goes as far as the dtype holds every integer."""
    end = _whole_numbers(_among(WIDE_REALS, x.dtype))[1] if to is None else to
    return _fill(x, lambda: _integers(x.shape, x.dtype, from_, end))


@_random(FULL_REALS, keywords="device out")
def randperm(n: Integer, dtype: Any = "int64", *, requires_grad: bool = False) -> Tensor:
    count = integer(n)
    require(count >= 0, "negative length")
    if not count:
        may_refuse("permutation of nothing")
    require_room(count)
    return _drawn(rng.generator().permutation(count), _among(FULL_REALS, dtype), Permutation(), requires_grad)


@_random(FULL_FLOATS, method=True, keywords="input out")
def multinomial(x: Tensor, num_samples: Integer = 1, replacement: bool = False) -> Tensor:
    count, weights = integer(num_samples), _host(x)
    require_specified(x.dtype in FLOATS and x.ndim in (1, 2) and x.size, "weights of an undocumented form")
    require(count >= 0, "negative count")
    if not count:
        may_refuse("no samples")
    require_room(count, *x.shape[:-1])
    require_specified(np.isfinite(weights.sum(-1)).all(), "weight that is not finite")
    require((weights >= 0).all() and weights.any(-1).all(), "weights that are negative or all zero")
    require(replacement or ((weights > 0).sum(-1) >= count).all(), "fewer categories than samples")
    probabilities = weights / weights.sum(-1, keepdims=True)
    if replacement:
        ends = np.cumsum(probabilities, -1)
        points = rng.generator().random((*x.shape[:-1], count)) * ends[..., -1:]
        indices = (points[..., None] >= ends[..., None, :]).sum(-1)
    else:  # The order in which waits end, at these rates, is that of drawing one after the other.
        indices = np.argsort(rng.generator().exponential(size=x.shape) / probabilities, -1)[..., :count]
    return _drawn(indices, DType.int64, Categories(probabilities, bool(replacement)))


def _drawn(
    values: Any, dtype: DType, law: Independent | Permutation | Categories, requires_grad: bool = False
) -> Tensor:
    """For a complex dtype, `values` has one more axis, with the two parts."""
    if dtype in COMPLEX:
        values = values[..., 0] + 1j * values[..., 1]
    out = result(xp.from_host(np.asarray(values, dtype.wide)), dtype)
    out.stop_gradient = not requires_grad
    note_draw(law)
    return out


def _fill(x: Tensor, draw: Callable[[], Tensor]) -> Tensor:
    return write_in_place(x, lambda _: draw(), [x], {}, keeps_dtype=True)


def _uniform(
    shape: Sequence[int], dtype: DType, low: float, high: float, seed: int = 0, requires_grad: bool = False
) -> Tensor:
    _require_parameter(low < high and max(-low, high, high - low) <= float(dtype.limits.max))
    source = np.random.default_rng(seed % 2**64) if seed else rng.generator()
    values = source.uniform(low, high, (*shape, 2) if dtype in COMPLEX else shape)
    values = np.asarray(values).astype(real_part(dtype).storage).astype(np.float64)
    values = np.where(values < high, values, low)  # Rounding must not reach the end that is excluded.
    law = Independent("uniform", {"loc": low, "scale": high - low}, excludes_top=True)
    return _drawn(values, dtype, law, requires_grad)


def _normal(shape: Sequence[int], dtype: DType, mean: Any, std: Any) -> Tensor:
    """The two parts of a complex number share the variance."""
    _require_parameter(np.isfinite(mean) & (std >= 0) & (std < inf))
    if dtype in COMPLEX:
        mean, std = np.stack([np.real(mean), np.imag(mean)], -1), np.expand_dims(std, -1) / sqrt(2)
        shape = (*shape, 2)
    values = mean + std * rng.generator().standard_normal(shape)
    return _drawn(values, dtype, Independent("norm", {"loc": mean, "scale": std}))


def _exponentiated(logarithm: Tensor, mean: Any, std: Any) -> Tensor:
    _require_parameter(std > 0)
    require_specified(np.all(np.abs(mean) + 9 * std < 80), "law that the dtype cannot hold")
    note_draw(Independent("lognorm", {"s": std, "scale": np.exp(mean)}))
    return exp(logarithm)


def _integers(shape: Sequence[int], dtype: DType, low: int, high: int | None) -> Tensor:
    start, end = (0, integer(low)) if high is None else (integer(low), integer(high))
    require(start < end, "empty range")
    lowest, past_highest = _whole_numbers(dtype)
    require_specified(lowest <= start and end <= past_highest, "law that the dtype cannot hold")
    values = rng.generator().integers(start, end - 1, shape, endpoint=True)
    return _drawn(values, dtype, Independent("randint", {"low": start, "high": end}))


def _whole_numbers(dtype: DType) -> tuple[int, int]:
    """Returns the range in which the dtype holds every integer, without its end."""
    if dtype is DType.bool:
        return 0, 2
    if dtype in INTS:
        return int(dtype.limits.min), int(dtype.limits.max) + 1
    return -(2 ** (dtype.limits.nmant + 1)), 2 ** (dtype.limits.nmant + 1) + 1


def _probabilities(p: float | Tensor, shape: Sequence[int]) -> Values:
    values = _host(p)
    require(broadcast_shape(values.shape, shape) == tuple(shape), "probabilities of another shape")
    require_specified(values.dtype.kind != "c", "undocumented dtype")
    _require_parameter((values >= 0) & (values <= 1))
    return values


def _require_parameter(is_valid: Any) -> None:
    """No docstring promises an error for a parameter that its law does not have."""
    require_specified(np.all(is_valid), "parameter outside the range of its law")


def _among(documented: frozenset[DType], dtype: Any) -> DType:
    found = default_dtype() if dtype is None else as_dtype(dtype)
    if found not in documented:
        # A float of another width has a meaning, which scripts rely on.
        (unspecified if found in FLOATS else raise_unspecified)("undocumented dtype")
    return found


def _lengths(shape: Any) -> list[int]:
    lengths = integers(shape)
    require(all(length >= 0 for length in lengths), "negative length")
    require_room(*lengths)
    return lengths


def _host(value: Any) -> Values:
    return xp.to_host(value.array) if isinstance(value, Tensor) else np.asarray(value)
