from typing import Any

from conformance.generate.domains.axes import freight
from conformance.generate.domains.joining import company, length_of, maybe_tensor, resized
from conformance.generate.domains.shape import cargo
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.shapes import LONG
from conformance.reference.dtypes import DType

_AXES = {"h": 1, "v": 0, "d": 2, "c": 1}  # by the first letter of the op


def _axis(d: Draw) -> int:
    return _AXES[d.op.name.removeprefix("paddle.")[0]]


def _cuts(d: Draw, length: int) -> Any:
    counts = [1, min(length, 6) + 1]
    positions = [[], (1, 2), [0, length], [1, 1], [length + 2], [-1], [2, 1], [-length - 2]]
    return d.pick("cuts", d.vary(2, 1, 5), *counts, *positions, pivots=[[1], 3], invalid=[0, -1, 1.5])


@domain("tensor_split")
def cut_along_an_axis(d: Draw) -> Arguments:
    x = freight(d, min_rank=1)
    axis = d.axis(x.ndim)
    return {"x": x, "num_or_indices": _cuts(d, length_of(x.shape, axis)), "axis": maybe_tensor(d, axis)}


@domain("hsplit", "vsplit", "dsplit")
def cut(d: Draw) -> Arguments:
    dtype = d.dtype()
    shape = d.shape(min_rank={1: 1, 0: 2, 2: 3}[_axis(d)], pivots=[(2, 3, 2, 2), (2, 0, 3)])
    return {
        "x": cargo(d, "x", shape, dtype),
        "num_or_indices": _cuts(d, length_of(shape, min(_axis(d), len(shape) - 1))),
    }


@domain("hstack", "vstack", "dstack", "column_stack")
def parts(d: Draw) -> Arguments:
    x = cargo(d, dtype=d.dtype(), shape=d.shape(pivots=[(5,), (2, 3, 4)]))
    length = d.pick("length", d.vary(3, 1, 5), 0, 1)
    return {"x": company(d, x, resized(x.shape, _axis(d), length))}


@domain("atleast_1d", "atleast_2d", "atleast_3d")
def tensors(d: Draw) -> Arguments:
    x = cargo(d, dtype=d.dtype(), shape=d.shape(pivots=[(), (5,), (2, 3, 4)]))
    y = d.plain("y", (), DType.float64)
    return {"inputs": d.pick("inputs", (x,), (x, 2.5, 3), (x, [1, 2]), pivots=[(x, y)])}


@domain("meshgrid")
def vectors(d: Draw) -> Arguments:
    x = cargo(
        d,
        dtype=d.dtype(),
        shape=d.pick("shape", (d.vary(2, 1, 5),), (), pivots=[(1,), (0,), (LONG,)], invalid=[(2, 2)]),
    )
    y, z, *more = (d.plain(f"vector {at}", [length], x.dtype) for at, length in enumerate([3, 4, 1, 2, 1]))
    others = [([x, y],), (x,), (y, x), (x, y, z, *more)]
    inputs = d.pick(
        "inputs", (x, y), *others, pivots=[(x, y, z)], invalid=[(x, d.plain("y", [3], DType.int32))]
    )
    return {"inputs": inputs, "indexing": d.pick("indexing", "ij", pivots=["xy"], invalid=["ji"])}
