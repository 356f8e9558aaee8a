"""Choices that several domains of `linalg` share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from conformance.generate.draw import Arguments, Draw
from conformance.generate.inputs import Input, Values
from conformance.generate.shapes import LONG, Shape
from conformance.generate.values import cast
from conformance.reference.dtypes import DType


def rectangle(d: Draw, pair_with: Sequence[Shape] = ()) -> Shape:
    m, n = d.length(4, 1, 6), d.length(3, 1, 6)
    others = [(1, 1), (1, 3), (3, 1), (3, 3), (17, 17), (19, 9), (1, m, n), (2, 3, m, n)]
    empty = [(0, 0), (0, 3), (3, 0), (0, m, n), (2, 0, 3)]
    return d.pick("shape", (m, n), *others, *empty, pair_with=[(2, 3, 4), *pair_with], invalid=[(), (3,)])


def in_form(x: Input, transform: Any) -> Input:
    """Applies `transform` to the elements, if `x` is square."""
    if x.ndim < 2 or x.shape[-1] != x.shape[-2] or x.dtype is DType.bool:
        return x
    with np.errstate(all="ignore"):
        return Input(cast(transform(x.wide), x.dtype))


def hermitian(values: Values) -> Values:
    below = np.tril(values, -1)
    return np.asarray(below + np.conj(below).mT + np.triu(np.tril(values.real)))


def with_a_zero_row(values: Values) -> Values:
    """Only the first matrix of a batch gets the zero row."""
    rows = np.arange(values.size).reshape(values.shape) < values.shape[-1]
    return np.where(rows, 0, values)


def structured(d: Draw, x: Input) -> Input:
    forms = [hermitian, np.triu, with_a_zero_row, lambda matrix: np.triu(np.tril(matrix))]
    return in_form(x, d.pick("form", np.asarray, *forms))


def pivots_of(d: Draw, shape: Shape) -> Input:
    """The rows that LAPACK may swap with, which are counted from 1."""
    *batch, m, n = (1, 1, *shape)[-max(len(shape), 2) :]
    steps = np.broadcast_to(np.arange(min(m, n)), (*batch, min(m, n)))
    usual = d.rng("pivots").integers(steps, m) + 1
    invalid = [usual * 0, usual + m, usual + 2**30, usual[..., 1:], np.ones((*batch, m + 1))]
    rows = d.pick("pivots", usual, steps + 1, usual * 0 + m, invalid=invalid)
    return d.integers(rows, d.pick("dtype of pivots", DType.int32, invalid=[DType.int64]))


def any_square(d: Draw) -> Arguments:
    return {"x": structured(d, d.tensor(shape=square_shape(d, pair_with=[(9, 9)])))}


def matrix_operands(
    d: Draw, x_shape: Shape, y_shape: Shape, names: tuple[str, str] = ("x", "y"), **of_dtype: Any
) -> Arguments:
    dtype = d.dtype(**of_dtype)
    other = d.pick("dtype of y", dtype, invalid=[DType.float64, DType.int64])
    return {names[0]: d.tensor("x", x_shape, dtype), names[1]: d.tensor("y", y_shape, other)}


def factor_shapes(d: Draw) -> tuple[Shape, Shape]:
    """Two matrices: each of the three lengths in turn is zero, one and long."""
    m, k, n = d.length(2, 1, 5), d.length(3, 1, 9), d.length(4, 1, 5)
    edges = [lengths for edge in (0, 1, LONG) for lengths in ((edge, k, n), (m, edge, n), (m, k, edge))]
    square = (3, 3, 3)  # where a mix-up of rows and columns raises no error
    m, k, n = d.pick("lengths", (m, k, n), *edges, (1, 1, 1), (0, 0, 0), (17, 19, 18), pair_with=[square])
    return (m, k), (d.pick("inner length of y", k, invalid=[k + 1, 1, 0]), n)


def square_shape(d: Draw, pair_with: Sequence[Shape] = ()) -> Shape:
    n = d.length(3, 1, 6)
    others = [(1, 1), (2, 2), (17, 17), (1, n, n), (2, 3, n, n), (0, 0), (0, n, n), (2, 0, 0)]
    return d.pick(
        "shape",
        (n, n),
        *others,
        pair_with=[(2, n, n), *pair_with],
        invalid=[(), (3,), (2, 3), (0, 3), (2, 3, 2)],
    )
