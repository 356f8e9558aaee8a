"""The inputs of the ops in `reference/ops/creation/structured.py`."""

from typing import Any

from conformance.generate.domains._shared import diagonal_offset, tensor_to_move, two_axes
from conformance.generate.draw import Arguments, Draw, domain
from conformance.generate.inputs import Input
from conformance.generate.shapes import LONG, Shape
from conformance.reference.dtypes import FLOATS, DType


@domain("eye")
def eye(d: Draw) -> Arguments:
    lengths = _matrix_shape(d)
    if d.flag("as tensors"):
        lengths = tuple(None if length is None else d.integers(length) for length in lengths)  # type: ignore[assignment]
    return {
        "num_rows": lengths[0],
        "num_columns": lengths[1],
        "dtype": d.pick("result dtype", None, *map(str, DType), invalid=["no_such_dtype"]),
        "requires_grad": d.pick("requires_grad", False, True),
    }


@domain("tril", "triu")
def triangle(d: Draw) -> Arguments:
    x = tensor_to_move(d, dtype=d.dtype(), shape=d.shape(min_rank=2))
    return {"x": x, "diagonal": diagonal_offset(d, x.shape)}


@domain("tril_indices", "triu_indices")
def triangle_indices(d: Draw) -> Arguments:
    rows, columns = _matrix_shape(d)
    return {
        "row": rows,
        "col": columns,
        "offset": d.pick("offset", 0, 2, 3, 4, 5, 40, -2, -3, -4, -40, pair_with=[1, -1], invalid=[0.5]),
        "dtype": d.pick("result dtype", "int64", pair_with=["int32"], invalid=["float32", "no_such_dtype"]),
    }


@domain("diag")
def diag(d: Draw) -> Arguments:
    dtype = d.dtype()
    x = tensor_to_move(
        d, dtype=dtype, shape=_short(d, d.shape(min_rank=1, max_rank=2, pair_with=[(5,), (3, 1)]))
    )
    padding = d.pick("padding", 0, -1, edges=[0.1 if dtype in FLOATS else 2**24 + 1])
    return {"x": x, "offset": diagonal_offset(d, x.shape), "padding_value": padding}


@domain("diagflat")
def diagflat(d: Draw) -> Arguments:
    x = tensor_to_move(d, dtype=d.dtype(), shape=_short(d, d.shape(max_rank=3, pair_with=[(5,)])))
    return {"x": x, "offset": diagonal_offset(d, x.shape)}


@domain("diag_embed")
def diag_embed(d: Draw) -> Arguments:
    x = tensor_to_move(
        d,
        "input",
        dtype=d.dtype(pair_with=[DType.int64]),
        shape=_short(d, d.shape(min_rank=1, pair_with=[(2, 3, 4)])),
    )
    first, second = two_axes(d, x.ndim + 1, (-2, -1))
    return {"input": x, "offset": diagonal_offset(d, x.shape[-1:]), "dim1": first, "dim2": second}


@domain("block_diag")
def block_diag(d: Draw) -> Arguments:
    first = d.tensor("inputs", d.shape(max_rank=2, pair_with=()), d.dtype(pair_with=[DType.int64]))
    return {"inputs": _several(d, first, (1, 2), (), (3,), (0,), (0, 2), (2, 0))}


@domain("vander")
def vander(d: Draw) -> Arguments:
    return {
        "x": _short_vector(d, 9),
        "n": d.pick("n", None, 0, 1, 2, pair_with=[7], invalid=[-1]),
        "increasing": d.flag("increasing"),
    }


@domain("meshgrid")
def meshgrid(d: Draw) -> Arguments:
    x = tensor_to_move(
        d,
        dtype=d.dtype(),
        shape=d.pick("shape", (d.length(2, 1, 5),), (), pair_with=[(1,), (0,), (LONG,)], invalid=[(2, 2)]),
    )
    y, z, *more = (
        d.plain(f"vector {index}", [length], x.dtype) for index, length in enumerate([3, 4, 1, 2, 1])
    )
    others = [([x, y],), (x,), (y, x), (x, y, z, *more)]
    inputs = d.pick(
        "inputs", (x, y), *others, pair_with=[(x, y, z)], invalid=[(x, d.plain("y", [3], DType.int32))]
    )
    return {"inputs": inputs, "indexing": d.pick("indexing", "ij", pair_with=["xy"], invalid=["ji"])}


@domain("cartesian_prod")
def cartesian_prod(d: Draw) -> Arguments:
    return {"x": _several(d, _short_vector(d, 19), (3,), (0,), (1,))}


@domain("combinations")
def combinations(d: Draw) -> Arguments:
    return {
        "x": _short_vector(d, 3, 9),
        "r": d.pick("r", 2, 1, 4, 5, pair_with=[3], invalid=[0, -1, 1.5]),
        "with_replacement": d.flag("with_replacement"),
    }


def _matrix_shape(d: Draw) -> tuple[Any, Any]:
    rows = d.pick("rows", d.length(3, 1, 9), 4, 19, pair_with=[0, 1, 2, 5], invalid=[-1, 2.5])
    return rows, d.pick("columns", d.length(4, 1, 9), 2, pair_with=[0, 1, 3, 19, None], invalid=[-1, -2, 2.5])


def _short(d: Draw, shape: Shape) -> Shape:
    """The result has the square of the number of elements."""
    return tuple(d.at_most(length, 17) for length in shape)


def _several(d: Draw, first: Input, usual: Shape, *others: Shape) -> Any:
    shape = d.pick("shape of y", usual, *others, invalid=[(), (2, 1), (2, 1, 2)])
    second = d.plain("y", shape, d.pick("dtype of y", first.dtype, invalid=[DType.float64, DType.int64]))
    three = [first, second, d.plain("z", usual[::-1], first.dtype)]
    return d.pick("list", three[:2], (second, first), pair_with=[[first], three], invalid=[[]])


def _short_vector(d: Draw, *lengths: int) -> Input:
    shape: Shape = d.pick(
        "shape", (d.length(4, 1, 6),), (0,), (1,), (2,), *zip(lengths), invalid=[(), (2, 3), (1, 1)]
    )
    return d.tensor(shape=shape)
