"""The inputs of the ops in `reference/ops/signal.py`."""

from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.images import FEW_BOUNDARIES, operand
from conformance.generate.inputs import Input
from conformance.generate.shapes import LONG
from conformance.reference.dtypes import COMPLEX, DType, common, real_part


@domain("signal.frame")
def frame(d: Draw) -> Arguments:
    axis = d.pick("axis", -1, pair_with=[0], invalid=[1])
    length = d.pick("length", d.length(7, 3, 12), 3, LONG)
    others = d.pick("other axes", (2,), (1,), (0,), (2, 3), (2, 1, 2), pair_with=[()])
    shape = (length, *others) if axis == 0 else (*others, length)
    return {
        "x": operand(d, "x", shape, d.dtype(pair_with=()), ["extremes"]),
        "frame_length": d.pick("frame", 3, 1, 2, length, invalid=[0, -1, length + 1]),
        "hop_length": d.pick("hop", 2, 1, 3, 4, length + 1, invalid=[0, -1]),
        "axis": axis,
    }


@domain("signal.overlap_add")
def overlap_add(d: Draw) -> Arguments:
    axis = d.pick("axis", -1, pair_with=[0], invalid=[1])
    usual = d.length(3, 1, 5), d.length(4, 2, 6)
    count, width = d.pick("frames", usual, (1, 4), (3, 2), (LONG, 3), (2, LONG), invalid=[(0, 4), (3, 0)])
    others = d.pick("other axes", (2,), (1,), (0,), (2, 3), (2, 1, 2), pair_with=[()])
    shape = (count, width, *others) if axis == 0 else (*others, width, count)
    dtype = d.dtype(pair_with=())
    kinds = FEW_BOUNDARIES if dtype is DType.float32 else ["zeros"]
    return {
        "x": operand(d, "x", shape, dtype, kinds),
        "hop_length": d.pick("hop", 2, 1, width, width + 1, invalid=[0, -1]),
        "axis": axis,
    }


@domain("signal.stft")
def stft(d: Draw) -> Arguments:
    dtype = d.dtype(pair_with=[DType.complex64])
    batch = d.pick("batch", (2,), (), (1,), invalid=[(2, 2)])
    length = d.pick("length", d.length(12, 8, 20), 8, 6, LONG, invalid=[2, 0])
    return {
        "x": operand(d, "x", (*batch, length), dtype, ["zeros", "large"]),
        **_framing(d, dtype),
        "pad_mode": d.pick("padding", "reflect", "constant", invalid=["replicate", "mirror"]),
        "onesided": d.pick("onesided", None, True, False),
    }


@domain("signal.istft")
def istft(d: Draw) -> Arguments:
    dtype = d.dtype(pair_with=())
    onesided, return_complex = d.pick(
        "sides", (True, False), (False, False), pair_with=[(False, True)], invalid=[(True, True)]
    )
    framing = _framing(d, dtype)
    frequencies = framing["n_fft"] // 2 + 1 if onesided else framing["n_fft"]
    frequencies = d.pick("frequencies", max(frequencies, 1), invalid=[frequencies + 1])
    batch = d.pick("batch", (2,), (), (1,), invalid=[(2, 2), (0,)])
    shape = (*batch, frequencies, d.pick("frames", d.length(4, 2, 7), 2, LONG))
    return {
        "x": operand(d, "x", shape, dtype, ["zeros", "large"]),
        **framing,
        "onesided": onesided,
        "length": d.pick("length", None, 1, 5, 9, 40, invalid=[0]),
        "return_complex": return_complex,
    }


def _framing(d: Draw, dtype: DType) -> Arguments:
    """Draws the arguments that the transform and its inverse share."""
    n_fft = d.pick("n_fft", 8, 4, 6, 7, invalid=[0, 3])
    win_length = d.pick("window length", None, n_fft, n_fft - 1, n_fft - 2, invalid=[0, n_fft + 1])
    length = max(n_fft if win_length is None else win_length, 0)
    real = real_part(dtype) if dtype in COMPLEX else dtype

    def window(length: int, dtype: DType) -> Input:
        return d.plain("window", (length,), dtype, (0.5, 1.5))

    complex_window = window(length, common(real, DType.complex64))
    return {
        "n_fft": n_fft,
        "hop_length": d.pick("hop", None, 1, 3, length, invalid=[0, -1]),
        "win_length": win_length,
        "window": d.pick(
            "window",
            None,
            complex_window,
            pair_with=[window(length, real)],
            invalid=[window(length + 1, real)],
        ),
        "center": d.pick("center", True, False),
        "normalized": d.pick("normalized", False, True),
    }
