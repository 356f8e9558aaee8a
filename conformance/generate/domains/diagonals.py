from typing import Any

from conformance.generate.domains.shape import cargo
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.shapes import Shape
from conformance.reference.dtypes import FLOATS, DType


def offset(d: Draw, shape: Shape) -> Any:
    """On either side of the main diagonal, and at and past each corner."""
    corners = [side + more for side in (min(length, 5) for length in shape[-2:]) for more in (0, 1)]
    others = sorted({sign * corner for corner in corners if corner > 1 for sign in (1, -1)})
    return d.pick("offset", d.vary(0, -3, 3), *others, pivots=[1, -1], invalid=[0.5])


def two_axes(d: Draw, ndim: int, ordinary: tuple[int, int]) -> tuple[int, int]:
    others = [axes for axes in [(0, 1), (-2, -1), (0, -1), (1 - ndim, 0)] if axes != ordinary]
    invalid = [(0, 0), (0, -ndim), (0, ndim), (-ndim - 1, 1)]
    return d.pick("axes", ordinary, *others, pivots=[(-1, 0)], invalid=invalid)


@domain("tril", "triu")
def triangle(d: Draw) -> Arguments:
    x = cargo(d, dtype=d.dtype(), shape=d.shape(min_rank=2))
    return {"x": x, "diagonal": offset(d, x.shape)}


@domain("diagonal")
def of_a_plane(d: Draw) -> Arguments:
    x = cargo(d, dtype=d.dtype(pivots=[DType.int64]), shape=d.shape(min_rank=2, pivots=[(2, 3, 4)]))
    first, second = two_axes(d, x.ndim, (0, 1))
    return {"x": x, "offset": offset(d, x.shape), "axis1": first, "axis2": second}


def _short(shape: Shape) -> Shape:
    """The result has the square of the number of elements."""
    return tuple(min(length, 17) for length in shape)


@domain("diag")
def vector_or_matrix(d: Draw) -> Arguments:
    dtype = d.dtype()
    x = cargo(d, dtype=dtype, shape=_short(d.shape(min_rank=1, max_rank=2, pivots=[(5,), (3, 1)])))
    padding = d.pick("padding", 0, -1, edges=[0.1 if dtype in FLOATS else 2**24 + 1])
    return {"x": x, "offset": offset(d, x.shape), "padding_value": padding}


@domain("diagflat")
def flattened(d: Draw) -> Arguments:
    x = cargo(d, dtype=d.dtype(), shape=_short(d.shape(max_rank=3, pivots=[(5,)])))
    return {"x": x, "offset": offset(d, x.shape)}


@domain("diag_embed")
def into_a_plane(d: Draw) -> Arguments:
    x = cargo(
        d, "input", dtype=d.dtype(pivots=[DType.int64]), shape=_short(d.shape(min_rank=1, pivots=[(2, 3, 4)]))
    )
    first, second = two_axes(d, x.ndim + 1, (-2, -1))
    return {"input": x, "offset": offset(d, x.shape[-1:]), "dim1": first, "dim2": second}
