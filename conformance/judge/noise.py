"""Monte Carlo arithmetic: a backend on which each operation errs as an honest kernel of some dtype may.

How far the reference's results scatter on it is the error bound of a case. So the bound follows from the dtype
and from the case itself: its conditioning, the terms that it sums, and what overflows on the way.
"""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from math import prod, sqrt
from typing import Any, NoReturn

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import NDArray

from conformance.judge.summation import error_of_sums, spread_rows
from conformance.reference.backend import Array, NumPy
from conformance.reference.dtypes import HALVES, DType

_EXACT = {
    *("negative", "positive", "sign", "copysign", "conjugate", "nextafter", "fmod", "remainder", "heaviside"),
    *("floor", "ceil", "trunc", "rint", "floor_divide", "maximum", "minimum", "fmax", "fmin", "clip", "fabs"),
}
_CORRECTLY_ROUNDED = {"add", "subtract", "multiply", "divide", "square", "reciprocal", "sqrt", "matmul"}
_MAY_WRAP = {"add", "subtract", "multiply", "square", "power", "negative", "absolute", "matmul"}
_ARRAYS = (np.ndarray, np.generic)
_SHORT_SUM = 8
_FLOAT64 = np.finfo(np.float64)
_seed_sequence = cache(np.random.SeedSequence)


@cache
def relative_error(dtype: DType) -> float:
    """Of one operation. Vector libraries are good to a few ULPs; 16-bit kernels compute in 32 and round once."""
    return float(dtype.limits.eps) * (2 if dtype in HALVES else 16)


@cache
def absolute_error(dtype: DType) -> float:
    """Kernels flush denormals in places, and may scale the result afterwards."""
    return float(dtype.limits.tiny) * (1 if dtype in HALVES else 16)


class Noisy(NumPy):
    """A backend whose arrays perturb the result of each operation by as much as `dtype` may round it.

    `sample` seeds the perturbations. Where kernels may go either of two ways, as at an underflow, odd samples take
    one way and even samples the other.
    """

    def __init__(self, dtype: DType, sample: int) -> None:
        self.dtype = dtype
        self.error = relative_error(dtype)
        self.limits = dtype.limits
        self.sample = sample
        self.is_odd_sample = sample % 2 == 1
        self.roundings = 0  # how many inexact operations there have been

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.Generator(np.random.PCG64(_seed_sequence(self.sample)))

    def __getattr__(self, name: str) -> Any:
        found = getattr(self.namespace, name)
        if name in ("linalg", "fft"):
            return _Normwise(self, found)
        return self._adopting(found) if callable(found) and not isinstance(found, type) else found

    def from_host(self, values: NDArray[Any]) -> Array:
        return self.adopt(np.array(values))

    def scatter_add(self, size: int, positions: Array, values: Array) -> Array:
        positions, values = np.asarray(positions), np.asarray(values)
        total = super().scatter_add(size, positions, values)
        if values.dtype.kind not in "fc":
            return self.adopt(total)
        terms = np.bincount(positions, minlength=size)
        magnitude = super().scatter_add(size, positions, _finite_magnitude(values))
        fullest = values[positions == terms.argmax()] if size else values
        error = self._error_of_sums(fullest.size, lambda: fullest.reshape(1, -1))
        return self.adopt(np.where(terms > 1, self.summed(total, magnitude, error), total))

    def adopt(self, value: Any) -> Any:
        """Makes the arrays in `value` noisy ones, so that what is done to them comes back to `apply`."""
        if isinstance(value, _ARRAYS):
            array = np.asarray(value).view(_NoisyArray)
            array.backend = self
            return array
        return type(value)(map(self.adopt, value)) if type(value) in (list, tuple) else value

    def apply(self, ufunc: np.ufunc, method: str, inputs: list[Any], options: dict[str, Any]) -> Any:
        """Runs a ufunc on plain arrays, and adds the error that a kernel may make."""
        run, name = getattr(ufunc, method), ufunc.__name__
        # A kernel may round a Python number before it cancels.
        if self.is_odd_sample and name in (
            "add",
            "subtract",
        ):
            inputs = [float(self.limits.dtype.type(x)) if type(x) is float else x for x in inputs]
        out = run(*inputs, **options)
        kind = np.asarray(out).dtype.kind
        if kind == "i" and name in _MAY_WRAP:
            shadow = run(*(np.asarray(x, np.float64) for x in inputs), **{**options, "dtype": None})
            return np.where(np.abs(shadow) >= 2.0**63, self.rng.integers(2**62, size=np.shape(out)), out)
        if kind not in "fc" or name in _EXACT or (name == "absolute" and not np.iscomplexobj(inputs[0])):
            return out
        if name == "matmul" or (name == "add" and method != "__call__"):
            if name == "matmul":
                length, terms = inputs[0].shape[-1], partial(_terms_of_product, *inputs)
            else:
                axis = options.get("axis", 0)
                length, terms = _length_along(inputs[0], axis), partial(_terms_along, inputs[0], axis)
            magnitude = np.abs(run(*map(_finite_magnitude, inputs), **options))
            if name == "matmul" and self.rng.integers(2):  # Its products may underflow.
                out = np.where((magnitude < float(self.limits.tiny)) & np.isfinite(out), 0, out)
            return self.summed(out, magnitude, self._error_of_sums(length, terms))
        if name == "multiply" and method != "__call__":
            return self._multiplied(out, lambda x: np.abs(run(x, **options)), np.abs(inputs[0]))
        if name in _CORRECTLY_ROUNDED:
            return self._in_range(self._perturbed(out), inputs, sums=name in ("add", "subtract"))
        out = run(*map(self._perturbed, inputs), **options)
        return self._in_range(out * (1 + self.noise(out)), inputs, sums=False)

    def noise(self, like: Any) -> Any:
        self.roundings += 1
        like = np.asarray(like)
        noise = self.rng.uniform(-self.error, self.error, like.shape)
        return noise + 1j * self.noise(like.real) if like.dtype.kind == "c" else noise

    def summed(self, total: Any, magnitude: Any, error: float) -> Any:
        """`error` is a share of the terms' `magnitude`. The total is rounded once more at the end."""
        perturbed = total + (magnitude * error / self.error + _finite_magnitude(total)) * self.noise(total)
        return np.where(magnitude > float(self.limits.max), _anything(total, self.is_odd_sample), perturbed)

    def _error_of_sums(self, length: int, terms: Callable[[], NDArray[Any]]) -> float:
        """The worst case will do for a short sum. In a long one, the terms' own errors partly cancel."""
        if length <= _SHORT_SUM or not (rows := terms()).size:
            return max(self.error, length * float(self.limits.eps) / 2)
        return self.error / sqrt(length / _SHORT_SUM) + error_of_sums(rows, self.dtype)

    def _multiplied(self, total: Any, product: Callable[[Any], Any], sizes: Any) -> Any:
        plain = np.where(np.isfinite(sizes) & (sizes > 0), sizes, 1)
        too_large = product(np.maximum(plain, 1)) > float(self.limits.max)
        too_small = product(np.minimum(plain, 1)) < float(self.limits.tiny)
        return np.where(
            too_large | too_small,
            _anything(total, self.is_odd_sample),
            self.summed(total, _finite_magnitude(total), sizes.size * float(self.limits.eps) / 2),
        )

    def _perturbed(self, value: Any) -> Any:
        """Small integers stay as they are: they are exact in every dtype, and pow(-2, 3.0001) is NaN."""
        if np.asarray(value).dtype.kind not in "fc":
            return value
        whole = (value == np.rint(value)) & (np.abs(value) <= 256)
        return np.where(whole | ~np.isfinite(value), value, value * (1 + self.noise(value)))

    def _in_range(self, out: Any, inputs: list[Any], sums: bool) -> Any:
        """Overflows and underflows as the dtype does. Where float64 itself did, the true value is unknown."""
        size, tiny = np.abs(out), float(self.limits.tiny)
        if _all_between(tiny, size, float(self.limits.max)) and not np.iscomplexobj(out):
            return out
        plain = np.bool_(True)
        for x in inputs if np.ndim(out) >= max(map(np.ndim, inputs)) else ():
            plain = plain & np.isfinite(x) & (x != 0)
        underflows = (size < tiny) & ((size > 0) if sums else plain)
        out = np.where(underflows, tiny if self.is_odd_sample and not sums else 0, out)
        if np.iscomplexobj(out):
            # Complex arithmetic is made of real steps, which square its operands.
            lost = plain & ~(size <= float(self.limits.max))
            for x in () if sums else inputs:
                lost = lost | ((x != 0) & (np.abs(np.log(np.abs(x))) * 2 > -np.log(tiny)))
            out = np.where(lost, np.nan if self.is_odd_sample else 0, out)
        else:
            out = np.where(
                plain & np.isinf(out) & self.is_odd_sample, np.copysign(_FLOAT64.max / 2, out), out
            )
            out = np.where(np.abs(out) > float(self.limits.max), out * np.inf, out)
        return out

    def _adopting(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *args, **kwargs: self.adopt(function(*args, **kwargs))


class RoundingProbe(Noisy):
    """A backend that stops at the first inexact operation. It tells cheaply whether there is one."""

    class Rounded(BaseException):
        """It is no `Exception`, so that a case's own handlers let it through."""

    def __init__(self, dtype: DType) -> None:
        super().__init__(dtype, sample=1)

    def noise(self, like: Any) -> NoReturn:
        raise self.Rounded

    def _error_of_sums(self, length: int, terms: Callable[[], NDArray[Any]]) -> float:
        return 0


def _all_between(low: float, values: Any, high: float) -> bool:
    return not values.size or bool(low <= values.min() and values.max() <= high)


def _summed_axes(ndim: int, axis: Any) -> Sequence[int]:
    return range(ndim) if axis is None else normalize_axis_tuple(axis, ndim)


def _length_along(values: Any, axis: Any) -> int:
    shape = np.shape(values) or (1,)
    return prod(shape[summed] for summed in _summed_axes(len(shape), axis))


def _terms_along(values: Any, axis: Any) -> NDArray[Any]:
    """The terms of a reduction, with a row for each sum."""
    values = np.atleast_1d(values)
    axes, length = _summed_axes(values.ndim, axis), _length_along(values, axis)
    last = np.moveaxis(values, axes, range(-len(axes), 0))
    return np.reshape(last, (values.size // max(length, 1), length))


def _terms_of_product(left: Any, right: Any) -> NDArray[Any]:
    """The terms of `left @ right`, with a row for each of some of its elements."""
    rows = np.atleast_2d(left)[..., :, None, :]
    columns = np.atleast_2d(right.mT if right.ndim > 1 else right)[..., None, :, :]
    rows, columns = np.broadcast_arrays(rows, columns)
    *shape, length = rows.shape
    if not rows.size:
        return np.zeros((0, length))
    chosen = np.unravel_index(spread_rows(prod(shape), length), shape)
    return np.asarray(rows[chosen] * columns[chosen])


def _finite_magnitude(values: Any) -> Any:
    return np.where(np.isfinite(values), np.abs(values), 0)


def _anything(values: Any, is_odd_sample: bool) -> Any:
    """Infinitely far from the answer in some sample, whether a NaN in `values` is right or from an earlier step."""
    return np.where(np.isnan(values) & is_odd_sample, 0, np.nan)


class _NoisyArray(np.ndarray[Any, Any]):
    """An array that hands each ufunc to its backend."""

    backend: Noisy

    def __array_finalize__(self, source: Any) -> None:
        self.backend = getattr(source, "backend", None)  # type: ignore[assignment]

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        plain = [np.asarray(x) if isinstance(x, _NoisyArray) else x for x in inputs]
        target = options.pop("out", None)
        out = self.backend.apply(ufunc, method, plain, options)
        if isinstance(target, tuple) and isinstance(target[0], np.ndarray):
            target[0][...] = out
        return self.backend.adopt(out)

    def __getitem__(self, index: Any) -> Any:
        return self.backend.adopt(super().__getitem__(index))


class _Normwise:
    """LAPACK and FFTs are backward stable in norm: small entries take on the errors of large ones."""

    def __init__(self, backend: Noisy, namespace: Any) -> None:
        self.backend = backend
        self.namespace = namespace

    def __getattr__(self, name: str) -> Callable[..., Any]:
        function = getattr(self.namespace, name)
        return lambda *args, **kwargs: self._perturbed(function(*map(self._perturbed, args), **kwargs))

    def _perturbed(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self._perturbed, value))
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "fc" and value.size:
            value = np.asarray(value)
            # Independent errors cancel along a long axis, and those of a factorisation need not.
            growth = max(1, max(value.shape, default=1) ** 0.5 / 2)
            value = value + np.abs(value).max() * growth * self.backend.noise(value)
        return self.backend.adopt(value)
