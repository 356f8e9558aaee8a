"""Discrete Fourier transforms. Each is one complex transform, between steps that crop, pad and fold."""

from collections.abc import Callable, Sequence
from functools import partial
from math import prod
from typing import Any

import numpy as np

from conformance.reference.arguments import Integers, axis_of, distinct_axes, integers, may_refuse_high_rank
from conformance.reference.backend import xp
from conformance.reference.builders import move
from conformance.reference.contract import require, require_room, require_specified, unspecified
from conformance.reference.dtypes import FULL_FLOATS, FULL_INEXACT, DType, as_dtype, real_part
from conformance.reference.helpers.matrices import moderate_floats, to_complex
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result

Lengths = Sequence[int] | None
Transform = Callable[[Tensor, Lengths, Lengths, str], Tensor]
_fft_op = partial(op, module="paddle.fft", method=False)
_POWER_OF_COUNT = {"backward": 0, "ortho": 0.5, "forward": 1}  # by which a forward transform divides


def _complex(x: Tensor, s: Lengths, axes: Lengths, norm: str, inverse: bool) -> Tensor:
    return _transformed(x, _lengths_by_axis(x, s, axes), norm, inverse)


def _from_real(x: Tensor, s: Lengths, axes: Lengths, norm: str, inverse: bool) -> Tensor:
    """Keeps the half of the last axis from which the other follows."""
    lengths = _lengths_by_axis(x, s, axes)
    *_, last = lengths
    return _resized(_transformed(x, lengths, norm, inverse), {last: lengths[last] // 2 + 1})


def _to_real(x: Tensor, s: Lengths, axes: Lengths, norm: str, inverse: bool) -> Tensor:
    """Each term of the last axis stands for its conjugate too, unless it is its own mirror image."""
    lengths = _lengths_by_axis(x, s, axes)
    *_, last = lengths
    if s is None:
        lengths[last] = 2 * (lengths[last] - 1)
    require_specified(lengths[last] > 0, "transform of no points")
    half = _resized(moderate_floats(x), {last: lengths[last] // 2 + 1})
    twice = 2 * np.arange(lengths[last] // 2 + 1)
    counts = xp.from_host(np.where(twice % lengths[last], 2.0, 1.0).reshape(-1, *[1] * (x.ndim - last - 1)))
    folded = result(half.array * counts, half.dtype, (half, lambda g: g * counts))
    out = _transformed(folded, lengths, norm, inverse)
    return result(xp.real(out.array), real_part(out.dtype), (out, lambda g: xp.astype(g, xp.complex128)))


def _register(name: str, transform: Transform, dtypes: frozenset[DType]) -> Callable[..., Tensor]:
    """Registers the transform along one axis, along two, and along any number. Returns the first of the three."""

    def one(x: Tensor, n: int | None = None, axis: int | None = -1, norm: str = "backward") -> Tensor:
        return transform(x, None if n is None else [n], [-1 if axis is None else axis], norm)

    def two(x: Tensor, s: Lengths = None, axes: Lengths = (-2, -1), norm: str = "backward") -> Tensor:
        if any(given is not None and len(integers(given)) != 2 for given in (s, axes)) or (
            s is None and axes is None
        ):
            unspecified("not two axes")
        return transform(x, s, axes, norm)

    def many(x: Tensor, s: Lengths = None, axes: Lengths = None, norm: str = "backward") -> Tensor:
        return transform(x, s, axes, norm)

    definitions: dict[str, Callable[..., Tensor]] = {"": one, "2": two, "n": many}
    for suffix, definition in definitions.items():
        definition.__name__ = name + suffix
        definitions[suffix] = _fft_op(dtypes, keywords="input dim out")(definition)
    return definitions[""]


fft = _register("fft", partial(_complex, inverse=False), FULL_INEXACT)
ifft = _register("ifft", partial(_complex, inverse=True), FULL_INEXACT)
rfft = _register("rfft", partial(_from_real, inverse=False), FULL_FLOATS)
ihfft = _register("ihfft", partial(_from_real, inverse=True), FULL_FLOATS)
hfft = _register("hfft", partial(_to_real, inverse=False), FULL_INEXACT)
irfft = _register("irfft", partial(_to_real, inverse=True), FULL_INEXACT)


@_fft_op(FULL_FLOATS, keywords="device out")
def fftfreq(
    n: int, d: float = 1.0, dtype: Any = None, *, place: Any = None, requires_grad: bool = False
) -> Tensor:
    return _frequencies(lambda: (np.arange(n) + n // 2) % n - n // 2, n, d, dtype, requires_grad)


@_fft_op(FULL_FLOATS, keywords="device out")
def rfftfreq(
    n: int, d: float = 1.0, dtype: Any = None, *, place: Any = None, requires_grad: bool = False
) -> Tensor:
    return _frequencies(lambda: np.arange(n // 2 + 1), n, d, dtype, requires_grad)


@_fft_op(FULL_INEXACT, signed_zeros=True, complex_specials=True, keywords="input dim")
def fftshift(x: Tensor, axes: Integers | None = None) -> Tensor:
    return _shifted(np.fft.fftshift, x, axes)


@_fft_op(FULL_INEXACT, signed_zeros=True, complex_specials=True, keywords="input dim")
def ifftshift(x: Tensor, axes: Integers | None = None) -> Tensor:
    return _shifted(np.fft.ifftshift, x, axes)


def _transformed(x: Tensor, lengths: dict[int, int], norm: str, inverse: bool) -> Tensor:
    require(norm in _POWER_OF_COUNT, "unknown normalisation")
    x = to_complex(_resized(moderate_floats(x), lengths))
    if not x.size:  # which torch refuses
        return x
    divisor = prod(lengths.values()) ** (1 - _POWER_OF_COUNT[norm] if inverse else _POWER_OF_COUNT[norm])
    forward = partial(xp.fft.fftn, axes=tuple(lengths))
    backward = partial(xp.fft.ifftn, axes=tuple(lengths), norm="forward")
    there, back = (backward, forward) if inverse else (forward, backward)
    return result(there(x.array) / divisor, x.dtype, (x, lambda g: back(g) / divisor))


def _lengths_by_axis(x: Tensor, s: Lengths, axes: Lengths) -> dict[int, int]:
    """Maps each transformed axis to its length, in the order given."""
    if not all(given is None or isinstance(given, list | tuple) for given in (s, axes)):
        unspecified("number or tensor where a sequence is documented")
    given = None if s is None else integers(s)
    named = range(-(x.ndim if given is None else len(given)), 0) if axes is None else integers(axes)
    along = [axis_of(axis, x.ndim) for axis in named]
    require_specified(x.ndim and along and len(set(along)) == len(along), "no distinct axes")
    if given is not None:
        require(len(given) == len(along), "not one length for each axis")
        require_specified(-1 not in given, "length of -1, which may mean the whole axis")
        require(min(given) > 0, "length that is not positive")
    lengths = given or [x.shape[axis] for axis in along]
    require_specified(all(lengths) and all(x.shape[axis] for axis in along), "transform of no points")
    may_refuse_high_rank(x.ndim)
    return dict(zip(along, lengths, strict=True))


def _resized(x: Tensor, lengths: dict[int, int]) -> Tensor:
    """Crops the axes to these lengths, or pads them with zeros."""
    shape = [lengths.get(axis, length) for axis, length in enumerate(x.shape)]
    require_room(*shape)
    padding = [(0, max(new - old, 0)) for new, old in zip(shape, x.shape, strict=True)]
    zero = Tensor(xp.zeros((), dtype=x.array.dtype), x.dtype)
    return move(
        lambda positions, pad: np.pad(positions, padding, constant_values=pad)[tuple(map(slice, shape))],
        x,
        zero,
    )


def _frequencies(cycles: Callable[[], Any], n: int, d: float, dtype: Any, requires_grad: bool) -> Tensor:
    dtype = as_dtype(dtype or DType.float32)
    require_specified(isinstance(n, int) and n > 0 and d, "no points, or no spacing")
    require_specified(dtype in FULL_FLOATS, "undocumented dtype")
    require_room(n)
    out = Tensor(xp.from_host(cycles().astype(float)) / (n * d), dtype)
    out.stop_gradient = not requires_grad
    return out


def _shifted(shift: Callable[..., Any], x: Tensor, axes: Integers | None) -> Tensor:
    along = distinct_axes([*range(x.ndim)] if axes is None else axes, x.ndim)
    require_specified(along and not isinstance(axes, Tensor), "no axis, or a tensor for one")
    may_refuse_high_rank(x.ndim)
    return move(lambda positions: shift(positions, along), x)
