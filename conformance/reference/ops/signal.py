"""`paddle.signal`: frames of a signal, their sum, and the short-time Fourier transform."""

from functools import partial
from math import prod

import numpy as np

from conformance.reference.arguments import integer
from conformance.reference.backend import Array, xp
from conformance.reference.builders import move
from conformance.reference.contract import (
    add_trait,
    either,
    may_refuse,
    require,
    require_room,
    require_specified,
    unspecified,
)
from conformance.reference.dtypes import COMPLEX, FULL_INEXACT, FULL_REALS, real_part
from conformance.reference.helpers.indexing import Positions
from conformance.reference.helpers.matrices import moderate_floats
from conformance.reference.helpers.windows import may_refuse_if_empty, move_among
from conformance.reference.ops.fft import fft, ifft, irfft, rfft
from conformance.reference.registry import op
from conformance.reference.tensor import Tensor, result

_signal_op = partial(op, module="paddle.signal", method=False)
# A sum of squared windows below this counts as zero, as in SciPy and torch.
_LEAST_ENVELOPE = 1e-10


@_signal_op(FULL_REALS | COMPLEX, signed_zeros=True, complex_specials=True)
def frame(x: Tensor, frame_length: int, hop_length: int, axis: int = -1) -> Tensor:
    require(axis in (0, -1), "axis that is neither the first nor the last")
    require(x.ndim, "0-dim tensor")
    require(0 < integer(frame_length) <= x.shape[axis], "frame that does not fit the signal")
    may_refuse_if_empty(x)
    count = 1 + (x.shape[axis] - frame_length) // _hop(hop_length)
    require_room(x.size // x.shape[axis], count, frame_length)
    samples = _samples(count, frame_length, hop_length)
    return move(lambda positions: positions[samples] if axis == 0 else positions[..., samples.T], x)


@_signal_op(FULL_REALS | COMPLEX)
def overlap_add(x: Tensor, hop_length: int, axis: int = -1) -> Tensor:
    require(axis in (0, -1), "axis that is neither the first nor the last")
    require(x.ndim >= 2, "rank below 2")
    count, width = x.shape[:2] if axis == 0 else x.shape[:-3:-1]
    require_specified(count and width, "no frames, or empty ones")
    may_refuse_if_empty(x)
    if _hop(hop_length) > width:
        may_refuse("gaps between the frames, which the docstring rules out")
    length = (count - 1) * hop_length + width
    shape = (length, *x.shape[2:]) if axis == 0 else (*x.shape[:-2], length)
    require_room(*shape)
    samples, positions = _samples(count, width, hop_length), np.arange(prod(shape)).reshape(shape)
    targets = xp.from_host((positions[samples] if axis == 0 else positions[..., samples.T]).reshape(-1))
    total = xp.scatter_add(prod(shape), targets, xp.reshape(x.array, (-1,)))

    def rule(g: Array) -> Array:
        return xp.reshape(xp.reshape(g, (-1,))[targets], tuple(x.shape))

    return result(xp.reshape(total, shape), x.dtype, (x, rule))


@_signal_op(FULL_INEXACT)
def stft(
    x: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
) -> Tensor:
    require(x.ndim in (1, 2), "signal that is no vector or matrix")
    x = moderate_floats(x)
    weights = _padded_window(window, win_length, n_fft, x)
    is_complex = x.dtype in COMPLEX or weights.dtype in COMPLEX
    require(not (onesided and is_complex), "one side of a complex signal's transform")
    if n_fft > x.shape[-1]:
        may_refuse("frame longer than the signal before it is padded")
    if center:
        x = _centered(x, n_fft // 2, pad_mode)
    frames = frame(x, n_fft, n_fft // 4 if hop_length is None else hop_length) * weights
    transform = fft if is_complex or onesided is False else rfft
    return transform(frames, axis=-2, norm="ortho" if normalized else "backward")


@_signal_op(COMPLEX)
def istft(
    x: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool = True,
    length: int | None = None,
    return_complex: bool = False,
) -> Tensor:
    """The frames are weighted by the window once more, added up, and divided by the sum of the squared windows."""
    require(x.ndim in (2, 3), "spectrogram that is not of rank 2 or 3")
    require_specified(x.size and x.dtype in COMPLEX, "spectrogram that is empty or real")
    weights = _padded_window(window, win_length, n_fft, x)
    hop = _hop(n_fft // 4 if hop_length is None else hop_length)
    require(hop <= (win_length or n_fft), "gaps between the windows")
    require(x.shape[-2] == (n_fft // 2 + 1 if onesided else n_fft), "another number of frequencies")
    require(not (onesided and return_complex), "one side of a complex signal's transform")
    if weights.dtype in COMPLEX:
        require(return_complex, "complex window for a real signal")
        unspecified("complex window, whose square may or may not be that of its modulus")
    add_trait("odd-length", n_fft % 2)

    frames = _inverse(x, n_fft, "ortho" if normalized else "backward", onesided, return_complex)
    squares = move(lambda positions: positions.repeat(x.shape[-1], 1), weights * weights)
    signal, envelope = overlap_add(frames * weights, hop), overlap_add(squares, hop)
    start = n_fft // 2 if center else 0
    wanted = envelope.size - 2 * start if length is None else integer(length)
    require_specified(wanted > 0, "signal without samples")
    signal, envelope = (part[..., start : start + wanted] for part in (signal, envelope))
    require(xp.all(xp.abs(envelope.array) > 0), "sample that no window covers")
    require_specified(
        xp.all(xp.abs(envelope.array) > _LEAST_ENVELOPE), "sample that the windows hardly cover"
    )
    add_trait("past-the-signal", wanted > envelope.size)
    require_room(signal.size, wanted // envelope.size)
    return _zero_padded(signal / envelope, 0, wanted - envelope.size)


def _hop(hop_length: int) -> int:
    require(integer(hop_length) > 0, "hop that is not positive")
    return hop_length


def _samples(count: int, width: int, hop_length: int) -> Positions:
    """Returns the place in the signal of each element, with a row for each frame."""
    return np.add.outer(np.arange(count) * hop_length, np.arange(width))


def _zero_padded(x: Tensor, before: int, after: int) -> Tensor:
    return move_among(0, lambda positions: np.pad(positions, [*[(0, 0)] * (x.ndim - 1), (before, after)]), x)


def _centered(x: Tensor, margin: int, pad_mode: str) -> Tensor:
    require_specified(
        pad_mode not in ("replicate", "circular"), "mode that `pad` has and the signature lacks"
    )
    require(pad_mode in ("reflect", "constant"), "unknown mode")
    if pad_mode == "constant":
        return _zero_padded(x, margin, margin)
    require(margin < x.shape[-1], "padding as long as the axis")
    samples = np.pad(np.arange(x.shape[-1]), margin, "reflect")
    return move(lambda positions: positions[..., samples], x)


def _padded_window(window: Tensor | None, win_length: int | None, n_fft: int, x: Tensor) -> Tensor:
    """Returns the window as a column of `n_fft` elements, in the middle of which it lies."""
    length = integer(n_fft if win_length is None else win_length)
    require(0 < length <= integer(n_fft), "window that does not fit the frame")
    require_room(n_fft)
    if window is None:
        window = Tensor(xp.from_host(np.ones(length)), real_part(x.dtype))
    require(window.shape == [length], "window of another length")
    require_specified(real_part(window.dtype) is real_part(x.dtype), "window of another precision")
    before = (n_fft - length) // 2
    return _zero_padded(window, before, n_fft - length - before)[:, None]


def _inverse(x: Tensor, n_fft: int, norm: str, onesided: bool, return_complex: bool) -> Tensor:
    if return_complex:
        return ifft(x, axis=-2, norm=norm)
    frames = irfft(x, n_fft, axis=-2, norm=norm)
    if onesided:
        return frames
    real_parts = ifft(x, axis=-2, norm=norm).real()
    return either(frames, real_parts, reason="two sides that are not each other's mirror image")
