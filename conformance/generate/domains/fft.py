"""The inputs of the ops in `reference/ops/fft.py`."""

from typing import Any

from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.inputs import Input
from conformance.generate.shapes import LONG

_KINDS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]


@domain(*(f"fft.{kind}" for kind in _KINDS))
def along_one_axis(d: Draw) -> Arguments:
    x = _signal(d, 1)
    n = d.pick("n", None, 1, 2, 3, 8, 16, LONG, pair_with=[5], invalid=[0, -1, -2, 2.5])
    return {"x": x, "n": n, "axis": d.axis(x.ndim), "norm": _norm(d)}


@domain(*(f"fft.{kind}2" for kind in _KINDS))
def along_two_axes(d: Draw) -> Arguments:
    x = _signal(d, 2)
    invalid = [(0, 0), (0, x.ndim), (-x.ndim - 1, 0), (0,), 0]
    axes = d.pick("axes", (-2, -1), [0, 1], (0, -1), None, pair_with=[(-1, 0)], invalid=invalid)
    s = d.pick(
        "s", None, (1, 1), [2, 2], (4, 8), (5, 2), pair_with=[(1, 5)], invalid=[(2, 0), (2, -2), (2,), 2]
    )
    return {"x": x, "s": s, "axes": axes, "norm": _norm(d)}


@domain(*(f"fft.{kind}n" for kind in _KINDS))
def along_any_axes(d: Draw) -> Arguments:
    x = _signal(d, 1)
    every = list(range(x.ndim))
    invalid = [[], (0, 0), (0, x.ndim), (-x.ndim - 1,)]
    axes = d.pick("axes", None, [0], (-1,), every[1:] + every[:1], pair_with=[every[::-1]], invalid=invalid)
    count = x.ndim if axes is None else len(axes)
    others: list[Any] = [[1] * count, (2,) * count]
    if axes is None:
        others.append([4])
    faulty = [[0] * count, [-2] * count, [2] * (count + 1)]
    s = d.pick("s", None, *others, pair_with=[[3, 5, 2, 1, 2, 2, 2][:count]], invalid=faulty)
    return {"x": x, "s": s, "axes": axes, "norm": _norm(d)}


@domain("fft.fftfreq", "fft.rfftfreq")
def frequencies(d: Draw) -> Arguments:
    return {
        "n": d.pick("n", d.length(6, 1, 40), 2, 3, LONG, 1024, pair_with=[1, 5], invalid=[0, -1, -4, 2.5]),
        "d": d.pick("d", 1.0, 2, -0.5, 1e-9, 1e9, pair_with=[0.1], invalid=[0.0]),
        "dtype": d.pick("dtype", None, "float32", pair_with=["float64"], invalid=["int64", "float16"]),
    }


@domain("fft.fftshift", "fft.ifftshift")
def shift(d: Draw) -> Arguments:
    x = _signal(d, 0)
    return {"x": x, "axes": d.axes(x.ndim)}


def _signal(d: Draw, min_rank: int) -> Input:
    return d.tensor(shape=d.shape(min_rank=min_rank, pair_with=[(2, 3, 4)]))


def _norm(d: Draw) -> str:
    return d.pick("norm", "backward", "forward", "ortho", invalid=["none"])
